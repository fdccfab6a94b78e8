//! A pack: many sealed chunks in one file, which is never changed once it is in place.
//!
//! The chunks come first, then a table of them, then the table's length in four bytes.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::cipher::{ChunkId, damaged};
use crate::store;

const EXTENSION: &str = "pack";

#[derive(Serialize, Deserialize)]
struct Table {
    /// The fingerprint of the key that sealed the chunks.
    key: ChunkId,
    /// The id and the sealed length of each chunk, in order.
    chunks: Vec<(ChunkId, u32)>,
}

/// Where a sealed chunk lies in its pack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Extent {
    offset: u64,
    pub(super) length: u32,
}

#[derive(Debug)]
pub(super) struct Pack {
    pub(super) path: PathBuf,
    pub(super) chunks: Vec<(ChunkId, Extent)>,
}

impl Pack {
    /// Whether the file at `path` is a finished pack, and no draft or one that was set aside.
    pub(super) fn is_at(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == EXTENSION)
    }

    /// Reads the table of a pack that was sealed with the `key` of this fingerprint.
    pub(super) fn open(path: &Path, key: ChunkId) -> io::Result<Self> {
        let broken = || damaged("a pack of copies is damaged");
        let file = File::open(path)?;
        let table_end = file.metadata()?.len().checked_sub(4).ok_or_else(broken)?;
        let mut length = [0; 4];
        file.read_exact_at(&mut length, table_end)?;
        let length = u32::from_le_bytes(length);
        let offset = table_end.checked_sub(length.into()).ok_or_else(broken)?;
        let table = read_extent(&file, Extent { offset, length })?;
        let table: Table = postcard::from_bytes(&table).map_err(|_| broken())?;
        let pack = Self::laid_out(path.to_owned(), &table.chunks);
        if table.key != key || pack.size() != offset {
            return Err(broken());
        }
        Ok(pack)
    }

    fn laid_out(path: PathBuf, lengths: &[(ChunkId, u32)]) -> Self {
        let mut chunks = Vec::with_capacity(lengths.len());
        let mut offset = 0;
        for &(id, length) in lengths {
            chunks.push((id, Extent { offset, length }));
            offset += u64::from(length);
        }
        Self { path, chunks }
    }

    /// The bytes of its chunks.
    pub(super) fn size(&self) -> u64 {
        self.chunks.last().map_or(0, |(_, extent)| extent.offset + u64::from(extent.length))
    }
}

pub(super) fn read_extent(pack: &File, extent: Extent) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; extent.length as usize];
    pack.read_exact_at(&mut bytes, extent.offset)?;
    Ok(bytes)
}

/// A pack that is being written. If it is dropped, its file goes.
pub(super) struct Draft {
    file: BufWriter<NamedTempFile>,
    table: Table,
    pub(super) size: u64,
}

impl Draft {
    pub(super) fn new(directory: &Path, key: ChunkId) -> io::Result<Self> {
        // Only this one directory is made: if the store has been cleared, it must stay away.
        if !directory.is_dir() && directory.parent().is_some_and(Path::is_dir) {
            store::make_private(directory)?;
        }
        let file = BufWriter::with_capacity(256 << 10, NamedTempFile::new_in(directory)?);
        Ok(Self { file, table: Table { key, chunks: Vec::new() }, size: 0 })
    }

    pub(super) fn add(&mut self, id: ChunkId, sealed: &[u8]) -> io::Result<()> {
        self.file.write_all(sealed)?;
        self.table.chunks.push((id, u32::try_from(sealed.len()).map_err(io::Error::other)?));
        self.size += sealed.len() as u64;
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<Pack> {
        let table = postcard::to_stdvec(&self.table).map_err(io::Error::other)?;
        let length = u32::try_from(table.len()).map_err(io::Error::other)?;
        self.file.write_all(&table)?;
        self.file.write_all(&length.to_le_bytes())?;
        let file = self.file.into_inner().map_err(io::IntoInnerError::into_error)?;
        let name = format!("{:016x}.{EXTENSION}", getrandom::u64().map_err(io::Error::other)?);
        let path = file.path().with_file_name(name);
        file.persist(&path)?;
        Ok(Pack::laid_out(path, &self.table.chunks))
    }
}
