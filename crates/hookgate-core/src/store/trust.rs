//! The projects whose files may loosen rules, because the user has run `init` in them.
//!
//! Each has a marker, named by a digest of its path. Only the marker's presence counts, so it holds
//! whatever its content is. That is there for a person who looks.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{fs, io};

use sha2::{Digest, Sha256};

use super::{Durability, write_json};
use crate::Places;

impl Places {
    /// Whether the user has vouched for the project, in any of its worktrees.
    pub fn is_trusted(&self) -> bool {
        self.trust_marker().is_file()
    }

    /// Lets the project's policy file loosen the built-in rules from now on.
    ///
    /// # Errors
    ///
    /// If the state directory cannot be written.
    pub fn trust(&self) -> io::Result<()> {
        if !self.is_trusted() {
            let repository = self.repository().to_string_lossy().into_owned();
            write_json(&self.trust_marker(), &repository, Durability::Synced)?;
        }
        Ok(())
    }

    /// Takes [`trust`](Self::trust) back.
    ///
    /// # Errors
    ///
    /// If the state directory cannot be written.
    pub fn distrust(&self) -> io::Result<()> {
        if self.is_trusted() { fs::remove_file(self.trust_marker()) } else { Ok(()) }
    }

    fn trust_marker(&self) -> PathBuf {
        let digest = Sha256::digest(self.repository().as_os_str().as_bytes());
        self.state().join("trusted").join(const_hex::encode(digest))
    }
}
