//! Git repositories: where they lie, what git says of them, and what git could not bring back.
//!
//! All of hookgate asks git through this module. A [`Repository`] is one working tree with its git
//! directory. Finding one reads a few files and starts nothing. [`Repository::git`] is the one way
//! to start git: it has a time limit, reaches no network, and runs no program that the repository's
//! config names, since the agent can write that config. A failure is always a [`GitError`] and never
//! an empty answer, so that no caller mistakes a broken repository for a clean one.
//!
//! | File | Job |
//! |---|---|
//! | `layout` | Finds git directories and linked worktrees, without starting git |
//! | `command`, `precautions` | Start git, and keep it from starting anything else |
//! | `config`, `refs`, `objects`, `status`, `submodules` | Typed answers to the usual questions |
//! | `history`, `versions` | What only one branch has, and what a commit or a push would bring |
//! | `lfs` | Tells that a large file is unchanged, without running its filter |
//! | `ignored` | Reads ignore files, for programs such as ripgrep that use them too |
//! | `disposable`, `unsaved` | Which files are work that no commit holds |
//!
//! This lists the work that deleting the current directory would lose:
//!
//! ```no_run
//! use std::path::Path;
//!
//! use hookgate_effects::repository::Repository;
//!
//! let here = std::env::current_dir()?;
//! if let Some(repository) = Repository::holding(&here, Path::new("/home/dev")) {
//!     println!("last commit: {}", repository.git("log").args(["-1", "--format=%s"]).text()?);
//!     for file in repository.unsaved(&[&here])? {
//!         println!("not saved: {}", file.path.display());
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod command;
mod config;
mod disposable;
mod history;
mod ignored;
pub mod layout;
mod lfs;
mod objects;
mod precautions;
mod refs;
mod status;
mod submodules;
mod unsaved;
mod versions;

use std::cmp::Ordering;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use command::{GitCommand, GitError};
pub(crate) use config::means_true;
pub use config::{Config, user_config_file};
pub use disposable::{
    is_dependency, is_disposable, is_irreplaceable, is_settings_file, is_tool_directory,
};
pub use ignored::IgnoreFiles;
pub(crate) use ignored::ignored_by;
pub use refs::{Ref, branch_at, has_ref_at};
pub use status::StatusEntry;
pub(crate) use unsaved::MAX_ENTRIES;
pub use unsaved::{Statuses, Unsaved, files_of_value};
pub use versions::FileVersion;

/// A git directory, and the working tree that it is used with.
#[derive(Clone, Debug)]
pub struct Repository {
    git_dir: PathBuf,
    /// `None` for a bare repository.
    work_tree: Option<PathBuf>,
    /// Where the user's own git config is.
    home: PathBuf,
    cached_config: Arc<OnceLock<Config>>,
}

impl Repository {
    /// The repository whose working tree starts at `root`. The user's git config is under `home`.
    pub fn at(root: &Path, home: &Path) -> Option<Self> {
        let repository = Self::with_git_dir(&layout::git_dir(root)?, Some(root), home);
        repository.common_dir().join("objects").is_dir().then_some(repository)
    }

    /// The innermost repository whose working tree holds the real path `path`.
    pub fn holding(path: &Path, home: &Path) -> Option<Self> {
        path.ancestors().find_map(|root| Self::at(root, home))
    }

    /// The repository in `git_dir`, as `git --git-dir` names one. Nothing is checked.
    pub fn with_git_dir(git_dir: &Path, work_tree: Option<&Path>, home: &Path) -> Self {
        Self {
            git_dir: git_dir.to_owned(),
            work_tree: work_tree.map(Path::to_owned),
            home: home.to_owned(),
            cached_config: Arc::default(),
        }
    }

    /// No repository at all, for which git reads only the system's and the user's config.
    pub fn none(home: &Path) -> Self {
        Self::with_git_dir(Path::new("/dev/null"), Some(Path::new("/")), home)
    }

    /// The top of the working tree. For a bare repository, its git directory.
    pub fn root(&self) -> &Path {
        self.work_tree.as_deref().unwrap_or(&self.git_dir)
    }

    /// The directory with this working tree's `HEAD` and index.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The directory with the objects, refs and config that all its working trees share.
    pub fn common_dir(&self) -> PathBuf {
        layout::common_dir(&self.git_dir)
    }

    /// Whether it has no working tree.
    pub fn is_bare(&self) -> bool {
        self.work_tree.is_none()
    }

    fn home(&self) -> &Path {
        &self.home
    }
}

// Two values are the same repository if their paths are, whatever each has cached.
impl Ord for Repository {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.work_tree, &self.git_dir).cmp(&(&other.work_tree, &other.git_dir))
    }
}

impl PartialOrd for Repository {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Repository {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Repository {}
