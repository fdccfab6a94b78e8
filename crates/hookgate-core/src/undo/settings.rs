//! The user's directories, as far as they matter to undo.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::stored_path::StoredPath;
use crate::Places;

/// Directories in the home that are never copied. The kernel protects them.
const NEVER_COPIED: [&str; 3] = [".ssh", ".gnupg", ".password-store"];

/// It can be sent to the process that copies in the background.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct UndoSettings {
    /// The directory that holds a store for each root.
    pub(super) stores: StoredPath,
    /// The real path of the user's home.
    pub(super) home: StoredPath,
    /// The directories that are never looked into.
    pub(super) left_out: Vec<StoredPath>,
}

impl UndoSettings {
    pub(super) fn new(places: &Places) -> Self {
        let home = real(places.home());
        let own = [places.state(), places.trail(), places.cache()].map(real);
        let never_copied = NEVER_COPIED.map(|name| home.join(name));
        Self {
            stores: StoredPath::new(stores_directory(places)),
            left_out: own.iter().chain(&never_copied).map(StoredPath::new).collect(),
            home: StoredPath::new(home),
        }
    }

    /// Whether `root` is too wide to be looked at as a whole.
    pub(super) fn holds_home(&self, root: &Path) -> bool {
        self.home.starts_with(root)
    }
}

/// An agent that a confined command has started can only change the nested state.
pub(super) fn stores_directory(places: &Places) -> PathBuf {
    if places.var(Places::CONFINED).is_some() {
        stores_in(&places.nested_state())
    } else {
        stores_in(places.state())
    }
}

pub(super) fn stores_in(state: &Path) -> PathBuf {
    state.join("undo/roots")
}

/// `path` with the links above it followed, as far as they exist.
pub(super) fn real(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    }
}
