//! The identity of a file's content, which is the id that git would give it as a blob.
//!
//! Sharing git's id makes "does the last commit have exactly these bytes?" a comparison.

use std::fmt;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use sha1::{Digest as _, Sha1};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(in crate::undo) struct Digest([u8; 20]);

impl Digest {
    pub(in crate::undo) fn of(content: &[u8]) -> Self {
        let mut hasher = blob_hasher(content.len() as u64);
        hasher.update(content);
        Self(hasher.finalize().into())
    }

    /// The digest of the first `size` bytes of `source`.
    pub(in crate::undo) fn of_reader(source: impl Read, size: u64) -> io::Result<Self> {
        let mut reader = DigestingReader::new(source, size);
        io::copy(&mut reader, &mut io::sink())?;
        Ok(reader.finish())
    }

    /// `None` for an id of another length, as in a repository that uses SHA-256.
    pub(in crate::undo) fn from_hex(id: &[u8]) -> Option<Self> {
        const_hex::decode_to_array(id).ok().map(Self)
    }

    pub(in crate::undo) fn start(&self) -> [u8; 8] {
        std::array::from_fn(|index| self.0[index])
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&const_hex::encode(self.0))
    }
}

/// Passes on the first `size` bytes of a reader, and works out their digest on the way.
pub(in crate::undo) struct DigestingReader<R> {
    source: io::Take<R>,
    hasher: Sha1,
}

impl<R: Read> DigestingReader<R> {
    pub(in crate::undo) fn new(source: R, size: u64) -> Self {
        Self { source: source.take(size), hasher: blob_hasher(size) }
    }

    /// Whether as many bytes have come as were expected.
    pub(in crate::undo) fn is_complete(&self) -> bool {
        self.source.limit() == 0
    }

    pub(in crate::undo) fn finish(self) -> Digest {
        Digest(self.hasher.finalize().into())
    }
}

impl<R: Read> Read for DigestingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        Ok(length)
    }
}

fn blob_hasher(size: u64) -> Sha1 {
    Sha1::new_with_prefix(format!("blob {size}\0"))
}
