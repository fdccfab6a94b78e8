//! One stopped call, from its refusal to a person's decision and the use of that.

use hookgate_sdk::Decision;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::subject::{Attempt, Subject};
use super::{ApprovalError, Extent, StoppedCall};

/// How long an approval waits for its call. That spans a long weekend.
const UNUSED_APPROVAL_LIFE: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Case {
    pub(super) call: StoppedCall,
    pub(super) subject: Subject,
    /// Whether no approval may lift the decision.
    pub(super) is_final: bool,
    pub(super) ruling: Option<Ruling>,
    /// The first use of the ruling.
    pub(super) spent_on: Option<Start>,
    /// Whether the call has not run, in this try or a later one.
    #[serde(default)]
    pub(super) is_refused: bool,
    #[serde(default)]
    pub(super) retry: Retry,
}

/// A gate, and the id of the call that it was judging.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Start(pub(super) u64, pub(super) String);

/// What a person decided.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::gate) struct Ruling {
    /// `None` for a rejection.
    pub(in crate::gate) approved: Option<Extent>,
    pub(in crate::gate) by: String,
    pub(in crate::gate) time: Timestamp,
    #[serde(default)]
    pub(in crate::gate) statement: super::Statement,
}

/// When another try of a refused call is put to the user, in place of being refused again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Retry {
    #[default]
    Never,
    AfterNextPrompt,
    InThisTurn,
}

impl Retry {
    pub(super) fn after_prompt(self) -> Self {
        match self {
            Self::AfterNextPrompt => Self::InThisTurn,
            Self::InThisTurn | Self::Never => Self::Never,
        }
    }
}

impl Case {
    /// The person's decision, unless it is an approval that has expired unused.
    pub(super) fn ruling_in_force(&self) -> Option<&Ruling> {
        let ruling = self.ruling.as_ref()?;
        let is_old = Timestamp::now().duration_since(ruling.time) > UNUSED_APPROVAL_LIFE;
        let has_expired = is_old && ruling.approved.is_some() && self.spent_on.is_none();
        if has_expired { None } else { Some(ruling) }
    }

    pub(super) fn is_approved(&self) -> bool {
        self.ruling_in_force().is_some_and(|ruling| ruling.approved.is_some())
    }

    /// Whether it has an approval that would let a call run now.
    pub(super) fn has_open_approval(&self) -> bool {
        match self.ruling_in_force().and_then(|ruling| ruling.approved) {
            Some(Extent::Once) => self.spent_on.is_none(),
            Some(Extent::Session) => true,
            None => false,
        }
    }

    /// Whether it can be forgotten without losing a parked call or an approval.
    pub(super) fn is_settled(&self) -> bool {
        !self.call.is_parked && !self.has_open_approval()
    }

    /// Takes a person's decision. A rejection also withdraws an approval that is still open.
    pub(super) fn decide(&mut self, ruling: Ruling) -> Result<(), ApprovalError> {
        let id = self.call.tool_use_id.clone();
        let withdraws = ruling.approved.is_none() && self.has_open_approval();
        if let Some(earlier) = self.ruling_in_force().filter(|_| !withdraws) {
            return Err(ApprovalError::Decided { id, by: earlier.by.clone() });
        }
        if self.is_final && ruling.approved.is_some() {
            return Err(ApprovalError::Final(id));
        }
        self.ruling = Some(ruling);
        Ok(())
    }

    /// Uses the ruling for `attempt` and returns it, if it is about that call.
    pub(super) fn use_ruling(&mut self, start: &Start, attempt: &Attempt<'_>) -> Option<Ruling> {
        let ruling = self.ruling_in_force()?.clone();
        let applies = match ruling.approved {
            None => self.call.tool_use_id == attempt.id,
            Some(_) => {
                let is_usable = self.has_open_approval() || self.spent_on.as_ref() == Some(start);
                // An approval of an ask does not lift a denial that has come since.
                let is_newly_denied = attempt.decision() == Some(Decision::Deny)
                    && self.call.decision != Decision::Deny;
                is_usable && !is_newly_denied && attempt.is_covered_by(self)
            }
        };
        if !applies {
            return None;
        }
        self.spent_on.get_or_insert_with(|| start.clone());
        self.unpark();
        Some(ruling)
    }

    /// The input of a parked call may be large, and nobody needs to see it any more.
    pub(super) fn unpark(&mut self) {
        if self.call.is_parked {
            self.call.is_parked = false;
            self.call.input = None;
        }
    }
}
