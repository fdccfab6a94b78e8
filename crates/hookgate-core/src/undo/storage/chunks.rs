//! Stores contents as chunks, and reads them back.
//!
//! A content is cut where its own bytes say, so an insertion moves no later cut. Each chunk is
//! stored once. One new row in a large database therefore costs a few chunks.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use fastcdc::v2020::StreamCDC;
use serde::{Deserialize, Serialize};

use super::cipher::{ChunkId, Cipher, damaged};
use super::pack::{Draft, Extent, Pack, read_extent};
use super::{KEY, PACKS, RootStore, files_in};

const MIN_CHUNK: usize = 8 << 10;
const AVERAGE_CHUNK: usize = 32 << 10;
const MAX_CHUNK: usize = 128 << 10;

/// A pack is finished once it has this many bytes.
const PACK_SIZE: u64 = 16 << 20;
/// Packs below this size are merged.
const SMALL_PACK: u64 = 1 << 20;
/// A pack is written anew once this share of it is unused.
const MAX_UNUSED_PERCENT: u64 = 20;

/// A stored content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::undo) enum Blob {
    /// This chunk is all of it.
    Single(ChunkId),
    /// This chunk lists the ids of its chunks.
    List(ChunkId),
}

/// The chunks of one store. What is added counts only after [`flush`](Self::flush).
pub(in crate::undo) struct Chunks {
    directory: PathBuf,
    cipher: Cipher,
    packs: Vec<Pack>,
    /// The position of each chunk's pack in `packs`, and its place there.
    index: HashMap<ChunkId, (usize, Extent)>,
    draft: Option<Draft>,
    in_draft: HashSet<ChunkId>,
}

impl Chunks {
    /// Makes the store's key if it has none. The store's lock must be held.
    pub(in crate::undo) fn open_for_writing(store: &RootStore) -> io::Result<Self> {
        Cipher::ensure_key(&store.path(KEY))?;
        Self::open(store)
    }

    pub(in crate::undo) fn open(store: &RootStore) -> io::Result<Self> {
        let mut chunks = Self {
            directory: store.path(PACKS),
            cipher: Cipher::load(&store.path(KEY))?,
            packs: Vec::new(),
            index: HashMap::new(),
            draft: None,
            in_draft: HashSet::new(),
        };
        chunks.load_index()?;
        Ok(chunks)
    }

    fn load_index(&mut self) -> io::Result<()> {
        self.packs.clear();
        self.index.clear();
        let key = self.cipher.fingerprint();
        for path in files_in(&self.directory)?.iter().filter(|path| Pack::is_at(path)) {
            // The chunks of a pack that cannot be read count as missing, and are stored anew.
            if let Ok(pack) = Pack::open(path, key) {
                self.add_pack(pack);
            }
        }
        Ok(())
    }

    fn add_pack(&mut self, pack: Pack) {
        let position = self.packs.len();
        self.index.extend(pack.chunks.iter().map(|&(id, extent)| (id, (position, extent))));
        self.packs.push(pack);
    }

    /// Stores all that `source` gives, which is about `size` bytes. `None` if the deadline came
    /// first.
    pub(in crate::undo) fn add(
        &mut self,
        mut source: impl Read,
        size: u64,
        deadline: Option<Instant>,
    ) -> io::Result<Option<Blob>> {
        if size <= MAX_CHUNK as u64 {
            let mut content = Vec::with_capacity(size as usize);
            source.read_to_end(&mut content)?;
            return Ok(Some(Blob::Single(self.add_chunk(&content)?)));
        }
        let mut ids = Vec::new();
        for chunk in StreamCDC::new(source, MIN_CHUNK, AVERAGE_CHUNK, MAX_CHUNK) {
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Ok(None);
            }
            ids.push(self.add_chunk(&chunk?.data)?);
        }
        let list = postcard::to_stdvec(&ids).map_err(io::Error::other)?;
        Ok(Some(Blob::List(self.add_chunk(&list)?)))
    }

    fn add_chunk(&mut self, chunk: &[u8]) -> io::Result<ChunkId> {
        let id = self.cipher.id(chunk);
        if !self.index.contains_key(&id) && !self.in_draft.contains(&id) {
            let sealed = self.cipher.seal(id, chunk)?;
            self.add_sealed(id, &sealed)?;
        }
        Ok(id)
    }

    /// If this fails, all that was added since the last flush is lost.
    fn add_sealed(&mut self, id: ChunkId, sealed: &[u8]) -> io::Result<()> {
        let mut in_draft = std::mem::take(&mut self.in_draft);
        let mut draft = match self.draft.take() {
            Some(draft) => draft,
            None => Draft::new(&self.directory, self.cipher.fingerprint())?,
        };
        draft.add(id, sealed)?;
        in_draft.insert(id);
        let is_full = draft.size >= PACK_SIZE;
        self.draft = Some(draft);
        self.in_draft = in_draft;
        if is_full { self.flush() } else { Ok(()) }
    }

    pub(in crate::undo) fn flush(&mut self) -> io::Result<()> {
        self.in_draft.clear();
        if let Some(draft) = self.draft.take() {
            let pack = draft.finish()?;
            self.add_pack(pack);
        }
        Ok(())
    }

    fn read_chunk(&mut self, id: ChunkId) -> io::Result<Vec<u8>> {
        let sealed = match self.read_sealed(id) {
            // The cleanup may have moved the chunk into another pack.
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.load_index()?;
                self.read_sealed(id)?
            }
            sealed => sealed?,
        };
        self.cipher.open(id, &sealed)
    }

    fn read_sealed(&self, id: ChunkId) -> io::Result<Vec<u8>> {
        let &(position, extent) =
            self.index.get(&id).ok_or_else(|| damaged("its copy is missing from the store"))?;
        read_extent(&File::open(&self.packs[position].path)?, extent)
    }

    fn content_ids(&mut self, blob: Blob) -> io::Result<Vec<ChunkId>> {
        match blob {
            Blob::Single(id) => Ok(vec![id]),
            Blob::List(id) => postcard::from_bytes(&self.read_chunk(id)?).map_err(io::Error::other),
        }
    }

    pub(in crate::undo) fn reader(&mut self, blob: Blob) -> io::Result<impl Read> {
        let ids = self.content_ids(blob)?.into_iter();
        Ok(BlobReader { chunks: self, ids, current: Cursor::default() })
    }

    /// Each chunk that `blob` needs, with the bytes that it takes. It is an error if one is missing.
    pub(in crate::undo) fn parts(&mut self, blob: Blob) -> io::Result<Vec<(ChunkId, u64)>> {
        let mut ids = self.content_ids(blob)?;
        if let Blob::List(id) = blob {
            ids.push(id);
        }
        let with_size = |id| match self.index.get(&id) {
            Some((_, extent)) => Ok((id, u64::from(extent.length))),
            None => Err(damaged("its copy is missing from the store")),
        };
        ids.into_iter().map(with_size).collect()
    }

    /// Reads and decrypts every chunk of the pack at `path`.
    pub(in crate::undo) fn verify_pack(&self, path: &Path) -> io::Result<()> {
        let file = File::open(path)?;
        for (id, extent) in Pack::open(path, self.cipher.fingerprint())?.chunks {
            self.cipher.open(id, &read_extent(&file, extent)?)?;
        }
        Ok(())
    }

    /// Moves the chunks that are `used` out of small and wasteful packs, but not much more than
    /// `max_bytes` of them. Returns the packs that can now be deleted, and whether more remain.
    pub(in crate::undo) fn compact(
        &mut self,
        used: &HashSet<ChunkId>,
        max_bytes: u64,
    ) -> io::Result<(Vec<PathBuf>, bool)> {
        let (mut emptied, mut moved_bytes, mut has_more) = (Vec::new(), 0, false);
        for position in 0..self.packs.len() {
            let pack = &self.packs[position];
            // Of a chunk that two packs hold, only the copy in the index counts.
            let is_needed = |(id, extent): &(ChunkId, Extent)| {
                used.contains(id) && self.index.get(id) == Some(&(position, *extent))
            };
            let needed: Vec<_> = pack.chunks.iter().copied().filter(is_needed).collect();
            let needed_bytes: u64 = needed.iter().map(|(_, extent)| u64::from(extent.length)).sum();
            let is_wasteful = needed_bytes * 100 <= pack.size() * (100 - MAX_UNUSED_PERCENT);
            if !is_wasteful && pack.size() >= SMALL_PACK {
                continue;
            }
            if needed_bytes > 0 && moved_bytes > max_bytes {
                has_more = true;
                continue;
            }
            let path = pack.path.clone();
            let file = File::open(&path)?;
            for (id, extent) in needed {
                self.add_sealed(id, &read_extent(&file, extent)?)?;
            }
            moved_bytes += needed_bytes;
            emptied.push(path);
        }
        self.flush()?;
        Ok((emptied, has_more))
    }
}

struct BlobReader<'a> {
    chunks: &'a mut Chunks,
    ids: std::vec::IntoIter<ChunkId>,
    current: Cursor<Vec<u8>>,
}

impl Read for BlobReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.current.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let Some(id) = self.ids.next() else { return Ok(0) };
            self.current = Cursor::new(self.chunks.read_chunk(id)?);
        }
    }
}
