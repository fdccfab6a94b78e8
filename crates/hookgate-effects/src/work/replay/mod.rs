//! Follows the unsaved files through the steps of a call.

mod at_risk;
mod branches;
mod git;
mod git_directory;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use at_risk::AtRisk;
pub use git::InstalledFile;
use git::RepositoryState;

use super::{Loss, Step};
use crate::files::small_text;
use crate::repository::{
    GitError, MAX_ENTRIES, Repository, Statuses, Unsaved, files_of_value, is_irreplaceable,
};
use crate::{Access, Analysis, Authorship, Effect, Extent, Target, gap, limits};

/// The most files that git restores or removes which become effects of their own. All count as lost.
const MAX_CHANGES: usize = 10_000;

/// Why it is not known what a call would lose.
#[derive(Debug, thiserror::Error)]
enum ReplayError {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("{} holds more than {MAX_ENTRIES} files", .0.display())]
    TooManyFiles(PathBuf),
    #[error("{steps} steps are too many to follow for {files} unsaved files")]
    TooManySteps { steps: usize, files: usize },
}

/// An unsaved file, as the steps so far have left it.
#[derive(Clone)]
struct File {
    state: Unsaved,
    /// The repository whose commands take it.
    repository: Option<Rc<Repository>>,
    /// Every path at which its content lies by now.
    copies: Vec<PathBuf>,
}

struct Replay<'r> {
    analysis: &'r Analysis<'r>,
    made: &'r dyn Authorship,
    files: Vec<File>,
    repositories: BTreeMap<Repository, RepositoryState>,
    /// Tracked files whose changes are lost.
    lost_changes: BTreeSet<PathBuf>,
    lost_untracked: BTreeSet<PathBuf>,
    /// Lost commits, stashes and repositories.
    other_losses: BTreeSet<Loss>,
    /// The files that git writes anew or removes, which no operand need name.
    changed_by_git: BTreeSet<(Access, PathBuf)>,
}

/// The loss that `steps` would cause, after the files that git would write anew or remove.
pub(super) fn effects(
    steps: &[Step],
    analysis: &Analysis<'_>,
    made: &dyn Authorship,
    statuses: &mut Statuses,
) -> Vec<Effect> {
    let mut replay = Replay {
        analysis,
        made,
        files: Vec::new(),
        repositories: BTreeMap::new(),
        lost_changes: BTreeSet::new(),
        lost_untracked: BTreeSet::new(),
        other_losses: BTreeSet::new(),
        changed_by_git: BTreeSet::new(),
    };
    if let Err(cause) = replay.run(steps, statuses) {
        return vec![Effect::LosesWork(Loss::unknown(&cause))];
    }
    let mut effects = Vec::new();
    for (access, file) in replay.changed_by_git.iter().take(MAX_CHANGES) {
        let real = gap::escape(file).into_owned();
        effects.push(Effect::File(*access, Target::new(real.clone(), real, Extent::One)));
    }
    let Replay { other_losses, lost_changes, lost_untracked, .. } = replay;
    let loss = Loss::in_all(other_losses, lost_changes, lost_untracked, analysis.site.project);
    effects.extend(loss.map(Effect::LosesWork));
    effects
}

impl Replay<'_> {
    fn run(&mut self, steps: &[Step], statuses: &mut Statuses) -> Result<(), ReplayError> {
        let at_risk = AtRisk::in_steps(steps, self.analysis);
        self.find_unsaved(&at_risk, statuses)?;
        let count =
            steps.iter().filter(|step| !matches!(step, Step::Write(..) | Step::Reread(_))).count();
        if count.saturating_mul(self.files.len()) > limits::REPLAYED {
            return Err(ReplayError::TooManySteps { steps: count, files: self.files.len() });
        }
        for step in steps {
            match step {
                Step::Remove(target) => {
                    self.remove(target.coverage())?;
                    self.remove_history(target)?;
                }
                Step::RemoveIfClean(target) => {
                    let tree = target.real.as_path();
                    let is_change =
                        |file: &File| !file.state.ignored && file.state.path.starts_with(tree);
                    if !self.files.iter().any(is_change) {
                        self.remove(target.coverage())?;
                    }
                }
                Step::Transfer { source, target, moves, replaces } => {
                    if *moves && at_risk.paths.contains(source.real.as_path()) {
                        self.remove_history(source)?;
                    }
                    if *replaces {
                        self.replace(source.real.as_path(), target)?;
                    }
                    self.copy(source, target, *moves);
                }
                Step::Lose(loss) => _ = self.other_losses.insert(loss.clone()),
                // A repository that the call itself makes holds no work of the user's.
                Step::Git(repository, git) if repository.git_dir().exists() => {
                    self.git(repository, git)?;
                }
                Step::Git(..) | Step::Write(..) | Step::Reread(_) => {}
            }
        }
        Ok(())
    }

    /// Finds what is unsaved among the paths that are `at_risk`, asking each repository once.
    fn find_unsaved(
        &mut self,
        at_risk: &AtRisk,
        statuses: &mut Statuses,
    ) -> Result<(), ReplayError> {
        let mut questions = at_risk.by_repository.clone();
        for path in &at_risk.paths {
            if let Some(repository) = Repository::holding(path, self.analysis.site.home) {
                questions.entry(repository).or_default().push(path.clone());
            } else if let Some(root) = self.analysis.root_of(path) {
                // Without a repository every file is unsaved, so one that is named is taken as meant.
                if path.is_dir() || is_irreplaceable(path) {
                    self.add_files(files_of_value(path, root), None)?;
                }
            }
        }
        for (repository, paths) in questions {
            let unsaved = statuses.unsaved(&repository, &paths)?;
            self.add_files(unsaved, Some(&Rc::new(repository.clone())))?;
            // A submodule is looked into only if its whole directory goes.
            let submodules = repository.submodules()?.into_iter().map(Unsaved::untracked);
            self.add_files(submodules.collect(), None)?;
            self.repositories.insert(repository, RepositoryState::default());
        }
        Ok(())
    }

    fn add_files(
        &mut self,
        unsaved: Vec<Unsaved>,
        repository: Option<&Rc<Repository>>,
    ) -> Result<(), ReplayError> {
        for state in unsaved {
            if state.is_crowded {
                return Err(ReplayError::TooManyFiles(state.path));
            }
            let copies = vec![state.path.clone()];
            self.files.push(File { state, repository: repository.cloned(), copies });
        }
        Ok(())
    }

    /// Takes away the copies at the paths that are `covered`.
    fn remove(&mut self, mut covered: impl FnMut(&Path) -> bool) -> Result<(), GitError> {
        for file in &mut self.files {
            file.copies.retain(|copy| !covered(copy));
        }
        // The index still has a change that is staged and nothing more.
        let is_gone = |file: &mut File| {
            file.copies.is_empty() && (file.state.modified || file.state.untracked)
        };
        let gone: Vec<_> = self.files.extract_if(.., is_gone).collect();
        gone.into_iter().try_for_each(|file| self.lose(file.state))
    }

    /// Takes away the copies that are overwritten when `source` is copied to `target`.
    fn replace(&mut self, source: &Path, target: &Path) -> Result<(), GitError> {
        if source == target {
            return Ok(());
        }
        self.remove(|copy| {
            let Ok(rest) = copy.strip_prefix(target) else { return false };
            let new = beneath(source, rest);
            let is_overwritten = if copy == target { !copy.is_dir() } else { new.is_file() };
            is_overwritten && small_text(copy).is_none_or(|old| Some(old) != small_text(&new))
        })
    }

    fn copy(&mut self, source: &Target, target: &Path, moves: bool) {
        let mut covers = source.coverage();
        for file in &mut self.files {
            let taken: Vec<_> = file.copies.extract_if(.., |copy| covers(copy)).collect();
            for copy in taken {
                if let Ok(rest) = copy.strip_prefix(source.real.as_path()) {
                    file.copies.push(beneath(target, rest));
                }
                if !moves {
                    file.copies.push(copy);
                }
            }
            file.copies.sort_unstable();
            file.copies.dedup();
        }
    }

    /// Notes that the last copy of `file` is gone.
    fn lose(&mut self, file: Unsaved) -> Result<(), GitError> {
        // What is not there cannot be lost.
        let Ok(metadata) = fs::symlink_metadata(&file.path) else { return Ok(()) };
        if self.made.holds(&file.path) {
            return Ok(());
        }
        if !file.untracked && !file.added {
            self.lost_changes.insert(file.path);
        } else if self.is_of_value(&file.path, &metadata)? {
            self.lost_untracked.insert(file.path);
        }
        Ok(())
    }

    fn is_of_value(&self, path: &Path, metadata: &fs::Metadata) -> Result<bool, GitError> {
        if !metadata.is_dir() {
            return Ok(metadata.len() > 0);
        }
        // A directory among the files is a repository of its own, which may be a mere clone.
        let Some(inner) = Repository::at(path, self.analysis.site.home) else {
            return Ok(!files_of_value(path, path).is_empty());
        };
        let loses_history = inner.git_dir().starts_with(path) && inner.has_unpushed_history()?;
        Ok(loses_history || !inner.unsaved(&[path])?.is_empty())
    }
}

/// `top` joined with `rest`, with no slash at the end if `rest` is empty.
pub(super) fn beneath(top: &Path, rest: &Path) -> PathBuf {
    top.components().chain(rest.components()).collect()
}
