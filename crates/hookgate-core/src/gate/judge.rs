//! From the verdicts of many rules to one reply.

use std::cmp::Reverse;

use hookgate_sdk::{Decision, Verdict};

use super::approval::objections;
use crate::event::{Reply, Stage};
use crate::policy::{Call, Policy, split_reason};
use crate::trail;

/// The decision that wins among `verdicts`.
pub(super) fn decision(verdicts: &[Verdict]) -> Option<Decision> {
    Verdict::deciding(verdicts)?.decision
}

/// The reply that `verdicts` amount to at `stage`.
pub(super) fn reply(stage: Stage, policy: &Policy, verdicts: Vec<Verdict>) -> Reply {
    let decision = match decision(&verdicts) {
        decision if stage == Stage::BeforeCall => decision,
        // At other stages there is no one to ask, and no permission prompt to skip.
        None | Some(Decision::Allow) => None,
        Some(_) => Some(Decision::Deny),
    };
    let mut reason = None;
    if decision.is_some()
        && let Some(deciding) = Verdict::deciding(&verdicts)
    {
        reason = match decision {
            Some(Decision::Ask | Decision::Defer) => Some(question(deciding, &verdicts)),
            _ => deciding.reason.clone(),
        };
    }
    let policy_hash = Some(policy.hash().to_owned());
    Reply { decision, reason, verdicts, policy_hash, ..Reply::default() }
}

/// Whoever says yes says it to every rule that objects, so the question has the stakes of each.
fn question(deciding: &Verdict, verdicts: &[Verdict]) -> String {
    let (_, advice) = split_reason(deciding.reason.as_deref().unwrap_or_default());
    format!("{}\n{advice}", stakes(verdicts)).trim_end().into()
}

/// What each rule that objects tells the person, on one line. The rule that decides comes first.
pub(super) fn stakes(verdicts: &[Verdict]) -> String {
    let mut objections = Vec::from_iter(objections(verdicts));
    objections.sort_by_key(|verdict| (Reverse(verdict.decision), &verdict.rule));
    let reasons = objections.iter().filter_map(|verdict| verdict.reason.as_deref());
    Vec::from_iter(reasons.map(|reason| split_reason(reason).0)).join(" ")
}

/// Adds a sentence to the part of the reason that is for the person.
pub(super) fn tell_person(reply: &mut Reply, sentence: &str) {
    let (for_person, advice) = split_reason(reply.reason.as_deref().unwrap_or_default());
    reply.reason = Some(format!("{for_person} {sentence}\n{advice}").trim().into());
}

/// What `policy` says to `call` with no session around it: no approvals, masking or undo.
pub(crate) fn judge_alone(policy: &Policy, call: &Call<'_>) -> Reply {
    let judgement = policy.judge(call);
    let effects = Some(trail::listed_effects(&judgement.effects()));
    Reply { effects, ..reply(Stage::BeforeCall, policy, judgement.verdicts().to_vec()) }
}
