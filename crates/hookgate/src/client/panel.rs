//! Puts the answers to one question of permission in order.
//!
//! Claude Code asks the PermissionRequest hooks and `can_use_tool` together and takes the first
//! decision, so a quick allow would beat a slow deny. Here the hooks are heard first, all of them.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

use crate::Decision;
use crate::event::Answer;
use crate::hook::{FailureMode, Function};

/// How long a frame that Claude Code should send at once is waited for.
const ARRIVAL: Duration = Duration::from_secs(5);

/// The PermissionRequest hooks of one call.
#[derive(Clone)]
pub(super) struct Panel(watch::Sender<Hearing>);

#[derive(Default)]
struct Hearing {
    seats: usize,
    arrived: usize,
    heard: usize,
    allowed: bool,
    refusal: Option<String>,
}

/// A hook counts as heard when this is dropped, however its run ends.
struct Seat(Panel);

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.0.send_modify(|hearing| hearing.heard += 1);
    }
}

impl Panel {
    pub(super) fn new(seats: usize) -> Self {
        Self(watch::Sender::new(Hearing { seats, ..Hearing::default() }))
    }

    /// `hook`, with its allow held back until the others have been heard.
    pub(super) fn seat(self, hook: Function, on_failure: FailureMode) -> Function {
        Function::new(move |input, context| {
            self.0.send_modify(|hearing| hearing.arrived += 1);
            let (panel, seat, hook) = (self.clone(), Seat(self.clone()), hook.clone());
            async move {
                let result = hook.call(&input, &context).await;
                panel.0.send_modify(|hearing| hearing.note(&result, on_failure));
                drop(seat);
                let answer = result?;
                if answer.decision() != Some(Decision::Allow) {
                    return Ok(answer);
                }
                let refused = |reason| Answer::refusal(answer.kind, &input, reason);
                Ok(panel.refusal().await.map(refused).unwrap_or(answer))
            }
        })
    }

    /// `chain`, asked only if the hooks leave the question open.
    pub(super) fn before_chain(self, chain: Function) -> Function {
        Function::new(move |input, context| {
            let (panel, chain) = (self.clone(), chain.clone());
            async move {
                let kind = crate::event::ToolRequest::KIND;
                if let Some(reason) = panel.refusal().await {
                    return Ok(Answer::refusal(kind, &input, reason));
                }
                // When Claude Code takes a hook's allow, it withdraws this request.
                let allowed = panel.0.borrow().allowed;
                if allowed && timeout(ARRIVAL, context.cancelled()).await.is_ok() {
                    return Ok(Answer::new(kind));
                }
                Ok(chain.call(&input, &context).await?)
            }
        })
    }

    /// Waits for every hook, and gives the reason of the first that refused.
    async fn refusal(&self) -> Option<String> {
        let mut hearing = self.0.subscribe();
        let _ = timeout(ARRIVAL, hearing.wait_for(|it| it.arrived >= it.seats)).await.map(drop);
        let over = hearing.wait_for(|it| it.heard >= it.arrived || it.refusal.is_some()).await;
        over.ok()?.refusal.clone()
    }
}

impl Hearing {
    fn note(&mut self, result: &Result<Answer, String>, on_failure: FailureMode) {
        let refusal = match result {
            Ok(answer) if answer.decision() == Some(Decision::Deny) => answer.reason().or(Some("")),
            Err(_) if on_failure == FailureMode::Closed => Some("refused because a hook failed"),
            _ => None,
        };
        self.refusal = self.refusal.take().or(refusal.map(Into::into));
        self.allowed |= result.as_ref().is_ok_and(|it| it.decision() == Some(Decision::Allow));
    }
}
