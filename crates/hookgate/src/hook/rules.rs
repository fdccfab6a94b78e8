//! Several named rules as one hook, with one verdict.

use std::marker::PhantomData;
use std::panic::Location;

use futures_util::future::join_all;

use super::{Context, FailureMode, Function, Hook, HookError};
use crate::event::{Answer, Event, Input, Output, Refusal};
use crate::{Decision, Origin, Source, Verdict};

/// Rules that must agree, registered as one hook.
///
/// Claude Code runs separate hooks concurrently and lets the last rewrite win, unchecked. Here:
///
/// - Every rule is heard, and deny > defer > ask > allow > no opinion, whatever the order or timing.
/// - Input rewrites apply in the order in which the rules were added, each to the result of the
///   last. Then every rule judges the final input, so a rule may run up to three times for a call.
///   What a rule held against the model's own input still counts.
/// - Output rewrites chain in that order too, so that none undoes another.
/// - A rule that fails denies. On PostToolUse it withholds the output.
///
/// ```
/// use hookgate::event::{PreToolUse, PreToolUseOutput};
/// use hookgate::{Hooks, Places, Rules, policy::Policy};
///
/// let rules = Rules::new()
///     .rule("no-subagents", async |call: PreToolUse, _| {
///         Ok(match call.tool_name() {
///             "Agent" => PreToolUseOutput::deny("do this yourself"),
///             _ => PreToolUseOutput::default(),
///         })
///     })
///     .rule("policy", Policy::discover(&Places::from_env()?, None)?);
/// let hooks = Hooks::new().on("*", rules);
/// # Ok::<(), hookgate::HookError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Rules<E>(Vec<Rule>, PhantomData<fn(E)>);

#[derive(Clone, Debug)]
struct Rule {
    name: String,
    place: &'static Location<'static>,
    function: Function,
}

impl<E: Event> Default for Rules<E> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<E: Event> Rules<E> {
    /// No rules, and so no opinion.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a rule. Its verdicts are recorded under `name`, with the line of this call.
    #[track_caller]
    pub fn rule(mut self, name: impl Into<String>, hook: impl Hook<E>) -> Self {
        let (name, place) = (name.into(), Location::caller());
        self.0.push(Rule { name, place, function: Function::from_hook(hook) });
        self
    }

    async fn hear_all(&self, input: &Input, context: &Context) -> Vec<Answer> {
        join_all(self.0.iter().map(|rule| rule.hear::<E>(input, context))).await
    }

    async fn judge(&self, original: &Input, context: &Context) -> Answer {
        let mut heard = self.hear_all(original, context).await;
        let first = heard.iter().position(|answer| answer.updated_input().is_some());
        let refused = heard.iter().any(|answer| answer.decision() >= Some(Decision::Defer));
        let Some(first) = first.filter(|_| !refused) else { return merge::<E>(heard) };

        let mut input = original.clone();
        for (at, (rule, answer)) in self.0.iter().zip(&mut heard).enumerate().skip(first) {
            if at > first {
                revise(answer, rule.hear::<E>(&input, context).await);
            }
            if let Some(rewritten) = &answer.input {
                input = input.with_raw("tool_input", rewritten.as_json());
            }
        }
        for (answer, mut last) in heard.iter_mut().zip(self.hear_all(&input, context).await) {
            // An allow that came with the final input itself is still an allow of that input.
            if answer.input.as_ref() == input.tool_input() && last.decision().is_none() {
                last = answer.clone();
            }
            revise(answer, last);
        }
        Answer { input: input.tool_input().cloned(), judged_again: true, ..merge::<E>(heard) }
    }

    async fn chain_outputs(&self, original: &Input, context: &Context) -> Answer {
        let (mut input, mut output, mut heard) = (original.clone(), None, Vec::new());
        for rule in &self.0 {
            let mut answer = rule.hear::<E>(&input, context).await;
            if let Some(replaced) = answer.output.take() {
                input = input.with_raw("tool_response", replaced.json());
                output = Some(replaced);
            }
            heard.push(answer);
        }
        Answer { output, ..merge::<E>(heard) }
    }
}

impl<E: Event> Hook<E> for Rules<E> {
    async fn call(&self, event: E, context: Context) -> Result<Output<E>, HookError> {
        Ok(Output::new(match E::KIND.refusal {
            Refusal::Withhold => self.chain_outputs(event.untyped(), &context).await,
            _ => self.judge(event.untyped(), &context).await,
        }))
    }

    fn on_failure(&self) -> Option<FailureMode> {
        (E::KIND.refusal == Refusal::Withhold).then_some(FailureMode::Closed)
    }
}

impl Rule {
    /// The rule's answer, with its verdicts filled in.
    async fn hear<E: Event>(&self, input: &Input, context: &Context) -> Answer {
        let Self { name, place, function } = self;
        let (mut answer, failure) = match function.call(input, context).await {
            Ok(answer) => (answer, None),
            Err(cause) => {
                tracing::warn!(rule = name, cause, "rule failed");
                let failure = format!("the rule `{name}` failed: {cause}");
                // An error can quote the very output that is being withheld.
                let told = if E::KIND.gates { failure.clone() } else { format!("`{name}` failed") };
                (Answer::refusal(E::KIND, input, told), Some(failure))
            }
        };
        if answer.verdicts.is_empty() {
            answer.verdicts.push(Verdict {
                rule: name.clone(),
                decision: answer.decision(),
                reason: failure.or_else(|| answer.reason().map(Into::into)),
                source: Some(Source { file: place.file().to_owned(), line: place.line() }),
                observed: None,
                origin: Origin::Code,
            });
        }
        answer
    }
}

/// Replaces a rule's answer by the one that it gave on a later input. An objection stands.
fn revise(answer: &mut Answer, mut later: Answer) {
    let context = std::mem::take(&mut answer.context);
    later.context.splice(0..0, context);
    later.system_message = later.system_message.or(answer.system_message.take());
    if answer.decision() > later.decision().max(Some(Decision::Allow)) {
        (answer.input, answer.context) = (later.input, later.context);
        answer.system_message = later.system_message;
    } else {
        *answer = later;
    }
}

fn merge<E: Event>(mut answers: Vec<Answer>) -> Answer {
    let mut merged = Answer::new(E::KIND);
    merged.verdicts = answers.iter_mut().flat_map(|it| it.verdicts.iter().cloned()).collect();
    let deciding = Verdict::deciding(&merged.verdicts).cloned();
    merged.decision = answers.iter().map(Answer::decision).max().flatten();
    for answer in answers {
        if deciding.as_ref().is_some_and(|verdict| answer.verdicts.contains(verdict)) {
            merged.reason = answer.reason().map(Into::into);
        }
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
        merged.stop = merged.stop.or(answer.stop);
        merged.policy_hash = merged.policy_hash.or(answer.policy_hash);
        merged.suppress_output |= answer.suppress_output;
        merged.masked += answer.masked;
    }
    merged
}
