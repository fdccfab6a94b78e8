//! An SQLite database and its journals, which make sense only together.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustix::process::{FlockType, fcntl_getlk};

use super::Store;
use super::store::OBJECTS;
use super::tree::{Entry, Tree};

const JOURNALS: [&str; 3] = ["-wal", "-shm", "-journal"];
const HEADER: [u8; 16] = *b"SQLite format 3\0";

/// Where the journals of `file` would lie.
pub(super) fn journal_paths(file: &Path) -> [PathBuf; JOURNALS.len()] {
    JOURNALS.map(|end| OsString::from_iter([file.as_os_str(), end.as_ref()]).into())
}

impl Store {
    /// If `tree` holds a database at `file`: its journals, of then and of now.
    pub(super) fn journals(&self, file: &Path, tree: &Tree) -> Vec<PathBuf> {
        let Some(Entry::File(copy)) = tree.files.get(file) else { return Vec::new() };
        let is_database = || {
            let (object, mut head) =
                (File::open(self.path(OBJECTS, &copy.hash)), [0; HEADER.len()]);
            object.and_then(|mut object| object.read_exact(&mut head)).is_ok() && head == HEADER
        };
        let is_there = |path: &PathBuf| tree.files.contains_key(path.as_path()) || path.is_file();
        journal_paths(file).into_iter().filter(|path| is_there(path) && is_database()).collect()
    }
}

/// Fails if a program is using the database, and would write its own pages over the restored ones.
pub(super) fn ensure_closed(file: &Path) -> io::Result<()> {
    let is_locked = |file: File| {
        fcntl_getlk(&file, &FlockType::WriteLock.into()).is_ok_and(|lock| lock.is_some())
    };
    match file.is_file() && File::open(file).is_ok_and(is_locked) {
        true => Err(io::Error::other("a program has this database open; stop it first")),
        false => Ok(()),
    }
}
