//! One run of a hook, with no I/O: observe, call, catch, check the shape, fall back, observe.

use std::any::Any;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::callback::HookSpec;
use super::{Ending, FailureMode, HookError, Observation, Observer, Run};
use crate::event::{Answer, Input};
use crate::{Decision, Verdict};

/// Why a hook has no answer to send.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    #[error("{}", with_causes(&**.0))]
    Error(Arc<dyn Error + Send + Sync>),
    #[error("panicked: {0}")]
    Panic(String),
    /// Claude Code would ignore the answer. The words are ours, and quote no output.
    #[error("{0}")]
    Invalid(String),
    /// With a verdict for each rule that was still at work.
    #[error("it gave no answer in time")]
    TimedOut(Vec<Verdict>),
    #[error("{0} hooks are running already")]
    Crowded(usize),
}

impl From<HookError> for Failure {
    fn from(error: HookError) -> Self {
        error.downcast().map_or_else(|error| Self::Error(error.into()), |failure| *failure)
    }
}

pub fn with_causes(error: &dyn Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}

/// Does `work`, and takes a panic for a failure.
pub fn catch<T>(work: impl FnOnce() -> Result<T, HookError>) -> Result<T, Failure> {
    caught(catch_unwind(AssertUnwindSafe(work)))
}

pub(super) fn caught<T>(
    result: Result<Result<T, HookError>, Box<dyn Any + Send>>,
) -> Result<T, Failure> {
    let result = result.map_err(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or_else(|| panic.downcast_ref::<&str>().copied());
        Failure::Panic(message.unwrap_or("no message").into())
    });
    Ok(result??)
}

pub(super) fn fitting(answer: Answer, input: &Input) -> Result<Answer, Failure> {
    answer.fits(input).map(|()| answer).map_err(|misfit| Failure::Invalid(misfit.to_string()))
}

pub(crate) fn tell(observer: &impl Observer, observation: Observation<'_>) -> Result<(), Failure> {
    catch(|| observer.observe(observation))
        .inspect_err(|failure| tracing::error!(%failure, "observer failed"))
}

impl HookSpec {
    /// Reports the event. Gives a refusal if it must not go on unrecorded.
    pub(crate) fn report(&self, observer: &impl Observer, input: &Input) -> Option<Answer> {
        self.unrecorded(input, &tell(observer, Observation::Event(input)).err()?)
    }

    fn unrecorded(&self, input: &Input, failure: &Failure) -> Option<Answer> {
        let reason = format!("refused because it could not be recorded: {failure}");
        (self.kind.gates && self.on_failure == FailureMode::Closed)
            .then(|| Answer::refusal(self.kind, input, reason))
    }
}

impl Run {
    /// Reports the start. Gives a refusal if the hook must not run unrecorded.
    pub(crate) fn start(&self, observer: &impl Observer) -> Option<Answer> {
        tracing::trace!(callback = self.callback_id(), event = self.event(), "hook started");
        self.spec.unrecorded(&self.input, &tell(observer, Observation::Started(self)).err()?)
    }

    /// Reports the end, and gives the answer to send.
    pub(crate) fn end(&self, observer: &impl Observer, result: Result<Answer, Failure>) -> Answer {
        match result {
            Ok(answer) => self.conclude(observer, answer, None),
            Err(failure) => {
                self.conclude(observer, self.spec.fallback(&self.input, &failure), Some(&failure))
            }
        }
    }

    /// Like [`end`](Self::end), where `answer` already stands in for any `failure`.
    pub(crate) fn conclude(
        &self,
        observer: &impl Observer,
        answer: Answer,
        failure: Option<&Failure>,
    ) -> Answer {
        let (callback, event, call) = (self.callback_id(), self.event(), self.input.tool_use_id());
        if let Some(failure) = failure {
            tracing::warn!(callback, event, call, %failure, "hook failed");
        }
        tracing::debug!(callback, event, call, decision = ?answer.decision(), "hook ended");
        let report = |answer: &Answer, failure: Option<&Failure>| {
            let ending = &match failure {
                None => Ending::Answered,
                Some(Failure::TimedOut(_)) => Ending::TimedOut,
                Some(failure) => Ending::Failed(failure.to_string()),
            };
            tell(observer, Observation::Ended { run: self, ending, answer: Some(answer) })
        };
        if let Err(unrecorded) = report(&answer, failure)
            && answer.decision() != Some(Decision::Deny)
            && let Some(refusal) = self.spec.unrecorded(&self.input, &unrecorded)
        {
            // Observers that did take the first answer down must learn that it was not sent.
            let _ = report(&refusal, Some(&unrecorded));
            return refusal;
        }
        answer
    }

    /// Reports that the answer is no longer wanted.
    pub(crate) fn cancel(&self, observer: &impl Observer) {
        tracing::debug!(callback = self.callback_id(), event = self.event(), "hook cancelled");
        let ending = &Ending::Cancelled;
        // Nothing is sent, so there is nothing that a failure here could refuse.
        let _ = tell(observer, Observation::Ended { run: self, ending, answer: None });
    }
}
