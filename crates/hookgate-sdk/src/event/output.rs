//! The typed answer to an event, and the controls that all events share.

use std::marker::PhantomData;
use std::time::Duration;

use serde_json::Value;

use super::{Answer, Event};
use crate::Decision;

/// A hook's answer to the event `E`. The default is "no opinion", which is not an allow.
///
/// Each event has an alias, such as [`PreToolUseOutput`](super::PreToolUseOutput), and only the
/// methods that Claude Code honours on that event. Another event's output does not compile:
///
/// ```compile_fail
/// # use hookgate_sdk as hookgate;
/// use hookgate::event::{PostToolUseOutput, PreToolUse};
///
/// hookgate::Hooks::new().on("Bash", async |_: PreToolUse, _| Ok(PostToolUseOutput::default()));
/// ```
///
/// Its own does:
///
/// ```
/// # use hookgate_sdk as hookgate;
/// use hookgate::event::{PreToolUse, PreToolUseOutput};
///
/// hookgate::Hooks::new().on("Bash", async |_: PreToolUse, _| Ok(PreToolUseOutput::default()));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Output<E>(#[doc(hidden)] pub Answer, PhantomData<fn() -> E>);

/// An event whose output can add text to the model's context.
pub trait AddsContext: Event {}

/// An event whose output can block. Each event's doc says what that does.
pub trait Blocks: Event {}

impl<E: Event> Default for Output<E> {
    fn default() -> Self {
        Self::new(Answer::new(E::KIND))
    }
}

impl<E: Event> Output<E> {
    #[doc(hidden)]
    pub fn new(answer: Answer) -> Self {
        Self(answer, PhantomData)
    }

    pub(super) fn decided(decision: Decision, reason: impl Into<String>) -> Self {
        Self::new(Answer::decided(E::KIND, decision, reason.into()))
    }

    pub(super) fn set(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        self.0.event_fields.retain(|(known, _)| *known != key);
        self.0.event_fields.push((key, value.into()));
        self
    }

    /// Tells Claude Code that the hook's work goes on in the background for up to `timeout`
    /// (`async` on the wire).
    ///
    /// This is no opinion. Claude Code would ignore anything sent beside `async`, so setting
    /// anything else on this output sends that instead.
    pub fn in_background(timeout: Duration) -> Self {
        Self::new(Answer { async_timeout: Some(timeout), ..Answer::new(E::KIND) })
    }

    /// Ends the turn (`continue: false` with a `stopReason`).
    ///
    /// On an event that gates something this also refuses it, since Claude Code would otherwise
    /// run the tool first. Claude Code ignores a stop on PostToolUseFailure.
    pub fn stop(mut self, reason: impl Into<String>) -> Self {
        self.0.stop = Some(reason.into());
        self
    }

    /// Shows `message` to the user. The model does not see it.
    pub fn system_message(mut self, message: impl Into<String>) -> Self {
        self.0.system_message = Some(message.into());
        self
    }

    /// Keeps the hook's own output out of the transcript view.
    pub fn suppress_output(mut self) -> Self {
        self.0.suppress_output = true;
        self
    }

    /// What this output says, to assert on in a test.
    pub fn answer(&self) -> &Answer {
        &self.0
    }
}

impl<E: AddsContext> Output<E> {
    /// Adds `text` to what the model is sent.
    pub fn context(mut self, text: impl Into<String>) -> Self {
        self.0.context.push(text.into());
        self
    }
}

impl<E: Blocks> Output<E> {
    /// Blocks the event, and gives the reason.
    pub fn block(reason: impl Into<String>) -> Self {
        Self::decided(Decision::Deny, reason)
    }
}
