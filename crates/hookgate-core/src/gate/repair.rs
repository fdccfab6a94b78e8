//! Mends the stored entries whose damage refuses something, or hides a call from a person.

use super::approval::Ledger;
use super::masking::stopped;
use super::session::Pin;
use crate::policy::PastCalls;
use crate::store::{Repair, SessionState, StateError};
use crate::{Places, secret};

/// Writes the damaged entries of every session anew, and those of the repository of `places`.
///
/// It returns what became of each. An entry that cannot be mended keeps no other from it.
///
/// # Errors
///
/// If the sessions cannot be listed.
pub fn repair_state(places: &Places) -> Result<Vec<Result<Repair, StateError>>, StateError> {
    let mut results = Vec::new();
    for root in [places.state(), &places.nested_state()] {
        for session in SessionState::all(root)? {
            results.extend([session.repair::<Pin>(), session.repair::<Ledger>()]);
            results.push(session.repair::<PastCalls>());
        }
    }
    let repository = SessionState::shared(places);
    results.push(stopped::repair(&repository));
    results.extend(secret::repair_memory(&repository));
    Ok(results.into_iter().filter_map(Result::transpose).collect())
}
