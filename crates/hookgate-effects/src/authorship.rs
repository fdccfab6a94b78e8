//! Which files are a session's own work, which it may discard without asking.

use std::fmt;
use std::path::Path;

/// Knows which files a session alone has made or changed.
pub trait Authorship: fmt::Debug + Sync {
    /// Whether all that would be lost with the file or directory at this real path is the session's
    /// own work, and can be brought back.
    fn holds(&self, path: &Path) -> bool;
}

/// For a call outside any session: every file is the user's.
#[derive(Clone, Copy, Debug)]
pub struct NoAuthorship;

impl Authorship for NoAuthorship {
    fn holds(&self, _: &Path) -> bool {
        false
    }
}
