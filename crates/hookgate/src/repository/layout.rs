//! Where a repository's files lie.

use std::path::Path;

/// The root of the working tree that holds `path`.
pub(crate) fn root_above(path: &Path) -> Option<&Path> {
    path.ancestors().find(|directory| directory.join(".git").exists())
}
