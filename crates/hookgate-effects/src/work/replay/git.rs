//! What each command of git does to the unsaved files.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::branches::Branches;
use super::{File, Replay};
use crate::Access;
use crate::files::small_text;
use crate::repository::{GitError, Repository, Unsaved};
use crate::work::{Git, History, Loss, Pathspec, Reach, Source};

/// A file that the guard has installed in a project, and puts back after `git clean`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstalledFile {
    /// It holds nothing else, so removing it loses nothing.
    Unedited,
    /// It also holds settings of the user's, which are work like any other.
    Shared,
}

/// One repository, as the steps so far have left it.
#[derive(Default)]
pub(super) struct RepositoryState {
    branches: Branches,
    /// The files that the call has committed, by the one branch that has those commits.
    committed: BTreeMap<String, Vec<File>>,
    /// The stashes that the call has made, the newest last.
    stashes: Vec<Vec<File>>,
    /// Whether the call has applied the newest stash, so that dropping it loses nothing.
    has_applied_stash: bool,
}

impl File {
    /// Whether a command in `repository` takes it, if that names `paths` and has this `reach`.
    fn is_taken(&self, repository: &Repository, paths: &Pathspec, reach: Reach) -> bool {
        let needed = if self.state.ignored {
            Reach::Ignored
        } else if self.state.untracked {
            Reach::Untracked
        } else {
            Reach::Tracked
        };
        needed <= reach
            && self.repository.as_deref() == Some(repository)
            && paths.covers(&self.state.path)
    }
}

impl Replay<'_> {
    pub(super) fn git(&mut self, repository: &Repository, git: &Git) -> Result<(), GitError> {
        match git {
            Git::Stage(paths, reach) => {
                for file in self.states_taken(repository, paths, *reach) {
                    file.added |= file.untracked;
                    file.staged = true;
                    (file.modified, file.untracked, file.ignored) = (false, false, false);
                }
            }
            Git::Unstage(paths) => {
                for file in self.states_taken(repository, paths, Reach::Tracked) {
                    file.staged = false;
                    file.modified = !file.added;
                    file.untracked = file.added;
                }
            }
            Git::Commit(paths) => self.commit(repository, paths)?,
            Git::Stash(paths, reach) => {
                let is_taken = |file: &mut File| file.is_taken(repository, paths, *reach);
                let stashed: Vec<_> = self.files.extract_if(.., is_taken).collect();
                if !stashed.is_empty() {
                    let state = self.state_of(repository);
                    state.has_applied_stash = false;
                    state.stashes.push(stashed);
                }
            }
            Git::Unstash { pops } => {
                let state = self.state_of(repository);
                state.has_applied_stash = !pops;
                let files = if *pops { state.stashes.pop() } else { state.stashes.last().cloned() };
                self.files.extend(files.into_iter().flatten());
            }
            Git::DropStash(number) => self.drop_stash(repository, *number)?,
            Git::Restore(paths, source) => self.restore(repository, paths, *source)?,
            Git::Overwrite(paths, revision) => self.overwrite(repository, paths, revision)?,
            Git::Clean { directory, args } => self.clean(repository, directory, args)?,
            Git::History(step) => self.history(repository, step)?,
            Git::Init | Git::IntendToAdd(..) | Git::Untrack(_) | Git::Push(_) => {}
        }
        Ok(())
    }

    fn state_of(&mut self, repository: &Repository) -> &mut RepositoryState {
        self.repositories.entry(repository.clone()).or_default()
    }

    fn states_taken(
        &mut self,
        repository: &Repository,
        paths: &Pathspec,
        reach: Reach,
    ) -> impl Iterator<Item = &mut Unsaved> {
        let files = self.files.iter_mut();
        files
            .filter(move |file| file.is_taken(repository, paths, reach))
            .map(|file| &mut file.state)
    }

    fn commit(&mut self, repository: &Repository, paths: &Pathspec) -> Result<(), GitError> {
        let is_saved = |file: &mut File| {
            file.is_taken(repository, paths, Reach::Tracked) && !file.state.modified
        };
        let saved: Vec<_> = self.files.extract_if(.., is_saved).collect();
        for file in self.states_taken(repository, paths, Reach::Tracked) {
            (file.staged, file.added) = (false, false);
        }
        if !saved.is_empty() {
            let state = self.state_of(repository);
            let branch = state.branches.current(repository)?;
            state.committed.entry(branch).or_default().extend(saved);
        }
        Ok(())
    }

    fn history(&mut self, repository: &Repository, step: &History) -> Result<(), GitError> {
        let state = self.state_of(repository);
        let mut uncommitted = Vec::new();
        if !state.committed.is_empty() {
            let (kept, dropped) = state.branches.affected_by(repository, step)?;
            if let Some(kept) = kept {
                state.committed.remove(&kept);
            }
            if let Some(dropped) = dropped {
                uncommitted = state.committed.remove(&dropped).unwrap_or_default();
            }
        }
        let loss = state.branches.follow(repository, step)?;
        self.other_losses.extend(loss);
        uncommitted.into_iter().try_for_each(|file| self.lose(file.state))
    }

    fn drop_stash(
        &mut self,
        repository: &Repository,
        number: Option<usize>,
    ) -> Result<(), GitError> {
        let state = self.state_of(repository);
        let is_applied = std::mem::take(&mut state.has_applied_stash);
        let own = state.stashes.pop();
        let mut dropped = Vec::new();
        match number {
            Some(0) if is_applied || own.is_some() => {}
            Some(number) => {
                if let Some(stash) = repository.stashes()?.into_iter().nth(number)
                    && !repository.shows_stash(&stash)?
                {
                    dropped.push(stash);
                }
            }
            None => dropped = repository.stashes()?,
        }
        if !dropped.is_empty() {
            self.other_losses.insert(Loss::stashes(dropped));
        }
        if is_applied {
            return Ok(());
        }
        own.into_iter().flatten().try_for_each(|file| self.lose(file.state))
    }

    fn restore(
        &mut self,
        repository: &Repository,
        paths: &Pathspec,
        source: Source,
    ) -> Result<(), GitError> {
        let is_restored = |file: &mut File| {
            let differs = match source {
                Source::Index => file.state.modified,
                Source::Commit => true,
                Source::Overlay => !file.state.added,
            };
            differs && file.is_taken(repository, paths, Reach::Tracked)
        };
        let restored: Vec<_> = self.files.extract_if(.., is_restored).collect();
        for mut file in restored {
            self.changed_by_git.insert((Access::Write, file.state.path.clone()));
            file.copies.retain(|copy| *copy != file.state.path);
            file.state.modified = true;
            if file.copies.is_empty() {
                self.lose(file.state)?;
            } else {
                self.files.push(file);
            }
        }
        Ok(())
    }

    fn overwrite(
        &mut self,
        repository: &Repository,
        paths: &Pathspec,
        revision: &str,
    ) -> Result<(), GitError> {
        let (mut in_the_way, mut versions) = (Vec::new(), Vec::new());
        for file in &self.files {
            let name = file.state.path.strip_prefix(repository.root()).ok().and_then(Path::to_str);
            if file.state.untracked
                && file.is_taken(repository, paths, Reach::Ignored)
                && let Some(name) = name.filter(|name| !name.contains('\n'))
            {
                in_the_way.push(file.state.path.clone());
                versions.push(format!("{revision}:{name}"));
            }
        }
        let mut overwritten = BTreeSet::new();
        repository.read_objects(&versions, |position, size, content| {
            let file = &in_the_way[position];
            let is_same = small_text(file).is_some_and(|text| {
                text.len() as u64 == size
                    && io::read_to_string(content).is_ok_and(|new| new == text)
            });
            if !is_same {
                overwritten.insert(file.clone());
            }
            Ok(())
        })?;
        self.remove(|file| overwritten.contains(file))
    }

    fn clean(
        &mut self,
        repository: &Repository,
        directory: &Path,
        args: &[OsString],
    ) -> Result<(), GitError> {
        let mut cleaned: BTreeSet<PathBuf> =
            repository.cleanable(directory, args)?.into_iter().collect();
        // The dry run knows nothing of what this call has put into the index, or taken out.
        let mut tracked = BTreeSet::new();
        for File { state, .. } in &self.files {
            if !state.untracked {
                tracked.insert(state.path.clone());
            } else if state.added && state.path.starts_with(directory) {
                cleaned.insert(state.path.clone());
            }
        }
        let is_cleaned = |file: &Path| {
            !tracked.contains(file) && file.ancestors().any(|path| cleaned.contains(path))
        };
        let mut unedited = BTreeSet::new();
        for copy in self.files.iter().flat_map(|file| &file.copies).filter(|it| is_cleaned(it)) {
            match (self.analysis.site.installed_file)(copy) {
                None => _ = self.changed_by_git.insert((Access::Delete, copy.clone())),
                Some(InstalledFile::Unedited) => _ = unedited.insert(copy.clone()),
                Some(InstalledFile::Shared) => {}
            }
        }
        self.remove(|file| is_cleaned(file) && !unedited.contains(file))
    }
}
