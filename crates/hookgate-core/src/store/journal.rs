//! A list of which only the latest items matter, and to which adding one is cheap.
//!
//! `NAME.jsonl` has an item on each line, in the format of a stored JSON file. Once it is full it
//! becomes `NAME.old.jsonl`, in place of the one before.

use std::fs::{self, File};
use std::io::{self, Write};
use std::marker::PhantomData;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{LOCK_WAIT, Lock, SessionState, StateError, json, read_bytes};

/// The size at which a file is full.
pub(super) const MAX_BYTES: u64 = 512 << 10;

/// A session's list of `T`. It is only for items without which hookgate is stricter, since a
/// damaged line is passed over.
pub(crate) struct Journal<'a, T> {
    state: &'a SessionState,
    name: &'static str,
    item: PhantomData<T>,
}

impl<'a, T: Serialize + DeserializeOwned> Journal<'a, T> {
    pub(crate) fn new(state: &'a SessionState, name: &'static str) -> Self {
        Self { state, name, item: PhantomData }
    }

    /// Adds `item` in one write, so that processes need no lock to do so at the same time.
    pub(crate) fn append(&self, item: &T) -> Result<(), StateError> {
        self.state.directory()?;
        let file = self.path("jsonl");
        let size = append_line(&file, item).map_err(|cause| StateError::io(&file, cause))?;
        if size < MAX_BYTES {
            return Ok(());
        }
        let _lock = Lock::exclusive(&self.path("lock"), LOCK_WAIT)?;
        // Another process may have begun a new file meanwhile.
        if fs::metadata(&file).is_ok_and(|file| file.len() >= MAX_BYTES) {
            fs::rename(&file, self.path("old.jsonl"))
                .map_err(|cause| StateError::io(&file, cause))?;
        }
        Ok(())
    }

    /// The items that are still kept, with the oldest first.
    pub(crate) fn items(&self) -> Result<Vec<T>, StateError> {
        let mut items = Vec::new();
        for file in [self.path("old.jsonl"), self.path("jsonl")] {
            let bytes = read_bytes(&file).map_err(|cause| StateError::io(&file, cause))?;
            for line in String::from_utf8_lossy(&bytes.unwrap_or_default()).lines() {
                match json::decode(&file, line, |_, data| serde_json::from_str(data)) {
                    Ok(item) => items.push(item),
                    Err(error) if error.is_damage() => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(items)
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.state.directory.join(format!("{}.{extension}", self.name))
    }
}

/// Returns the file's new size.
fn append_line(path: &Path, item: &impl Serialize) -> io::Result<u64> {
    // The line break comes first, so that a line which was cut short does not spoil the next.
    let line = [b"\n".as_slice(), &json::encode(item)?].concat();
    let mut file = File::options().append(true).create(true).mode(0o600).open(path)?;
    file.write_all(&line)?;
    Ok(file.metadata()?.len())
}
