//! Calls that the policy has stopped, and the ways in which a person gets one through.
//!
//! The gate notes each stopped call in its session's state. A person then has two ways:
//!
//! - `hookgate approve ID`, which calls [`Approvals::approve`]. The next try of the call runs.
//! - At the agent's own terminal, a new prompt. If a built-in rule refused the call, a try in the
//!   following turn is put to the person in the agent's dialog.
//!
//! Both are for that very call: the same tool, input, scripts and directory, in the same session.
//! An approval also covers only what the policy had against the call when it was shown. For example,
//! `git reset --hard` is approved when it would discard one file. If a second file has unsaved
//! changes by the time it is tried again, it is stopped again.

mod case;
mod ledger;
mod refusals;
mod stops;
mod subject;
mod wording;

use case::{Case, Ruling};
use hookgate_sdk::{Decision, Object};
use jiff::Timestamp;
pub(super) use ledger::{Ledger, Precedent};
use serde::{Deserialize, Serialize};
pub(super) use subject::{objection_key, objection_keys, objections};

use crate::Places;
use crate::store::{SessionState, StateError};

/// How many of the latest refusals are listed.
const LISTED_REFUSALS: usize = 10;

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
    /// Its input, with secrets masked. A large one is kept only while the call is parked.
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

/// What the person or program that decides a call says about that. It is recorded as it is stated.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Statement {
    /// Who has decided, if that is not the user who runs the command.
    pub by: Option<String>,
    /// Why.
    pub reason: Option<String>,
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
    #[error("`{0}` was denied by the organisation's policy or by masking, which no approval lifts")]
    Final(String),
    /// The sessions' state cannot be read or written.
    #[error(transparent)]
    State(#[from] StateError),
}

/// The stopped calls about which a person can still decide. Each list has its oldest call first.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Overview {
    /// The parked calls that nobody has decided.
    pub waiting: Vec<StoppedCall>,
    /// The latest calls that did not run, and that an approval would let through at their next try.
    pub refused: Vec<StoppedCall>,
    /// The calls whose approval can still be used, and so be withdrawn.
    pub approved: Vec<StoppedCall>,
    /// Why the calls of some sessions are missing. Those may be of any workspace.
    pub unreadable: Vec<StateError>,
}

/// The stopped calls of a workspace.
#[derive(Debug)]
pub struct Approvals<'a> {
    places: &'a Places,
    covers_all_workspaces: bool,
    statement: Statement,
}

/// The ledgers of a workspace's sessions.
#[derive(Default)]
struct Ledgers {
    readable: Vec<(SessionState, Ledger)>,
    unreadable: Vec<StateError>,
}

impl Ledgers {
    fn cases(&self) -> impl Iterator<Item = &Case> {
        self.readable.iter().flat_map(|(_, ledger)| &ledger.cases)
    }
}

impl<'a> Approvals<'a> {
    /// Those of the workspace of `places`.
    pub fn of(places: &'a Places) -> Self {
        Self { places, covers_all_workspaces: false, statement: Statement::default() }
    }

    /// With `all`, covers the calls of every workspace of the user's.
    #[must_use]
    pub fn of_all_workspaces(self, all: bool) -> Self {
        Self { covers_all_workspaces: all, ..self }
    }

    /// Records `statement` with each decision.
    #[must_use]
    pub fn stating(self, statement: Statement) -> Self {
        Self { statement, ..self }
    }

    /// The calls that wait, were refused or are approved.
    ///
    /// # Errors
    ///
    /// If the sessions cannot be listed.
    pub fn overview(&self) -> Result<Overview, ApprovalError> {
        let ledgers = self.ledgers()?;
        let mut cases = Vec::from_iter(ledgers.cases());
        cases.sort_by_key(|case| case.call.time);
        let mut overview = Overview::default();
        for case in cases {
            let is_undecided = case.ruling_in_force().is_none();
            if case.has_open_approval() {
                overview.approved.push(case.call.clone());
            } else if is_undecided && case.call.is_parked {
                overview.waiting.push(case.call.clone());
            } else if is_undecided && case.is_refused && !case.is_final {
                overview.refused.push(case.call.clone());
            }
        }
        overview.refused.drain(..overview.refused.len().saturating_sub(LISTED_REFUSALS));
        overview.unreadable = ledgers.unreadable;
        Ok(overview)
    }

    /// The ids of the sessions that have a parked call, also if it has been decided.
    ///
    /// # Errors
    ///
    /// If the sessions cannot be listed.
    pub fn parked_sessions(&self) -> Result<Vec<String>, ApprovalError> {
        let ledgers = self.ledgers()?;
        let parked = ledgers.cases().filter(|case| case.call.is_parked);
        Ok(parked.map(|case| case.call.session_id.clone()).collect())
    }

    /// Lets the call whose id is or begins with `id` run, in the name of `by`.
    ///
    /// # Errors
    ///
    /// Unless that is one undecided call, whose denial an approval can lift.
    pub fn approve(
        &self,
        id: &str,
        by: &str,
        extent: Extent,
    ) -> Result<StoppedCall, ApprovalError> {
        self.decide(id, self.ruling(Some(extent), by))
    }

    /// Refuses the call whose id is or begins with `id` in the name of `by`, or withdraws its
    /// approval.
    ///
    /// # Errors
    ///
    /// Unless that is one call, which is undecided or whose approval can still be used.
    pub fn reject(&self, id: &str, by: &str) -> Result<StoppedCall, ApprovalError> {
        self.decide(id, self.ruling(None, by))
    }

    fn ruling(&self, approved: Option<Extent>, by: &str) -> Ruling {
        Ruling {
            approved,
            by: by.into(),
            time: Timestamp::now(),
            statement: self.statement.clone(),
        }
    }

    fn decide(&self, id_start: &str, ruling: Ruling) -> Result<StoppedCall, ApprovalError> {
        let ledgers = self.ledgers()?;
        let mut found = Vec::new();
        for (state, ledger) in &ledgers.readable {
            for case in &ledger.cases {
                if !id_start.is_empty() && case.call.tool_use_id.starts_with(id_start) {
                    found.push((state, &ledger.repository, case));
                }
            }
        }
        if found.iter().any(|(.., case)| case.call.tool_use_id == id_start) {
            found.retain(|(.., case)| case.call.tool_use_id == id_start);
        }
        match found[..] {
            [(state, repository, case)] => state.update(|ledger: &mut Ledger| {
                ledger.repository.clone_from(repository);
                ledger.decide(case, ruling)
            })?,
            [] => Err(ApprovalError::Unknown(id_start.into())),
            _ => Err(ApprovalError::Ambiguous(id_start.into())),
        }
    }

    /// A ledger that cannot be read is left out, so that it stops nothing in other sessions.
    fn ledgers(&self) -> Result<Ledgers, StateError> {
        let mut ledgers = Ledgers::default();
        for state in SessionState::all(self.places.state())? {
            match refusals::with_ledger(&state) {
                Ok(ledger)
                    if self.covers_all_workspaces
                        || ledger.repository == self.places.repository() =>
                {
                    ledgers.readable.push((state, ledger));
                }
                Ok(_) => {}
                Err(error) => ledgers.unreadable.push(error),
            }
        }
        Ok(ledgers)
    }
}
