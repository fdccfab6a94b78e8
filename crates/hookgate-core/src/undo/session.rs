//! What a session remembers for undo.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::stored_path::StoredPath;
use crate::Places;
use crate::store::{Entry, OnDamage, SessionState};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct UndoSession {
    /// Whether its first snapshot has been started.
    pub(super) has_begun: bool,
    /// The roots in which it has opened calls.
    pub(super) roots: BTreeSet<StoredPath>,
    /// The digests of the warnings that it has had.
    pub(super) warnings: BTreeSet<String>,
    /// What waits for an event whose reply is shown.
    pub(super) notices: Vec<Notice>,
}

/// Something that undo has to tell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Notice {
    pub(crate) text: String,
    /// Damage concerns the model too. A warning about the store is only for the person.
    pub(crate) is_damage: bool,
}

impl Entry for UndoSession {
    const NAME: &'static str = "undo";
    const ON_DAMAGE: OnDamage = OnDamage::StartAfresh;
}

impl UndoSession {
    /// Without the entry no file counts as the session's own work. Its open calls stay open, and
    /// later looks still record their changes.
    pub(super) fn read(places: &Places, session_id: &str) -> Self {
        SessionState::open(places, session_id).get().ok().flatten().unwrap_or_default()
    }

    /// Returns whether the change was saved. The gate itself reports a state that cannot be written.
    pub(super) fn update(
        places: &Places,
        session_id: &str,
        change: impl FnOnce(&mut Self),
    ) -> bool {
        SessionState::open(places, session_id).update(change).is_ok()
    }
}
