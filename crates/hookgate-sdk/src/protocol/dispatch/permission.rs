//! The `can_use_tool` chain, and a second judgement of the inputs that are rewritten on approval.

use std::sync::Arc;
use std::time::Duration;

use super::joined::Joined;
use crate::event::{Answer, Input, ToolRequest};
use crate::hook::{Callback, Context, FailureMode, Function, HookSpec};
use crate::{Decision, Object};

/// How long `can_use_tool` may take unless told otherwise. It often waits for a person.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60 * 60);

/// One callback that asks `functions` in turn until one decides.
pub fn chain(functions: Vec<Function>, timeout: Duration) -> Callback {
    let functions: Arc<[Function]> = functions.into();
    let function = Function::new(move |input, context| {
        let functions = Arc::clone(&functions);
        async move {
            for function in functions.iter() {
                let answer = function.call(&input, &context).await?;
                if answer.decision().is_some() {
                    return Ok(answer);
                }
            }
            Ok(Answer::refusal(ToolRequest::KIND, &input, "no one approved this call".into()))
        }
    });
    let spec = HookSpec::catch_all(ToolRequest::NAME, ToolRequest::KIND, FailureMode::Closed);
    Callback { spec: HookSpec { timeout, ..spec }.into(), function }
}

/// The PreToolUse hooks, and the event in which they first saw a call.
#[derive(Clone)]
pub(super) struct Recheck {
    pub(super) hooks: Joined,
    pub(super) event: Input,
}

impl Recheck {
    /// `function`, with any input that it rewrites put to the hooks. Claude Code would run it unseen.
    pub(super) fn after(self, function: Function) -> Function {
        Function::new(move |input, context| {
            let (function, recheck) = (function.clone(), self.clone());
            async move {
                let answer = function.call(&input, &context).await?;
                // An empty input means "unchanged" to Claude Code.
                let is_new =
                    |new: &&Object| Some(*new) != input.tool_input() && new.keys().next().is_some();
                Ok(match answer.updated_input().filter(is_new).cloned() {
                    Some(new) => recheck.run(answer, new, &context).await,
                    None => answer,
                })
            }
        })
    }

    /// A hook's ask does not count here: the answer that is being judged is the reply to it.
    async fn run(&self, allow: Answer, input: Object, context: &Context) -> Answer {
        let event = self.event.with_raw("tool_input", input.as_json());
        let judged = self.hooks.answer(&event, context).await;
        let answer = Answer { judged_again: true, verdicts: judged.verdicts.clone(), ..allow };
        if judged.decision() < Some(Decision::Defer) {
            return Answer { input: judged.input.or(Some(input)), ..answer };
        }
        let reason = judged.reason().unwrap_or("a hook said no");
        let reason = Some(format!("the input was changed on approval, and is refused: {reason}"));
        Answer { decision: Some(Decision::Deny), reason, by_person: false, ..answer }
    }
}
