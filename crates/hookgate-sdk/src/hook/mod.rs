//! Hooks: functions of an event, how they are registered, and how several become one.

mod callback;
mod closure;
mod context;
mod function;
mod hooks;
pub(crate) mod join;
mod matcher;
mod observer;
#[doc(hidden)]
pub mod pattern;
#[doc(hidden)]
pub mod rules;
#[doc(hidden)]
pub mod runner;

pub use closure::{IntoHook, Reply, fallible};
pub use context::Context;
pub use hooks::Hooks;
#[doc(hidden)]
pub use hooks::Screen;
pub use matcher::{FailureMode, Matcher};
pub use observer::{Ending, Observation, Observer, Run};
pub use pattern::MatcherError;
pub use rules::Rules;
#[doc(hidden)]
pub use {
    callback::Callback,
    function::Function,
    matcher::Group,
    pattern::{MAX_TIMEOUT, likely_meant},
};
#[cfg(feature = "client")]
pub(crate) use {callback::HookSpec, observer::Observers};

use crate::event::{Event, Output};

/// Any error that a hook or an observer returns. `?` converts into it, also from an
/// `anyhow::Error`, and so does a string.
pub type HookError = Box<dyn std::error::Error + Send + Sync>;

/// Answers the event `E`.
///
/// Every async closure and async function of `(E, Context)` is a hook, and [`IntoHook`] makes one of
/// those that are not async. A closure is cloned for each call, captures included, so share state
/// through an [`Arc`](std::sync::Arc). Like any async code a hook must not block its thread.
pub trait Hook<E: Event>: Send + Sync + 'static {
    /// Answers one event.
    fn call(
        &self,
        event: E,
        context: Context,
    ) -> impl Future<Output = Result<Output<E>, HookError>> + Send;
}

impl<E, F, Fut> Hook<E> for F
where
    E: Event,
    F: FnOnce(E, Context) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Result<Output<E>, HookError>> + Send,
{
    fn call(&self, event: E, context: Context) -> impl Future<Output = Fut::Output> + Send {
        self.clone()(event, context)
    }
}
