//! The refused calls that nothing waits for.
//!
//! Every call reads its session's [`Ledger`], and a program's agent may be refused thousands of
//! times. So such a refusal goes into a journal, which only `pending` and `approve` read. It moves
//! to the ledger when a person decides it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::case::Case;
use super::ledger::{Ledger, MAX_CASES};
use crate::store::{Journal, SessionState, StateError};

#[derive(Serialize, Deserialize)]
struct Refusal {
    repository: PathBuf,
    case: Case,
}

fn journal(state: &SessionState) -> Journal<'_, Refusal> {
    Journal::new(state, "refusals")
}

pub(super) fn add(state: &SessionState, repository: &Path, case: Case) -> Result<(), StateError> {
    journal(state).append(&Refusal { repository: repository.into(), case })
}

/// The session's ledger, with the latest refusals of its journal added. It is not for storing.
pub(super) fn with_ledger(state: &SessionState) -> Result<Ledger, StateError> {
    let mut ledger = state.get_intact::<Ledger>()?.unwrap_or_default();
    let latest = journal(state).items()?.into_iter().rev().take(MAX_CASES);
    for Refusal { repository, mut case } in latest {
        if ledger.cases.is_empty() {
            ledger.repository = repository;
        }
        if ledger.case(&case.call.tool_use_id).is_none() {
            case.is_refused = !ledger.has_run_since(&case);
            ledger.cases.push(case);
        }
    }
    Ok(ledger)
}
