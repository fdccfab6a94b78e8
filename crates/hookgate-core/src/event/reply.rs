//! What the gate says to an event.

use hookgate_sdk::event::{Answer, Mask};
use hookgate_sdk::internal::{Kind, Replacement};
use hookgate_sdk::outcome::{Approval, Effect};
use hookgate_sdk::{Decision, Object, Verdict};

/// The gate's reply to one event. The default has no opinion, and changes nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reply {
    /// Whether what the event announces may happen. Only a call can be asked about or deferred.
    pub(crate) decision: Option<Decision>,
    pub(crate) reason: Option<String>,
    /// The input that the tool gets in place of the model's.
    pub(crate) input: Option<Object>,
    /// The wrapped command that the agent runs in place of the model's, which it stands for.
    pub(crate) command: Option<String>,
    /// The output that the model gets in place of the tool's.
    pub(crate) output: Option<Replacement>,
    /// Notes for the model.
    pub(crate) context: Vec<String>,
    /// A note for the person.
    pub(crate) system_message: Option<String>,
    /// Why the turn must end.
    pub(crate) stop: Option<String>,
    /// Whether the conversation now holds a secret, and must never be sent again.
    pub(crate) stops_conversation: bool,

    // The rest is only for the trail.
    pub(crate) verdicts: Vec<Verdict>,
    pub(crate) policy_hash: Option<String>,
    /// What the call would do.
    pub(crate) effects: Option<Vec<Effect>>,
    /// How many secrets were masked in the call's output, and which.
    pub(crate) masked: usize,
    pub(crate) masks: Vec<Mask>,
    /// Who decided the call, if it had been stopped and was then approved or rejected.
    pub(crate) approval: Option<Approval>,
}

impl Reply {
    pub(crate) fn deny(reason: impl Into<String>) -> Self {
        Self { decision: Some(Decision::Deny), reason: Some(reason.into()), ..Self::default() }
    }

    /// Adds a line to the note for the person.
    pub(crate) fn notify_person(&mut self, line: &str) {
        match &mut self.system_message {
            Some(message) => message.extend(["\n", line]),
            None => self.system_message = Some(line.into()),
        }
    }

    /// The same as the SDK's answer to an event of this `kind`, which is what the trail records.
    pub(crate) fn into_answer(self, kind: &'static Kind) -> Answer {
        let mut answer = Answer::new(kind);
        answer.decision = self.decision;
        answer.reason = self.reason;
        answer.input = self.input;
        answer.output = self.output;
        answer.context = self.context;
        answer.system_message = self.system_message;
        answer.stop = self.stop;
        answer.verdicts = self.verdicts;
        answer.policy_hash = self.policy_hash;
        answer.effects = self.effects;
        answer.masked = self.masked;
        answer.masks = self.masks;
        answer.by_person = self.approval.is_some();
        answer.approval = self.approval;
        answer
    }
}
