//! The task that reads, routes and writes every frame of a session.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until, timeout};

use super::dispatch::Dispatch;
use super::inbox::{Item, Post, Status};
use super::lines::{Lines, MAX_LINE};
use super::process::{EXIT_GRACE, Process};
use super::turns::Turns;
use super::{Error, nudge};
use crate::Object;
use crate::event::Answer;
use crate::protocol::outbox::Outbox;

/// The most that is read at once. Answering a few requests at a time lets Claude Code work on those
/// answers while we work on the next.
const READ_SIZE: usize = 16 << 10;
/// How long output is still read after the process has ended. A child of it may hold the pipe.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// What the client and the running hooks ask of the connection.
#[derive(Debug)]
pub(super) enum Order {
    Prompt(String),
    Request(Value, oneshot::Sender<Result<Object, String>>),
    Finished(u64, Result<Box<Answer>, String>),
}

pub(super) struct Connection {
    dispatch: Dispatch,
    turns: Turns,
    post: Post,
    outbox: Outbox,
    lines: Lines,
    requests: HashMap<String, oneshot::Sender<Result<Object, String>>>,
    last_request: u64,
}

impl Connection {
    pub(super) fn new(dispatch: Dispatch, turns: Turns, post: Post) -> Self {
        let (outbox, lines, requests) = Default::default();
        Self { dispatch, turns, post, outbox, lines, requests, last_request: 0 }
    }

    /// Serves the session until its process has ended.
    pub(super) async fn run(
        mut self,
        mut process: Process,
        mut orders: mpsc::UnboundedReceiver<Order>,
        status: Arc<Status>,
    ) {
        let _nudging = nudge::start();
        let failure = self.serve(&mut process, &mut orders).await.err();
        process.lifeline.cut();
        // Stdin stays open to the last: once it closes, Claude Code skips the hooks that it can.
        let exit = match process.exit.is_terminated() {
            true => None,
            false => timeout(2 * EXIT_GRACE, &mut process.exit).await.ok().and_then(Result::ok),
        };
        let error = failure.or(exit).unwrap_or(Error::Exited { status: None, stderr: "".into() });
        tracing::debug!(%error, "the session is over");
        status.fail(error);
    }

    async fn serve(
        &mut self,
        process: &mut Process,
        orders: &mut mpsc::UnboundedReceiver<Order>,
    ) -> Result<(), Error> {
        let mut chunk = Vec::with_capacity(READ_SIZE);
        let mut alarm = pin!(sleep_until(Instant::now()));
        let exit = loop {
            let deadline = self.dispatch.deadline();
            if let Some(deadline) = deadline.filter(|it| *it != alarm.deadline()) {
                alarm.as_mut().reset(deadline);
            }
            let unwritten = self.outbox.unwritten();
            tokio::select! {
                biased;
                Some(order) = orders.recv() => {
                    self.obey(order);
                    while let Ok(order) = orders.try_recv() {
                        self.obey(order);
                    }
                }
                // After a failed write, the end of its output will tell what became of the process.
                written = process.stdin.write(unwritten), if !unwritten.is_empty() => {
                    self.outbox.advance(written.unwrap_or(unwritten.len()));
                }
                () = &mut alarm, if deadline.is_some() => self.dispatch.expire(&mut self.outbox),
                read = process.stdout.read_buf(&mut chunk), if unwritten.len() < MAX_LINE => {
                    let Ok(1..) = read else { return self.read(&mut b"\n".to_vec()) };
                    self.read(&mut chunk)?;
                    if self.dispatch.launch() > 1 {
                        // Quick hooks answer meanwhile, and then share a write.
                        tokio::task::yield_now().await;
                    }
                }
                exit = &mut process.exit => break exit.unwrap_or(Error::Closed),
            }
        };
        let rest = async {
            while let Ok(1..) = process.stdout.read_buf(&mut chunk).await {
                self.read(&mut chunk)?;
            }
            self.read(&mut b"\n".to_vec())
        };
        timeout(LAST_WORDS, rest).await.unwrap_or(Ok(())).and(Err(exit))
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Finished(ticket, result) => {
                self.dispatch.finish(ticket, result.map(|answer| *answer), &mut self.outbox);
            }
            Order::Prompt(text) => self.turns.prompt(text, &mut self.outbox),
            Order::Request(request, reply) => {
                self.last_request += 1;
                let id = format!("req_{}", self.last_request);
                self.outbox.request(&id, request);
                self.requests.retain(|_, reply| !reply.is_closed());
                self.requests.insert(id, reply);
            }
        }
    }

    /// Routes the frames that `chunk` completes, and empties it.
    fn read(&mut self, chunk: &mut Vec<u8>) -> Result<(), Error> {
        let mut rest = chunk.as_slice();
        while let Some(line) = self.lines.next(&mut rest)? {
            if line.trim_ascii().is_empty() {
                continue;
            }
            match Object::from_bytes(line) {
                Ok(frame) => self.route(frame)?,
                Err(error) => tracing::warn!(%error, "skipped a line that is not a frame"),
            }
        }
        chunk.clear();
        Ok(())
    }

    fn route(&mut self, frame: Object) -> Result<(), Error> {
        match frame.text("type") {
            Some("control_request") => self.dispatch.start(frame, &mut self.outbox),
            Some("control_cancel_request") => self.dispatch.cancel(&frame),
            Some("control_response") => frame.object("response").map_or((), |it| self.settle(it)),
            Some("keep_alive") => {}
            _ => {
                self.dispatch.message(&frame);
                let idle = self.turns.note(&frame, &mut self.outbox);
                self.post.send(Item::Frame(frame))?;
                idle.map_or(Ok(()), |turn| self.post.send(Item::Idle(turn)))?;
            }
        }
        Ok(())
    }

    fn settle(&mut self, response: &Object) {
        let Some(reply) = response.text("request_id").and_then(|id| self.requests.remove(id))
        else {
            return;
        };
        let result = match response.text("subtype") {
            Some("success") => Ok(response.object("response").cloned().unwrap_or_default()),
            _ => Err(response.text("error").unwrap_or("it gave no reason").to_owned()),
        };
        if result.as_ref().is_ok_and(resumes_deferred_call) {
            self.turns.begin();
        }
        let _ = reply.send(result);
    }
}

/// Whether `reply`, to `initialize`, says that a turn begins without a prompt.
pub(super) fn resumes_deferred_call(reply: &Object) -> bool {
    reply.get("resumes_deferred_tool") == Some(true)
}
