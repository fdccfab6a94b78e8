//! Runs the hook for each of Claude Code's requests, and sees that each gets one answer in time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use super::calls::Calls;
use super::connection::Order;
use super::registry::Registry;
use crate::Object;
use crate::event::{Answer, Input};
use crate::hook::{Callback, Context, Ending, Observation, Observers, Run};
use crate::protocol::outbox::Outbox;

/// How long a cancelled hook has to tidy up before its future is dropped.
const CANCEL_GRACE: Duration = Duration::from_millis(500);
/// The most hooks that run at once. Any further one counts as failed.
const MAX_RUNNING: usize = 10_000;

/// A hook at work. It gives its answer, or the cause of its failure.
type Call = BoxFuture<'static, Result<Answer, String>>;

pub(super) struct Dispatch {
    registry: Registry,
    observers: Observers,
    calls: Calls,
    orders: mpsc::UnboundedSender<Order>,
    running: BTreeMap<u64, Running>,
    unstarted: Vec<(u64, Call, Context)>,
    /// On one thread a task gains a hook nothing until it waits, so it is first tried on the spot.
    has_one_thread: bool,
    last_ticket: u64,
    /// No run's time is up before this. It is moved on only when it is reached, which spares each
    /// run a timer of its own.
    deadline: Option<Instant>,
}

struct Running {
    frame: Object,
    run: Run,
    context: Context,
}

impl Running {
    fn deadline(&self) -> Instant {
        (self.run.started + self.run.callback.timeout).into()
    }
}

impl Dispatch {
    pub(super) fn new(
        registry: Registry,
        observers: Observers,
        orders: mpsc::UnboundedSender<Order>,
    ) -> Self {
        let (calls, running) = (Calls::new(&registry), BTreeMap::new());
        Self {
            registry,
            observers,
            calls,
            orders,
            running,
            unstarted: Vec::new(),
            has_one_thread: Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread,
            last_ticket: 0,
            deadline: None,
        }
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub(super) fn message(&mut self, frame: &Object) {
        self.calls.note(frame);
        // A message gates nothing. If the failure lasts, the next call is refused.
        let _ = self.observers.tell(Observation::Message(frame));
    }

    /// Takes up the control request in `frame`.
    pub(super) fn start(&mut self, frame: Object, outbox: &mut Outbox) {
        let run = match self.read(&frame) {
            Ok((callback, input)) => Run::new(callback, input),
            Err(cause) => return outbox.error(&frame, &cause),
        };
        let observation = match run.callback.function {
            Some(_) => Observation::Started(&run),
            None => Observation::Event(&run.input),
        };
        if let Err(refusal) = self.observers.begin(&run, observation) {
            return outbox.answer(&frame, &refusal);
        }
        let Some(function) = self.calls.function(&run) else {
            return outbox.answer(&frame, &Answer::new(run.callback.kind));
        };
        if self.running.len() >= MAX_RUNNING {
            let crowded = Ending::Failed(format!("{MAX_RUNNING} hooks are running already"));
            return outbox.answer(&frame, &self.observers.end(&run, Err(crowded)));
        }

        let (input, context) = (run.input.clone(), Context::new(run.input.clone()));
        let running = Running { frame, run, context: context.clone() };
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
    /// batch is needed only once. Gives their number.
    pub(super) fn launch(&mut self) -> usize {
        let count = self.unstarted.len();
        for (ticket, call, context) in self.unstarted.drain(..) {
            let orders = self.orders.clone();
            tokio::spawn(async move {
                let abandoned = async {
                    context.cancelled().await;
                    Box::pin(sleep(CANCEL_GRACE)).await;
                };
                tokio::select! {
                    biased;
                    result = call => {
                        let _ = orders.send(Order::Finished(ticket, result.map(Box::new)));
                    }
                    () = abandoned => {}
                }
            });
        }
        count
    }

    fn read(&self, frame: &Object) -> Result<(Arc<Callback>, Input), String> {
        let request = frame.object("request").ok_or("the frame holds no request")?;
        match request.text("subtype").unwrap_or_default() {
            "hook_callback" => {
                let id = request.text("callback_id").unwrap_or_default();
                let callback =
                    self.registry.hook(id).ok_or_else(|| format!("no hook is `{id}`"))?;
                Ok((Arc::clone(callback), Calls::hook_input(callback, request)))
            }
            "can_use_tool" => {
                let chain = self.registry.chain().ok_or("no `can_use_tool` is registered")?;
                Ok((Arc::clone(chain), self.calls.tool_request(request)))
            }
            other => Err(format!("requests of the subtype `{other}` are not supported")),
        }
    }

    pub(super) fn finish(
        &mut self,
        ticket: u64,
        result: Result<Answer, String>,
        outbox: &mut Outbox,
    ) {
        if let Some(running) = self.running.remove(&ticket) {
            self.answer(&running, result, outbox);
        }
    }

    fn answer(&self, running: &Running, result: Result<Answer, String>, outbox: &mut Outbox) {
        // A hook that blocks its thread can finish late before the deadline has been noticed.
        let result = match Instant::now() < running.deadline() {
            true => result.map_err(Ending::Failed),
            false => Err(Ending::TimedOut),
        };
        let result = result.map(|answer| self.calls.checked(&running.run, answer));
        outbox.answer(&running.frame, &self.observers.end(&running.run, result));
    }

    /// Answers for the runs whose time is up.
    pub(super) fn expire(&mut self, outbox: &mut Outbox) {
        let now = Instant::now();
        self.running.retain(|_, running| {
            let expired = running.deadline() <= now;
            if expired {
                let answer = self.observers.end(&running.run, Err(Ending::TimedOut));
                outbox.answer(&running.frame, &answer);
                running.context.cancel();
            }
            !expired
        });
        self.deadline = self.running.values().map(Running::deadline).min();
    }

    /// Withdraws the request that `frame` names.
    pub(super) fn cancel(&mut self, frame: &Object) {
        self.cancel_where(|request| request.raw("request_id") == frame.raw("request_id"));
    }

    fn cancel_where(&mut self, is_withdrawn: impl Fn(&Object) -> bool) {
        self.running.retain(|_, running| {
            let withdrawn = is_withdrawn(&running.frame);
            if withdrawn {
                self.observers.cancel(&running.run);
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
