//! A hook's call as a task, and under a deadline of its own.

use std::time::Duration;

use tokio::runtime::Handle;
use tokio::time::{Instant, sleep, sleep_until};

use crate::event::{Answer, Input};
use crate::hook::runner::Failure;
use crate::hook::{Callback, Context, Function};

/// How long a cancelled hook has to tidy up before its future is dropped.
const CANCEL_GRACE: Duration = Duration::from_millis(500);

/// The result of `call`, unless that outlasts the cancellation of `context` for too long.
pub(super) async fn until_abandoned<T>(
    call: impl Future<Output = T>,
    context: &Context,
) -> Option<T> {
    let abandoned = async {
        context.cancelled().await;
        Box::pin(sleep(CANCEL_GRACE)).await;
    };
    tokio::select! {
        biased;
        result = call => Some(result),
        () = abandoned => None,
    }
}

/// `function`, with each call as a task of `runtime`. A blocking one stays where it is called.
pub(super) fn spawned(function: Function, runtime: Handle) -> Function {
    if function.blocks() {
        return function;
    }
    Function::new(move |input, context| {
        let function = function.clone();
        let task = runtime
            .spawn(async move { until_abandoned(function.call(&input, &context), &context).await });
        async move { Ok(task.await?.ok_or("it was cancelled")??) }
    })
}

/// Calls `hook` as one part of the run that has the context `whole`.
pub(super) async fn call_in_time(
    hook: &Callback,
    input: &Input,
    whole: &Context,
) -> Result<Answer, Failure> {
    let (context, deadline) = (whole.part(), Instant::now() + hook.spec.timeout);
    tokio::select! {
        biased;
        result = hook.function.call(input, &context) => {
            if Instant::now() < deadline { result } else { Err(context.time_out()) }
        }
        () = async { sleep_until(deadline).await } => Err(context.time_out()),
        () = whole.cancelled() => {
            context.cancel();
            // Whoever runs the whole drops it, and no further hook is to be called meanwhile.
            std::future::pending().await
        }
    }
}
