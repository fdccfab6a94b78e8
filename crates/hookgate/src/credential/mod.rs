//! Where values come from: secret files and environment variables.

mod entry;
mod lines;
mod name;
pub(crate) mod placeholder;
pub(crate) mod shape;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use entry::Origin;

/// The largest secret file that is read.
const MAX_FILE_MIB: u64 = 4;

/// How much of a file is enough to tell that it is not text.
const HEAD: u64 = 1024;

/// Takes a name and a secret value.
type Sink<'a> = &'a mut dyn FnMut(&str, &str);

/// Why the values in a secret file are not known.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// It could not be opened or read.
    #[error("cannot read the secret file `{}`: {cause}", path.display())]
    #[non_exhaustive]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// It is over the limit of 4 MiB.
    #[error("the secret file `{}` is larger than {MAX_FILE_MIB} MiB", path.display())]
    #[non_exhaustive]
    TooLarge {
        /// The file.
        path: PathBuf,
    },
}

pub(crate) fn variable(name: &str, value: &str, sink: Sink) {
    entry::secrets(name, value, Origin::Environment, sink);
}

pub(crate) fn file(path: &Path, sink: Sink) -> Result<(), FileError> {
    let unreadable = |cause| FileError::Unreadable { path: path.into(), cause };
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Ok(());
    }
    let file = File::open(path).map_err(unreadable)?;
    let mut bytes = Vec::with_capacity(HEAD as usize);
    (&file).take(HEAD).read_to_end(&mut bytes).map_err(unreadable)?;
    if is_binary(&bytes) {
        return Ok(());
    }
    if metadata.len() > MAX_FILE_MIB << 20 {
        return Err(FileError::TooLarge { path: path.into() });
    }
    file.take(MAX_FILE_MIB << 20).read_to_end(&mut bytes).map_err(unreadable)?;
    // Without its zero bytes, the UTF-16 that Windows tools write reads as ASCII.
    bytes.retain(|&byte| byte != 0);
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
    let text = text.trim_start_matches(['\u{feff}', '\u{fffd}']);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if !entry::json_secrets(&name, text, Origin::SecretFile, sink) {
        lines::secrets(&name, text, sink);
    }
    Ok(())
}

/// A key ring or a database, rather than text in any encoding.
fn is_binary(head: &[u8]) -> bool {
    let is_utf16 = matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    !is_utf16 && head.iter().filter(|&&byte| byte < b'\t').count() > head.len() / 64 + 1
}
