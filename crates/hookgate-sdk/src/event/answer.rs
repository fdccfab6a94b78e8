//! A hook's output with its event type erased.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Input, Kind, Refusal, Replacement, shape};
use crate::outcome::{Approval, Effect};
use crate::{Decision, Object, Verdict};

/// What a hook answered, on any event. It serializes as the JSON that Claude Code is sent.
///
/// Hooks build an [`Output`](super::Output); observers read this.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    #[doc(hidden)]
    pub kind: &'static Kind,
    #[doc(hidden)]
    pub decision: Option<Decision>,
    #[doc(hidden)]
    pub reason: Option<String>,
    #[doc(hidden)]
    pub input: Option<Object>,
    #[doc(hidden)]
    pub output: Option<Replacement>,
    #[doc(hidden)]
    pub context: Vec<String>,
    #[doc(hidden)]
    pub stop: Option<String>,
    #[doc(hidden)]
    pub system_message: Option<String>,
    #[doc(hidden)]
    pub suppress_output: bool,
    #[doc(hidden)]
    pub async_timeout: Option<Duration>,
    /// Fields that only one event has, under their wire names.
    #[doc(hidden)]
    pub event_fields: Vec<(&'static str, Value)>,
    /// What a relayed answer holds that only Claude Code understands, nested as it was sent.
    #[doc(hidden)]
    pub unknown: Map<String, Value>,
    #[doc(hidden)]
    pub verdicts: Vec<Verdict>,
    #[doc(hidden)]
    pub policy_hash: Option<String>,
    #[doc(hidden)]
    pub masked: usize,
    #[doc(hidden)]
    pub masks: Vec<Mask>,
    /// What the call would do with its final input, if a policy judged it.
    #[doc(hidden)]
    pub effects: Option<Vec<Effect>>,
    /// Whether it refuses only because there is no person to put the question to.
    #[doc(hidden)]
    pub nobody_to_ask: bool,
    #[doc(hidden)]
    pub by_person: bool,
    #[doc(hidden)]
    pub approval: Option<Approval>,
    #[doc(hidden)]
    pub judged_again: bool,
}

/// A secret that was masked in a call's output, and what made it one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mask {
    /// The name in its placeholder.
    pub name: String,
    /// The file that holds it, `environment` or `pattern`.
    pub origin: String,
}

impl Answer {
    /// No opinion.
    #[doc(hidden)]
    pub fn new(kind: &'static Kind) -> Self {
        Self {
            kind,
            decision: None,
            reason: None,
            input: None,
            output: None,
            context: Vec::new(),
            stop: None,
            system_message: None,
            suppress_output: false,
            async_timeout: None,
            event_fields: Vec::new(),
            unknown: Map::new(),
            verdicts: Vec::new(),
            policy_hash: None,
            masked: 0,
            masks: Vec::new(),
            effects: None,
            nobody_to_ask: false,
            by_person: false,
            approval: None,
            judged_again: false,
        }
    }

    pub(crate) fn decided(kind: &'static Kind, decision: Decision, reason: String) -> Self {
        Self { decision: Some(decision), reason: Some(reason), ..Self::new(kind) }
    }

    /// The strongest no that the event allows, in answer to `input`.
    #[doc(hidden)]
    pub fn refusal(kind: &'static Kind, input: &Input, reason: String) -> Self {
        match kind.refusal {
            Refusal::Impossible => Self::new(kind),
            Refusal::Withhold => {
                let output = shape::withheld(input, &format!("[output withheld: {reason}]"));
                let stop = output.is_none().then(|| reason.clone());
                Self { output, stop, reason: Some(reason), ..Self::new(kind) }
            }
            _ => Self::decided(kind, Decision::Deny, reason),
        }
    }

    /// Fails if Claude Code would silently ignore the replaced output.
    pub(crate) fn fits(&self, input: &Input) -> Result<(), shape::Misfit> {
        self.output.as_ref().map_or(Ok(()), |output| shape::check(input, output))
    }

    /// The decision that Claude Code is sent. A block counts as a deny, and so does a stop on an
    /// event that gates something.
    pub fn decision(&self) -> Option<Decision> {
        if self.kind.gates && self.stop.is_some() { Some(Decision::Deny) } else { self.decision }
    }

    /// The reason for the decision, for a stop or for a withheld output.
    pub fn reason(&self) -> Option<&str> {
        let overruled = self.decision() != self.decision;
        self.reason.as_deref().filter(|_| !overruled).or(self.stop.as_deref())
    }

    /// The input that the tool gets in place of the model's.
    pub fn updated_input(&self) -> Option<&Object> {
        self.input.as_ref().filter(|_| self.decision() < Some(Decision::Defer))
    }

    /// The output that the model gets in place of the tool's.
    pub fn updated_output(&self) -> Option<&Value> {
        self.output.as_ref().map(Replacement::value)
    }

    /// Whether the turn is told to end.
    pub fn stops(&self) -> bool {
        self.stop.is_some()
    }

    /// Each rule's verdict, where the hook is made of rules.
    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    /// The hash of the policy that took part.
    pub fn policy_hash(&self) -> Option<&str> {
        self.policy_hash.as_deref()
    }

    /// How many secrets were masked in the call's output.
    pub fn masked(&self) -> usize {
        self.masked
    }

    /// Which secrets those were.
    pub fn masks(&self) -> &[Mask] {
        &self.masks
    }

    /// Whether a person gave this answer.
    pub fn by_person(&self) -> bool {
        self.by_person
    }

    /// Who decided the call, if it had been stopped and then approved or rejected.
    pub fn approval(&self) -> Option<&Approval> {
        self.approval.as_ref()
    }

    /// Whether the rules judged the [updated input](Self::updated_input) too.
    pub fn judged_again(&self) -> bool {
        self.judged_again
    }
}

/// Adds the keys of `more` to `fields`, at any depth.
#[doc(hidden)]
pub fn extend_deeply(fields: &mut Map<String, Value>, more: Map<String, Value>) {
    for (key, value) in more {
        match (fields.get_mut(&key), value) {
            (Some(Value::Object(inner)), Value::Object(more)) => extend_deeply(inner, more),
            (_, value) => drop(fields.insert(key, value)),
        }
    }
}
