//! Several named rules as one hook, with one verdict.

use std::marker::PhantomData;
use std::panic::Location;

use super::function::Function;
use super::join::{self, Judges};
use super::{Context, Hook, HookError, IntoHook};
use crate::event::{Answer, Event, Input, Output};
use crate::{Decision, Origin, Source, Verdict};

/// Several rules as one hook, each recorded under its name and line.
///
/// - Every rule runs, and deny > defer > ask > allow > no opinion, whatever the order or timing.
/// - Input rewrites apply in the order in which the rules were added, each to the result of the
///   last. Then every rule judges the final input, so a rule may run up to three times for a call.
///   What a rule held against the model's own input still counts.
/// - Output rewrites chain in that order too, so that none undoes another.
/// - A rule that fails denies. On PostToolUse it withholds the output.
///
/// ```
/// # use hookgate_sdk as hookgate;
/// use hookgate::event::{PreToolUse, PreToolUseOutput};
/// use hookgate::{Hooks, Rules};
///
/// let rules = Rules::new()
///     .rule("no-subagents", async |call: PreToolUse, _| {
///         Ok(match call.tool_name() {
///             "Agent" => PreToolUseOutput::deny("do this yourself"),
///             _ => PreToolUseOutput::default(),
///         })
///     })
///     .rule("ask-to-deploy", async |call: PreToolUse, _| {
///         Ok(match call.command() {
///             Some("make deploy") => PreToolUseOutput::ask("this goes live"),
///             _ => PreToolUseOutput::default(),
///         })
///     });
/// let hooks = Hooks::new().on("*", rules);
/// ```
///
/// A `hookgate::policy::Policy` can be one of the rules too.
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
    pub fn rule<Form>(mut self, name: impl Into<String>, hook: impl IntoHook<E, Form>) -> Self {
        let (name, place) = (name.into(), Location::caller());
        self.0.push(Rule { name, place, function: Function::from_hook(hook.into_hook()) });
        self
    }
}

impl<E: Event> Hook<E> for Rules<E> {
    async fn call(&self, event: E, context: Context) -> Result<Output<E>, HookError> {
        let run = |rule: usize, input| self.0[rule].run::<E>(input, &context);
        let mut answers =
            join::answers(E::KIND, self.0.len(), Judges::All, event.untyped(), run).await;
        answers.iter_mut().for_each(note_rewrite);
        Ok(Output::new(join::merge(E::KIND, answers)))
    }
}

impl Rule {
    /// The rule's answer, with its verdicts filled in.
    async fn run<E: Event>(&self, input: Input, context: &Context) -> Answer {
        let name = &self.name;
        let stalled = self.verdict(Some(Decision::Deny), Some("gave no answer in time".into()));
        let result = context.naming(stalled, self.function.call(&input, context)).await;
        let (mut answer, failure) = match result {
            Ok(answer) => (answer, None),
            Err(failure) => {
                tracing::warn!(rule = name, %failure, "rule failed");
                let failure = format!("the rule `{name}` failed: {failure}");
                // An error can quote the very output that is being withheld.
                let told = if E::KIND.gates { failure.clone() } else { format!("`{name}` failed") };
                (Answer::refusal(E::KIND, &input, told), Some(failure))
            }
        };
        if answer.verdicts.is_empty() {
            let reason = failure.or_else(|| answer.reason().map(Into::into));
            answer.verdicts.push(self.verdict(answer.decision(), reason));
        }
        answer
    }

    fn verdict(&self, decision: Option<Decision>, reason: Option<String>) -> Verdict {
        let source = Some(Source { file: self.place.file().to_owned(), line: self.place.line() });
        let rule = self.name.clone();
        Verdict { rule, decision, reason, source, observed: None, origin: Origin::Code }
    }
}

/// Has the record say which rule rewrote, where that rule gave no reason of its own.
fn note_rewrite(answer: &mut Answer) {
    let what = match (&answer.input, &answer.output) {
        (Some(_), _) => "rewrote the input",
        (_, Some(_)) => "rewrote the output",
        _ => return,
    };
    if let [verdict] = &mut answer.verdicts[..] {
        verdict.reason.get_or_insert_with(|| what.into());
    }
}
