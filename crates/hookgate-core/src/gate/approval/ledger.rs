//! One session's stopped calls, each with what a person has said of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use hookgate_sdk::{Decision, Verdict};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ApprovalError, Extent, StoppedCall};
use crate::event::GateEvent;
use crate::gate::session::objection_digests;
use crate::policy::Judgement;
use crate::store::{Entry, SessionState, StateError, digest};

/// The most refusals that can still be lifted. The oldest undecided one goes first.
const MAX_REFUSALS: usize = 100;

/// Fields that the model words anew at each try, and that change nothing of what a command does.
const INCIDENTAL: [&str; 2] = ["description", "timeout"];

#[derive(Debug, Default, Serialize, Deserialize)]
pub(in crate::gate) struct Ledger {
    pub(super) repository: PathBuf,
    cases: Vec<Case>,
}

impl Entry for Ledger {
    const NAME: &'static str = "approvals";
}

#[derive(Debug, Serialize, Deserialize)]
struct Case {
    call: StoppedCall,
    subject: Subject,
    is_final: bool,
    ruling: Option<Ruling>,
    /// The gate and the call that took the ruling up.
    spent_on: Option<(u64, String)>,
}

/// What a person decided.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::gate) struct Ruling {
    /// `None` for a rejection.
    pub(in crate::gate) approved: Option<Extent>,
    pub(in crate::gate) by: String,
    pub(in crate::gate) time: Timestamp,
}

/// What a ruling is about.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Subject {
    fingerprint: String,
    /// What the policy had against the call. The files that it works on may have changed since.
    objections: BTreeSet<String>,
}

impl Subject {
    pub(super) fn new(event: &GateEvent<'_>, judgement: &Judgement, verdicts: &[Verdict]) -> Self {
        Self {
            fingerprint: fingerprint(event, &judgement.scripts),
            objections: objection_digests(verdicts),
        }
    }

    fn covers(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint && self.objections.is_superset(&other.objections)
    }
}

/// What two tries of one call have in common.
fn fingerprint(event: &GateEvent<'_>, scripts: &[String]) -> String {
    let fields = event.call.iter().map(|call| &call.input).flat_map(|fields| {
        let counts = |key: &&str| event.command().is_none() || !INCIDENTAL.contains(key);
        fields.keys().filter(counts).map(|key| (key, fields.raw(key)))
    });
    digest(format!(
        "{:?}",
        (
            event.call.as_ref().map(|call| call.tool),
            event.cwd,
            BTreeMap::from_iter(fields),
            scripts
        )
    ))
}

impl Ledger {
    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        self.cases.iter().map(|case| case.call.tool_use_id.as_str())
    }

    pub(super) fn waiting(&self) -> impl Iterator<Item = &StoppedCall> {
        let undecided = self.cases.iter().filter(|case| case.ruling.is_none());
        undecided.map(|case| &case.call).filter(|call| call.is_parked)
    }

    /// The calls that their session has not gone on from, decided or not.
    pub(super) fn parked(&self) -> impl Iterator<Item = &StoppedCall> {
        self.cases.iter().map(|case| &case.call).filter(|call| call.is_parked)
    }

    /// Whether another call than `id` is parked. Claude Code keeps only one open.
    pub(super) fn has_other_parked(&self, id: &str) -> bool {
        self.parked().any(|call| call.tool_use_id != id)
    }

    /// Where the call `id` would have run when it was stopped.
    pub(super) fn directory_of(&self, id: &str) -> Option<&str> {
        Some(&self.cases.iter().find(|case| case.call.tool_use_id == id)?.call.cwd)
    }

    pub(super) fn has_rulings(&self) -> bool {
        self.cases.iter().any(|case| case.ruling.is_some())
    }

    /// Notes that Claude Code has closed the parked calls that `is_closed` names.
    pub(in crate::gate) fn unpark(
        state: &SessionState,
        is_closed: impl Fn(&str) -> bool,
    ) -> Result<(), StateError> {
        let is_due = |case: &Case| case.call.is_parked && is_closed(&case.call.tool_use_id);
        if !state.get::<Self>()?.is_some_and(|ledger| ledger.cases.iter().any(is_due)) {
            return Ok(());
        }
        state.update(|ledger: &mut Self| {
            for case in ledger.cases.iter_mut().filter(|case| is_due(case)) {
                (case.call.is_parked, case.call.input) = (false, None);
            }
        })
    }

    /// Notes a stopped call. `is_final` if no approval may lift the decision.
    pub(super) fn add(&mut self, call: StoppedCall, subject: Subject, is_final: bool) {
        self.cases.retain(|case| case.call.tool_use_id != call.tool_use_id);
        let is_idle = |case: &Case| match &case.ruling {
            None => !case.call.is_parked,
            Some(ruling) => case.spent_on.is_some() && ruling.approved != Some(Extent::Session),
        };
        if self.cases.len() >= MAX_REFUSALS
            && let Some(oldest) = self.cases.iter().position(is_idle)
        {
            self.cases.remove(oldest);
        }
        self.cases.push(Case { call, subject, is_final, ruling: None, spent_on: None });
    }

    pub(super) fn decide(
        &mut self,
        id: &str,
        by: &str,
        approved: Option<Extent>,
    ) -> Result<StoppedCall, ApprovalError> {
        let case = self.cases.iter_mut().find(|case| case.call.tool_use_id == id);
        let case = case.ok_or_else(|| ApprovalError::Unknown(id.into()))?;
        if let Some(Ruling { by, .. }) = &case.ruling {
            return Err(ApprovalError::Decided { id: id.into(), by: by.clone() });
        }
        if case.is_final && approved.is_some() {
            return Err(ApprovalError::Organisation(id.into()));
        }
        case.ruling = Some(Ruling { approved, by: by.into(), time: Timestamp::now() });
        Ok(case.call.clone())
    }

    /// Uses up the ruling on the call `id`, of which the policy now says `decision`.
    ///
    /// The gate `gate` may ask again about the same call, as it does after a rewrite. No other
    /// gate may, or a call that was cut off by a crash would run again when its session resumes.
    pub(super) fn spend(
        &mut self,
        gate: u64,
        id: &str,
        subject: &Subject,
        decision: Option<Decision>,
    ) -> Option<Ruling> {
        let user = (gate, id.to_owned());
        let case = self.cases.iter_mut().find(|case| {
            let Some(Ruling { approved, .. }) = case.ruling else { return false };
            let is_unspent = case.spent_on.as_ref().is_none_or(|spent_on| *spent_on == user);
            // An approval of an ask does not lift a denial that has come since.
            let is_covered =
                decision < Some(Decision::Deny) || case.call.decision == Decision::Deny;
            match approved {
                None => case.call.tool_use_id == id,
                Some(extent) => {
                    case.subject.covers(subject)
                        && is_covered
                        && (is_unspent || extent == Extent::Session)
                }
            }
        })?;
        (case.spent_on, case.call.is_parked, case.call.input) = (Some(user), false, None);
        case.ruling.clone()
    }
}
