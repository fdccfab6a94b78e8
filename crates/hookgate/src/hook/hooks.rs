//! The set of hooks that a client starts with.

use std::future::ready;
use std::sync::Arc;

use super::matcher::{DEFAULT_TIMEOUT, Group};
use super::{
    Callback, FailureMode, Function, Hook, HookError, Matcher, MatcherError, Observer, Observers,
};
use crate::event::{self, Answer, Event, Input, Kind, Refusal, kind_of};

/// The events that observers are told of, and whether one that cannot be recorded is refused.
pub(crate) const OBSERVED: [(&Kind, FailureMode); 15] = [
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
/// ```
/// use hookgate::Hooks;
/// use hookgate::event::{PreToolUse, PreToolUseOutput};
///
/// let hooks = Hooks::new().on("Read", async |call: PreToolUse, _cx| {
///     Ok(match call.file_path() {
///         Some(path) if path.ends_with(".env") => PreToolUseOutput::deny("off limits"),
///         _ => PreToolUseOutput::default(),
///     })
/// });
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Hooks {
    pub(crate) groups: Vec<Group>,
    pub(crate) observers: Observers,
    /// The events that observers are told of, each once.
    listened: Vec<(&'static Kind, FailureMode)>,
}

impl Hooks {
    /// No hooks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `hook` on the event that is its first argument, wherever `pattern` matches.
    /// [`Matcher::new`] describes patterns.
    pub fn on<E: Event>(self, pattern: impl Into<String>, hook: impl Hook<E>) -> Self {
        self.matcher(Matcher::new(pattern, hook))
    }

    /// Adds a matcher, which can have several hooks, a timeout and a failure mode.
    pub fn matcher<E: Event>(mut self, matcher: Matcher<E>) -> Self {
        self.groups.push(matcher.0);
        self
    }

    /// Reports every event, hook run and message to `observer`, such as a
    /// [`Trail`](crate::trail::Trail).
    pub fn observer(self, observer: impl Observer) -> Self {
        self.observer_of(OBSERVED, observer)
    }

    /// Like [`observer`](Self::observer), for these events. Each comes with what Claude Code does
    /// if it cannot be reported.
    pub(crate) fn observer_of(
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

    /// Calls `handler` on every event of one kind. It may block.
    #[allow(clippy::allow_attributes, dead_code, reason = "the gate is about to call it")]
    pub(crate) fn handle(
        self,
        kind: &'static Kind,
        on_failure: FailureMode,
        handler: impl Fn(&Input) -> Result<Answer, HookError> + Send + Sync + 'static,
    ) -> Self {
        self.on_all(kind, on_failure, Function::new(move |input, _| ready(handler(&input))))
    }

    /// Calls `function` on every event of one kind.
    pub(crate) fn on_all(
        mut self,
        kind: &'static Kind,
        on_failure: FailureMode,
        function: Function,
    ) -> Self {
        let (pattern, functions) = (None, vec![function]);
        self.groups.push(Group { kind, pattern, functions, timeout: DEFAULT_TIMEOUT, on_failure });
        self
    }

    pub(crate) fn append(&mut self, more: Self) {
        self.groups.extend(more.groups);
        self.listen(more.listened);
        self.observers.0.extend(more.observers.0);
    }

    /// Checks the matchers and numbers their callbacks. Each inner list is one matcher.
    pub(crate) fn callbacks(&self) -> Result<Vec<Vec<Arc<Callback>>>, MatcherError> {
        let mut ids = (0..).map(|number| format!("hook_{number}"));
        let mut callback = |kind, pattern, timeout, on_failure, function| {
            let id = ids.next().unwrap_or_default();
            Arc::new(Callback { id, kind, pattern, timeout, on_failure, function })
        };
        let mut matchers = Vec::new();
        for group in &self.groups {
            group.check()?;
            let pattern = &group.pattern;
            let functions = group.functions.iter().cloned().map(Some);
            let (kind, timeout, mode) = (group.kind, group.timeout, group.on_failure);
            matchers.push(
                functions.map(|it| callback(kind, pattern.clone(), timeout, mode, it)).collect(),
            );
        }
        let listeners = self.listened().iter();
        let listeners =
            listeners.map(|&(kind, mode)| vec![callback(kind, None, DEFAULT_TIMEOUT, mode, None)]);
        // Claude Code sends requests in this order, so an event is observed before its hooks.
        Ok(listeners.chain(matchers).collect())
    }

    /// The events that need a callback of ours, whatever hooks there are.
    fn listened(&self) -> &[(&'static Kind, FailureMode)] {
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
