//! What one process of a session leaves for the next.
//!
//! Each session has a private directory under [`Places::state`], with one JSON file for each kind
//! of [`Entry`]. Unlike a cache it cannot be rebuilt, so an entry that cannot be read is an error.

mod prune;

use std::fs::{self, File};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Places;

const SESSIONS: &str = "sessions";

/// A process that wants the lock tries so often, for five seconds in all.
const LOCK_RETRIES: ConstantBuilder =
    ConstantBuilder::new().with_delay(Duration::from_millis(2)).with_max_times(2_500);

/// A value of which a session keeps one. It must never hold a secret in clear.
pub(crate) trait Entry: Serialize + DeserializeOwned {
    /// The name of its file, without `.json`.
    const NAME: &'static str;
}

/// The mark of a conversation whose history holds a secret that has not been sent yet.
#[derive(Serialize, Deserialize)]
struct Blocked {
    reason: String,
}

impl Entry for Blocked {
    const NAME: &'static str = "blocked";
}

/// Why a session's state could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the session's state in `{}`: {cause}", path.display())]
pub(crate) struct StateError {
    path: PathBuf,
    cause: io::Error,
}

/// The entries of one session.
#[derive(Clone, Debug)]
pub(crate) struct SessionState {
    directory: PathBuf,
}

impl SessionState {
    /// Touches no file: the directory is made by the first write.
    pub(crate) fn open(places: &Places, session_id: &str) -> Self {
        let nested = places.var(Places::CONFINED).map(|_| places.nested_state());
        let root = nested.as_deref().unwrap_or(places.state());
        Self { directory: root.join(SESSIONS).join(digest(session_id)) }
    }

    /// The entries that all sessions in one repository share. They are never pruned.
    pub(crate) fn shared(places: &Places) -> Self {
        let repository = digest(places.repository().as_os_str().as_encoded_bytes());
        Self { directory: places.state().join("repositories").join(repository) }
    }

    /// Every session that has a state under `root`, which is [`Places::state`], in no order.
    pub(crate) fn all(root: &Path) -> Result<Vec<Self>, StateError> {
        let sessions = root.join(SESSIONS);
        let entries = found(fs::read_dir(&sessions)).map_err(at(&sessions))?.into_iter().flatten();
        let states = entries.map(|entry| Ok(Self { directory: entry?.path() }));
        states.collect::<io::Result<_>>().map_err(at(&sessions))
    }

    /// The entry, or `None` if it was never written.
    pub(crate) fn get<E: Entry>(&self) -> Result<Option<E>, StateError> {
        let file = self.file::<E>();
        let bytes = found(fs::read(&file)).map_err(at(&file))?;
        bytes.map(|bytes| serde_json::from_slice(&bytes)).transpose().map_err(at(&file))
    }

    /// Replaces the entry. A reader sees the old one or the new one, never a part.
    pub(crate) fn set<E: Entry>(&self, entry: &E) -> Result<(), StateError> {
        let file = self.file::<E>();
        let bytes = serde_json::to_vec(entry).map_err(at(&file))?;
        self.directory()?;
        write_atomically(&file, &bytes).map_err(at(&file))
    }

    /// Changes the entry while no other process or thread can. An unchanged one is not written.
    ///
    /// Each kind of entry has its own lock, so `change` may update another kind.
    pub(crate) fn update<E: Entry + Default, T>(
        &self,
        change: impl FnOnce(&mut E) -> T,
    ) -> Result<T, StateError> {
        let path = self.directory()?.join(format!("{}.lock", E::NAME));
        let lock = File::create(&path).map_err(at(&path))?;
        let is_taken = |error: &fs::TryLockError| matches!(error, fs::TryLockError::WouldBlock);
        let explained = |error| match error {
            fs::TryLockError::WouldBlock => io::Error::other("another process keeps it locked"),
            fs::TryLockError::Error(error) => error,
        };
        let locked = (|| lock.try_lock()).retry(LOCK_RETRIES).when(is_taken).call();
        locked.map_err(explained).map_err(at(&path))?;
        let file = self.file::<E>();
        let before = match found(fs::read(&file)).map_err(at(&file))? {
            Some(bytes) => bytes,
            None => serde_json::to_vec(&E::default()).map_err(at(&file))?,
        };
        let mut entry = serde_json::from_slice(&before).map_err(at(&file))?;
        let result = change(&mut entry);
        let after = serde_json::to_vec(&entry).map_err(at(&file))?;
        if after != before {
            write_atomically(&file, &after).map_err(at(&file))?;
        }
        Ok(result)
    }

    /// The session's directory, made if need be, for what is too large to be an entry.
    pub(crate) fn directory(&self) -> Result<&Path, StateError> {
        if !self.directory.is_dir() {
            make_private(&self.directory).map_err(at(&self.directory))?;
            self.directory.ancestors().nth(2).inspect(|root| prune::when_due(root));
        }
        Ok(&self.directory)
    }

    /// Marks the conversation as one that must send no further request. The mark is never pruned.
    pub(crate) fn block(&self, reason: &str) -> Result<(), StateError> {
        self.set(&Blocked { reason: reason.into() })
    }

    /// Why the conversation was blocked, if it was.
    pub(crate) fn blocked(&self) -> Result<Option<String>, StateError> {
        Ok(self.get::<Blocked>()?.map(|blocked| blocked.reason))
    }

    fn file<E: Entry>(&self) -> PathBuf {
        self.directory.join(format!("{}.json", E::NAME))
    }
}

/// A file name for `text` that is the same in every release.
pub(crate) fn digest(text: impl AsRef<[u8]>) -> String {
    const_hex::encode(&Sha256::digest(text)[..16])
}

/// Makes `directory` and those above it, for this user alone.
pub(crate) fn make_private(directory: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(directory)
}

/// Puts `bytes` in the place of `file` in one step, for this user alone.
pub(crate) fn write_atomically(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    draft.write_all(bytes)?;
    Ok(draft.persist(file).map(drop)?)
}

fn found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}

fn at<E: Into<io::Error>>(path: &Path) -> impl FnOnce(E) -> StateError {
    move |cause| StateError { path: path.into(), cause: cause.into() }
}
