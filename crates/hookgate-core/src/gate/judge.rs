//! From an event to a policy's judgement, and from that to an answer.

use hookgate_effects::{Authorship, Made};
use hookgate_sdk::event::{Answer, Input, Output, PreToolUse, PreToolUseOutput};
use hookgate_sdk::hook::{Context, Hook, HookError};
use hookgate_sdk::internal::{Kind, kind_of};
use hookgate_sdk::{Decision, Verdict};

use crate::policy::{Call, Judgement, Policy};
use crate::trail;

/// Judges the call in `input`, or else its prompt, in a session that has itself `made` so much.
pub(super) fn judgement(policy: &Policy, input: &Input, made: &dyn Authorship) -> Judgement {
    policy.judge(&Call::from(input).made(made))
}

pub(super) fn decision(verdicts: &[Verdict]) -> Option<Decision> {
    Verdict::deciding(verdicts)?.decision
}

pub(super) fn answer(kind: &'static Kind, policy: &Policy, verdicts: Vec<Verdict>) -> Answer {
    let decision = match decision(&verdicts) {
        decision if kind == kind_of::<PreToolUse>() => decision,
        // On other events there is no one to ask, and no prompt to skip.
        None | Some(Decision::Allow) => None,
        Some(_) => Some(Decision::Deny),
    };
    let deciding = decision.and(Verdict::deciding(&verdicts));
    let reason = deciding.and_then(|verdict| match decision {
        Some(Decision::Ask) => Some(verdict.reason.clone()? + &other_stakes(verdict, &verdicts)),
        _ => verdict.reason.clone(),
    });
    let policy_hash = Some(policy.hash().to_owned());
    Answer { decision, reason, verdicts, policy_hash, ..Answer::new(kind) }
}

/// Whoever says yes says it to every rule that asks, so each gets its first sentence.
fn other_stakes(deciding: &Verdict, verdicts: &[Verdict]) -> String {
    let others =
        verdicts.iter().filter(|it| it.decision == deciding.decision && it.rule != deciding.rule);
    let stakes = others.filter_map(|other| other.reason.as_deref()?.split(". ").next());
    stakes.map(|stake| format!(" Also {}.", stake.trim_end_matches('.'))).collect()
}

/// A policy judges tool calls, alone or as one of several [`Rules`](hookgate_sdk::Rules). A
/// [`Gate`](crate::Gate) also applies it to prompts and to shell in skills.
impl Hook<PreToolUse> for Policy {
    async fn call(&self, call: PreToolUse, _: Context) -> Result<PreToolUseOutput, HookError> {
        let judgement = judgement(self, &call, &Made::default());
        let answer = answer(kind_of::<PreToolUse>(), self, judgement.verdicts().to_vec());
        let effects = Some(trail::listed_effects(&judgement.effects()));
        Ok(Output::new(Answer { effects, ..answer }))
    }
}
