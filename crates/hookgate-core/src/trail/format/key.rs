//! The secret under which content is digested, so that a digest cannot confirm a guess.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::file;
use crate::trail::Error;

const FILE: &str = "key";
const LEN: usize = 32;

#[derive(Clone)]
pub(crate) struct Key([u8; LEN]);

impl Key {
    /// The key of the trail in `dir`. The first writer makes it.
    pub(crate) fn of_writer(dir: &Path) -> Result<Self, Error> {
        let path = dir.join(FILE);
        Self::read(&path).or_else(|_| Self::create(&path)).map_err(Error::writing(&path))
    }

    /// The key of the trail in `dir` or, where the trail was copied without it, a passing one.
    pub(crate) fn of_reader(dir: &Path) -> Result<Self, Error> {
        let path = dir.join(FILE);
        Self::read(&path).or_else(|_| Self::random()).map_err(Error::reading(&path))
    }

    /// The key padded to SHA-256's block, as HMAC pads it.
    pub(crate) fn block(&self) -> [u8; 64] {
        std::array::from_fn(|at| self.0.get(at).copied().unwrap_or(0))
    }

    fn read(path: &Path) -> io::Result<Self> {
        Self::take(&file::open(path)?)
    }

    fn take(mut file: &File) -> io::Result<Self> {
        let mut bytes = [0; LEN];
        file.read_exact(&mut bytes)?;
        Ok(Self(bytes))
    }

    fn create(path: &Path) -> io::Result<Self> {
        let (mut file, _) = file::lock(path)?;
        // Another writer may have made it while this one waited.
        Self::take(&file).or_else(|_| {
            let key = Self::random()?;
            file.set_len(0)?;
            file.write_all(&key.0)?;
            Ok(key)
        })
    }

    fn random() -> io::Result<Self> {
        let mut bytes = [0; LEN];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(bytes))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Key(..)")
    }
}
