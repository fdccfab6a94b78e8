//! The set of hooks that a client starts with.

use std::fmt;
use std::sync::Arc;

use super::function::Function;
use super::matcher::Group;
use super::observer::Observers;
use super::{Context, FailureMode, HookError, IntoHook, Matcher, Observer, Reply};
use crate::Object;
#[cfg(feature = "client")]
use crate::client::process::{Launch, Settings};
use crate::event::{self, Answer, Event, Input, Kind, Output, Refusal, kind_of};

/// The events that a plain observer is told of, and whether one that it fails on is refused.
const OBSERVED: [(&Kind, FailureMode); 15] = [
    (kind_of::<event::PreToolUse>(), FailureMode::Closed),
    (kind_of::<event::PreSkillShellCommand>(), FailureMode::Closed),
    (kind_of::<event::UserPromptSubmit>(), FailureMode::Closed),
    (kind_of::<event::PostToolUse>(), FailureMode::Open),
    (kind_of::<event::PostToolUseFailure>(), FailureMode::Open),
    (kind_of::<event::PostToolBatch>(), FailureMode::Open),
    (kind_of::<event::PermissionRequest>(), FailureMode::Open),
    (kind_of::<event::PermissionDenied>(), FailureMode::Open),
    (kind_of::<event::SubagentStart>(), FailureMode::Open),
    (kind_of::<event::SubagentStop>(), FailureMode::Open),
    (kind_of::<event::PreCompact>(), FailureMode::Open),
    (kind_of::<event::Stop>(), FailureMode::Open),
    (kind_of::<event::Interrupt>(), FailureMode::Open),
    (kind_of::<event::SessionStart>(), FailureMode::Open),
    (kind_of::<event::SessionEnd>(), FailureMode::Open),
];

/// Hooks for any number of events, and those who observe them.
///
/// The hooks that see one call cannot race. The strictest decision wins. Rewrites of the input apply
/// in the order in which the hooks were added, and the other hooks then judge the result. Rewrites
/// of the output chain in that order too.
///
/// ```
/// # use hookgate_sdk as hookgate;
/// use hookgate::Hooks;
/// use hookgate::event::PreToolUseOutput;
///
/// let hooks = Hooks::new().pre_tool_use("Read", |call, _cx| match call.file_path() {
///     Some(path) if path.ends_with(".env") => PreToolUseOutput::deny("off limits"),
///     _ => PreToolUseOutput::default(),
/// });
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Hooks {
    #[doc(hidden)]
    pub groups: Vec<Group>,
    pub(crate) observers: Observers,
    #[cfg(feature = "client")]
    pub(crate) at_start: Vec<AtStart>,
    pub(crate) screen: Option<Arc<dyn Screen>>,
    /// The events that observers are told of, each once.
    listened: Vec<(&'static Kind, FailureMode)>,
}

/// Looks at a session that is about to start, and can keep it from starting.
#[cfg(feature = "client")]
#[derive(Clone)]
pub(crate) struct AtStart(pub(crate) Arc<Starting>);

#[cfg(feature = "client")]
type Starting = dyn Fn(&Launch, &Settings) -> Result<(), HookError> + Send + Sync;

#[cfg(feature = "client")]
impl fmt::Debug for AtStart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("AtStart")
    }
}

/// Has the last word on the text that the host sends to Claude Code.
#[doc(hidden)]
pub trait Screen: fmt::Debug + Send + Sync {
    /// Edits the answer to `input`, whichever hook gave it.
    fn answer(&self, input: &Input, answer: &mut Answer);

    /// What to send in place of the failure `reply` of an MCP server that runs in this process.
    fn mcp_failure(&self, reply: &Object, session_id: &str) -> Option<Object>;
}

impl Hooks {
    /// No hooks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `hook` on the event that is its first argument, wherever `pattern` matches.
    /// [`Matcher::new`] describes patterns.
    pub fn on<E: Event, Form>(
        self,
        pattern: impl Into<String>,
        hook: impl IntoHook<E, Form>,
    ) -> Self {
        self.matcher(Matcher::new(pattern, hook))
    }

    /// Like [`on`](Self::on) for PreToolUse, so that a closure's arguments need no types.
    pub fn pre_tool_use<F, R, Form>(self, pattern: impl Into<String>, hook: F) -> Self
    where
        F: FnOnce(event::PreToolUse, Context) -> R + Clone + Send + Sync + 'static,
        R: Reply<event::PreToolUseOutput, Form>,
    {
        self.on_event(pattern, hook)
    }

    /// Like [`on`](Self::on) for PostToolUse, so that a closure's arguments need no types.
    pub fn post_tool_use<F, R, Form>(self, pattern: impl Into<String>, hook: F) -> Self
    where
        F: FnOnce(event::PostToolUse, Context) -> R + Clone + Send + Sync + 'static,
        R: Reply<event::PostToolUseOutput, Form>,
    {
        self.on_event(pattern, hook)
    }

    fn on_event<E: Event, F, R, Form>(self, pattern: impl Into<String>, hook: F) -> Self
    where
        F: FnOnce(E, Context) -> R + Clone + Send + Sync + 'static,
        R: Reply<Output<E>, Form>,
    {
        self.on(pattern, move |event: E, context: Context| hook(event, context).resolve())
    }

    /// Adds a matcher, which can have several hooks, a timeout and a failure mode.
    pub fn matcher<E: Event>(mut self, matcher: Matcher<E>) -> Self {
        self.groups.push(matcher.0);
        self
    }

    /// Reports every event, hook run and message to `observer`, such as a
    /// hookgate's `Trail`.
    pub fn observer(self, observer: impl Observer) -> Self {
        self.observer_of(OBSERVED, observer)
    }

    /// Like [`observer`](Self::observer), for these events. Each comes with what Claude Code does
    /// if it cannot be reported.
    #[doc(hidden)]
    pub fn observer_of(
        mut self,
        events: impl IntoIterator<Item = (&'static Kind, FailureMode)>,
        observer: impl Observer,
    ) -> Self {
        self.observers.push(observer);
        self.listen(events);
        self
    }

    fn listen(&mut self, events: impl IntoIterator<Item = (&'static Kind, FailureMode)>) {
        for (kind, mode) in events {
            match self.listened.iter_mut().find(|(known, _)| *known == kind) {
                Some(known) if mode == FailureMode::Closed => known.1 = mode,
                Some(_) => {}
                None => self.listened.push((kind, mode)),
            }
        }
    }

    /// Calls `handler` on every event of one kind. It may block, as it runs beside the observers.
    #[doc(hidden)]
    pub fn handle(
        mut self,
        name: &str,
        kind: &'static Kind,
        on_failure: FailureMode,
        handler: impl Fn(&Input) -> Result<Answer, HookError> + Send + Sync + 'static,
    ) -> Self {
        let functions = vec![(Some(name.into()), Function::blocking(handler))];
        self.groups.push(Group { functions, on_failure, ..Group::new(kind, "*") });
        self
    }

    /// Has `starting` called before a client starts Claude Code. See [`AtStart`].
    #[cfg(feature = "client")]
    #[doc(hidden)]
    pub fn at_start(
        mut self,
        starting: impl Fn(&Launch, &Settings) -> Result<(), HookError> + Send + Sync + 'static,
    ) -> Self {
        self.at_start.push(AtStart(Arc::new(starting)));
        self
    }

    /// Passes all that is sent to Claude Code through `screen`.
    #[doc(hidden)]
    pub fn screened(self, screen: impl Screen + 'static) -> Self {
        Self { screen: Some(Arc::new(screen)), ..self }
    }

    #[doc(hidden)]
    pub fn append(&mut self, more: Self) {
        self.screen = more.screen.or(self.screen.take());
        #[cfg(feature = "client")]
        self.at_start.extend(more.at_start);
        self.groups.extend(more.groups);
        self.listen(more.listened);
        self.observers.0.extend(more.observers.0);
    }

    /// The events that need a callback of ours, whatever hooks there are.
    pub(crate) fn listened(&self) -> &[(&'static Kind, FailureMode)] {
        let withholds = |group: &Group| {
            (group.kind.refusal, group.on_failure) == (Refusal::Withhold, FailureMode::Closed)
        };
        if !self.observers.is_empty() {
            &self.listened
        } else if self.groups.iter().any(withholds) {
            // When its host dies, Claude Code skips PostToolUse and goes on with every call that
            // no PreToolUse matcher covers. Covering them all keeps outputs from getting past.
            &OBSERVED[..1]
        } else {
            &[]
        }
    }
}
