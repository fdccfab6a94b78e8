//! Follows the unsaved files through the steps of a call.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::history::{self, Branches};
use super::report::Report;
use super::{Git, Pathspec, Reach, Source, Step};
use crate::files::{Extent, Target, on_disk, small_text};
use crate::repository::{
    GitError, MAX_ENTRIES, Repository, Statuses, Unsaved, files_of_value, is_irreplaceable,
};
use crate::syntax::unescape;
use crate::{Analysis, Authorship, limits};

/// What a repository cannot do without, in its directory.
const VITAL: [&str; 6] = ["HEAD", "objects", "objects/pack", "packed-refs", "refs", "refs/heads"];

pub(super) struct Replay<'r> {
    analysis: &'r Analysis<'r>,
    made: &'r dyn Authorship,
    files: Vec<File>,
    repositories: BTreeMap<Repository, State>,
    report: Report,
}

#[derive(Clone)]
struct File {
    state: Unsaved,
    /// Every path at which its content lies by now.
    copies: Vec<PathBuf>,
}

#[derive(Default)]
struct State {
    branches: Branches,
    /// The stashes that the call has made, the newest last.
    stashes: Vec<Vec<File>>,
    /// Whether the call has applied the newest stash, so that dropping it loses nothing.
    is_applied: bool,
}

impl<'r> Replay<'r> {
    /// Finds what is unsaved at the paths that are `at_risk`, asking each repository once.
    pub(super) fn new(
        analysis: &'r Analysis<'r>,
        made: &'r dyn Authorship,
        at_risk: &BTreeSet<PathBuf>,
        statuses: &mut Statuses,
    ) -> Result<Self, GitError> {
        let (mut asked, mut unsaved) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for path in at_risk {
            match (Repository::holding(path, analysis.site.home), analysis.root_of(path)) {
                (Some(repository), _) => asked.entry(repository).or_default().push(path),
                // Without a repository every file is unsaved, and one that is named is taken as meant.
                (None, Some(root)) if path.is_dir() || is_irreplaceable(path) => {
                    unsaved.extend(files_of_value(path, root))
                }
                _ => {}
            }
        }
        for (repository, paths) in &asked {
            unsaved.extend(statuses.unsaved(repository, paths)?);
            unsaved.extend(repository.submodules()?.into_iter().map(|path| Unsaved {
                path,
                untracked: true,
                ..Unsaved::default()
            }));
        }
        if let Some(directory) = unsaved.iter().find(|file| file.is_crowded) {
            let cause = format!("{} holds more than {MAX_ENTRIES} files", directory.path.display());
            return Err(std::io::Error::other(cause).into());
        }
        let files =
            unsaved.into_iter().map(|state| File { copies: vec![state.path.clone()], state });
        let repositories = asked.into_keys().map(|repository| (repository, State::default()));
        Ok(Self {
            analysis,
            made,
            files: files.collect(),
            repositories: repositories.collect(),
            report: Report::default(),
        })
    }

    pub(super) fn run(
        mut self,
        steps: &[Step],
        at_risk: &BTreeSet<PathBuf>,
    ) -> Result<Report, GitError> {
        if steps.len().saturating_mul(self.files.len()) > limits::REPLAYED {
            let cause = format!("{} steps are too many to follow", steps.len());
            return Err(std::io::Error::other(cause).into());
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
                    if *moves && at_risk.contains(source.real.as_path()) {
                        self.remove_history(source)?;
                    }
                    self.transfer(source, &on_disk(target), *moves, *replaces)?
                }
                Step::Git(repository, git) => self.git(repository, git)?,
            }
        }
        Ok(self.report)
    }

    /// Takes away the copies at the paths that are `covered`.
    fn remove(&mut self, mut covered: impl FnMut(&Path) -> bool) -> Result<(), GitError> {
        self.files.iter_mut().for_each(|file| file.copies.retain(|copy| !covered(copy)));
        // The index still has a change that is staged and nothing more.
        let is_gone = |file: &mut File| {
            file.copies.is_empty() && (file.state.modified || file.state.untracked)
        };
        let gone: Vec<_> = self.files.extract_if(.., is_gone).collect();
        gone.into_iter().try_for_each(|file| self.lose(file.state))
    }

    fn lose(&mut self, file: Unsaved) -> Result<(), GitError> {
        let Ok(metadata) = fs::symlink_metadata(&file.path) else { return Ok(()) };
        if !file.untracked && !file.added {
            self.report.changed.insert(file.path);
        } else if metadata.len() > 0
            && !self.made.holds(&file.path)
            && self.is_of_value(&file.path, metadata.is_dir())?
        {
            self.report.untracked.insert(file.path);
        }
        Ok(())
    }

    /// A directory among the files is a repository of its own, which may be a mere clone.
    fn is_of_value(&self, path: &Path, is_dir: bool) -> Result<bool, GitError> {
        let Some(inner) = is_dir.then(|| Repository::at(path, self.analysis.site.home)).flatten()
        else {
            return Ok(!is_dir || !files_of_value(path, path).is_empty());
        };
        Ok(history::is_only_copy(&inner)? || !inner.unsaved(&[path])?.is_empty())
    }

    fn remove_history(&mut self, target: &Target) -> Result<(), GitError> {
        let (removed, mut covers) = (target.real.as_path(), target.coverage());
        for repository in
            self.repositories.keys().filter(|repository| history::holds_its_history(repository))
        {
            let directory = repository.git_dir();
            let is_whole = !matches!(target.extent, Extent::Beneath(_));
            let is_hit = covers(&directory.join("HEAD"))
                || (is_whole && VITAL.iter().any(|name| directory.join(name) == removed));
            let is_the_users = self.analysis.root_of(directory) == Some(repository.root());
            if is_hit
                && !self.made.holds(directory)
                && (is_the_users || history::is_only_copy(repository)?)
            {
                let project = self.analysis.site.project;
                let name = directory.strip_prefix(project).unwrap_or(directory);
                self.report
                    .history
                    .insert(format!("delete the repository's history in {}", name.display()));
            }
        }
        Ok(())
    }

    fn transfer(
        &mut self,
        source: &Target,
        target: &Path,
        moves: bool,
        replaces: bool,
    ) -> Result<(), GitError> {
        let from = source.real.as_path();
        let beneath = |top: &Path, rest: &Path| {
            top.components().chain(rest.components()).collect::<PathBuf>()
        };
        if replaces && from != target {
            self.remove(|copy| {
                let Ok(rest) = copy.strip_prefix(target) else { return false };
                let new = beneath(from, rest);
                let is_same = || small_text(copy).is_some_and(|old| Some(old) == small_text(&new));
                (if copy == target { !copy.is_dir() } else { new.is_file() }) && !is_same()
            })?;
        }
        let mut covers = source.coverage();
        for file in &mut self.files {
            let taken: Vec<_> = file.copies.extract_if(.., |copy| covers(copy)).collect();
            file.copies.extend(
                taken
                    .iter()
                    .filter_map(|copy| Some(beneath(target, copy.strip_prefix(from).ok()?))),
            );
            file.copies.extend(taken.into_iter().filter(|_| !moves));
            file.copies.sort_unstable();
            file.copies.dedup();
        }
        Ok(())
    }

    fn git(&mut self, repository: &Repository, git: &Git) -> Result<(), GitError> {
        let takes = |file: &File, paths: &Pathspec, reach: Reach| {
            let Unsaved { path, untracked, ignored, .. } = &file.state;
            let kind = if *ignored {
                Reach::Ignored
            } else if *untracked {
                Reach::Untracked
            } else {
                Reach::Tracked
            };
            kind <= reach && path.starts_with(repository.root()) && paths.covers(path)
        };
        let state = self.repositories.entry(repository.clone()).or_default();
        match git {
            Git::Stage(paths, reach) => {
                for File { state, .. } in
                    self.files.iter_mut().filter(|file| takes(file, paths, *reach))
                {
                    let (path, added) =
                        (std::mem::take(&mut state.path), state.added || state.untracked);
                    *state = Unsaved { path, added, staged: true, ..Unsaved::default() };
                }
            }
            Git::Unstage(paths) => {
                for File { state, .. } in
                    self.files.iter_mut().filter(|file| takes(file, paths, Reach::Tracked))
                {
                    (state.staged, state.modified, state.untracked) =
                        (false, !state.added, state.added);
                }
            }
            Git::Commit => {
                for File { state, .. } in self
                    .files
                    .iter_mut()
                    .filter(|file| takes(file, &Pathspec::default(), Reach::Tracked))
                {
                    (state.staged, state.added) = (false, false);
                }
                self.files
                    .retain(|File { state, .. }| state.staged || state.modified || state.untracked);
            }
            Git::Stash(paths, reach) => {
                let stashed: Vec<_> =
                    self.files.extract_if(.., |file| takes(file, paths, *reach)).collect();
                state.is_applied &= stashed.is_empty();
                state.stashes.extend(Some(stashed).filter(|files| !files.is_empty()));
            }
            Git::Unstash { pops } => {
                let files = if *pops { state.stashes.pop() } else { state.stashes.last().cloned() };
                self.files.extend(files.into_iter().flatten());
                state.is_applied = !pops;
            }
            Git::DropStash(index) => {
                let is_applied = std::mem::take(&mut state.is_applied);
                let own = state.stashes.pop();
                let older = match index {
                    Some(0) if is_applied || own.is_some() => 0,
                    Some(index) => usize::from(
                        history::stashes(repository)? > *index
                            && !repository.shows_stash(&format!("stash@{{{index}}}"))?,
                    ),
                    None => history::stashes(repository)?,
                };
                self.report.history.extend(
                    (older > 0).then(|| {
                        format!("drop {older} stash{}", if older > 1 { "es" } else { "" })
                    }),
                );
                own.into_iter()
                    .flatten()
                    .filter(|_| !is_applied)
                    .try_for_each(|file| self.lose(file.state))?;
            }
            Git::Restore(paths, source) => {
                let is_reset = |file: &mut File| {
                    takes(file, paths, Reach::Tracked)
                        && match source {
                            Source::Index => file.state.modified,
                            Source::Commit => true,
                            Source::Overlay => !file.state.added,
                        }
                };
                for mut file in self.files.extract_if(.., is_reset).collect::<Vec<_>>() {
                    self.report.restored.insert(file.state.path.clone());
                    file.copies.retain(|copy| *copy != file.state.path);
                    file.state.modified = true;
                    if file.copies.is_empty() {
                        self.lose(file.state)?
                    } else {
                        self.files.push(file)
                    }
                }
            }
            Git::Clean(args) => {
                let mut cleaned = cleaned(repository, args)?;
                // The dry run knows nothing of what this call has taken out of the index.
                let unstaged = self.files.iter().map(|file| &file.state).filter(|file| {
                    file.added
                        && file.untracked
                        && args.get(1).is_some_and(|cwd| file.path.starts_with(cwd))
                });
                cleaned.extend(unstaged.map(|file| file.path.clone()));
                let staged: BTreeSet<_> = self
                    .files
                    .iter()
                    .filter(|file| !file.state.untracked)
                    .map(|file| file.state.path.clone())
                    .collect();
                let is_hit = |file: &Path| {
                    !staged.contains(file) && file.ancestors().any(|path| cleaned.contains(path))
                };
                let copies = self.files.iter().flat_map(|file| &file.copies);
                self.report.cleaned.extend(copies.filter(|copy| is_hit(copy)).cloned());
                self.remove(is_hit)?;
            }
            Git::History(step) => {
                self.report.history.extend(state.branches.follow(repository, step)?)
            }
        }
        Ok(())
    }
}

/// What a dry run of `git clean` lists. `args` start with `-C` and the directory.
fn cleaned(repository: &Repository, args: &[String]) -> Result<BTreeSet<PathBuf>, GitError> {
    let cwd = args.get(1).map_or("", String::as_str);
    let listing = repository.git("clean").directory(cwd).args(args.iter().skip(3)).text()?;
    let path = |line: &str| {
        let name = line.strip_prefix("Would remove ")?;
        let name = name
            .strip_prefix('"')
            .and_then(|quoted| quoted.strip_suffix('"'))
            .map_or(name.into(), unescape);
        Some(crate::files::normalize(&format!("{cwd}/{name}")).into())
    };
    Ok(listing.lines().filter_map(path).collect())
}
