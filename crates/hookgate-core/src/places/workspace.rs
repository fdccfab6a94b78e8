//! The directories that the agent works in.

use std::path::{Path, PathBuf};

use hookgate_effects::repository::layout;
use hookgate_effects::{Roots, Site};

use super::{Granted, Places};

/// The project, the other worktrees of its repository, and the directories that the user added.
///
/// All are real paths, as they were when [`Places::workspace`] was called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workspace {
    worktrees: Vec<PathBuf>,
    added: Vec<PathBuf>,
    memory: Vec<PathBuf>,
}

impl Places {
    /// What the analysis of a call needs to know of these places.
    pub(crate) fn site(&self) -> Site<'_> {
        let roots = || {
            let Workspace { worktrees, added, .. } = self.workspace();
            Roots { worktrees, added }
        };
        let job = self.var("CLAUDE_JOB_DIR").unwrap_or_default();
        Site {
            home: &self.home,
            variables: vec![
                ("CLAUDE_PROJECT_DIR", self.start.clone()),
                ("CLAUDE_JOB_DIR", job.into()),
            ],
            project: &self.project,
            temp: &self.temp,
            find_roots: Box::new(roots),
            installed_file: |_| None,
        }
    }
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
        Self { worktrees, added, memory: granted.memory(places) }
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

    /// Where git keeps each root's history. For a submodule, that lies outside all of them.
    #[doc(hidden)]
    pub fn git_directories(&self) -> impl Iterator<Item = PathBuf> {
        // A `.git` file can name any directory.
        let common = self.roots().filter_map(layout::git_dir).map(|own| layout::common_dir(&own));
        common.filter(|directory| directory.join("HEAD").is_file())
    }

    /// The directories of `--add-dir` and `additionalDirectories`.
    pub fn added(&self) -> &[PathBuf] {
        &self.added
    }

    /// Where Claude Code has the agent keep plans and notes, beside each project's
    /// `projects/*/memory`. These are no roots.
    #[doc(hidden)]
    pub fn memory(&self) -> &[PathBuf] {
        &self.memory
    }
}
