//! What one process leaves for the next about where secret files are. It never holds a value.
//!
//! A cache that is missing, damaged or read-only costs time and nothing else.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::policy::Policy;
use crate::{Places, store};

/// A file that has not been written for so long is of a project that nobody works in.
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub(super) struct Cache {
    file: PathBuf,
    /// What the content depends on.
    heading: String,
}

impl Cache {
    pub(super) fn new(root: &Path, part: &str, policy: &Policy, places: &Places) -> Self {
        let name = store::digest(root.as_os_str().as_bytes());
        let heading = format!("{} {}", env!("CARGO_PKG_VERSION"), policy.secrets_fingerprint());
        Self { file: places.cache().join(format!("{name}.{part}")), heading }
    }

    pub(super) fn load<T: DeserializeOwned + Default>(&self) -> T {
        let bytes = fs::read(&self.file).unwrap_or_default();
        let sound = bytes.split_first_chunk().filter(|(sum, body)| **sum == self.checksum(body));
        sound.and_then(|(_, body)| postcard::from_bytes(body).ok()).unwrap_or_default()
    }

    pub(super) fn save(&self, value: &impl Serialize) {
        let (Some(directory), Ok(body)) = (self.file.parent(), postcard::to_stdvec(value)) else {
            return;
        };
        if !self.file.exists() {
            store::prune_files(directory, MAX_AGE);
        }
        let bytes = [&self.checksum(&body), &body[..]].concat();
        if let Err(error) = store::write_atomically(&self.file, &bytes) {
            tracing::debug!(%error, "the list of secret files was not saved");
        }
    }

    /// It may differ in another build, which then starts afresh.
    fn checksum(&self, body: &[u8]) -> [u8; 8] {
        let mut hasher = DefaultHasher::new();
        hasher.write(self.heading.as_bytes());
        hasher.write(body);
        hasher.finish().to_le_bytes()
    }
}
