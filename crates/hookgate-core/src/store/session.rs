//! The entries of one session or one repository: a directory with a JSON file for each.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file::sync_in_place;
use super::json::{self, VERSION};
use super::{
    Durability, Entry, LOCK_WAIT, Lock, OnDamage, StateError, digest, make_private, prune,
};
use crate::Places;

const SESSIONS: &str = "sessions";
const REPOSITORIES: &str = "repositories";

/// The marker of a conversation whose history holds a secret that has not been sent yet.
#[derive(Serialize, Deserialize)]
struct Blocked {
    reason: String,
}

impl Entry for Blocked {
    const NAME: &'static str = "blocked";
    const ON_DAMAGE: OnDamage = OnDamage::StartNewConversation;
    const DURABILITY: Durability = Durability::Synced;
}

/// A damaged file that was set aside and written anew.
#[derive(Debug)]
#[non_exhaustive]
pub struct Repair {
    /// The file.
    pub path: PathBuf,
    /// What hookgate no longer knows, if the user should hear of it.
    pub loss: Option<&'static str>,
}

/// The entries of one session, or those that the sessions in one repository share.
#[derive(Clone, Debug)]
pub(crate) struct SessionState {
    pub(super) directory: PathBuf,
}

impl SessionState {
    /// The entries of the session `session_id`. No file is touched until one is read or written.
    pub(crate) fn open(places: &Places, session_id: &str) -> Self {
        // An agent that a confined command has started can write nowhere else.
        let is_nested = places.var(Places::CONFINED).is_some();
        let root = if is_nested { places.nested_state() } else { places.state().into() };
        Self { directory: root.join(SESSIONS).join(digest(session_id)) }
    }

    /// The entries that all sessions in one repository share. They are never pruned.
    pub(crate) fn shared(places: &Places) -> Self {
        let repository = digest(places.repository().as_os_str().as_encoded_bytes());
        Self { directory: places.state().join(REPOSITORIES).join(repository) }
    }

    /// Every session under `root`, which is [`Places::state`] or its nested part, in no order.
    pub(crate) fn all(root: &Path) -> Result<Vec<Self>, StateError> {
        let sessions = root.join(SESSIONS);
        let listed = fs::read_dir(&sessions).and_then(|entries| {
            entries.map(|entry| Ok(Self { directory: entry?.path() })).collect()
        });
        match listed {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            listed => listed.map_err(|cause| StateError::io(&sessions, cause)),
        }
    }

    /// The entry, or `None` if it was never written. Damage has the result that `E` states.
    pub(crate) fn get<E: Entry>(&self) -> Result<Option<E>, StateError> {
        match self.get_intact() {
            Err(error) if error.is_damage() && E::ON_DAMAGE == OnDamage::StartAfresh => Ok(None),
            result => result,
        }
    }

    /// Like [`get`](Self::get), but damage is an error also for an entry that could start afresh.
    pub(crate) fn get_intact<E: Entry>(&self) -> Result<Option<E>, StateError> {
        let damage = match read(&self.file::<E>()) {
            Err(error) if error.is_damage() => error,
            result => return result,
        };
        match read(&self.spare::<E>()) {
            Ok(Some(entry)) => Ok(Some(entry)),
            Ok(None) | Err(_) => Err(damage.with_remedy(E::ON_DAMAGE.remedy())),
        }
    }

    /// Replaces the entry. A reader sees the old one or the new one, never a part.
    pub(crate) fn set<E: Entry>(&self, entry: &E) -> Result<(), StateError> {
        self.directory()?;
        let file = self.file::<E>();
        json::make_way(&file, read::<E>(&file))?;
        if E::ON_DAMAGE.needs_spare() {
            // It is written first, so that it is never older than the file that it stands in for.
            let spare = self.spare::<E>();
            json::make_way(&spare, read::<E>(&spare))?;
            json::write_envelope(&spare, entry, Durability::Buffered)?;
        }
        json::write_envelope(&file, entry, E::DURABILITY)
    }

    /// Changes the entry while no other process or thread can. An unchanged one is not written.
    ///
    /// Each kind of entry has its own lock, so `change` may update another kind.
    pub(crate) fn update<E: Entry + Default, T>(
        &self,
        change: impl FnOnce(&mut E) -> T,
    ) -> Result<T, StateError> {
        let _lock = self.lock::<E>()?;
        let mut entry = self.get::<E>()?.unwrap_or_default();
        let before = self.encode(&entry)?;
        let result = change(&mut entry);
        if self.encode(&entry)? != before {
            self.set(&entry)?;
        }
        Ok(result)
    }

    /// Waits until the entry, as it was last written, is on the disk.
    pub(crate) fn sync<E: Entry>(&self) -> Result<(), StateError> {
        let file = self.file::<E>();
        sync_in_place(&file).map_err(|cause| StateError::io(&file, cause))
    }

    /// Writes a damaged entry anew: from its spare copy if that is intact, else empty.
    ///
    /// An entry without which the conversation must not go on is never emptied.
    pub(crate) fn repair<E: Entry + Default>(&self) -> Result<Option<Repair>, StateError> {
        let path = self.file::<E>();
        if !read::<E>(&path).is_err_and(|error| error.is_damage()) {
            return Ok(None);
        }
        let _lock = self.lock::<E>()?;
        let (entry, loss) = match (self.get::<E>(), E::ON_DAMAGE) {
            (Ok(entry), _) => (entry.unwrap_or_default(), None),
            (Err(error), OnDamage::Repair { loss }) if error.is_damage() => {
                (E::default(), Some(loss))
            }
            (Err(error), _) => return Err(error),
        };
        self.set(&entry)?;
        Ok(Some(Repair { path, loss }))
    }

    /// The directory of the entries, made if need be. A new session is the occasion to prune.
    pub(crate) fn directory(&self) -> Result<&Path, StateError> {
        if !self.directory.is_dir() {
            make_private(&self.directory)
                .map_err(|cause| StateError::io(&self.directory, cause))?;
            if let Some(root) = self.directory.ancestors().nth(2) {
                prune::sessions_when_due(root);
            }
        }
        Ok(&self.directory)
    }

    /// Marks the conversation as one that must send no further request. It is then never pruned.
    pub(crate) fn block(&self, reason: &str) -> Result<(), StateError> {
        self.set(&Blocked { reason: reason.into() })
    }

    /// Why the conversation was blocked, if it was.
    pub(crate) fn blocked(&self) -> Result<Option<String>, StateError> {
        Ok(self.get::<Blocked>()?.map(|blocked| blocked.reason))
    }

    /// Whether the conversation has the marker of a blocked one, even if that cannot be read.
    pub(super) fn has_blocked_marker(&self) -> bool {
        self.file::<Blocked>().exists()
    }

    /// Keeps others from changing the entry, for a change that takes several steps.
    pub(crate) fn lock<E: Entry>(&self) -> Result<Lock, StateError> {
        Lock::exclusive(&self.directory()?.join(format!("{}.lock", E::NAME)), LOCK_WAIT)
    }

    fn encode<E: Entry>(&self, entry: &E) -> Result<Vec<u8>, StateError> {
        serde_json::to_vec(entry).map_err(|cause| StateError::io(&self.file::<E>(), cause.into()))
    }

    fn file<E: Entry>(&self) -> PathBuf {
        self.directory.join(format!("{}.json", E::NAME))
    }

    fn spare<E: Entry>(&self) -> PathBuf {
        self.directory.join(format!("{}.spare.json", E::NAME))
    }
}

fn read<E: Entry>(path: &Path) -> Result<Option<E>, StateError> {
    json::read_versioned(path, |version, data| {
        if version == VERSION { serde_json::from_str(data) } else { E::upgrade(version, data) }
    })
}
