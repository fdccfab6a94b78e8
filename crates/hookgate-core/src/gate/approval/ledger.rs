//! One session's stopped calls, each with what a person has decided about it. A refusal that
//! nothing waits for is among the [`refusals`](super::refusals) instead.

use std::path::PathBuf;

use hookgate_sdk::Decision;
use serde::{Deserialize, Serialize};

use super::case::{Case, Retry, Ruling, Start};
use super::subject::Attempt;
use super::{ApprovalError, StoppedCall};
use crate::store::{Entry, OnDamage, SessionState, StateError};

/// The most calls that are remembered. The oldest for which nothing waits goes first.
pub(super) const MAX_CASES: usize = 100;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(in crate::gate) struct Ledger {
    pub(super) repository: PathBuf,
    pub(super) cases: Vec<Case>,
}

impl Entry for Ledger {
    const NAME: &'static str = "approvals";
    const ON_DAMAGE: OnDamage = OnDamage::StartAfresh;

    fn upgrade(_version: u32, data: &str) -> serde_json::Result<Self> {
        let mut ledger: Self = serde_json::from_str(data)?;
        for case in &mut ledger.cases {
            case.subject.is_from_version_1 = true;
            case.is_refused = case.call.decision == Decision::Deny;
        }
        Ok(ledger)
    }
}

/// What the ledger says about a call that is being judged.
#[derive(Debug)]
pub(in crate::gate) enum Precedent {
    /// Nothing, so the policy's verdict stands.
    None,
    /// A person has approved or rejected it.
    Ruling(Ruling),
    /// This very call has used up its approval already, in another process.
    AlreadyStarted,
    /// It was refused before the user's last prompt, so now they are asked.
    Retry,
}

impl Precedent {
    /// Whether the call may still come to run, if the policy's decision on it is `decision`.
    pub(in crate::gate) fn may_run(&self, decision: Option<Decision>) -> bool {
        match self {
            Self::None => decision < Some(Decision::Deny),
            Self::Ruling(ruling) => ruling.approved.is_some(),
            Self::AlreadyStarted => false,
            Self::Retry => true,
        }
    }
}

impl Ledger {
    pub(super) fn case(&self, id: &str) -> Option<&Case> {
        self.cases.iter().find(|case| case.call.tool_use_id == id)
    }

    /// Whether another call than `id` is parked. An agent keeps only one open.
    pub(super) fn has_other_parked(&self, id: &str) -> bool {
        self.cases.iter().any(|case| case.call.is_parked && case.call.tool_use_id != id)
    }

    pub(super) fn has_rulings(&self) -> bool {
        self.cases.iter().any(|case| case.ruling.is_some())
    }

    /// Whether the call was refused in the turn before the user's last prompt.
    pub(super) fn expects_retry(&self, attempt: &Attempt<'_>) -> bool {
        self.cases.iter().any(|case| {
            let is_open = case.is_refused && case.ruling.is_none();
            is_open && case.retry == Retry::InThisTurn && attempt.is_same_call(case)
        })
    }

    /// Adds a stopped call, in place of an earlier note of the same one.
    pub(super) fn add(&mut self, case: Case) {
        self.cases.retain(|earlier| earlier.call.tool_use_id != case.call.tool_use_id);
        if self.cases.len() >= MAX_CASES
            && let Some(oldest) = self.cases.iter().position(Case::is_settled)
        {
            self.cases.remove(oldest);
        }
        self.cases.push(case);
    }

    /// Whether a later try of the call of `refused` was asked about, and ran.
    pub(super) fn has_run_since(&self, refused: &Case) -> bool {
        self.cases.iter().any(|case| {
            let is_later_try = case.subject.fingerprint == refused.subject.fingerprint
                && case.call.time > refused.call.time;
            is_later_try && !case.is_refused
        })
    }

    /// Takes a person's decision on the call that was `listed`, which may come from the journal.
    pub(super) fn decide(
        &mut self,
        listed: &Case,
        ruling: Ruling,
    ) -> Result<StoppedCall, ApprovalError> {
        let id = &listed.call.tool_use_id;
        if self.case(id).is_none() {
            self.add(listed.clone());
        }
        let case = self.cases.iter_mut().find(|case| case.call.tool_use_id == *id);
        let case = case.ok_or_else(|| ApprovalError::Unknown(id.clone()))?;
        case.decide(ruling)?;
        Ok(case.call.clone())
    }

    /// Finds what a person has decided about `attempt`, and uses that up.
    ///
    /// The gate `gate` may ask again about the same call, as it does after a rewrite. No other
    /// gate may, or two resumed runs would both start the call, as would one resumed after a crash.
    pub(super) fn use_ruling(&mut self, gate: u64, attempt: &Attempt<'_>) -> Precedent {
        let start = Start(gate, attempt.id.to_owned());
        if self.was_started_elsewhere(&start) {
            return Precedent::AlreadyStarted;
        }
        let ruled = self.cases.iter_mut().find_map(|case| case.use_ruling(&start, attempt));
        ruled.map_or(Precedent::None, Precedent::Ruling)
    }

    /// Whether another gate has let the same call through on an approval.
    pub(super) fn was_started_elsewhere(&self, Start(gate, id): &Start) -> bool {
        let approved = self.cases.iter().filter(|case| case.is_approved());
        let mut starts = approved.filter_map(|case| case.spent_on.as_ref());
        starts.any(|Start(other_gate, other_id)| other_id == id && other_gate != gate)
    }

    /// Notes that the agent has closed the parked calls that `is_closed` names.
    pub(in crate::gate) fn unpark(
        state: &SessionState,
        is_closed: impl Fn(&str) -> bool,
    ) -> Result<(), StateError> {
        let is_due = |case: &Case| case.call.is_parked && is_closed(&case.call.tool_use_id);
        Self::change_cases(state, is_due, Case::unpark)
    }

    /// Notes that the user has sent a prompt, after which a refused call may be tried again.
    pub(in crate::gate) fn begin_turn(state: &SessionState) -> Result<(), StateError> {
        let is_due = |case: &Case| case.retry != Retry::Never;
        Self::change_cases(state, is_due, |case| case.retry = case.retry.after_prompt())
    }

    /// Notes that the call `id` has run, so that neither it nor an earlier try counts as refused.
    pub(in crate::gate) fn note_run(state: &SessionState, id: &str) -> Result<(), StateError> {
        let ledger = state.get::<Self>()?.unwrap_or_default();
        let Some(ran) = ledger.case(id) else { return Ok(()) };
        let is_due =
            |case: &Case| case.is_refused && case.subject.fingerprint == ran.subject.fingerprint;
        Self::change_cases(state, is_due, |case| case.is_refused = false)
    }

    /// Changes the cases that are due. Mostly none is, and then no lock is taken.
    fn change_cases(
        state: &SessionState,
        is_due: impl Fn(&Case) -> bool,
        change: impl Fn(&mut Case),
    ) -> Result<(), StateError> {
        if !state.get::<Self>()?.is_some_and(|ledger| ledger.cases.iter().any(&is_due)) {
            return Ok(());
        }
        state.update(|ledger: &mut Self| {
            ledger.cases.iter_mut().filter(|case| is_due(case)).for_each(change);
        })
    }
}
