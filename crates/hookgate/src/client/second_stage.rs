//! The `can_use_tool` chain, and a second judgement of the inputs that the second stage rewrites.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;

use crate::event::{Answer, Input, ToolRequest};
use crate::hook::{Callback, Context, Ending, FailureMode, Function};
use crate::{Decision, Object};

/// How often the PreToolUse hooks may see an input before it has to stay as it is.
const MAX_ROUNDS: usize = 3;

/// One callback that asks `functions` in turn until one decides.
pub(super) fn chain(functions: Vec<Function>, timeout: Duration) -> Callback {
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
    Callback {
        id: ToolRequest::NAME.into(),
        kind: ToolRequest::KIND,
        pattern: None,
        timeout,
        on_failure: FailureMode::Closed,
        function: Some(function),
    }
}

/// A PreToolUse hook, and the event in which it first saw a call.
#[derive(Clone)]
pub(super) struct Judge {
    pub(super) callback: Arc<Callback>,
    pub(super) input: Input,
}

impl Judge {
    async fn hear(&self, rewritten: &Object, context: &Context) -> Option<Answer> {
        let input = self.input.with_raw("tool_input", rewritten.as_json());
        let call = self.callback.function.as_ref()?.call(&input, context);
        Some(match timeout(self.callback.timeout, call).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(cause)) => self.callback.fallback(&input, &Ending::Failed(cause)),
            Err(_) => self.callback.fallback(&input, &Ending::TimedOut),
        })
    }
}

/// `function`, with any input that it rewrites put to `judges`. Claude Code would run it unseen.
pub(super) fn judged_again(function: Function, judges: Vec<Judge>) -> Function {
    let judges: Arc<[Judge]> = judges.into();
    Function::new(move |input, context| {
        let (function, judges) = (function.clone(), Arc::clone(&judges));
        async move {
            let answer = function.call(&input, &context).await?;
            // An empty input means "unchanged" to Claude Code.
            let changed = |it: &&Object| Some(*it) != input.tool_input() && it.keys().count() > 0;
            Ok(match answer.updated_input().filter(changed).cloned() {
                Some(new) if !judges.is_empty() => judge(answer, new, &judges, &context).await,
                _ => answer,
            })
        }
    })
}

/// A hook's ask does not count here: the answer that is being judged is the reply to it.
async fn judge(allow: Answer, mut input: Object, judges: &[Judge], context: &Context) -> Answer {
    let mut answer = Answer { judged_again: true, ..allow };
    let mut reason = "the hooks keep rewriting it".to_owned();
    for _ in 0..MAX_ROUNDS {
        let heard = join_all(judges.iter().map(|judge| judge.hear(&input, context))).await;
        let heard: Vec<_> = heard.into_iter().flatten().collect();
        answer.verdicts = heard.iter().flat_map(|it| it.verdicts.iter().cloned()).collect();
        if let Some(refusal) = heard.iter().find(|it| it.decision() >= Some(Decision::Defer)) {
            reason = refusal.reason().unwrap_or("a hook said no").to_owned();
            break;
        }
        match heard.iter().filter_map(Answer::updated_input).find(|it| **it != input) {
            Some(rewritten) => input = rewritten.clone(),
            None => return Answer { input: Some(input), ..answer },
        }
    }
    let reason = Some(format!("the input was changed on approval, and is refused: {reason}"));
    Answer { decision: Some(Decision::Deny), reason, by_person: false, ..answer }
}
