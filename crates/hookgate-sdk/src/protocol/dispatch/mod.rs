//! Runs the hooks for each of Claude Code's requests, and sees that each gets one answer in time.

mod barrier;
mod calls;
mod joined;
pub mod permission;
mod registry;
mod task;
pub(crate) mod worker_wakeup;

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;

use calls::Calls;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
pub use registry::Registry;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::mpsc;
use tokio::time::{Instant, Sleep, sleep_until};

use super::Outbox;
use crate::Object;
use crate::event::Answer;
use crate::hook::runner::{self, Failure};
use crate::hook::{Context, Function, Observation, Observers, Run, Screen};

/// The most hooks that run at once. Any further one counts as failed.
const MAX_RUNNING: usize = 10_000;

/// A hook at work.
type Call = BoxFuture<'static, Result<Answer, Failure>>;
/// The result of the run with this ticket.
type Finished = (u64, Box<Result<Answer, Failure>>);

pub struct Dispatch {
    registry: Registry,
    calls: Calls,
    running: BTreeMap<u64, Running>,
    unstarted: Vec<(u64, Call, Context)>,
    finishing: mpsc::UnboundedSender<Finished>,
    finished: mpsc::UnboundedReceiver<Finished>,
    /// On one thread a task gains a hook nothing until it waits, so it is first tried on the spot.
    has_one_thread: bool,
    last_ticket: u64,
    /// No run's time is up before this. It is moved on only when it is reached, which spares each
    /// run a timer of its own.
    deadline: Option<Instant>,
    alarm: Pin<Box<Sleep>>,
    /// Why all that can be refused now is.
    refusal: Option<&'static str>,
}

struct Running {
    frame: Object,
    run: Run,
    context: Context,
    /// Those who are told of this run.
    observers: Observers,
    screen: Option<Arc<dyn Screen>>,
}

/// A control request that no callback of ours is there for.
pub struct NotOurs(pub Object);

/// A reason to call [`Dispatch::resume`].
pub struct Due(Option<Finished>);

impl Running {
    fn deadline(&self) -> Instant {
        (self.run.started + self.run.spec.timeout).into()
    }

    fn end(&self, result: Result<Answer, Failure>, outbox: &mut Outbox) {
        let mut answer = self.run.end(&self.observers, result);
        if let Some(screen) = &self.screen {
            screen.answer(&self.run.input, &mut answer);
        }
        outbox.answer(&self.frame, &answer);
    }
}

impl Dispatch {
    /// Must be called on the runtime that is to drive it.
    pub fn new(registry: Registry) -> Self {
        let (finishing, finished) = mpsc::unbounded_channel();
        let mut dispatch = Self {
            registry: Registry::default(),
            calls: Calls::default(),
            running: BTreeMap::new(),
            unstarted: Vec::new(),
            finishing,
            finished,
            has_one_thread: Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread,
            last_ticket: 0,
            deadline: None,
            alarm: Box::pin(sleep_until(Instant::now())),
            refusal: None,
        };
        dispatch.register(registry);
        dispatch
    }

    /// Answers with these callbacks from now on.
    pub fn register(&mut self, registry: Registry) {
        self.calls.use_hooks_of(&registry);
        self.registry = registry;
    }

    /// From now on refuses every event that gates something.
    pub fn refuse_all(&mut self, reason: &'static str) {
        self.refusal = Some(reason);
    }

    /// The session of the last message.
    pub fn session_id(&self) -> &str {
        &self.calls.session_id
    }

    pub fn message(&mut self, frame: &Object) {
        self.calls.note(frame);
        // A message gates nothing. If the failure lasts, the next call is refused.
        let _ = runner::tell(&self.registry.observers, Observation::Message(frame));
    }

    /// Takes up the control request in `frame`, or hands it back.
    pub fn start(&mut self, frame: Object, outbox: &mut Outbox) -> Result<(), NotOurs> {
        let routed = frame.object("request").and_then(|request| {
            let route = self.registry.route(request)?;
            Some((route, self.calls.input(route.kind()?, request)))
        });
        let Some((route, input)) = routed else { return Err(NotOurs(frame)) };
        let observers = &self.registry.observers;
        let unrecorded = route.listener.as_ref().and_then(|spec| spec.report(observers, &input));
        let kind = route.kind().filter(|kind| kind.gates);
        let refused =
            self.refusal.zip(kind).map(|(why, kind)| Answer::refusal(kind, &input, why.into()));
        match (unrecorded.or(refused), &route.callback) {
            (Some(refusal), _) => outbox.answer(&frame, &refusal),
            (None, None) => outbox.answer(&frame, &Object::default()),
            (None, Some(callback)) => {
                let observers =
                    if route.is_joined { Observers::default() } else { observers.clone() };
                let context = Context::new(input.clone(), frame.clone());
                let run = Run::new(Arc::clone(&callback.spec), input);
                let function = self.calls.function(callback, &run);
                let screen = self.registry.screen.clone();
                self.run(Running { frame, run, context, observers, screen }, function, outbox);
            }
        }
        Ok(())
    }

    fn run(&mut self, running: Running, function: Function, outbox: &mut Outbox) {
        if let Some(refusal) = running.run.start(&running.observers) {
            return outbox.answer(&running.frame, &refusal);
        }
        if self.running.len() >= MAX_RUNNING {
            return running.end(Err(Failure::Crowded(MAX_RUNNING)), outbox);
        }
        let (input, context) = (running.run.input.clone(), running.context.clone());
        let mut call = async move { function.call(&input, &context).await }.boxed();
        if self.has_one_thread
            && let Some(result) = (&mut call).now_or_never()
        {
            return self.answer(&running, result, outbox);
        }
        self.last_ticket += 1;
        self.unstarted.push((self.last_ticket, call, running.context.clone()));
        self.deadline = self.deadline.into_iter().chain([running.deadline()]).min();
        self.running.insert(self.last_ticket, running);
    }

    /// Starts a task for each hook that needs one. Each task may wake another thread, which for a
    /// batch is needed only once.
    pub async fn launch(&mut self) {
        let count = self.unstarted.len();
        for (ticket, call, context) in self.unstarted.drain(..) {
            let finishing = self.finishing.clone();
            tokio::spawn(async move {
                if let Some(result) = task::until_abandoned(call, &context).await {
                    // Once the session is over, no answer is wanted.
                    let _ = finishing.send((ticket, Box::new(result)));
                }
            });
        }
        if count > 1 {
            // Quick hooks answer meanwhile, and then share a write.
            tokio::task::yield_now().await;
        }
    }

    /// Waits until a hook has finished or its time is up. Nothing is lost if this is dropped.
    pub async fn due(&mut self) -> Due {
        if let Some(deadline) = self.deadline.filter(|&deadline| deadline != self.alarm.deadline())
        {
            self.alarm.as_mut().reset(deadline);
        }
        tokio::select! {
            biased;
            finished = self.finished.recv() => Due(finished),
            () = &mut self.alarm, if self.deadline.is_some() => Due(None),
        }
    }

    /// Sends the answers that are due.
    pub fn resume(&mut self, Due(mut next): Due, outbox: &mut Outbox) {
        if next.is_none() {
            self.expire(outbox);
        }
        while let Some((ticket, result)) = next {
            if let Some(running) = self.running.remove(&ticket) {
                self.answer(&running, *result, outbox);
            }
            next = self.finished.try_recv().ok();
        }
    }

    fn answer(&self, running: &Running, result: Result<Answer, Failure>, outbox: &mut Outbox) {
        // A hook that blocks its thread can finish late before the deadline has been noticed.
        let result = if Instant::now() < running.deadline() {
            result.map(|answer| self.calls.checked(&running.run, answer))
        } else {
            Err(running.context.time_out())
        };
        running.end(result, outbox);
    }

    fn expire(&mut self, outbox: &mut Outbox) {
        let now = Instant::now();
        self.running.retain(|_, running| {
            let expired = running.deadline() <= now;
            if expired {
                running.end(Err(running.context.time_out()), outbox);
            }
            !expired
        });
        self.deadline = self.running.values().map(Running::deadline).min();
    }

    /// Withdraws the request that `frame` names, and says whether it was one of ours.
    pub fn cancel(&mut self, frame: &Object) -> bool {
        let before = self.running.len();
        self.cancel_where(|request| request.raw("request_id") == frame.raw("request_id"));
        self.running.len() < before
    }

    pub fn is_answering(&self, request_id: &str) -> bool {
        self.running.values().any(|running| running.frame.text("request_id") == Some(request_id))
    }

    /// Cancels all that still runs.
    pub async fn close(self) {
        drop(self);
        // Joined hooks report their cancellation from their own task.
        tokio::task::yield_now().await;
    }

    fn cancel_where(&mut self, is_withdrawn: impl Fn(&Object) -> bool) {
        self.running.retain(|_, running| {
            let withdrawn = is_withdrawn(&running.frame);
            if withdrawn {
                running.run.cancel(&running.observers);
                running.context.cancel();
            }
            !withdrawn
        });
    }
}

impl Drop for Dispatch {
    fn drop(&mut self) {
        self.cancel_where(|_| true);
    }
}
