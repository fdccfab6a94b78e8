//! A hook with its event type erased.

use std::fmt;
use std::future::ready;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::runner::{self, Failure};
use super::{Context, Hook, HookError};
use crate::event::{Answer, Event, Input};

type Erased = dyn Fn(Input, Context) -> BoxFuture<'static, Result<Answer, HookError>> + Send + Sync;

/// A function from any event to its answer.
#[derive(Clone)]
#[doc(hidden)]
pub struct Function {
    erased: Arc<Erased>,
    blocks: bool,
}

impl Function {
    #[doc(hidden)]
    pub fn new<F, Fut>(function: F) -> Self
    where
        F: Fn(Input, Context) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<Answer, HookError>> + Send + 'static,
    {
        let erased = Arc::new(move |input, context| function(input, context).boxed());
        Self { erased, blocks: false }
    }

    pub(super) fn from_hook<E: Event>(hook: impl Hook<E>) -> Self {
        let hook = Arc::new(hook);
        Self::new(move |input, context| {
            let hook = Arc::clone(&hook);
            async move { Ok(hook.call(E::read(input.fields().clone())?, context).await?.0) }
        })
    }

    pub(super) fn blocking(
        function: impl Fn(&Input) -> Result<Answer, HookError> + Send + Sync + 'static,
    ) -> Self {
        Self { blocks: true, ..Self::new(move |input, _| ready(function(&input))) }
    }

    /// Whether it may wait for files and locks, and so has to stay off the application's runtime.
    pub(crate) fn blocks(&self) -> bool {
        self.blocks
    }

    pub(crate) async fn call(&self, input: &Input, context: &Context) -> Result<Answer, Failure> {
        let call = AssertUnwindSafe(async { (self.erased)(input.clone(), context.clone()).await });
        runner::fitting(runner::caught(call.catch_unwind().await)?, input)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Function")
    }
}
