//! A path or a file name in a stored file. It need not be UTF-8.

use std::borrow::Borrow;
use std::ffi::{OsStr, OsString};
use std::ops::Deref;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// What is written as `%XX` in JSON, beside every byte that is not ASCII.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

/// Paths are ordered by their bytes, so a directory comes before all that is in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct StoredPath(OsString);

impl StoredPath {
    pub(super) fn new(path: impl AsRef<Path>) -> Self {
        Self(path.as_ref().as_os_str().to_owned())
    }
}

impl Deref for StoredPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl AsRef<Path> for StoredPath {
    fn as_ref(&self) -> &Path {
        self
    }
}

impl Borrow<OsStr> for StoredPath {
    fn borrow(&self) -> &OsStr {
        &self.0
    }
}

impl Serialize for StoredPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&percent_encode(self.0.as_bytes(), ESCAPED))
        } else {
            serializer.serialize_bytes(self.0.as_bytes())
        }
    }
}

impl<'de> Deserialize<'de> for StoredPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = if deserializer.is_human_readable() {
            percent_decode_str(&String::deserialize(deserializer)?).collect()
        } else {
            <&[u8]>::deserialize(deserializer)?.to_vec()
        };
        Ok(Self(OsString::from_vec(bytes)))
    }
}
