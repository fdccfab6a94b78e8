//! What a hook is told beside its event.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::event::Input;

/// One run of a hook: the call that it is about, and whether its answer is still wanted.
///
/// The default is never cancelled, which suits a unit test.
#[derive(Clone, Debug, Default)]
pub struct Context(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    input: Option<Input>,
    cancelled: AtomicBool,
    cancellation: event_listener::Event,
}

impl Context {
    pub(crate) fn new(input: Input) -> Self {
        Self(Arc::new(Shared { input: Some(input), ..Shared::default() }))
    }

    pub(crate) fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        self.0.cancellation.notify(usize::MAX);
    }

    /// The id of the tool call, on events that are about one.
    pub fn tool_use_id(&self) -> Option<&str> {
        self.0.input.as_ref()?.tool_use_id()
    }

    /// Whether the answer is no longer wanted.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::SeqCst)
    }

    /// Waits until the answer is no longer wanted: Claude Code has withdrawn the request, the
    /// hook's time is up, or the session is over.
    ///
    /// The hook then has half a second to tidy up before its future is dropped.
    pub async fn cancelled(&self) {
        let cancellation = self.0.cancellation.listen();
        if !self.is_cancelled() {
            cancellation.await;
        }
    }
}
