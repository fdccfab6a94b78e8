//! The seam through which a trail, or anything else, sees what happens.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::callback::HookSpec;
use super::{FailureMode, HookError, runner};
use crate::Object;
use crate::event::{Answer, Input, Kind};

/// Is told of every event, hook run and message, one at a time and in order.
///
/// An answer is observed before Claude Code gets it. If an observer returns an error or panics on
/// an event that fails closed, the event is refused. Observers work on a thread of their own, but no
/// hook is answered meanwhile, so they must be quick.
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
pub enum Observation<'a> {
    /// An event about a call, a prompt, a subagent, compaction or the session. It is reported
    /// once, whether no hook or many are registered for it.
    Event(&'a Input),
    /// A hook, or the `can_use_tool` chain, has started.
    Started(&'a Run),
    /// It has ended.
    Ended {
        /// The run that has ended.
        run: &'a Run,
        /// How it ended.
        ending: &'a Ending,
        /// The answer, which after a failure is the fallback. `None` if cancelled.
        answer: Option<&'a Answer>,
    },
    /// A frame of the message stream. Command hooks see none.
    Message(&'a Object),
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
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
    pub(crate) spec: Arc<HookSpec>,
    pub(crate) input: Input,
    pub(crate) started: Instant,
    /// Set where the hook is done before the others that it is joined with.
    pub(crate) took: OnceLock<Duration>,
}

impl Run {
    pub(crate) fn new(spec: Arc<HookSpec>, input: Input) -> Self {
        Self { spec, input, started: Instant::now(), took: OnceLock::new() }
    }

    /// The run of a command hook called `name`, which answers every event of its `kind`.
    #[doc(hidden)]
    pub fn of_command_hook(
        name: &str,
        kind: &'static Kind,
        on_failure: FailureMode,
        input: Input,
    ) -> Self {
        Self::new(HookSpec::catch_all(name, kind, on_failure).into(), input)
    }

    /// The callback's id, such as `hook_0`.
    pub fn callback_id(&self) -> &str {
        &self.spec.name
    }

    /// The event's name, or [`can_use_tool`](crate::event::ToolRequest::NAME).
    pub fn event(&self) -> &'static str {
        self.spec.kind.name
    }

    /// The matcher's pattern. `None` matches everything.
    pub fn matcher(&self) -> Option<&str> {
        Some(&self.spec.pattern.as_ref()?.text)
    }

    /// The event.
    pub fn input(&self) -> &Input {
        &self.input
    }

    /// The time that the hook has taken.
    pub fn elapsed(&self) -> Duration {
        self.took.get().copied().unwrap_or_else(|| self.started.elapsed())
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
}

impl Observer for Observers {
    /// Tells every observer, and fails as the first of them does.
    fn observe(&self, observation: Observation<'_>) -> Result<(), HookError> {
        let mut result = Ok(());
        for observer in &self.0 {
            result = result.and(runner::catch(|| observer.observe(observation)));
        }
        Ok(result?)
    }
}

impl fmt::Debug for Observers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} observers", self.0.len())
    }
}
