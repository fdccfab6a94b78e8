//! The directories that the analysis of a call needs to know.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::{InstalledFile, real_path};

/// Where a call is made. All paths are absolute.
pub struct Site<'a> {
    /// The user's home directory.
    pub home: &'a Path,
    /// The root of the working tree in which the agent's session started.
    pub project: &'a Path,
    /// The directories for temporary files, with the one that `$TMPDIR` names first.
    pub temp: &'a [PathBuf],
    /// The variables with paths that the agent gives its commands. One that is not set is empty.
    pub variables: Vec<(&'a str, PathBuf)>,
    /// Finds the directories that the agent works in. That reads files, and most calls do not need it.
    pub find_roots: Box<dyn Fn() -> Roots + 'a>,
    /// Tells whether the file at a real path is one that the guard itself has installed.
    pub installed_file: fn(&Path) -> Option<InstalledFile>,
}

impl<'a> Site<'a> {
    /// A session that starts in `project` and works nowhere else, with this process's temp directory.
    pub fn new(home: &'a Path, project: &'a Path) -> Self {
        static TEMP: LazyLock<[PathBuf; 1]> = LazyLock::new(|| [std::env::temp_dir()]);
        let find_roots = || Roots { worktrees: vec![real_path(project)], added: Vec::new() };
        Self {
            home,
            variables: Vec::new(),
            project,
            temp: &*TEMP,
            find_roots: Box::new(find_roots),
            installed_file: |_| None,
        }
    }
}

/// The real paths of the directories that an agent works in.
#[derive(Clone, Debug, Default)]
pub struct Roots {
    /// The project, and the other working trees of its repository.
    pub worktrees: Vec<PathBuf>,
    /// The directories that the user added.
    pub added: Vec<PathBuf>,
}

impl Roots {
    /// The innermost root that holds the real path `path`.
    pub fn root_of(&self, path: &Path) -> Option<&Path> {
        let holding =
            self.worktrees.iter().chain(&self.added).filter(|root| path.starts_with(root));
        holding.map(PathBuf::as_path).max_by_key(|root| root.as_os_str().len())
    }
}

impl fmt::Debug for Site<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Site").field("project", &self.project).finish_non_exhaustive()
    }
}
