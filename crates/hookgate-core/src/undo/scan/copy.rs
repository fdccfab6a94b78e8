//! Copies one file into the store, and notices if it changes meanwhile.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::time::{Duration, Instant};

use super::Opener;
use super::sqlite::{self, ReadJournal};
use crate::stamp::Stamp;
use crate::undo::entry::{Backup, Content, Journal, Omission};
use crate::undo::storage::{Blob, Chunks, Digest, DigestingReader};

/// How often a small file that keeps changing is copied before the copy is marked as torn.
const ATTEMPTS: usize = 3;

/// The largest database that is read into memory because a program is writing to it.
const MAX_BUSY_DATABASE: u64 = 512 << 20;

/// For a larger file, waiting until its stamp can be trusted is cheaper than reading it twice.
const MAX_READ_TWICE: u64 = 1 << 20;
const MAX_SETTLING: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub(in crate::undo) enum CopyError {
    /// This file has no copy, but others may get one.
    Omitted(Omission),
    /// The store cannot be written.
    Store(io::Error),
}

impl From<Omission> for CopyError {
    fn from(cause: Omission) -> Self {
        Self::Omitted(cause)
    }
}

/// Returns the content of the file at `path`, and the stamp that goes with it.
pub(in crate::undo) fn copy_file(
    path: &Path,
    opener: &Opener,
    chunks: &mut Chunks,
    deadline: Option<Instant>,
) -> Result<(Stamp, Content), CopyError> {
    let file = opener.open(path)?;
    let stamp = stamp_of(&file)?;
    if let Some(wait) = stamp.time_until_settled()
        && stamp.size > MAX_READ_TWICE
        && wait < MAX_SETTLING
    {
        std::thread::sleep(wait);
    }
    let mut copier = Copier { chunks, deadline };
    if sqlite::is_database(&file) { copier.database(path, &file) } else { copier.plain(&file) }
}

struct Copier<'a> {
    chunks: &'a mut Chunks,
    deadline: Option<Instant>,
}

impl Copier<'_> {
    fn plain(&mut self, file: &File) -> Result<(Stamp, Content), CopyError> {
        let mut copy = self.read_once(file)?;
        for _ in 1..ATTEMPTS {
            // A large log that a server keeps writing to would be read thrice at every look.
            if !copy.1.is_torn || copy.0.size > MAX_READ_TWICE {
                break;
            }
            match self.read_once(file) {
                Ok(again) => copy = again,
                // A copy that is marked as torn is better than none.
                Err(CopyError::Omitted(_)) => break,
                Err(failure) => return Err(failure),
            }
        }
        Ok(copy)
    }

    fn read_once(&mut self, mut file: &File) -> Result<(Stamp, Content), CopyError> {
        let stamp = stamp_of(file)?;
        let is_racy = stamp.is_racy();
        file.rewind().map_err(|_| Omission::Unreadable)?;
        let mut source =
            Source { reader: DigestingReader::new(file, stamp.size), has_failed: false };
        let blob = match self.store(&mut source, stamp.size) {
            Err(_) if source.has_failed => return Err(Omission::Unreadable.into()),
            blob => blob?,
        };
        let is_complete = source.reader.is_complete();
        let is_torn = !is_complete || stamp_of(file)? != stamp;
        let digest = if is_complete { Some(source.reader.finish()) } else { None };
        Ok((stamp, Content { is_racy, is_torn, ..Content::new(digest, Backup::Chunks(blob)) }))
    }

    /// All of a database is copied, or nothing.
    fn database(&mut self, path: &Path, file: &File) -> Result<(Stamp, Content), CopyError> {
        if !stamp_of(file)?.is_racy()
            && let Some(copy) = self.quiet_database(path, file)?
        {
            return Ok(copy);
        }
        if stamp_of(file)?.size > MAX_BUSY_DATABASE {
            return Err(Omission::InUse.into());
        }
        let image = sqlite::read_image(path, file, self.deadline);
        let image = image.map_err(|_| Omission::Unreadable)?.ok_or(Omission::InUse)?;
        let size = image.database.len() as u64;
        let content = Content {
            digest: Some(Digest::of(&image.database)),
            backup: Backup::Chunks(self.store(&image.database[..], size)?),
            journals: self.store_journals(image.journals)?,
            is_racy: true,
            is_torn: false,
            earlier: None,
        };
        let mut stamp = image.stamp;
        stamp.size = size;
        Ok((stamp, content))
    }

    /// Streams a database that nothing writes to. `None` if something did after all.
    fn quiet_database(
        &mut self,
        path: &Path,
        file: &File,
    ) -> Result<Option<(Stamp, Content)>, CopyError> {
        let (stamp, mut content) = self.read_once(file)?;
        let journals = sqlite::read_journals(path).map_err(|_| Omission::Unreadable)?;
        let Some(journals) = journals else { return Ok(None) };
        if content.is_racy || content.is_torn || stamp_of(file)? != stamp {
            return Ok(None);
        }
        content.is_racy = journals.iter().any(|(journal, _)| journal.stamp.is_racy());
        content.journals = self.store_journals(journals)?;
        Ok(Some((stamp, content)))
    }

    fn store_journals(&mut self, read: Vec<ReadJournal>) -> Result<Vec<Journal>, CopyError> {
        let mut journals = Vec::new();
        for (journal, content) in read {
            let copy = Some(self.store(&content[..], content.len() as u64)?);
            journals.push(Journal { copy, ..journal });
        }
        Ok(journals)
    }

    fn store(&mut self, source: impl Read, size: u64) -> Result<Blob, CopyError> {
        let blob = self.chunks.add(source, size, self.deadline).map_err(CopyError::Store)?;
        Ok(blob.ok_or(Omission::NotYetCopied)?)
    }
}

fn stamp_of(file: &File) -> Result<Stamp, Omission> {
    rustix::fs::fstat(file).map(|stat| Stamp::of(&stat)).map_err(|_| Omission::Unreadable)
}

/// Remembers whether an error was the file's, and so not the store's.
struct Source<R> {
    reader: R,
    has_failed: bool,
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).inspect_err(|_| self.has_failed = true)
    }
}
