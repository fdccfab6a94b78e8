//! From an event to a policy's judgement, and from that to an answer.

use crate::event::{Answer, Input, Kind, Output, PreToolUse, PreToolUseOutput, kind_of};
use crate::hook::{Context, Hook, HookError};
use crate::policy::{Call, Judgement, Policy};
use crate::{Decision, Verdict};

/// Judges the call in `input`, or else its prompt.
pub(super) fn judgement(policy: &Policy, input: &Input) -> Judgement {
    // A relative directory starts at the project's root.
    let cwd = input.cwd().unwrap_or(".".as_ref());
    let call = match input.tool_name().zip(input.tool_input()) {
        Some((tool, tool_input)) => Call::new(tool, tool_input, cwd),
        None => Call::prompt(input.fields().text("prompt").unwrap_or_default(), cwd),
    };
    policy.judge(&call.agent_type(input.agent_type()))
}

pub(super) fn answer(
    kind: &'static Kind,
    policy: &Policy,
    judgement: &Judgement,
    further: Option<Verdict>,
) -> Answer {
    let verdicts: Vec<_> = judgement.verdicts().iter().cloned().chain(further).collect();
    let deciding = Verdict::deciding(&verdicts);
    let decision = match deciding.and_then(|verdict| verdict.decision) {
        decision if kind == kind_of::<PreToolUse>() => decision,
        // On other events there is no one to ask, and no prompt to skip.
        None | Some(Decision::Allow) => None,
        Some(_) => Some(Decision::Deny),
    };
    let reason = decision.and(deciding).and_then(|verdict| verdict.reason.clone());
    let policy_hash = Some(policy.hash().to_owned());
    Answer { decision, reason, verdicts, policy_hash, ..Answer::new(kind) }
}

/// A policy judges tool calls, alone or as one of several [`Rules`](crate::Rules). A
/// [`Gate`](crate::Gate) also applies it to prompts and to shell in skills.
impl Hook<PreToolUse> for Policy {
    async fn call(&self, call: PreToolUse, _: Context) -> Result<PreToolUseOutput, HookError> {
        let judgement = judgement(self, &call);
        Ok(Output::new(answer(kind_of::<PreToolUse>(), self, &judgement, None)))
    }
}
