//! What a hook is told beside its event.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::runner::Failure;
use crate::event::Input;
use crate::{Object, Verdict};

/// One run of a hook: the call that it is about, and whether its answer is still wanted.
///
/// The default is never cancelled, which suits a unit test.
#[derive(Clone, Debug, Default)]
pub struct Context(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    /// The event, and the frame in which Claude Code asked.
    asked: Option<(Input, Object)>,
    /// What to say of each rule that is at work, should time run out.
    unfinished: Mutex<Vec<Verdict>>,
    cancelled: AtomicBool,
    cancellation: event_listener::Event,
}

impl Context {
    pub(crate) fn new(input: Input, frame: Object) -> Self {
        Self(Arc::new(Shared { asked: Some((input, frame)), ..Shared::default() }))
    }

    /// A context for a part of this run, which is cancelled on its own.
    pub(crate) fn part(&self) -> Self {
        Self(Arc::new(Shared { asked: self.0.asked.clone(), ..Shared::default() }))
    }

    #[doc(hidden)]
    pub fn frame(&self) -> Option<&Object> {
        self.0.asked.as_ref().map(|(_, frame)| frame)
    }

    /// Does a rule's `work`, during which a timeout is recorded with the verdict `stalled`.
    pub(super) async fn naming<T>(&self, stalled: Verdict, work: impl Future<Output = T>) -> T {
        self.unfinished().push(stalled.clone());
        let result = work.await;
        self.unfinished().retain(|verdict| *verdict != stalled);
        result
    }

    /// Cancels the run because its time is up.
    pub(crate) fn time_out(&self) -> Failure {
        let failure = Failure::TimedOut(self.unfinished().clone());
        self.cancel();
        failure
    }

    fn unfinished(&self) -> MutexGuard<'_, Vec<Verdict>> {
        self.0.unfinished.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        self.0.cancellation.notify(usize::MAX);
    }

    /// The id of the tool call, on events that are about one.
    pub fn tool_use_id(&self) -> Option<&str> {
        self.0.asked.as_ref()?.0.tool_use_id()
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
