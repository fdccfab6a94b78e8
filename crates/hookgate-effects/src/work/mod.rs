//! What a call would discard that git could not bring back.
//!
//! The analysis only notes the steps that remove, copy or save files. If one of them could discard
//! anything, git is asked what is unsaved, and the steps are replayed on that. So `git stash` before
//! a hard reset counts, and so does a move into a directory that is then removed.

mod history;
mod pathspec;
mod replay;
mod report;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(super) use history::History;
pub(super) use pathspec::Pathspec;
use replay::Replay;

use super::files::{Extent, Target, on_disk};
use super::{Access, Analysis, Authorship, Effect, gap};
use crate::repository::{Repository, Statuses, is_irreplaceable};

#[derive(Debug, Default)]
pub(super) struct Work {
    steps: Vec<Step>,
    /// Whether the last program printed a file, or an old version of one, as it is.
    pub(super) prints_a_file: bool,
    /// The real paths of the files that the call fills with new text.
    composed: BTreeSet<String>,
}

#[derive(Debug)]
pub(super) enum Step {
    Remove(Target),
    /// Git refuses to remove a worktree that has changes, and does not count ignored files as such.
    RemoveIfClean(Target),
    /// `source` is copied or moved to exactly the real path `target`.
    Transfer {
        source: Target,
        target: String,
        moves: bool,
        replaces: bool,
    },
    Git(Repository, Git),
}

/// What a command of git does to unsaved work.
#[derive(Debug)]
pub(super) enum Git {
    Stage(Pathspec, Reach),
    Unstage(Pathspec),
    /// Commits what is staged.
    Commit,
    Stash(Pathspec, Reach),
    /// Puts the newest stash back, and with `pops` drops it.
    Unstash {
        pops: bool,
    },
    /// Drops one stash, or all.
    DropStash(Option<usize>),
    /// Puts tracked files back.
    Restore(Pathspec, Source),
    /// The arguments of a dry run of the same `git clean`, from `-C` and its directory on.
    Clean(Vec<String>),
    History(History),
}

/// Where the files that are put back come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Source {
    Index,
    /// A commit, which also replaces the index.
    Commit,
    /// The same, but files that the commit lacks stay.
    Overlay,
}

/// The files that a command takes, each kind with those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Reach {
    Tracked,
    Untracked,
    Ignored,
}

impl Git {
    pub(super) fn discards(&self) -> bool {
        match self {
            Self::Restore(..) | Self::Clean(_) | Self::DropStash(_) => true,
            other => matches!(other, Self::History(History::Drop { .. })),
        }
    }
}

impl Work {
    /// How many steps there are so far.
    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }

    /// Forgets the steps from `start` on, which stand in a branch that will not be taken.
    pub(super) fn forget_from(&mut self, start: usize) {
        self.steps.truncate(start);
    }

    /// The branch that the call has last switched to.
    pub(super) fn switched_to(&self) -> Option<String> {
        self.steps.iter().rev().find_map(|step| match step {
            Step::Git(_, Git::History(History::Switch(branch))) => Some(branch.clone()),
            _ => None,
        })
    }

    pub(super) fn push(&mut self, step: Step) {
        self.steps.push(step);
    }

    /// The work that the call would lose, and the changed files that git would write anew.
    pub(super) fn effects(
        self,
        analysis: &Analysis<'_>,
        made: &dyn Authorship,
        statuses: &mut Statuses,
    ) -> Vec<Effect> {
        let at_risk = self.at_risk(analysis);
        let discards = |step: &Step| matches!(step, Step::Git(_, git) if git.discards());
        if at_risk.is_empty() && !self.steps.iter().any(discards) {
            return Vec::new();
        }
        let replay = Replay::new(analysis, made, &at_risk, statuses);
        match replay.and_then(|replay| replay.run(&self.steps, &at_risk)) {
            Ok(report) => report.effects(analysis.site.project),
            Err(cause) => vec![Effect::LosesWork(format!(
                "discard files that may be the only copy ({cause})"
            ))],
        }
    }

    /// The real paths at or beneath which the steps could discard something.
    fn at_risk(&self, analysis: &Analysis<'_>) -> BTreeSet<PathBuf> {
        let is_there =
            |path: &Path| path.symlink_metadata().is_ok() && analysis.root_of(path).is_some();
        // Backwards, so that a move knows whether its destination is discarded later.
        let (mut discarded, mut at_risk) = (BTreeSet::<PathBuf>::new(), BTreeSet::new());
        for step in self.steps.iter().rev() {
            let paths = match step {
                Step::Remove(target) | Step::RemoveIfClean(target) => {
                    vec![target.real.as_path().to_owned()]
                }
                Step::Transfer { source, target, moves, replaces } => {
                    let target = on_disk(target).into_owned();
                    let beneath = discarded
                        .range(target.clone()..)
                        .next()
                        .filter(|path| path.starts_with(&target));
                    // No undo point holds a repository's history, and a temp directory is emptied.
                    let loses_history = source.real.as_path().ends_with(".git")
                        && analysis.root_of(&target).is_none();
                    let is_doomed = *moves
                        && (loses_history
                            || beneath.is_some()
                            || target.ancestors().any(|path| discarded.contains(path)));
                    let source = is_doomed.then(|| source.real.as_path().to_owned());
                    source.into_iter().chain(replaces.then_some(target)).collect()
                }
                Step::Git(repository, git) => {
                    let roots = match git {
                        Git::Restore(paths, _) => paths.roots(repository.root()),
                        Git::Clean(_) => vec![repository.root().into()],
                        Git::Stash(..) if self.drops_a_stash() => vec![repository.root().into()],
                        _ => Vec::new(),
                    };
                    at_risk.extend(roots.iter().cloned());
                    roots
                }
            };
            at_risk.extend(paths.iter().filter(|path| is_there(path)).cloned());
            discarded.extend(paths);
        }
        at_risk
    }

    fn drops_a_stash(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Git(_, Git::DropStash(_))))
    }
}

impl Analysis<'_> {
    /// Notes that `text` takes the place of all that the file at `path` holds. New text is an edit,
    /// but for a database, and for settings that the call has not read.
    pub(super) fn overwrite(&mut self, cwd: &str, path: &str, text: &str) {
        let Some(target) = self.locate(Access::Write, cwd, path, Extent::One) else { return };
        let is_download = text.chars().all(|c| c == gap::FETCHED);
        let is_copy =
            text.is_empty() || is_download || (self.work.prints_a_file && gap::is_all_stored(text));
        if is_copy {
            self.work.composed.remove(target.real.marked());
        } else {
            self.work.composed.insert(target.real.marked().into());
        }
        if is_copy || self.is_rewritten_blindly(target.real.marked()) {
            self.work.push(Step::Remove(target));
        }
    }

    /// Notes a copy or a move. Moving text that the call has composed into place is an edit.
    pub(super) fn note_transfer(
        &mut self,
        source: Target,
        target: Target,
        moves: bool,
        replaces: bool,
    ) {
        let is_edit = self.work.composed.contains(source.real.marked())
            && !self.is_rewritten_blindly(target.real.marked());

        self.work.push(Step::Transfer {
            source,
            target: target.real.marked().into(),
            moves,
            replaces: replaces && !is_edit,
        });
    }

    fn is_rewritten_blindly(&self, real: &str) -> bool {
        is_irreplaceable(&on_disk(real)) && !self.effects.has_read(real)
    }
}
