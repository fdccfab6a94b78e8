//! What a session remembers for undo, and the notices that wait to be told.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Recorder, Report};
use crate::Places;
use crate::store::{self, Entry, OnDamage, SessionState};
use crate::undo::stored_path::StoredPath;
use crate::undo::summary::Point;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(in crate::undo) struct UndoSession {
    /// Whether its first snapshot has been started.
    pub(super) has_begun: bool,
    /// The roots in which it has opened calls.
    pub(in crate::undo) roots: BTreeSet<StoredPath>,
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
    pub(in crate::undo) fn read(places: &Places, session_id: &str) -> Self {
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

impl Recorder<'_> {
    /// Keeps the warnings of `report`, and the notice that each of its points `needs`, until
    /// [`take_notices`](Self::take_notices) is called. Not every event's reply is shown.
    pub(crate) fn queue(&self, report: &Report, needs: impl Fn(&Point) -> Option<String>) {
        let damage =
            report.points.iter().filter_map(needs).map(|text| Notice { text, is_damage: true });
        let warnings = report.warnings.iter().map(|warning| format!("hookgate: {warning}."));
        let notices: Vec<_> =
            damage.chain(warnings.map(|text| Notice { text, is_damage: false })).collect();
        if notices.is_empty() {
            return;
        }
        let is_saved = self.remember(|session| {
            for notice in &notices {
                if notice.is_damage || session.warnings.insert(store::digest(&notice.text)) {
                    session.notices.push(notice.clone());
                }
            }
        });
        if !is_saved {
            let id = self.session_id;
            self.runtime
                .unsaved()
                .extend(notices.into_iter().map(|notice| (id.to_owned(), notice)));
        }
    }

    pub(crate) fn take_notices(&self) -> Vec<Notice> {
        let mut notices = self.session().notices;
        if !notices.is_empty() {
            // If this fails they are told again, which is better than never.
            self.remember(|session| notices = std::mem::take(&mut session.notices));
        }
        let mut unsaved = self.runtime.unsaved();
        notices.extend(unsaved.extract_if(.., |(id, _)| id == self.session_id).map(|(_, it)| it));
        notices
    }
}
