//! The values that a project's secret files once held, kept as digests in its state.

use std::collections::BTreeSet;

use hookgate_mask::Digest;
use serde::{Deserialize, Serialize};

use crate::store::{Durability, Entry, OnDamage, Repair, SessionState, StateError};

/// How many digests are remembered, of which a value has about ten. The oldest go first.
const MAX_GONE: usize = 10_000;

const LOSS: &str = "Values that this project's secret files no longer hold may be no longer masked. \
    Revoke any that still work before the agent goes on.";

/// The values of the files when they were last read. Only a change of a file needs it.
#[derive(Default, Serialize, Deserialize)]
struct Present(BTreeSet<Digest>);

impl Entry for Present {
    const NAME: &'static str = "present-values";
    const ON_DAMAGE: OnDamage = OnDamage::Repair { loss: LOSS };
    const DURABILITY: Durability = Durability::Synced;
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Memory {
    pub(super) salt: u64,
    /// Stands for the files that [`Present`] was made from.
    files: Option<u64>,
    /// The newest first.
    pub(super) gone: Vec<Digest>,
}

impl Entry for Memory {
    const NAME: &'static str = "gone-values";
    const ON_DAMAGE: OnDamage = OnDamage::Repair { loss: LOSS };
    const DURABILITY: Durability = Durability::Synced;
}

/// Mends both entries of a repository's `state`, and returns what became of each.
pub(crate) fn repair_memory(state: &SessionState) -> [Result<Option<Repair>, StateError>; 2] {
    let gone = state.repair::<Memory>();
    let present = state.repair::<Present>().and_then(|repair| {
        if repair.is_some() {
            // The files must be taken in again, or their next change would go unnoticed.
            state.update(|memory: &mut Memory| memory.files = None)?;
        }
        Ok(repair)
    });
    [gone, present]
}

impl Memory {
    /// What is remembered, once the files that `files` stands for are taken in. `present` gives the
    /// digests of their secrets under a salt, and those of their values that are no secrets.
    pub(super) fn update(
        state: &SessionState,
        files: Option<u64>,
        present: impl FnOnce(u64) -> (BTreeSet<Digest>, Vec<Digest>),
    ) -> Result<Self, StateError> {
        let mut stored = state.get::<Self>()?.unwrap_or_default();
        if files.is_some() && stored.files == files {
            return Ok(stored);
        }
        let updated = state.update(|memory: &mut Self| {
            let (secret, spared) = present(memory.salt());
            let former = state.get::<Present>()?.unwrap_or_default().0;
            memory.push(former, secret.iter().chain(&spared));
            // What is gone is stored first, so that a full disk or a kill in between loses nothing.
            state.set(memory)?;
            state.set(&Present(secret))?;
            memory.files = files;
            Ok(memory.clone())
        });
        // Inside a sandbox the state is read-only. Then any value that it has may be gone.
        updated.flatten().or_else(|_| {
            stored.gone.extend(state.get::<Present>()?.unwrap_or_default().0);
            Ok(stored)
        })
    }

    /// The salt of what is stored. Zero if nothing is.
    pub(super) fn stored_salt(state: &SessionState) -> Result<u64, StateError> {
        Ok(state.get::<Self>()?.map_or(0, |memory| memory.salt))
    }

    /// Remembers values that were never seen in a file, and returns the salt.
    pub(super) fn add(
        state: &SessionState,
        former: impl FnOnce(u64) -> BTreeSet<Digest>,
    ) -> Result<u64, StateError> {
        state.update(|memory: &mut Self| {
            let former = former(memory.salt());
            memory.push(former, state.get::<Present>()?.unwrap_or_default().0.iter());
            Ok(memory.salt)
        })?
    }

    fn salt(&mut self) -> u64 {
        if self.salt == 0 {
            self.salt = getrandom::u64().unwrap_or(1);
        }
        self.salt
    }

    /// Counts the `former` values as gone, and no value that is `present`.
    fn push<'a>(&mut self, former: BTreeSet<Digest>, present: impl Iterator<Item = &'a Digest>) {
        let mut seen: BTreeSet<_> = present.map(Digest::hash).collect();
        let candidates = former.into_iter().chain(self.gone.drain(..));
        self.gone = candidates.filter(|digest| seen.insert(digest.hash())).take(MAX_GONE).collect();
    }
}
