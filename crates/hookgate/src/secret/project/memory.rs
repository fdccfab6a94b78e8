//! The values that a project's secret files once held, kept as digests in its state.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::secret::digests::Digest;
use crate::state::{Entry, SessionState, StateError};

/// How many values are remembered. The oldest go first.
const MAX_GONE: usize = 2_000;

/// The values of the files when they were last read. Only a change of a file needs it.
#[derive(Default, Serialize, Deserialize)]
struct Present(BTreeSet<Digest>);

impl Entry for Present {
    const NAME: &'static str = "present-values";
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
}

impl Memory {
    /// What is remembered, once the files that `files` stands for are taken in. `present` gives the
    /// digests of their values under a salt, each with whether it is a secret.
    pub(super) fn update(
        state: &SessionState,
        files: Option<u64>,
        present: impl FnOnce(u64) -> Vec<(Digest, bool)>,
    ) -> Result<Self, StateError> {
        let mut stored = state.get::<Self>()?.unwrap_or_default();
        if files.is_some() && stored.files == files {
            return Ok(stored);
        }
        let updated = state.update(|memory: &mut Self| {
            if memory.salt == 0 {
                memory.salt = getrandom::u64().unwrap_or(1);
            }
            let present = present(memory.salt);
            let hashes: BTreeSet<_> = present.iter().map(|(digest, _)| digest.hash).collect();
            let former = state.get::<Present>()?.unwrap_or_default().0;
            let mut seen = BTreeSet::new();
            let candidates = former.into_iter().chain(memory.gone.drain(..));
            let gone =
                candidates.filter(|old| !hashes.contains(&old.hash) && seen.insert(old.hash));
            memory.gone = gone.take(MAX_GONE).collect();
            // What is gone is stored first, so that a full disk or a kill in between loses nothing.
            state.set(memory)?;
            let secret =
                present.into_iter().filter_map(|(digest, is_secret)| is_secret.then_some(digest));
            state.set(&Present(secret.collect()))?;
            memory.files = files;
            Ok(memory.clone())
        });
        // Inside a sandbox the state is read-only. Then any value that it has may be gone.
        updated.flatten().or_else(|_| {
            stored.gone.extend(state.get::<Present>()?.unwrap_or_default().0);
            Ok(stored)
        })
    }
}
