//! The ways in which a hook can be written.
//!
//! The parameter `Form` only keeps the implementations apart. The compiler infers it.

use std::future::ready;

use futures_util::TryFutureExt;

use super::{Context, Hook, HookError};
use crate::event::{Event, Output};

#[derive(Debug)]
pub enum Async {}
#[derive(Debug)]
pub enum Fallible {}
#[derive(Debug)]
pub enum Plain {}

/// What a closure may return for a `T`: that itself, a `Result` of it, or a future of a `Result`.
pub trait Reply<T, Form> {
    /// The reply as a future.
    fn resolve(self) -> impl Future<Output = Result<T, HookError>> + Send;
}

impl<T, Fut: Future<Output = Result<T, HookError>> + Send> Reply<T, Async> for Fut {
    fn resolve(self) -> impl Future<Output = Result<T, HookError>> + Send {
        self
    }
}

impl<T: Send> Reply<T, Fallible> for Result<T, HookError> {
    fn resolve(self) -> impl Future<Output = Result<T, HookError>> + Send {
        ready(self)
    }
}

impl<T: Send> Reply<T, Plain> for T {
    fn resolve(self) -> impl Future<Output = Result<T, HookError>> + Send {
        ready(Ok(self))
    }
}

/// A [`Hook`], or a function of `(E, Context)` that is not async and returns the event's output or
/// a `Result` of it.
#[diagnostic::on_unimplemented(
    message = "this is not a hook for the event `{E}`",
    note = "a hook takes `(event, Context)` and returns that event's own output",
    note = "wrap an async function that returns `anyhow::Result` in `hookgate::hook::fallible`"
)]
pub trait IntoHook<E: Event, Form> {
    /// The hook.
    fn into_hook(self) -> impl Hook<E>;
}

impl<E: Event, H: Hook<E>> IntoHook<E, Async> for H {
    fn into_hook(self) -> impl Hook<E> {
        self
    }
}

impl<E: Event, F> IntoHook<E, Fallible> for F
where
    F: FnOnce(E, Context) -> Result<Output<E>, HookError> + Clone + Send + Sync + 'static,
{
    fn into_hook(self) -> impl Hook<E> {
        move |event, context| ready(self(event, context))
    }
}

impl<E: Event, F> IntoHook<E, Plain> for F
where
    F: FnOnce(E, Context) -> Output<E> + Clone + Send + Sync + 'static,
{
    fn into_hook(self) -> impl Hook<E> {
        move |event, context| ready(Ok(self(event, context)))
    }
}

/// Makes a hook of an async function that has an error type of its own.
///
/// ```
/// # use hookgate_sdk as hookgate;
/// use hookgate::event::{PreToolUse, PreToolUseOutput};
/// use hookgate::{Context, Hooks, hook::fallible};
///
/// async fn guard(call: PreToolUse, _: Context) -> anyhow::Result<PreToolUseOutput> {
///     anyhow::ensure!(call.command().is_some(), "there is no command");
///     Ok(PreToolUseOutput::default())
/// }
/// let hooks = Hooks::new().on("Bash", fallible(guard));
/// ```
pub fn fallible<E, F, Fut, Error>(function: F) -> impl Hook<E>
where
    E: Event,
    F: FnOnce(E, Context) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Result<Output<E>, Error>> + Send,
    Error: Into<HookError>,
{
    move |event, context| function(event, context).map_err(Into::into)
}
