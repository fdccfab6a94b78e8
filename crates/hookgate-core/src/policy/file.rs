//! Reads the text of one policy file.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

const MAX_BYTES: u64 = 1 << 20;

/// A link that leads nowhere is present: somebody meant there to be a policy.
pub(super) fn is_present(path: &Path) -> bool {
    let failure = fs::symlink_metadata(path).err().map(|error| error.kind());
    !matches!(failure, Some(ErrorKind::NotFound | ErrorKind::NotADirectory))
}

/// The text, with plain line feeds and no byte-order mark.
pub(super) fn read(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    let bytes = fs::read(path)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(io::Error::other("it is not valid text; save it as UTF-8"));
    }
    Ok(with_line_feeds(&text))
}

pub(super) fn with_line_feeds(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}
