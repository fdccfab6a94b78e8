//! Whether the agent is at work. Only between its turns can a command be one that the user typed.

use serde::{Deserialize, Serialize};

use crate::store::{Entry, OnDamage, SessionState, StateError};

#[derive(Debug, Serialize, Deserialize)]
struct Turn {
    is_under_way: bool,
}

impl Entry for Turn {
    const NAME: &'static str = "turn";
    const ON_DAMAGE: OnDamage = OnDamage::StartAfresh;
}

pub(in crate::gate) fn set_under_way(
    state: &SessionState,
    is_under_way: bool,
) -> Result<(), StateError> {
    if state.get::<Turn>()?.is_some_and(|turn| turn.is_under_way == is_under_way) {
        return Ok(());
    }
    state.set(&Turn { is_under_way })
}

/// A session also begins anew in the midst of a turn, when its conversation is compacted.
pub(in crate::gate) fn begin_session(state: &SessionState) -> Result<(), StateError> {
    if state.get::<Turn>()?.is_none() { set_under_way(state, false) } else { Ok(()) }
}

/// Whether the session is known to be between two turns, or before its first.
pub(in crate::gate) fn is_between_turns(state: &SessionState) -> Result<bool, StateError> {
    Ok(state.get::<Turn>()?.is_some_and(|turn| !turn.is_under_way))
}
