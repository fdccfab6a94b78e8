//! The seam through which a trail, or anything else, sees what happens.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Callback, FailureMode, HookError, caught};
use crate::event::{Answer, Input};
use crate::{Decision, Object};

/// Is told of every event, hook run and message, one at a time and in order.
///
/// An answer is observed before Claude Code gets it. If an observer returns an error or panics on
/// an event that fails closed, the event is refused. No hook is answered while an observer works,
/// so it must be quick.
pub trait Observer: Send + Sync + 'static {
    /// Takes note of one thing.
    fn observe(&self, observation: Observation<'_>) -> Result<(), HookError>;
}

impl<F> Observer for F
where
    F: Fn(Observation<'_>) -> Result<(), HookError> + Send + Sync + 'static,
{
    fn observe(&self, observation: Observation<'_>) -> Result<(), HookError> {
        self(observation)
    }
}

/// Something that happened.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Observation<'a> {
    /// An event about a call, a prompt, a subagent, compaction or the session. It is reported
    /// once, whether no hook or many are registered for it.
    Event(&'a Input),
    /// A hook, or the `can_use_tool` chain, has started.
    Started(&'a Run),
    /// It has ended.
    #[non_exhaustive]
    Ended {
        /// The run that has ended.
        run: &'a Run,
        /// How it ended.
        ending: &'a Ending,
        /// What Claude Code is sent, which after a failure is the fallback. `None` if cancelled.
        answer: Option<&'a Answer>,
    },
    /// A frame of the message stream. Command hooks see none.
    Message(&'a Object),
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// It gave an answer.
    Answered,
    /// It returned an error, panicked, or could not read its input; with the cause.
    Failed(String),
    /// Its time ran out.
    TimedOut,
    /// Claude Code withdrew the request, or the session ended.
    Cancelled,
}

/// One hook's work on one event.
#[derive(Debug)]
pub struct Run {
    pub(crate) callback: Arc<Callback>,
    pub(crate) input: Input,
    pub(crate) started: Instant,
}

impl Run {
    pub(crate) fn new(callback: Arc<Callback>, input: Input) -> Self {
        Self { callback, input, started: Instant::now() }
    }

    /// The callback's id, such as `hook_0`.
    pub fn callback_id(&self) -> &str {
        &self.callback.id
    }

    /// The event's name, or [`can_use_tool`](crate::event::ToolRequest::NAME).
    pub fn event(&self) -> &'static str {
        self.callback.kind.name
    }

    /// The matcher's pattern. `None` matches everything.
    pub fn matcher(&self) -> Option<&str> {
        Some(&self.callback.pattern.as_ref()?.text)
    }

    /// The event.
    pub fn input(&self) -> &Input {
        &self.input
    }

    /// The time since the run started.
    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Observers(pub(super) Vec<Arc<dyn Observer>>);

impl Observers {
    pub(crate) fn push(&mut self, observer: impl Observer) {
        self.0.push(Arc::new(observer));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Tells every observer, and gives the cause of the first that fails.
    pub(crate) fn tell(&self, observation: Observation<'_>) -> Result<(), String> {
        let mut result = Ok(());
        for observer in &self.0 {
            let told = caught(catch_unwind(AssertUnwindSafe(|| observer.observe(observation))));
            result =
                result.and(told.inspect_err(|cause| tracing::error!(cause, "observer failed")));
        }
        result
    }

    /// Reports that `run` begins. An error is the answer to send without running it.
    pub(crate) fn begin(&self, run: &Run, observation: Observation<'_>) -> Result<(), Box<Answer>> {
        tracing::trace!(callback = run.callback_id(), event = run.event(), "hook started");
        let refusal = self.tell(observation).err().and_then(|cause| unrecorded(run, &cause));
        refusal.map_or(Ok(()), |refusal| Err(Box::new(refusal)))
    }

    /// Reports how `run` ended, and gives the answer to send.
    pub(crate) fn end(&self, run: &Run, result: Result<Answer, Ending>) -> Answer {
        let (callback, event, call) = (run.callback_id(), run.event(), run.input.tool_use_id());
        let (ending, answer) = match result {
            Ok(answer) => (Ending::Answered, answer),
            Err(ending) => {
                tracing::warn!(callback, event, call, ?ending, "hook failed");
                let answer = run.callback.fallback(&run.input, &ending);
                (ending, answer)
            }
        };
        tracing::debug!(callback, event, call, decision = ?answer.decision(), "hook ended");
        match self.tell(Observation::Ended { run, ending: &ending, answer: Some(&answer) }) {
            Err(cause) if answer.decision() != Some(Decision::Deny) => {
                let Some(refusal) = unrecorded(run, &cause) else { return answer };
                // Observers that did take the first answer down must learn that it was not sent.
                let ending = &Ending::Failed(cause);
                let _ = self.tell(Observation::Ended { run, ending, answer: Some(&refusal) });
                refusal
            }
            _ => answer,
        }
    }

    /// Reports that the answer to `run` is no longer wanted.
    pub(crate) fn cancel(&self, run: &Run) {
        tracing::debug!(callback = run.callback_id(), event = run.event(), "hook cancelled");
        // Nothing is sent, so there is nothing that a failure here could refuse.
        let _ = self.tell(Observation::Ended { run, ending: &Ending::Cancelled, answer: None });
    }
}

/// The refusal that follows when `run` cannot be recorded, if its event is one to refuse.
fn unrecorded(run: &Run, cause: &str) -> Option<Answer> {
    let Callback { kind, on_failure, .. } = *run.callback;
    let reason = format!("refused because it could not be recorded: {cause}");
    (kind.gates && on_failure == FailureMode::Closed)
        .then(|| Answer::refusal(kind, &run.input, reason))
}

impl fmt::Debug for Observers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} observers", self.0.len())
    }
}
