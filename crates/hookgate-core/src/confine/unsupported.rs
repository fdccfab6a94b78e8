//! A system without Landlock.

use std::io;
use std::path::PathBuf;

use super::Rights;

/// Whether this kernel can confine a command.
pub fn is_supported() -> bool {
    false
}

pub(super) fn confine_this_thread(_: &[(PathBuf, Rights)]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
