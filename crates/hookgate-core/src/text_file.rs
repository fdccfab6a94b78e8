//! Reads a file whose text is to be searched.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The largest file that is searched for placeholders, imports or secrets.
pub(crate) const MAX_BYTES: u64 = 64 << 20;

pub(crate) fn is_too_large(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > MAX_BYTES)
}

/// The text of a regular file, up to [`MAX_BYTES`]. An agent cannot send a file that cannot be
/// read either, so that is `None` and no error.
pub(crate) fn read(path: &Path) -> Option<String> {
    if !path.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
