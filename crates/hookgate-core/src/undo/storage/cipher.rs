//! Names, compresses and encrypts chunks with a store's key.
//!
//! The key lies beside the chunks. That keeps secrets from a stray `grep`, a search index or a
//! partial backup, and not from somebody who can read the whole directory.

use std::io::{self, ErrorKind};
use std::path::Path;

use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use hmac::{Hmac, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::store::{self, Durability};

/// The first half of a key names chunks, and the second encrypts them.
const HALF_KEY: usize = 32;

/// A keyed hash of a chunk's content. Equal chunks have one id, and so are stored once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(in crate::undo) struct ChunkId([u8; 16]);

pub(super) struct Cipher {
    namer: Hmac<Sha256>,
    sealer: XChaCha20Poly1305,
}

impl Cipher {
    pub(super) fn load(key_file: &Path) -> io::Result<Self> {
        let key = store::read_bytes(key_file)?.unwrap_or_default();
        if key.len() != 2 * HALF_KEY {
            return Err(damaged("the store's key is missing or damaged"));
        }
        let (naming, sealing) = key.split_at(HALF_KEY);
        Ok(Self {
            namer: Hmac::new_from_slice(naming).map_err(io::Error::other)?,
            sealer: XChaCha20Poly1305::new_from_slice(sealing).map_err(io::Error::other)?,
        })
    }

    /// Makes a key if there is no usable one. The store's lock must be held.
    pub(super) fn ensure_key(key_file: &Path) -> io::Result<()> {
        match store::read_bytes(key_file)? {
            Some(key) if key.len() == 2 * HALF_KEY => return Ok(()),
            Some(_) => drop(store::set_aside(key_file)?),
            None => {}
        }
        let mut key = [0; 2 * HALF_KEY];
        getrandom::fill(&mut key).map_err(io::Error::other)?;
        store::write_bytes(key_file, &key, Durability::Synced)
    }

    /// Tells this key from any other, and gives nothing of it away.
    pub(super) fn fingerprint(&self) -> ChunkId {
        self.id(b"fingerprint")
    }

    pub(super) fn id(&self, chunk: &[u8]) -> ChunkId {
        let hash = self.namer.clone().chain_update(chunk).finalize().into_bytes();
        ChunkId(std::array::from_fn(|index| hash[index]))
    }

    /// Each sealing has a random nonce, which stands before the encrypted bytes. The id is
    /// authenticated with them, so that no chunk can pass for another.
    pub(super) fn seal(&self, id: ChunkId, chunk: &[u8]) -> io::Result<Vec<u8>> {
        let mut nonce = XNonce::default();
        getrandom::fill(&mut nonce).map_err(io::Error::other)?;
        let compressed = lz4_flex::block::compress_prepend_size(chunk);
        let payload = chacha20poly1305::aead::Payload { msg: &compressed, aad: &id.0 };
        let encrypted = self.sealer.encrypt(&nonce, payload).map_err(io::Error::other)?;
        Ok([&nonce[..], &encrypted].concat())
    }

    pub(super) fn open(&self, id: ChunkId, sealed: &[u8]) -> io::Result<Vec<u8>> {
        let opened = || {
            let (nonce, encrypted) = sealed.split_first_chunk()?;
            let payload = chacha20poly1305::aead::Payload { msg: encrypted, aad: &id.0 };
            let compressed = self.sealer.decrypt(&XNonce::from(*nonce), payload).ok()?;
            lz4_flex::block::decompress_size_prepended(&compressed).ok()
        };
        opened().ok_or_else(|| damaged("its copy is damaged"))
    }
}

pub(super) fn damaged(message: &'static str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, message)
}
