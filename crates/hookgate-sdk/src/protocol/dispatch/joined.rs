//! The hooks of one tool event as one callback, so that no rewrite escapes the others.
//!
//! Claude Code is given one catch-all, and the patterns are matched here as it would match them.

use std::sync::{Arc, OnceLock};

use super::calls::REWRITE_IGNORED;
use super::task::call_in_time;
use crate::event::{self, Answer, Input, Kind, kind_of, tool_names};
use crate::hook::join::{self, Judges};
use crate::hook::runner::Failure;
use crate::hook::{Callback, Context, Function, Observers, Run};
use crate::{Decision, Object};

#[derive(Clone)]
pub(super) struct Joined {
    pub(super) kind: &'static Kind,
    pub(super) hooks: Arc<[Callback]>,
    pub(super) observers: Observers,
}

/// One hook's part in one answer.
struct Member<'a> {
    hook: &'a Callback,
    /// The tool as which this hook is shown the call, if not as what it is.
    shown_as: Option<&'static str>,
    run: Run,
    failure: OnceLock<Failure>,
}

impl Joined {
    pub(super) fn into_function(self) -> Function {
        let joined = Arc::new(self);
        Function::new(move |input, context| {
            let joined = Arc::clone(&joined);
            async move { Ok(joined.answer(&input, &context).await) }
        })
    }

    /// Runs the hooks that match, and reports the run of each.
    pub(super) async fn answer(&self, input: &Input, context: &Context) -> Answer {
        let observers = &self.observers;
        let mut members = Vec::new();
        for member in self.hooks.iter().filter_map(|hook| Member::new(hook, input)) {
            if let Some(refusal) = member.run.start(observers) {
                members.iter().for_each(|started: &Member| started.run.cancel(observers));
                return refusal;
            }
            members.push(member);
        }
        let ask = |member: usize, input| members[member].ask(input, context);
        let answers = tokio::select! {
            biased;
            answers = join::answers(self.kind, members.len(), Judges::Others, input, ask) => answers,
            () = context.cancelled() => {
                members.iter().for_each(|member| member.run.cancel(observers));
                return Answer::refusal(self.kind, input, "it was cancelled".into());
            }
        };
        let concluded = members
            .iter()
            .zip(answers)
            .map(|(member, answer)| member.run.conclude(observers, answer, member.failure.get()));
        join::merge(self.kind, concluded.collect())
    }
}

impl<'a> Member<'a> {
    /// `None` if `hook` is not for this call.
    fn new(hook: &'a Callback, input: &Input) -> Option<Self> {
        let shown_as = match input.tool_name() {
            Some(tool) if !hook.spec.matches(tool) => {
                let has_alias = hook.spec.kind == kind_of::<event::PreToolUse>();
                let alias =
                    tool_names::alias(tool).filter(|_| has_alias && input.command().is_some());
                Some(alias.filter(|alias| hook.spec.matches(alias))?)
            }
            _ => None,
        };
        let run = Run::new(Arc::clone(&hook.spec), shown(input.clone(), shown_as));
        Some(Self { hook, shown_as, run, failure: OnceLock::new() })
    }

    async fn ask(&self, input: Input, context: &Context) -> Answer {
        let (input, began) = (shown(input, self.shown_as), std::time::Instant::now());
        let result = call_in_time(self.hook, &input, context).await;
        self.run.took.get_or_init(|| began.elapsed());
        let answer = result.unwrap_or_else(|failure| {
            let fallback = self.hook.spec.fallback(&input, &failure);
            self.failure.get_or_init(|| failure);
            fallback
        });
        match answer.updated_input() {
            _ if self.shown_as.is_none() => answer,
            Some(rewritten) if Some(rewritten) != input.tool_input() => {
                Answer::refusal(answer.kind, &input, REWRITE_IGNORED.into())
            }
            // It has approved a call of another tool.
            _ => {
                let decision = answer.decision.filter(|&decision| decision != Decision::Allow);
                Answer { decision, input: None, ..answer }
            }
        }
    }
}

/// `input` as a call of the shell tool `alias`, which has only the fields that both share.
fn shown(input: Input, alias: Option<&str>) -> Input {
    let Some((alias, fields)) = alias.zip(input.tool_input()) else { return input };
    let shared = ["command", "description"].into_iter();
    let fields = Object::from_raw(shared.filter_map(|key| Some((key, fields.raw(key)?))));
    Input::new(input.fields().with("tool_name", alias)).with_raw("tool_input", fields.as_json())
}
