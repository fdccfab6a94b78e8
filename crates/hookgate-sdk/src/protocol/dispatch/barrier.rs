//! Puts the answers to one question of permission in order.
//!
//! Claude Code asks the PermissionRequest hooks and `can_use_tool` together and takes the first
//! decision, so a quick allow would beat a slow deny. Here the hooks answer first, all of them.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

use crate::Decision;
use crate::event::Answer;
use crate::hook::runner::Failure;
use crate::hook::{FailureMode, Function};

/// How long a frame that Claude Code should send at once is waited for.
const ARRIVAL: Duration = Duration::from_secs(5);

/// The PermissionRequest hooks of one call.
#[derive(Clone)]
pub(super) struct PermissionBarrier(watch::Sender<BarrierState>);

#[derive(Default)]
struct BarrierState {
    expected: usize,
    arrived: usize,
    finished: usize,
    allowed: bool,
    refusal: Option<String>,
}

/// A hook counts as finished when this is dropped, however its run ends.
struct PendingHook(PermissionBarrier);

impl Drop for PendingHook {
    fn drop(&mut self) {
        self.0.0.send_modify(|state| state.finished += 1);
    }
}

impl PermissionBarrier {
    pub(super) fn new(expected: usize) -> Self {
        Self(watch::Sender::new(BarrierState { expected, ..BarrierState::default() }))
    }

    /// `hook`, with its allow held back until the others have finished.
    pub(super) fn around_hook(self, hook: Function, on_failure: FailureMode) -> Function {
        Function::new(move |input, context| {
            self.0.send_modify(|state| state.arrived += 1);
            let (barrier, pending, hook) = (self.clone(), PendingHook(self.clone()), hook.clone());
            async move {
                let result = hook.call(&input, &context).await;
                barrier.0.send_modify(|state| state.note(&result, on_failure));
                drop(pending);
                let answer = result?;
                if answer.decision() != Some(Decision::Allow) {
                    return Ok(answer);
                }
                let refused = |reason| Answer::refusal(answer.kind, &input, reason);
                Ok(barrier.refusal().await.map(refused).unwrap_or(answer))
            }
        })
    }

    /// `chain`, asked only if the hooks leave the question open.
    pub(super) fn before_chain(self, chain: Function) -> Function {
        Function::new(move |input, context| {
            let (barrier, chain) = (self.clone(), chain.clone());
            async move {
                let kind = crate::event::ToolRequest::KIND;
                if let Some(reason) = barrier.refusal().await {
                    return Ok(Answer::refusal(kind, &input, reason));
                }
                // When Claude Code takes a hook's allow, it withdraws this request.
                let allowed = barrier.0.borrow().allowed;
                if allowed && timeout(ARRIVAL, context.cancelled()).await.is_ok() {
                    return Ok(Answer::new(kind));
                }
                Ok(chain.call(&input, &context).await?)
            }
        })
    }

    /// Waits for every hook, and gives the reason of the first that refused.
    async fn refusal(&self) -> Option<String> {
        let mut state = self.0.subscribe();
        let _ = timeout(ARRIVAL, state.wait_for(|state| state.arrived >= state.expected))
            .await
            .map(drop);
        let over = state
            .wait_for(|state| state.finished >= state.arrived || state.refusal.is_some())
            .await;
        over.ok()?.refusal.clone()
    }
}

impl BarrierState {
    fn note(&mut self, result: &Result<Answer, Failure>, on_failure: FailureMode) {
        let refusal = match result {
            Ok(answer) if answer.decision() == Some(Decision::Deny) => answer.reason().or(Some("")),
            Err(_) if on_failure == FailureMode::Closed => Some("refused because a hook failed"),
            _ => None,
        };
        self.refusal = self.refusal.take().or(refusal.map(Into::into));
        self.allowed |=
            result.as_ref().is_ok_and(|answer| answer.decision() == Some(Decision::Allow));
    }
}
