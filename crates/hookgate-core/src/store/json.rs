//! The format of a stored JSON file: `{"version": 2, "data": ...}`.
//!
//! A file of version 1 is the data alone, with nothing around it.

use std::io::{self, ErrorKind};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::file::{copy_aside, read_bytes, write_bytes};
use super::{Durability, StateError};

/// The version that is written, which is also the newest that can be read.
pub(super) const VERSION: u32 = 2;

/// The version of a file that does not state one.
const FIRST_VERSION: u32 = 1;

#[derive(Serialize)]
struct Envelope<'a, T> {
    version: u32,
    data: &'a T,
}

#[derive(Default, Deserialize)]
struct StoredEnvelope<'a> {
    version: Option<u32>,
    #[serde(borrow, default, deserialize_with = "even_if_null")]
    data: Option<&'a RawValue>,
}

/// Tells `"data": null` from a missing `data`.
fn even_if_null<'de, D>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error>
where
    D: serde::Deserializer<'de>,
{
    <&RawValue>::deserialize(deserializer).map(Some)
}

/// The value in the file at `path`, whose shape is the same in every version. `None` if there is no
/// such file.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, StateError> {
    read_versioned(path, |_, data| serde_json::from_str(data))
}

/// What `parse` makes of the version and the data of the file at `path`.
pub(super) fn read_versioned<T>(
    path: &Path,
    parse: impl FnOnce(u32, &str) -> serde_json::Result<T>,
) -> Result<Option<T>, StateError> {
    let bytes = match read_bytes(path) {
        Ok(Some(bytes)) => bytes,
        Ok(None) => return Ok(None),
        Err(cause) if cause.kind() == ErrorKind::IsADirectory => {
            return Err(StateError::damaged(path, cause));
        }
        Err(cause) => return Err(StateError::io(path, cause)),
    };
    let text = str::from_utf8(&bytes).map_err(|cause| StateError::damaged(path, cause))?;
    decode(path, text, parse).map(Some)
}

/// What `parse` makes of the version and the data in `text`, which is from the file at `path`.
pub(super) fn decode<T>(
    path: &Path,
    text: &str,
    parse: impl FnOnce(u32, &str) -> serde_json::Result<T>,
) -> Result<T, StateError> {
    let (version, data) = open_envelope(path, text)?;
    parse(version, data).map_err(|cause| StateError::damaged(path, cause))
}

/// `data` with today's version around it.
pub(super) fn encode(data: &impl Serialize) -> io::Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Envelope { version: VERSION, data })?)
}

fn open_envelope<'a>(path: &Path, text: &'a str) -> Result<(u32, &'a str), StateError> {
    // An editor may have added a byte-order mark.
    let text = text.trim_start_matches('\u{feff}').trim_start();
    if text.is_empty() {
        return Err(StateError::damaged(path, "it is empty"));
    }
    let envelope = if text.starts_with('{') {
        serde_json::from_str(text).map_err(|cause| StateError::damaged(path, cause))?
    } else {
        StoredEnvelope::default()
    };
    match (envelope.version, envelope.data) {
        (None, None) => Ok((FIRST_VERSION, text)),
        (Some(version), _) if version > VERSION => Err(StateError::newer(path, version)),
        (Some(version), Some(data)) => Ok((version, data.get())),
        _ => Err(StateError::damaged(path, "it lacks its version or its data")),
    }
}

/// Replaces the file at `path` with `value`, unless a newer hookgate wrote that file. A file that
/// does not hold a `T` is set aside first.
pub fn write_json<T: Serialize + DeserializeOwned>(
    path: &Path,
    value: &T,
    durability: Durability,
) -> Result<(), StateError> {
    make_way(path, read_json::<T>(path))?;
    write_envelope(path, value, durability)
}

/// Makes sure that nothing is lost by replacing the file at `path`, from which `found` was read.
pub(super) fn make_way<T>(path: &Path, found: Result<T, StateError>) -> Result<(), StateError> {
    match found {
        Ok(_) => Ok(()),
        Err(error) if error.is_damage() => {
            copy_aside(path).map_err(|cause| StateError::io(path, cause))
        }
        Err(error) => Err(error),
    }
}

pub(super) fn write_envelope<T: Serialize>(
    path: &Path,
    data: &T,
    durability: Durability,
) -> Result<(), StateError> {
    let written = encode(data).and_then(|bytes| write_bytes(path, &bytes, durability));
    written.map_err(|cause| StateError::io(path, cause))
}

/// Whether a newer hookgate wrote the file at `path`.
pub(super) fn is_newer(path: &Path) -> bool {
    read_versioned(path, |_, _| Ok(())).is_err_and(|error| error.is_newer())
}
