//! The format of the ledger, the snapshot and the points: a header with a version, then postcard.
//!
//! A snapshot is read twice in each call, and JSON would take several times as long. Postcard
//! stores no field names, so any change to a stored type needs a new [`VERSION`].

use std::io::{self, ErrorKind};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::{self, Durability, StateError};

const MAGIC: &[u8] = b"hookgate undo\n";

/// Version 1 is the JSON that `first_format` reads.
const VERSION: u8 = 2;

/// The value in the file at `path`, or `None` if there is no such file.
pub(in crate::undo) fn read<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    let bytes = store::read_bytes(path).map_err(|cause| StateError::io(path, cause))?;
    let Some(bytes) = bytes else { return Ok(None) };
    match bytes.strip_prefix(MAGIC) {
        Some([VERSION, data @ ..]) => match postcard::from_bytes(data) {
            Ok(value) => Ok(Some(value)),
            Err(cause) => Err(StateError::damaged(path, cause).into()),
        },
        Some([version, ..]) if *version > VERSION => {
            let newer = StateError::newer(path, u32::from(*version));
            Err(io::Error::new(ErrorKind::Unsupported, newer))
        }
        _ => Err(StateError::damaged(path, "it lacks its header").into()),
    }
}

pub(in crate::undo) fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let header = [MAGIC, &[VERSION]].concat();
    let bytes = postcard::to_extend(value, header).map_err(io::Error::other)?;
    let written = store::write_bytes(path, &bytes, Durability::Buffered);
    Ok(written.map_err(|cause| StateError::io(path, cause))?)
}

/// Whether [`read`] failed on a file that is there and that no version of hookgate could read.
pub(in crate::undo) fn is_damage(error: &io::Error) -> bool {
    error.kind() == ErrorKind::InvalidData
}
