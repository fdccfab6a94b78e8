//! Gives an id to each call of an agent that has none, so that the events about it can be joined.

use serde::{Deserialize, Serialize};

use super::history::fingerprint;
use crate::Places;
use crate::event::{GateEvent, Stage};
use crate::store::{Entry, OnDamage, SessionState};

/// The most calls that wait for their end. One that the user has refused never gets there.
const MAX_WAITING: usize = 256;

/// The calls that have been let through and have not ended, with the latest last.
#[derive(Debug, Default, Serialize, Deserialize)]
struct CallIds(Vec<WaitingCall>);

#[derive(Debug, Serialize, Deserialize)]
struct WaitingCall {
    id: String,
    tool: String,
    fingerprint: String,
}

impl Entry for CallIds {
    const NAME: &'static str = "call-ids";
    const ON_DAMAGE: OnDamage = OnDamage::StartAfresh;
}

/// The id for the call of `event`, if it has a call without one. Before the call that is a new id,
/// and after it the same again.
///
/// If the state cannot be written, the call is refused for that, so it needs no id that lasts.
pub(super) fn assign(places: &Places, event: &GateEvent<'_>) -> Option<String> {
    let call = event.call.as_ref().filter(|call| call.id.is_none())?;
    let (tool, fingerprint) = (call.tool.to_owned(), fingerprint(call));
    let new_id = format!("call_{:016x}", getrandom::u64().ok()?);
    let state = SessionState::open(places, event.session_id);
    match event.stage {
        Stage::BeforeCall => {
            let _ = state.update(|CallIds(calls): &mut CallIds| {
                calls.drain(..calls.len().saturating_sub(MAX_WAITING - 1));
                calls.push(WaitingCall { id: new_id.clone(), tool, fingerprint });
            });
            Some(new_id)
        }
        Stage::AfterCall | Stage::AfterFailure => {
            let known = state.update(|CallIds(calls): &mut CallIds| {
                let same = calls.iter().rposition(|call| call.fingerprint == fingerprint);
                // An agent may fill in an input's defaults while the call runs.
                let position = same.or_else(|| calls.iter().rposition(|call| call.tool == tool))?;
                Some(calls.remove(position).id)
            });
            Some(known.ok().flatten().unwrap_or(new_id))
        }
        _ => None,
    }
}

/// Forgets a call that was refused, so that no later event is taken for its end.
pub(super) fn forget(places: &Places, session_id: &str, id: &str) {
    // At worst, the trail then joins a later call's end to this one.
    let _ = SessionState::open(places, session_id)
        .update(|CallIds(calls): &mut CallIds| calls.retain(|call| call.id != id));
}
