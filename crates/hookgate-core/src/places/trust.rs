//! The projects whose files may loosen rules, because the user has run `init` in them.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::Places;

impl Places {
    /// Whether the user has vouched for the project, in any of its worktrees.
    pub fn is_trusted(&self) -> bool {
        self.trust_mark().is_file()
    }

    /// Lets the project's policy file loosen the built-in rules from now on.
    ///
    /// # Errors
    ///
    /// If the state directory cannot be written.
    pub fn trust(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.trust_marks())?;
        fs::write(self.trust_mark(), self.repository.as_os_str().as_bytes())
    }

    /// Takes [`trust`](Self::trust) back.
    ///
    /// # Errors
    ///
    /// If the state directory cannot be written.
    pub fn distrust(&self) -> io::Result<()> {
        if self.is_trusted() { fs::remove_file(self.trust_mark()) } else { Ok(()) }
    }

    fn trust_marks(&self) -> PathBuf {
        self.state.join("trusted")
    }

    fn trust_mark(&self) -> PathBuf {
        let digest = Sha256::digest(self.repository.as_os_str().as_bytes());
        self.trust_marks().join(const_hex::encode(digest))
    }
}
