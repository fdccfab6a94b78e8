//! A pattern with its hooks, timeout and failure mode.

use std::marker::PhantomData;
use std::time::Duration;

use super::IntoHook;
use super::function::Function;
use super::pattern::Pattern;
use crate::Object;
use crate::event::{Event, Kind};

/// How long a hook may take unless its matcher says otherwise.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// What happens when a hook returns an error, panics, runs out of time or cannot read its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureMode {
    /// The event is refused. This is the default on events that gate something, and on PostToolUse,
    /// where the output is withheld. On PostToolBatch the turn ends.
    Closed,
    /// The hook counts as having no opinion. This is the default on all other events.
    Open,
}

/// Hooks for one event that share a pattern, a timeout and a failure mode.
///
/// ```
/// # use hookgate_sdk as hookgate;
/// use std::time::Duration;
///
/// use hookgate::event::PostToolUse;
/// use hookgate::{Hooks, Matcher};
///
/// let redact = |call: PostToolUse, _| Ok(call.edit_text(|text| text.replace("hunter2", "*"))?);
/// let matcher = Matcher::new("Bash|Read", redact).timeout(Duration::from_secs(5));
/// let hooks = Hooks::new().matcher(matcher);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Matcher<E>(pub(super) Group, PhantomData<fn(E)>);

/// A matcher with its event type erased.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Group {
    pub kind: &'static Kind,
    pub pattern: Option<Pattern>,
    /// Each with its name, unless it is to be numbered.
    pub functions: Vec<(Option<String>, Function)>,
    pub timeout: Duration,
    pub on_failure: FailureMode,
    /// Keys of a relayed matcher that only Claude Code understands.
    pub unknown: Option<Object>,
}

impl Group {
    /// A group with no function yet, and with the event's default failure mode.
    #[doc(hidden)]
    pub fn new(kind: &'static Kind, pattern: &str) -> Self {
        Self {
            kind,
            pattern: Pattern::new(pattern, kind.subject),
            functions: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
            on_failure: if kind.guards() { FailureMode::Closed } else { FailureMode::Open },
            unknown: None,
        }
    }
}

impl<E: Event> Matcher<E> {
    /// A matcher with its first hook.
    ///
    /// `pattern` is `*` for everything, exact names such as `Edit|Write`, or an unanchored
    /// JavaScript regular expression such as `^mcp__db__`. Each event's doc says what it is
    /// compared with.
    pub fn new<Form>(pattern: impl Into<String>, hook: impl IntoHook<E, Form>) -> Self {
        Self(Group::new(E::KIND, &pattern.into()), PhantomData).hook(hook)
    }

    /// Adds a hook. [`Hooks`](super::Hooks) says how several come to one answer.
    pub fn hook<Form>(mut self, hook: impl IntoHook<E, Form>) -> Self {
        self.0.functions.push((None, Function::from_hook(hook.into_hook())));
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
