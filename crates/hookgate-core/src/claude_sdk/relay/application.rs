//! The application's callbacks, as functions that ask it over the control protocol.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hookgate_sdk::event::{Answer, Input};
use hookgate_sdk::hook::runner::Failure;
use hookgate_sdk::hook::{Context, Function, HookError};
use hookgate_sdk::internal::Kind;
use hookgate_sdk::protocol::{Outbox, Reply};
use hookgate_sdk::{Object, Origin, Verdict};
use tokio::sync::{mpsc, oneshot};

use super::answer;

/// Sets our ids apart from the SDKs', which are `hook_N` and `req_N`.
pub(super) const ID_PREFIX: &str = "hookgate_";

/// The body of a reply, or the error that a callback raised.
type Replied = Result<Option<Object>, String>;

pub(super) enum Command {
    Ask(Object, oneshot::Sender<Replied>),
    Withdraw(String),
}

/// One of the application's hook callbacks.
pub(super) struct Callback {
    pub(super) id: String,
    /// Its event, matcher and position. The wire has no other name for it.
    pub(super) name: String,
    pub(super) kind: &'static Kind,
    /// Whether an error or a wrong answer is a failure, and not left to Claude Code to ignore.
    pub(super) is_strict: bool,
    pub(super) may_rewrite: bool,
}

#[derive(Clone)]
pub(super) struct Caller {
    commands: mpsc::UnboundedSender<Command>,
    last_id: Arc<AtomicU64>,
}

/// The requests that the application has yet to answer.
pub(super) struct Application {
    pub(super) commands: mpsc::UnboundedReceiver<Command>,
    /// `None` once it can answer no more.
    waiting: Option<HashMap<String, oneshot::Sender<Replied>>>,
}

pub(super) fn channel() -> (Caller, Application) {
    let (sender, commands) = mpsc::unbounded_channel();
    let caller = Caller { commands: sender, last_id: Arc::default() };
    (caller, Application { commands, waiting: Some(HashMap::new()) })
}

impl Caller {
    pub(super) fn hook(&self, callback: Callback) -> Function {
        let shared = Arc::new((self.clone(), callback));
        Function::new(move |input, context| {
            let shared = Arc::clone(&shared);
            async move {
                let (caller, callback) = &*shared;
                let frame = caller.hook_request(callback, &input, &context);
                callback.answer(caller.ask(frame, &context).await?, &input)
            }
        })
    }

    /// Claude Code's own request goes on as it is, under its own id.
    pub(super) fn can_use_tool(&self) -> Function {
        let caller = self.clone();
        Function::new(move |_, context| {
            let caller = caller.clone();
            async move {
                let frame = context.frame().cloned().unwrap_or_default();
                let body = caller.ask(frame, &context).await?;
                let body =
                    body.map_err(|error| format!("`can_use_tool` raised an error: {error}"))?;
                Ok(answer::of_can_use_tool(body.as_ref())
                    .map_err(|mistake| format!("`can_use_tool` {mistake}"))?)
            }
        })
    }

    /// Claude Code's request with all its keys, but for this callback and this input.
    fn hook_request(&self, callback: &Callback, input: &Input, context: &Context) -> Object {
        let frame = context.frame().cloned().unwrap_or_default();
        let request =
            frame.object("request").filter(|request| request.raw("callback_id").is_some());
        let request = request.cloned().unwrap_or_else(|| {
            Object::default()
                .with("subtype", "hook_callback")
                .with("tool_use_id", input.tool_use_id())
        });
        let request =
            request.with("callback_id", &*callback.id).with_raw("input", input.fields().as_json());
        let id = format!("{ID_PREFIX}{}", self.last_id.fetch_add(1, Ordering::Relaxed));
        frame
            .with_raw("request", "{}")
            .with("request_id", id)
            .with_raw("request", request.as_json())
    }

    async fn ask(&self, frame: Object, context: &Context) -> Result<Replied, Failure> {
        let (reply, replied) = oneshot::channel();
        let id = frame.text("request_id").unwrap_or_default().to_owned();
        let _withdrawal = Withdrawal(self, id);
        let _ = self.commands.send(Command::Ask(frame, reply));
        let replied =
            tokio::select! { replied = replied => replied.ok(), () = context.cancelled() => None };
        replied.ok_or_else(|| Failure::Invalid("the application can no longer answer".into()))
    }
}

/// Withdraws a request that is still open when its future ends, however that comes about.
struct Withdrawal<'a>(&'a Caller, String);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        let _ = self.0.commands.send(Command::Withdraw(std::mem::take(&mut self.1)));
    }
}

impl Callback {
    fn answer(&self, replied: Replied, input: &Input) -> Result<Answer, HookError> {
        let name = &self.name;
        let body = match replied {
            Ok(body) => body,
            Err(error) if !self.is_strict => {
                // Claude Code would have said so, and the SDK passes stderr on.
                let _ = writeln!(
                    io::stderr(),
                    "hookgate: the callback {name} raised an error: {error}"
                );
                return Ok(Answer::new(self.kind));
            }
            // This is how Python's SDK trips over a callback that returns nothing.
            Err(error) if error.starts_with("'NoneType' object has no attribute 'items'") => None,
            Err(error) => {
                return Err(format!("the callback {name} raised an error: {error}").into());
            }
        };
        let read = answer::of_hook(self.kind, input, body.as_ref()).and_then(|answer| {
            let rewrites = answer.input.is_some() || answer.output.is_some();
            if rewrites && !self.may_rewrite { Err(answer::Mistake::Unjoined) } else { Ok(answer) }
        });
        let mut answer = match read {
            Ok(answer) => answer,
            Err(mistake) if self.is_strict => {
                return Err(Failure::Invalid(format!("the callback {name} {mistake}")).into());
            }
            // What could decide or rewrite a call is never passed on unread.
            Err(_) if self.kind.guards() => Answer::new(self.kind),
            Err(_) => {
                let unknown = body.and_then(|body| body.deserialize().ok()).unwrap_or_default();
                Answer { unknown, ..Answer::new(self.kind) }
            }
        };
        if let decision @ Some(_) = answer.decision() {
            let reason = answer.reason().map(Into::into);
            answer.verdicts = vec![Verdict::new(Origin::Code, name.clone(), decision, reason)];
        }
        Ok(answer)
    }
}

impl Application {
    pub(super) fn handle(&mut self, command: Command, outbox: &mut Outbox) {
        let Some(waiting) = &mut self.waiting else { return };
        match command {
            Command::Ask(frame, reply) => {
                waiting.insert(frame.text("request_id").unwrap_or_default().into(), reply);
                outbox.send(&frame);
            }
            Command::Withdraw(id) => {
                if waiting.remove(&id).is_some() {
                    outbox.cancel(&id);
                }
            }
        }
    }

    /// Hands `reply` to the function that waits for it, and says whether the request was ours.
    pub(super) fn settle(&mut self, reply: Reply<'_>) -> bool {
        let id = reply.request_id();
        let Some(waiting) = self.waiting.as_mut().and_then(|waiting| waiting.remove(id)) else {
            return id.starts_with(ID_PREFIX);
        };
        let _ = waiting.send(reply.result().map(Option::<&Object>::cloned).map_err(String::from));
        true
    }

    /// Fails the requests that are open, and all that follow.
    pub(super) fn hang_up(&mut self) {
        self.waiting = None;
    }
}
