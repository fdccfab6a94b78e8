//! From the verdicts of many rules to one reply.

use hookgate_sdk::{Decision, Verdict};

use crate::event::{Reply, Stage};
use crate::policy::{Call, Policy};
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
        reason.clone_from(&deciding.reason);
        if decision == Some(Decision::Ask)
            && let Some(reason) = &mut reason
        {
            reason.push_str(&other_asks(deciding, &verdicts));
        }
    }
    let policy_hash = Some(policy.hash().to_owned());
    Reply { decision, reason, verdicts, policy_hash, ..Reply::default() }
}

/// Whoever says yes says it to every rule that asks, so each of the others gets its first sentence.
fn other_asks(deciding: &Verdict, verdicts: &[Verdict]) -> String {
    let others =
        verdicts.iter().filter(|it| it.decision == deciding.decision && it.rule != deciding.rule);
    let sentences = others.filter_map(|other| other.reason.as_deref()?.split(". ").next());
    sentences.map(|sentence| format!(" Also {}.", sentence.trim_end_matches('.'))).collect()
}

/// What `policy` says to `call` with no session around it: no approvals, masking or undo.
pub(crate) fn judge_alone(policy: &Policy, call: &Call<'_>) -> Reply {
    let judgement = policy.judge(call);
    let effects = Some(trail::listed_effects(&judgement.effects()));
    Reply { effects, ..reply(Stage::BeforeCall, policy, judgement.verdicts().to_vec()) }
}
