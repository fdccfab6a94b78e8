//! History that is lost when files are removed from a git directory.

use std::fs;
use std::path::{Path, PathBuf};

use super::Replay;
use crate::repository::{GitError, Repository, layout};
use crate::work::Loss;
use crate::{Extent, Target};

/// Where in its directory a repository keeps its history.
const HISTORY: [&str; 4] = ["objects", "packed-refs", "refs", "reftable"];
/// The parts of that which git makes again, or keeps only for a while.
const NO_HISTORY: [&str; 4] = ["objects/info", "refs/bisect", "refs/original", "refs/remotes"];
/// The list of stashes. Without it, all but the newest are unreachable.
const STASH_LIST: &str = "logs/refs/stash";
/// The most directories that are looked at in the search for submodules' git directories.
const MAX_MODULE_DIRECTORIES: usize = 4096;

impl Replay<'_> {
    /// Notes the history that is lost when `target` is removed.
    pub(super) fn remove_history(&mut self, target: &Target) -> Result<(), GitError> {
        let mut lost = Vec::new();
        for repository in self.repositories.keys() {
            let git_dir = repository.git_dir();
            // The directory of a linked worktree holds no history, and the main one is looked at.
            if git_dir.parent() != Some(repository.root()) || self.made.holds(git_dir) {
                continue;
            }
            if !takes_history(target, git_dir) {
                lost.extend(self.lost_submodules(repository, target)?);
            } else if self.analysis.root_of(git_dir) == Some(repository.root())
                || repository.has_unpushed_history()?
            {
                lost.push(git_dir.to_owned());
            }
        }
        let project = self.analysis.site.project;
        self.other_losses.extend(lost.iter().map(|git_dir| Loss::git_directory(git_dir, project)));
        Ok(())
    }

    /// The git directories under `.git/modules` that `target` takes, if a submodule still uses them
    /// or they have commits that no remote has.
    fn lost_submodules(
        &self,
        repository: &Repository,
        target: &Target,
    ) -> Result<Vec<PathBuf>, GitError> {
        let modules = repository.git_dir().join("modules");
        let removed = target.real.as_path();
        if !removed.starts_with(&modules) && !modules.starts_with(removed) {
            return Ok(Vec::new());
        }
        let mut taken = git_dirs_beneath(modules);
        taken.retain(|git_dir| takes_history(target, git_dir));
        if taken.is_empty() {
            return Ok(taken);
        }
        let in_use: Vec<_> =
            repository.submodules()?.iter().filter_map(|root| layout::git_dir(root)).collect();
        let mut lost = Vec::new();
        for git_dir in taken {
            // The working tree that its config names may be gone, and any other will do.
            let module =
                Repository::with_git_dir(&git_dir, Some(&git_dir), self.analysis.site.home);
            if in_use.contains(&git_dir) || module.has_unpushed_history()? {
                lost.push(git_dir);
            }
        }
        Ok(lost)
    }
}

/// Whether removing `target` takes history out of `git_dir`.
fn takes_history(target: &Target, git_dir: &Path) -> bool {
    let mut covers = target.coverage();
    let stash_list = git_dir.join(STASH_LIST);
    if covers(&git_dir.join("HEAD")) || (covers(&stash_list) && stash_list.exists()) {
        return true;
    }
    let removed = target.real.as_path();
    let Ok(part) = removed.strip_prefix(git_dir) else { return false };
    let name = part.file_name().unwrap_or_default().to_string_lossy();
    let is_left_over = name.ends_with(".lock") || name.starts_with("tmp_");
    !matches!(target.extent, Extent::Beneath(_))
        && !is_left_over
        && HISTORY.iter().any(|place| part.starts_with(place))
        && !NO_HISTORY.iter().any(|place| part.starts_with(place))
        && removed.exists()
}

/// The git directories beneath `modules`. A submodule's name may have slashes in it, and a
/// submodule may have submodules of its own.
fn git_dirs_beneath(modules: PathBuf) -> Vec<PathBuf> {
    let (mut git_dirs, mut pending) = (Vec::new(), vec![modules]);
    for _ in 0..MAX_MODULE_DIRECTORIES {
        let Some(directory) = pending.pop() else { break };
        if directory.join("HEAD").is_file() {
            pending.push(directory.join("modules"));
            git_dirs.push(directory);
        } else {
            let entries = fs::read_dir(directory).into_iter().flatten().flatten();
            pending.extend(entries.map(|entry| entry.path()));
        }
    }
    git_dirs
}
