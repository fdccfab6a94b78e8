//! Calls that wait for a person, and what the person has decided.
//!
//! The gate keeps each call that the policy stopped in its session's state. An approval is for
//! that very call: the same tool, input, scripts and directory, in the same session, and for the objections
//! that were shown.

mod ledger;
mod stops;

use hookgate_sdk::{Decision, Object};
use jiff::Timestamp;
pub(super) use ledger::Ledger;
use serde::{Deserialize, Serialize};

use crate::Places;
use crate::store::SessionState;

/// A call that the policy stopped.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StoppedCall {
    /// The session that made it.
    pub session_id: String,
    /// Its id.
    pub tool_use_id: String,
    /// When it was stopped.
    pub time: Timestamp,
    /// Its tool.
    pub tool: String,
    /// Its input, with secrets masked. It is kept only for a parked call.
    pub input: Option<Object>,
    /// Where it would run.
    pub cwd: String,
    /// What the policy said.
    pub decision: Decision,
    /// What is at stake.
    pub reason: String,
    /// Whether its session waits for it. Otherwise the agent has to try it again.
    pub is_parked: bool,
}

/// How long an approval holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// The call runs once.
    Once,
    /// The same call runs as often as its session makes it.
    Session,
}

/// Why a call could not be decided.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ApprovalError {
    /// No call has that id.
    #[error(
        "no call `{0}` is among those that the policy has lately stopped in this workspace; see `hookgate pending`"
    )]
    Unknown(String),
    /// Several ids begin like that.
    #[error("`{0}` is the start of several ids; give more of it")]
    Ambiguous(String),
    /// Somebody was quicker.
    #[error("`{id}` has been decided already, by {by}")]
    #[non_exhaustive]
    Decided {
        /// The call.
        id: String,
        /// Who decided.
        by: String,
    },
    /// It is not for a person to let through.
    #[error("`{0}` was denied by the organisation's policy, which no approval lifts")]
    Organisation(String),
    /// The sessions' state cannot be read or written.
    #[error("{0}")]
    State(Box<dyn std::error::Error + Send + Sync>),
}

/// The stopped calls of a workspace.
#[derive(Debug)]
pub struct Approvals<'a>(&'a Places);

impl<'a> Approvals<'a> {
    /// Those of the workspace of `places`.
    pub fn of(places: &'a Places) -> Self {
        Self(places)
    }

    /// The parked calls that nobody has decided yet, the oldest first.
    ///
    /// # Errors
    ///
    /// If the state cannot be read.
    pub fn pending(&self) -> Result<Vec<StoppedCall>, ApprovalError> {
        let ledgers = self.ledgers()?;
        let waiting = ledgers.iter().flat_map(|(_, ledger)| ledger.waiting());
        let mut calls = Vec::from_iter(waiting.cloned());
        calls.sort_by_key(|call| call.time);
        Ok(calls)
    }

    /// The ids of the sessions that have a parked call, also if it has been decided.
    ///
    /// # Errors
    ///
    /// If the state cannot be read.
    pub fn parked_sessions(&self) -> Result<Vec<String>, ApprovalError> {
        let ledgers = self.ledgers()?;
        let parked = ledgers.iter().flat_map(|(_, ledger)| ledger.parked());
        Ok(parked.map(|call| call.session_id.clone()).collect())
    }

    /// Lets the call whose id is or begins with `id` run, in the name of `by`.
    ///
    /// # Errors
    ///
    /// Unless that is one undecided call, which the organisation has not denied.
    pub fn approve(
        &self,
        id: &str,
        by: &str,
        extent: Extent,
    ) -> Result<StoppedCall, ApprovalError> {
        self.decide(id, by, Some(extent))
    }

    /// Refuses the call whose id is or begins with `id`, in the name of `by`.
    ///
    /// # Errors
    ///
    /// Unless that is one undecided call.
    pub fn reject(&self, id: &str, by: &str) -> Result<StoppedCall, ApprovalError> {
        self.decide(id, by, None)
    }

    fn decide(
        &self,
        start: &str,
        by: &str,
        approved: Option<Extent>,
    ) -> Result<StoppedCall, ApprovalError> {
        let ledgers = self.ledgers()?;
        let all =
            ledgers.iter().flat_map(|(state, ledger)| ledger.ids().map(move |id| (state, id)));
        let mut found =
            Vec::from_iter(all.filter(|(_, id)| !start.is_empty() && id.starts_with(start)));
        if found.iter().any(|(_, id)| *id == start) {
            found.retain(|(_, id)| *id == start);
        }
        let (state, id) = match found[..] {
            [one] => one,
            [] => return Err(ApprovalError::Unknown(start.into())),
            _ => return Err(ApprovalError::Ambiguous(start.into())),
        };
        let decided = state.update(|ledger: &mut Ledger| ledger.decide(id, by, approved));
        decided.map_err(|error| ApprovalError::State(error.into()))?
    }

    fn ledgers(&self) -> Result<Vec<(SessionState, Ledger)>, ApprovalError> {
        let read = || {
            let mut ledgers = Vec::new();
            for state in SessionState::all(self.0.state())? {
                let ledger = state.get::<Ledger>()?;
                let own = ledger.filter(|ledger| ledger.repository == self.0.repository());
                ledgers.extend(own.map(|ledger| (state, ledger)));
            }
            Ok(ledgers)
        };
        read().map_err(ApprovalError::State)
    }
}
