//! What undo knows of git: which files a commit has, where the refs point, and what history is lost.
//!
//! The files in a git directory are snapshotted like any others, so a repository that a call
//! deletes can come back whole. Over a repository that still exists they are never written back.
//! There, [`recover`] only adds objects and sets refs, in such a way that no commit is lost.

mod checkout;
mod loss;
pub(super) mod recover;
mod refs;

use std::path::Path;

pub(super) use checkout::{Checkout, CommittedFiles, refresh_checkouts, repository_at};
pub(super) use loss::{HistoryLoss, recently_saved};
pub(super) use refs::{Refs, refresh_repositories, repository_in};

/// What every git directory holds, whatever it is called.
const VITAL: [&str; 3] = ["HEAD", "objects", "refs"];

pub(super) fn is_git_directory(directory: &Path) -> bool {
    VITAL.iter().all(|name| directory.join(name).exists())
}

/// For a loose object or a pack in a git directory, its path from `objects`.
pub(super) fn object_name(path: &Path) -> Option<&Path> {
    let objects = path.ancestors().skip(1).find(|above| above.ends_with("objects"))?;
    let name = path.strip_prefix(objects).ok()?;
    let group = name.iter().next()?;
    if group == "pack" || group.len() == 2 { Some(name) } else { None }
}

pub(super) fn holds_loose_objects(directory: &Path) -> bool {
    directory.parent().is_some_and(|parent| parent.ends_with("objects"))
        && directory.file_name().is_some_and(|name| name.len() == 2)
}

/// Whether a file in a git directory is one that people write: the config, a hook or the excludes.
pub(super) fn is_configuration(path: &Path) -> bool {
    path.ends_with(".git/config")
        || path.ends_with(".git/info/exclude")
        || path.parent().is_some_and(|parent| parent.ends_with(".git/hooks"))
}
