//! One run of a hook, with no I/O: observe, call, catch, check the shape, fall back, observe.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{
    Callback, DEFAULT_TIMEOUT, Ending, FailureMode, HookError, Observation, Observer, Observers,
    Run, caught,
};
use crate::event::{Answer, Input, Kind};

/// Takes `input` through a whole run of `hook`, which is recorded as `name`.
#[allow(clippy::allow_attributes, dead_code, reason = "the gate is about to call it")]
pub(crate) fn run_once(
    name: &str,
    kind: &'static Kind,
    on_failure: FailureMode,
    input: &Input,
    observer: impl Observer,
    hook: impl FnOnce() -> Result<Answer, HookError>,
) -> Answer {
    let (id, timeout) = (name.into(), DEFAULT_TIMEOUT);
    let callback = Callback { id, kind, pattern: None, timeout, on_failure, function: None };
    let run = Run::new(callback.into(), input.clone());
    let mut observers = Observers::default();
    observers.push(observer);
    if let Err(refusal) = observers.begin(&run, Observation::Started(&run)) {
        return *refusal;
    }
    let answer = catch(|| {
        let answer = hook()?;
        answer.fits(input)?;
        Ok(answer)
    });
    observers.end(&run, answer.map_err(Ending::Failed))
}

/// Does `work`. An error and a panic both give their cause.
pub(crate) fn catch<T>(work: impl FnOnce() -> Result<T, HookError>) -> Result<T, String> {
    caught(catch_unwind(AssertUnwindSafe(work)))
}
