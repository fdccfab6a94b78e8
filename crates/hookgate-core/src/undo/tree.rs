//! The stored list of a point's files. Points of the same files share one.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Omission;

/// How long after a change the next one may get the same time, on a file system that keeps
/// fractions of a second and on one that does not.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Tree {
    pub(super) files: BTreeMap<StoredPath, Entry>,
    /// The modes of the directories that hold them.
    pub(super) directories: BTreeMap<StoredPath, u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    File(Content),
    Link(StoredPath),
    Omitted(Omission),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Content {
    /// The SHA-256 of the content, which names its object.
    pub(super) hash: String,
    pub(super) size: u64,
    pub(super) mode: u32,
    pub(super) stamp: Option<Stamp>,
}

/// Changes whenever the file does, so that an unchanged one need not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Stamp(u64, u64, [i64; 4]);

impl Stamp {
    /// `None` for a file that changed so lately that it could do so again unnoticed.
    pub(super) fn of(file: &Metadata, now: SystemTime) -> Option<Self> {
        let changed =
            Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
        let tick = if changed.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
        let times = [file.ctime(), file.ctime_nsec(), file.mtime(), file.mtime_nsec()];
        (SystemTime::UNIX_EPOCH + changed + tick < now).then_some(Self(
            file.ino(),
            file.len(),
            times,
        ))
    }
}

pub(super) fn mode(file: &Metadata) -> u32 {
    file.mode() & 0o7777
}

impl Tree {
    pub(super) fn omitted(&self) -> Vec<(PathBuf, Omission)> {
        let omitted = self.files.iter().filter_map(|(path, entry)| match entry {
            Entry::Omitted(cause) => Some((path.0.clone(), *cause)),
            _ => None,
        });
        omitted.collect()
    }

    pub(super) fn copies(&self) -> impl Iterator<Item = &Content> {
        self.files.values().filter_map(|entry| match entry {
            Entry::File(copy) => Some(copy),
            _ => None,
        })
    }
}

/// A path in JSON, which need not be UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct StoredPath(pub(super) PathBuf);

impl From<&Path> for StoredPath {
    fn from(path: &Path) -> Self {
        Self(path.into())
    }
}

impl std::borrow::Borrow<Path> for StoredPath {
    fn borrow(&self) -> &Path {
        &self.0
    }
}

impl Serialize for StoredPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
        serializer.collect_str(&percent_encode(self.0.as_os_str().as_bytes(), ESCAPED))
    }
}

impl<'de> Deserialize<'de> for StoredPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Ok(Self(OsString::from_vec(percent_decode_str(&text).collect()).into()))
    }
}
