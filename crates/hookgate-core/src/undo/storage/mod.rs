//! The directory in which one root of the workspace has its snapshot, points and copies.
//!
//! ```text
//! undo/roots/<digest of the root's path>/
//!     lock        held while the snapshot is brought up to date
//!     ledger      the root's path, the calls that are open, and a list of the packs
//!     snapshot    the latest known state of the files
//!     points/     a file for each call that changed something
//!     packs/      the copies, as compressed and encrypted chunks
//!     links/      hard links to git's large packs
//!     key         what the chunks are encrypted with
//! ```
//!
//! Each file is put in place whole, and in the order packs, points, snapshot, ledger. So nothing
//! names what is not there yet, and a process that is killed only leaves work for the next one.

mod chunks;
mod cipher;
mod digest;
mod format;
mod ledger;
mod pack;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) use chunks::{Blob, Chunks};
pub(super) use cipher::ChunkId;
pub(super) use digest::{Digest, DigestingReader};
pub(super) use format::{is_damage, read, write};
use ledger::Identity;
pub(super) use ledger::{Ledger, OpenCall, Start};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::point::{Heading, Record};
use super::stored_path::StoredPath;
use crate::store::{self, Lock};

pub(super) const LEDGER: &str = "ledger";
pub(super) const SNAPSHOT: &str = "snapshot";
pub(super) const KEY: &str = "key";
pub(super) const POINTS: &str = "points";
pub(super) const PACKS: &str = "packs";
pub(super) const LINKS: &str = "links";
/// When the user last sent a prompt.
pub(super) const PROMPT: &str = "prompt";

/// The first scan of a large tree holds the lock for seconds.
const LOCK_WAIT: Duration = Duration::from_secs(30);

/// The most of a call's id that stands in the name of its point's file.
const MAX_ID_IN_NAME: usize = 200;
const ESCAPED_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

/// The store of one root: a working tree, an added directory, or the home.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct RootStore {
    pub(super) root: PathBuf,
    pub(super) directory: PathBuf,
}

/// A point's file, by what its name tells.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PointFile {
    pub(super) order: i64,
    /// The id as [`id_in_name`] spells it.
    pub(super) id: String,
    pub(super) path: PathBuf,
}

impl RootStore {
    /// Touches no file.
    pub(super) fn at(stores: &Path, root: &Path) -> Self {
        let name = store::digest(root.as_os_str().as_encoded_bytes());
        Self { root: root.to_owned(), directory: stores.join(name) }
    }

    /// Like [`at`](Self::at), but a root that was renamed takes its store along.
    pub(super) fn following_renames(stores: &Path, root: &Path) -> Self {
        let store = Self::at(stores, root);
        if !store.path(LEDGER).exists() {
            // If this fails, the root starts with an empty store and the old one stays as it is.
            let _ = store.take_over_renamed(stores);
        }
        store
    }

    fn take_over_renamed(&self, stores: &Path) -> io::Result<()> {
        let Some(identity) = Identity::of(&self.root) else { return Ok(()) };
        for (old, mut ledger) in Self::all(stores) {
            if ledger.identity == Some(identity) && Identity::of(&old.root) != Some(identity) {
                let _lock = old.lock()?;
                ledger.root = StoredPath::new(&self.root);
                // A prompt may have left its note in a directory of the new name.
                let _ = fs::rename(self.path(PROMPT), old.path(PROMPT));
                fs::rename(&old.directory, &self.directory)?;
                return write(&self.path(LEDGER), &ledger);
            }
        }
        Ok(())
    }

    /// Every store whose ledger can be read.
    pub(super) fn all(stores: &Path) -> Vec<(Self, Ledger)> {
        let mut found = Vec::new();
        for directory in files_in(stores).unwrap_or_default() {
            if let Ok(Some(ledger)) = read::<Ledger>(&directory.join(LEDGER)) {
                found.push((Self { root: ledger.root.to_path_buf(), directory }, ledger));
            }
        }
        found
    }

    pub(super) fn exists(&self) -> bool {
        self.directory.is_dir()
    }

    pub(super) fn create(&self) -> io::Result<()> {
        store::make_private(&self.directory)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    pub(super) fn lock(&self) -> io::Result<Lock> {
        Ok(Lock::exclusive(&self.path("lock"), LOCK_WAIT)?)
    }

    /// The lock of the one job that may copy and clean up in the background. It is not waited for.
    pub(super) fn try_background_lock(&self) -> io::Result<Lock> {
        Ok(Lock::exclusive(&self.path("background.lock"), Duration::ZERO)?)
    }

    /// The ledger as it is now, for a look without the lock. `None` if it cannot be read.
    pub(super) fn peek_ledger(&self) -> Option<Ledger> {
        read(&self.path(LEDGER)).ok().flatten()
    }

    /// Changes the ledger alone, if there is one.
    pub(super) fn update_ledger(&self, change: impl FnOnce(&mut Ledger)) -> io::Result<()> {
        let _lock = self.lock()?;
        let Some(mut ledger) = read(&self.path(LEDGER))? else { return Ok(()) };
        change(&mut ledger);
        write(&self.path(LEDGER), &ledger)
    }

    pub(super) fn point_path(&self, heading: &Heading) -> PathBuf {
        self.path(POINTS).join(format!("{:020}-{}", heading.order, id_in_name(&heading.id)))
    }

    /// The files of all points, the oldest first. Drafts and what was set aside are left out.
    pub(super) fn point_files(&self) -> io::Result<Vec<PointFile>> {
        let parse = |path: PathBuf| {
            let name = path.file_name()?.to_str().filter(|name| !name.contains('.'))?;
            let (order, id) = name.split_once('-')?;
            Some(PointFile { order: order.parse().ok()?, id: id.to_owned(), path: path.clone() })
        };
        let mut files: Vec<_> =
            files_in(&self.path(POINTS))?.into_iter().filter_map(parse).collect();
        files.sort();
        Ok(files)
    }

    /// Writes the point, or removes it if it holds nothing.
    pub(super) fn save_point(&self, record: &Record) -> io::Result<()> {
        let path = self.point_path(&record.heading);
        if !record.findings.is_empty() {
            return write(&path, record);
        }
        match fs::remove_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }

    /// The bytes that the store takes. A hard link counts only once git has let go of the file.
    pub(super) fn size(&self) -> u64 {
        use std::os::unix::fs::MetadataExt;
        let directories = ["", POINTS, PACKS, LINKS].map(|name| self.path(name));
        let files =
            directories.iter().flat_map(|directory| files_in(directory).unwrap_or_default());
        let found = files.filter_map(|file| file.symlink_metadata().ok());
        found.filter(|file| file.is_file() && file.nlink() == 1).map(|file| file.len()).sum()
    }

    /// The bytes that are free on the store's disk.
    pub(super) fn free_space(&self) -> io::Result<u64> {
        let disk = rustix::fs::statvfs(&self.directory)?;
        Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
    }
}

/// How a call's id stands in a file name. The start of an id gives the start of the name.
pub(super) fn id_in_name(id: &str) -> String {
    let mut name = utf8_percent_encode(id, ESCAPED_IN_NAME).to_string();
    name.truncate(MAX_ID_IN_NAME);
    name
}

/// What `directory` holds. One that does not exist holds nothing.
pub(super) fn files_in(directory: &Path) -> io::Result<Vec<PathBuf>> {
    match fs::read_dir(directory) {
        Ok(entries) => entries.map(|entry| Ok(entry?.path())).collect(),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}
