//! Finds the repository that a command of git works on.

use std::path::{Path, PathBuf};

use crate::programs::table::Invocation;
use crate::repository::{Repository, layout};
use crate::work::{Git, Step};
use crate::{Access, Analysis, gap};

pub(super) fn init(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let directory = call.process.moved(call.operands.first().unwrap_or(&".")).cwd;
    if let Some(root) = analysis.real_directory(&directory)
        && !call.has("--bare")
        && !root.join(".git").exists()
    {
        let repository =
            Repository::with_git_dir(&root.join(".git"), Some(&root), analysis.site.home);
        analysis.work.push(Step::Git(repository, Git::Init));
    }
    String::new()
}

impl Invocation<'_> {
    /// The git directory that `--git-dir` or `GIT_DIR` names.
    pub(super) fn named_git_dir(&self) -> Option<&str> {
        self.option_or_variable("--git-dir", "GIT_DIR")
    }

    /// The working tree that `--work-tree` or `GIT_WORK_TREE` names.
    pub(super) fn named_work_tree(&self) -> Option<&str> {
        self.option_or_variable("--work-tree", "GIT_WORK_TREE")
    }

    fn option_or_variable(&self, option: &str, variable: &str) -> Option<&str> {
        if let Some(given) = self.globals.iter().rfind(|given| given.flag.names == option) {
            return Some(given.value);
        }
        let variable = self.process.variables.get(variable).filter(|variable| variable.exported)?;
        variable.items.first().map(String::as_str).filter(|value| !value.is_empty())
    }
}

impl Analysis<'_> {
    /// The repository that `call` works on, after the real directory in which its paths start.
    pub(super) fn repository_of(&mut self, call: &Invocation<'_>) -> Option<(PathBuf, Repository)> {
        let (named_git_dir, named_tree) = (call.named_git_dir(), call.named_work_tree());
        if named_git_dir.is_none() && named_tree.is_none() {
            return self.repository_around(call.cwd());
        }
        let (cwd, home) = (self.real_directory(call.cwd())?, self.site.home);
        let git_dir = match named_git_dir {
            Some(named) => self.real_directory(&call.process.moved(named).cwd)?,
            None => self.repository_around(call.cwd())?.1.git_dir().to_owned(),
        };
        // In a linked worktree or a submodule, `.git` is a file that names the directory.
        let git_dir = if git_dir.is_file() { layout::git_dir(git_dir.parent()?)? } else { git_dir };
        let root = match named_tree {
            Some(named) => self.real_directory(&call.process.moved(named).cwd)?,
            None => configured_work_tree(&git_dir, home).unwrap_or(cwd.clone()),
        };
        if !git_dir.is_dir() || !root.is_dir() {
            return None;
        }
        let repository = self.remember(Repository::with_git_dir(&git_dir, Some(&root), home));
        Some((if cwd.starts_with(&root) { cwd } else { root }, repository))
    }

    /// The real path of `directory`, and the repository that holds it. A directory that the call
    /// itself makes has none, unless the call makes that too.
    pub(super) fn repository_around(&mut self, directory: &str) -> Option<(PathBuf, Repository)> {
        let directory = self.real_directory(directory)?;
        let mut holding: Vec<Repository> = self.work.new_repositories().cloned().collect();
        holding.retain(|repository| directory.starts_with(repository.root()));
        if directory.is_dir() {
            holding.extend(Repository::holding(&directory, self.site.home));
        }
        let innermost = holding.into_iter().max_by_key(|it| it.root().as_os_str().len())?;
        Some((directory, self.remember(innermost)))
    }

    /// The first `Repository` that was opened with the same paths, which may have read its config.
    pub(super) fn remember(&mut self, repository: Repository) -> Repository {
        if let Some(known) = self.work.repositories.iter().find(|known| **known == repository) {
            return known.clone();
        }
        self.work.repositories.push(repository.clone());
        repository
    }

    /// `None` if `directory` is not on this machine, or not known.
    fn real_directory(&mut self, directory: &str) -> Option<PathBuf> {
        let directory = self.disk.on_host(directory.into(), Access::Write)?;
        if !directory.starts_with('/') || gap::has_gap(&directory) {
            return None;
        }
        Some(gap::on_disk(&self.disk.resolver.real(&directory)).into_owned())
    }
}

/// The working tree that the config in `git_dir` names. A config that cannot be read fails again,
/// and counts, when the status is asked for.
fn configured_work_tree(git_dir: &Path, home: &Path) -> Option<PathBuf> {
    let repository = Repository::with_git_dir(git_dir, None, home);
    git_dir.join(repository.config().ok()?.get("core.worktree")?).canonicalize().ok()
}
