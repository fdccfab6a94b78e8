//! Reads an SQLite database and its journals as they were at one instant.
//!
//! SQLite survives a crash at any instant, so such an image is always sound. Taking SQLite's own
//! locks would make the user's program fail with "database is locked". So no lock is taken: the
//! database is read, then its journals, then the database again, until the two readings agree.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::stamp::Stamp;
use crate::undo::entry::Journal;

/// The journals that hold a part of a database's content.
pub(in crate::undo) const JOURNALS: [&str; 2] = ["-journal", "-wal"];
/// An index of the `-wal` file, which SQLite makes anew. It is never copied.
pub(in crate::undo) const SHARED_MEMORY: &str = "-shm";

pub(in crate::undo) const HEADER: &[u8; 16] = b"SQLite format 3\0";
const SMALLEST_PAGE: u64 = 512;

/// The start of a journal, which changes whenever SQLite begins it anew.
const JOURNAL_HEADER: usize = 32;

/// How long a database that is being written is read again and again.
const MAX_RETRYING: Duration = Duration::from_secs(2);

const BLOCK: usize = 256 << 10;

pub(in crate::undo) fn with_suffix(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The database that `path` would be a journal or the shared memory of.
pub(in crate::undo) fn database_of(path: &Path) -> Option<&Path> {
    use std::os::unix::ffi::OsStrExt;
    let name = path.as_os_str().as_bytes();
    let mut suffixes = JOURNALS.into_iter().chain([SHARED_MEMORY]);
    let database = suffixes.find_map(|suffix| name.strip_suffix(suffix.as_bytes()))?;
    Some(Path::new(std::ffi::OsStr::from_bytes(database)))
}

/// A database consists of whole pages.
pub(super) fn could_be_database(size: u64) -> bool {
    size > 0 && size.is_multiple_of(SMALLEST_PAGE)
}

pub(in crate::undo) fn is_database(file: &File) -> bool {
    let mut start = [0; HEADER.len()];
    file.read_exact_at(&mut start, 0).is_ok() && start == *HEADER
}

/// The journals that lie beside `database` now, without their content.
pub(in crate::undo) fn journals_beside(database: &Path) -> Vec<Journal> {
    let found = JOURNALS.into_iter().filter_map(|suffix| {
        let stat = rustix::fs::lstat(with_suffix(database, suffix)).ok()?;
        Some(Journal { suffix: suffix.into(), stamp: Stamp::of(&stat), copy: None })
    });
    found.collect()
}

/// A journal, and its content.
pub(super) type ReadJournal = (Journal, Vec<u8>);

/// A database and its journals, in memory.
pub(super) struct Image {
    pub(super) database: Vec<u8>,
    pub(super) stamp: Stamp,
    pub(super) journals: Vec<ReadJournal>,
}

/// `None` if the database was never still for one whole reading.
pub(super) fn read_image(
    path: &Path,
    file: &File,
    deadline: Option<Instant>,
) -> io::Result<Option<Image>> {
    let mut database = Vec::new();
    read_again(file, &mut database)?;
    let limit = Instant::now() + MAX_RETRYING;
    let deadline = deadline.map_or(limit, |deadline| deadline.min(limit));
    loop {
        let stamp = Stamp::of(&rustix::fs::fstat(file)?);
        let journals = read_journals(path)?;
        let has_changed = read_again(file, &mut database)?;
        if let Some(journals) = journals
            && !has_changed
        {
            return Ok(Some(Image { database, stamp, journals }));
        }
        if Instant::now() > deadline {
            return Ok(None);
        }
    }
}

/// Makes `content` what the file holds now, and says whether that is anything new.
fn read_again(file: &File, content: &mut Vec<u8>) -> io::Result<bool> {
    let mut block = vec![0; BLOCK];
    let (mut offset, mut has_changed) = (0, false);
    loop {
        let length = file.read_at(&mut block, offset as u64)?;
        if length == 0 {
            has_changed |= content.len() != offset;
            content.truncate(offset);
            return Ok(has_changed);
        }
        let end = offset + length;
        if content.get(offset..end) != Some(&block[..length]) {
            has_changed = true;
            if end > content.len() {
                content.truncate(offset);
                content.extend_from_slice(&block[..length]);
            } else {
                content[offset..end].copy_from_slice(&block[..length]);
            }
        }
        offset = end;
    }
}

/// `None` if SQLite began a journal anew while it was read. A journal that merely grew is fine,
/// since SQLite ignores an unfinished end.
pub(super) fn read_journals(database: &Path) -> io::Result<Option<Vec<ReadJournal>>> {
    let mut journals = Vec::new();
    for journal in journals_beside(database) {
        let mut file = match File::open(with_suffix(database, &journal.suffix)) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            file => file?,
        };
        let mut content = Vec::new();
        file.read_to_end(&mut content)?;
        let mut header = vec![0; content.len().min(JOURNAL_HEADER)];
        if file.read_exact_at(&mut header, 0).is_err() || !content.starts_with(&header) {
            return Ok(None);
        }
        journals.push((journal, content));
    }
    Ok(Some(journals))
}
