//! Which values in a file or a variable are secret, and which are only settings.

mod entry;
mod inline;
mod lines;
mod name;
pub mod placeholder;
pub mod shape;
mod yaml;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{UTF_8, WINDOWS_1252};
pub use entry::Origin;

/// The largest secret file that is read.
const MAX_FILE_MIB: u64 = 4;
pub const MAX_FILE: u64 = MAX_FILE_MIB << 20;

/// How much of a file is enough to tell that it is not text.
const HEAD: usize = 1024;

/// A value that must not be shown.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret {
    pub name: String,
    pub value: String,
    pub reach: Reach,
}

/// Where a value's text is taken for the value. The plainer it is, the oftener it is just text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Reach {
    BesideName,
    /// Where it is not part of a longer word.
    AsWord,
    Anywhere,
}

type Sink<'a> = &'a mut Vec<Secret>;

/// Why the values in a secret file are not known.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// It could not be opened or read.
    #[error("cannot read the secret file `{}`: {cause}", path.display())]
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

pub fn in_variable(name: &str, value: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    entry::secrets(name, value, Origin::Environment, &mut secrets);
    secrets
}

/// The secrets in a regular file. Anything else has none.
pub fn in_file(path: &Path, origin: Origin) -> Result<Vec<Secret>, FileError> {
    match fs::metadata(path).map_err(|cause| FileError::Unreadable { path: path.into(), cause })? {
        metadata if metadata.is_file() => in_regular_file(path, metadata.len(), origin),
        _ => Ok(Vec::new()),
    }
}

/// The secrets in a file that was last seen to have `size` bytes.
pub fn in_regular_file(path: &Path, size: u64, origin: Origin) -> Result<Vec<Secret>, FileError> {
    let limit = if size > MAX_FILE { HEAD as u64 } else { MAX_FILE + 1 };
    let mut bytes = Vec::with_capacity(limit.min(size + 1) as usize);
    File::open(path)
        .and_then(|file| file.take(limit).read_to_end(&mut bytes))
        .map_err(|cause| FileError::Unreadable { path: path.into(), cause })?;
    if size.max(bytes.len() as u64) > MAX_FILE && !is_binary(&bytes) {
        return Err(FileError::TooLarge { path: path.into() });
    }
    Ok(in_content(path, &bytes, origin))
}

/// The secrets in what the file at `path` holds, or once held.
pub fn in_content(path: &Path, bytes: &[u8], origin: Origin) -> Vec<Secret> {
    let mut secrets = Vec::new();
    if is_binary(bytes) {
        return secrets;
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    // Programs disagree on what such bytes mean, and each reading of a secret counts.
    let latin = is_malformed.then(|| WINDOWS_1252.decode(bytes).0);
    let parted = text.contains('\0').then(|| text.replace('\0', "\n").into());
    for text in [text].into_iter().chain(latin).chain(parted) {
        let text = text.replace('\0', "").replace("\r\n", "\n").replace('\r', "\n");
        if !entry::json_secrets(&name, &text, origin, &mut secrets) {
            lines::secrets(&name, &text, origin, &mut secrets);
        }
        if name.ends_with(".yaml") || name.ends_with(".yml") {
            yaml::secrets(&text, &mut secrets);
        }
    }
    secrets
}

/// Whether a variable or a setting of this name surely holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    name::secrecy(name) == name::Secrecy::Certain
}

/// Whether showing the file could show a secret. One that cannot be read, or not yet, could.
pub fn may_hold_secret(path: &Path) -> bool {
    !path.is_file() || !in_file(path, Origin::SecretFile).is_ok_and(|secrets| secrets.is_empty())
}

/// Whether a line of the file gives a value to a name such as `PASSWORD`, however plain the value.
pub fn sets_secret_name(path: &Path) -> bool {
    let sets = |line: &str| {
        line.split_once('=').is_some_and(|(left, value)| {
            let name = left.split_whitespace().next_back().unwrap_or_default();
            is_secret_name(name) && !value.trim().is_empty()
        })
    };
    fs::read(path).map_or(true, |bytes| UTF_8.decode(&bytes).0.lines().any(sets))
}

/// A key ring or a database, rather than text in any encoding.
fn is_binary(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(HEAD)];
    let controls = head.iter().filter(|byte| matches!(byte, 1..=8 | 14..=26)).count();
    head.starts_with(b"SQLite format")
        || (encoding_rs::Encoding::for_bom(head).is_none() && controls > head.len() / 64 + 1)
}
