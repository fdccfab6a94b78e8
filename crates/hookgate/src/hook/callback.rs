//! A hook with its event type erased, and what becomes of its failures.

use std::any::Any;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::pattern::Pattern;
use super::{Context, Ending, FailureMode, Hook, HookError};
use crate::event::{Answer, Event, Input, Kind};

type Erased = dyn Fn(Input, Context) -> BoxFuture<'static, Result<Answer, HookError>> + Send + Sync;

/// A function from any event to its answer.
#[derive(Clone)]
pub(crate) struct Function(Arc<Erased>);

impl Function {
    pub(crate) fn new<F, Fut>(function: F) -> Self
    where
        F: Fn(Input, Context) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<Answer, HookError>> + Send + 'static,
    {
        Self(Arc::new(move |input, context| function(input, context).boxed()))
    }

    pub(crate) fn from_hook<E: Event>(hook: impl Hook<E>) -> Self {
        let hook = Arc::new(hook);
        Self::new(move |input, context| {
            let hook = Arc::clone(&hook);
            async move { Ok(hook.call(E::read(input.fields().clone())?, context).await?.0) }
        })
    }

    /// Calls the function. An error, a panic and an output that does not fit all give their cause.
    pub(crate) async fn call(&self, input: &Input, context: &Context) -> Result<Answer, String> {
        let call = AssertUnwindSafe(async { (self.0)(input.clone(), context.clone()).await });
        let answer = caught(call.catch_unwind().await)?;
        answer.fits(input).map_err(|misfit| misfit.to_string())?;
        Ok(answer)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Function")
    }
}

/// Turns an error or a caught panic into its cause.
pub(crate) fn caught<T>(
    result: Result<Result<T, HookError>, Box<dyn Any + Send>>,
) -> Result<T, String> {
    match result {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => {
            let causes = std::iter::successors(error.source(), |cause| cause.source());
            Err(causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}")))
        }
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or_else(|| panic.downcast_ref::<&str>().copied());
            Err(format!("panicked: {}", message.unwrap_or("no message")))
        }
    }
}

/// A registered function, with the id that Claude Code calls it by.
#[derive(Debug)]
pub(crate) struct Callback {
    pub(crate) id: String,
    pub(crate) kind: &'static Kind,
    pub(crate) pattern: Option<Pattern>,
    pub(crate) timeout: Duration,
    pub(crate) on_failure: FailureMode,
    /// `None` for a callback that is there only so that the event is sent and can be observed.
    pub(crate) function: Option<Function>,
}

impl Callback {
    /// What Claude Code is sent in place of the answer that the function did not give.
    pub(crate) fn fallback(&self, input: &Input, ending: &Ending) -> Answer {
        if self.on_failure == FailureMode::Open {
            return Answer::new(self.kind);
        }
        let reason = match ending {
            // An error can quote the very output that is being withheld.
            Ending::Failed(_) if !self.kind.gates => "a hook failed".to_owned(),
            Ending::Failed(cause) => format!("refused because a hook failed: {cause}"),
            _ => format!("a hook gave no answer within {:?}", self.timeout),
        };
        Answer::refusal(self.kind, input, reason)
    }
}
