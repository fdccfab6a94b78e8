//! A pattern with its hooks, timeout and failure mode.

use std::marker::PhantomData;
use std::time::Duration;

use super::pattern::Pattern;
use super::{Function, Hook};
use crate::event::{Event, Kind};

/// How long a hook may take unless its matcher says otherwise.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// What happens when a hook returns an error, panics, runs out of time or cannot read its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureMode {
    /// The event is refused. This is the default on events that gate something. On PostToolUse
    /// the output is withheld, and on PostToolBatch the turn ends.
    Closed,
    /// The hook counts as having no opinion. This is the default on all other events.
    Open,
}

/// Hooks for one event that share a pattern, a timeout and a failure mode.
///
/// ```
/// use std::time::Duration;
///
/// use hookgate::event::PostToolUse;
/// use hookgate::{FailureMode, Hooks, Matcher};
///
/// let redact = async |call: PostToolUse, _| Ok(call.edit_text(|it| it.replace("hunter2", "*"))?);
/// let matcher = Matcher::new("Bash|Read", redact)
///     .timeout(Duration::from_secs(5))
///     .on_failure(FailureMode::Closed);
/// let hooks = Hooks::new().matcher(matcher);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Matcher<E>(pub(super) Group, PhantomData<fn(E)>);

/// A matcher with its event type erased.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub(crate) kind: &'static Kind,
    pub(crate) pattern: Option<Pattern>,
    pub(crate) functions: Vec<Function>,
    pub(crate) timeout: Duration,
    pub(crate) on_failure: FailureMode,
}

impl<E: Event> Matcher<E> {
    /// A matcher with its first hook.
    ///
    /// `pattern` is `*` for everything, exact names such as `Edit|Write`, or an unanchored
    /// JavaScript regular expression such as `^mcp__db__`. Each event's doc says what it is
    /// compared with.
    pub fn new(pattern: impl Into<String>, hook: impl Hook<E>) -> Self {
        let by_event = if E::KIND.gates { FailureMode::Closed } else { FailureMode::Open };
        let group = Group {
            kind: E::KIND,
            pattern: Pattern::new(&pattern.into(), E::KIND.subject),
            timeout: DEFAULT_TIMEOUT,
            on_failure: hook.on_failure().unwrap_or(by_event),
            functions: vec![Function::from_hook(hook)],
        };
        Self(group, PhantomData)
    }

    /// Adds a hook. It runs concurrently with the others and sees nothing of their answers;
    /// hooks that must agree belong in [`Rules`](super::Rules).
    pub fn hook(mut self, hook: impl Hook<E>) -> Self {
        if hook.on_failure() == Some(FailureMode::Closed) {
            self.0.on_failure = FailureMode::Closed;
        }
        self.0.functions.push(Function::from_hook(hook));
        self
    }

    /// How long each hook may take: 60 seconds by default, and a week at most.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0.timeout = timeout;
        self
    }

    /// What a failure does.
    pub fn on_failure(mut self, mode: FailureMode) -> Self {
        self.0.on_failure = mode;
        self
    }
}
