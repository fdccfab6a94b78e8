//! How several hooks that see one event come to one answer.
//!
//! Left to itself, Claude Code shows each the original and lets the slowest rewrite win, unchecked.

use futures_util::future::join_all;

use crate::event::{Answer, Input, Kind, Refusal, extend_deeply};
use crate::{Decision, Object, Verdict};

/// Who judges an input once all rewrites have been applied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Judges {
    All,
    /// Not the member that wrote it, so that a lone rewriter is called once.
    Others,
}

/// Each member's last word on `original`. `ask` puts an input to the member at an index.
pub(crate) async fn answers<Fut: Future<Output = Answer>>(
    kind: &Kind,
    members: usize,
    judges: Judges,
    original: &Input,
    ask: impl Fn(usize, Input) -> Fut,
) -> Vec<Answer> {
    match kind.refusal {
        Refusal::Withhold => chain_outputs(members, original, ask).await,
        _ => judge_inputs(members, judges, original, ask).await,
    }
}

/// Each member sees the output as those before it have left it.
async fn chain_outputs<Fut: Future<Output = Answer>>(
    members: usize,
    original: &Input,
    ask: impl Fn(usize, Input) -> Fut,
) -> Vec<Answer> {
    let (mut input, mut answers) = (original.clone(), Vec::with_capacity(members));
    for member in 0..members {
        let answer = ask(member, input.clone()).await;
        if let Some(output) = answer.output.as_ref().filter(|_| member + 1 < members) {
            input = input.with_raw("tool_response", output.json());
        }
        answers.push(answer);
    }
    answers
}

/// All see the original at once. Rewrites then apply in order, and the result is put to all again.
/// Each member that rewrote ends up with that result as its input.
async fn judge_inputs<Fut: Future<Output = Answer>>(
    members: usize,
    judges: Judges,
    original: &Input,
    ask: impl Fn(usize, Input) -> Fut,
) -> Vec<Answer> {
    let mut answers = join_all((0..members).map(|member| ask(member, original.clone()))).await;
    let refused = answers.iter().any(|answer| answer.decision() >= Some(Decision::Defer));
    let first = answers.iter().position(|answer| rewrite(answer, original).is_some());
    let Some(first) = first.filter(|_| !refused) else { return answers };

    let (mut input, mut authors) = (original.clone(), Vec::new());
    for (member, answer) in answers.iter_mut().enumerate().skip(first) {
        if member > first {
            revise(answer, ask(member, input.clone()).await);
        }
        if let Some(rewritten) = rewrite(answer, &input) {
            input = input.with_raw("tool_input", rewritten.as_json());
            authors.push(member);
        }
    }
    // Those after the last author have seen the result already.
    let last_author = authors.last().copied().unwrap_or(first);
    let unaware = last_author + usize::from(judges == Judges::All);
    let last_words = join_all((0..unaware).map(|member| ask(member, input.clone()))).await;
    for (answer, last) in answers.iter_mut().zip(last_words) {
        // An allow that came with the final input itself is still an allow of that input.
        if answer.input.as_ref() != input.tool_input() || last.decision().is_some() {
            revise(answer, last);
        }
    }
    for (member, answer) in answers.iter_mut().enumerate() {
        answer.judged_again = authors.contains(&member);
        answer.input = input.tool_input().filter(|_| answer.judged_again).cloned();
    }
    answers
}

fn rewrite<'a>(answer: &'a Answer, input: &Input) -> Option<&'a Object> {
    answer.updated_input().filter(|&rewritten| Some(rewritten) != input.tool_input())
}

/// Replaces a member's answer by the one that it gave on a later input. An objection stands.
fn revise(answer: &mut Answer, mut later: Answer) {
    later.context.splice(0..0, std::mem::take(&mut answer.context));
    later.system_message = later.system_message.or(answer.system_message.take());
    if answer.decision() > later.decision().max(Some(Decision::Allow)) {
        (answer.input, answer.context) = (later.input, later.context);
        answer.system_message = later.system_message;
    } else {
        *answer = later;
    }
}

/// One answer for all: the strictest decision, the last rewrite, and all that was said.
pub(crate) fn merge(kind: &'static Kind, answers: Vec<Answer>) -> Answer {
    let mut merged = Answer::new(kind);
    merged.decision = answers.iter().map(Answer::decision).max().flatten();
    merged.verdicts = answers.iter().flat_map(|answer| answer.verdicts.iter().cloned()).collect();
    let deciding = Verdict::deciding(&merged.verdicts);
    let strictest = || answers.iter().filter(|answer| answer.decision() == merged.decision);
    let named = strictest().find(|answer| deciding.is_some_and(|by| answer.verdicts.contains(by)));
    merged.reason = named.into_iter().chain(strictest()).find_map(Answer::reason).map(Into::into);
    for answer in answers {
        for text in answer.context {
            if !merged.context.contains(&text) {
                merged.context.push(text);
            }
        }
        for (key, value) in answer.event_fields {
            merged.event_fields.retain(|(known, _)| *known != key);
            merged.event_fields.push((key, value));
        }
        let messages = [merged.system_message, answer.system_message].into_iter().flatten();
        merged.system_message = messages.reduce(|all, next| format!("{all}\n{next}"));
        merged.input = answer.input.or(merged.input);
        merged.output = answer.output.or(merged.output);
        merged.approval = merged.approval.or(answer.approval);
        merged.effects = answer.effects.or(merged.effects);
        merged.stop = merged.stop.or(answer.stop);
        merged.policy_hash = merged.policy_hash.or(answer.policy_hash);
        merged.suppress_output |= answer.suppress_output;
        merged.by_person |= answer.by_person;
        merged.judged_again |= answer.judged_again;
        merged.masked += answer.masked;
        extend_deeply(&mut merged.unknown, answer.unknown);
        merged.masks.extend(answer.masks);
    }
    merged
}
