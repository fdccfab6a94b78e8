//! The directories that the agent works in.

use std::path::{Path, PathBuf};

use super::{Granted, Places};
use crate::repository::layout;

/// What Claude Code keeps for the agent to write, in its own directory.
const MEMORY: [&str; 2] = ["agent-memory", "plans"];

/// The project, the other worktrees of its repository, and the directories that the user added.
///
/// All are real paths, as they were when [`Places::workspace`] was called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workspace {
    worktrees: Vec<PathBuf>,
    added: Vec<PathBuf>,
    memory: Vec<PathBuf>,
}

impl Workspace {
    pub(super) fn read(places: &Places) -> Self {
        Self::with(places, &Granted::read(places))
    }

    pub(crate) fn with(places: &Places, granted: &Granted) -> Self {
        let mut worktrees = vec![places.project.clone()];
        let linked = layout::linked_worktrees(&places.repository);
        for root in [places.repository.clone()].into_iter().chain(linked) {
            if !worktrees.contains(&root) && !places.holds_home(&root) {
                worktrees.push(root);
            }
        }
        let is_new = |added: &PathBuf| !worktrees.iter().any(|root| added.starts_with(root));
        let added = granted.added.iter().map(PathBuf::from).filter(is_new).collect();
        let own = MEMORY.iter().map(|name| places.claude_config.join(name));
        let memory = own.chain(granted.memory.iter().map(PathBuf::from)).collect();
        Self { worktrees, added, memory }
    }

    /// The worktrees, then the added directories. One may lie inside another.
    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        self.worktrees.iter().chain(&self.added).map(PathBuf::as_path)
    }

    /// The innermost root that holds the real path `path`.
    pub fn root_of(&self, path: &Path) -> Option<&Path> {
        self.roots().filter(|root| path.starts_with(root)).max_by_key(|root| root.as_os_str().len())
    }

    /// The project, then the other working trees of its repository.
    pub fn worktrees(&self) -> &[PathBuf] {
        &self.worktrees
    }

    /// The directories of `--add-dir` and `additionalDirectories`.
    pub fn added(&self) -> &[PathBuf] {
        &self.added
    }

    /// Where Claude Code has the agent keep plans and notes, beside each project's
    /// `projects/*/memory`. These are no roots.
    pub fn memory(&self) -> &[PathBuf] {
        &self.memory
    }
}
