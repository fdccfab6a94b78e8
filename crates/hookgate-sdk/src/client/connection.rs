//! The task that reads, routes and writes every frame of a session.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::inbox::{InboxSender, Item, Status};
use super::mcp::Servers;
use super::process::{DRAIN_TIMEOUT, EXIT_GRACE, Exit, Watchdog};
use super::turns::Turns;
use super::{Error, Prompt};
use crate::Object;
use crate::hook::Screen;
use crate::protocol::dispatch::{Dispatch, NotOurs};
use crate::protocol::{Activity, FrameKind, Reply, Transport, mcp};

/// What the client and its MCP servers ask of the connection.
#[derive(Debug)]
pub(super) enum Command {
    Prompt(Prompt),
    Request(Object, oneshot::Sender<Result<Object, String>>),
    /// The reply to the MCP message in this frame.
    #[cfg_attr(not(feature = "mcp"), expect(dead_code, reason = "no server can be added"))]
    McpReply(Object, Object),
}

pub(super) struct Connection<R, W> {
    pub(super) transport: Transport<R, W>,
    pub(super) dispatch: Dispatch,
    pub(super) turns: Turns,
    pub(super) inbox: InboxSender,
    pub(super) servers: Servers,
    pub(super) screen: Option<Arc<dyn Screen>>,
    pub(super) requests: HashMap<String, oneshot::Sender<Result<Object, String>>>,
    pub(super) last_request: u64,
}

impl<R: AsyncRead + Unpin, W: AsyncWrite + Unpin> Connection<R, W> {
    /// Serves the session until its `exit`, or the end of its output.
    pub(super) async fn run(
        mut self,
        mut commands: mpsc::UnboundedReceiver<Command>,
        mut exit: oneshot::Receiver<Exit>,
        watchdog: Option<Watchdog>,
        status: Arc<Status>,
    ) {
        let mut failure = self.serve(&mut commands, &mut exit).await.err();
        if let Some(watchdog) = watchdog.filter(|_| !exit.is_terminated()) {
            watchdog.trigger();
            // Stdin stays open to the last: once it closes, Claude Code skips the hooks that it can.
            let exit = timeout(2 * EXIT_GRACE, exit).await.ok().and_then(Result::ok);
            failure = failure.or(exit.map(Error::from));
        }
        let error = failure.unwrap_or_else(|| Exit::default().into());
        tracing::debug!(%error, "the session is over");
        status.fail(error);
        self.dispatch.close().await;
    }

    async fn serve(
        &mut self,
        commands: &mut mpsc::UnboundedReceiver<Command>,
        exit: &mut oneshot::Receiver<Exit>,
    ) -> Result<(), Error> {
        let exit = loop {
            tokio::select! {
                biased;
                due = self.dispatch.due() => self.dispatch.resume(due, &mut self.transport.outbox),
                Some(command) = commands.recv() => self.handle(command),
                activity = self.transport.exchange(true) => match activity {
                    Activity::Read => {
                        self.read()?;
                        self.dispatch.launch().await;
                    }
                    Activity::Ended => return self.read(),
                    // After a failed write, the end of its output tells what became of the process.
                    Activity::Wrote | Activity::Broken => {}
                },
                exit = &mut *exit => break exit.map_or(Error::Closed, Error::from),
            }
        };
        let rest = async {
            while self.transport.is_open() {
                self.transport.exchange(true).await;
                self.read()?;
            }
            Ok(())
        };
        timeout(DRAIN_TIMEOUT, rest).await.unwrap_or(Ok(())).and(Err(exit))
    }

    fn handle(&mut self, command: Command) {
        let outbox = &mut self.transport.outbox;
        match command {
            Command::Prompt(prompt) => self.turns.prompt(prompt, outbox),
            Command::Request(request, reply) => {
                self.last_request += 1;
                let id = format!("req_{}", self.last_request);
                outbox.request(&id, &request);
                self.requests.retain(|_, reply| !reply.is_closed());
                self.requests.insert(id, reply);
            }
            Command::McpReply(frame, message) => {
                let body = Object::default().with_raw(mcp::REPLY, message.as_json());
                let screen = self.screen.as_ref().filter(|_| mcp::is_failure(&body));
                let masked =
                    screen.and_then(|screen| screen.mcp_failure(&body, self.dispatch.session_id()));
                outbox.answer(&frame, &masked.unwrap_or(body));
            }
        }
    }

    fn read(&mut self) -> Result<(), Error> {
        while let Some(line) = self.transport.line()? {
            // Nothing is passed on from here, so the line is parsed in place.
            match Object::from_bytes(line) {
                Ok(frame) => self.route(frame)?,
                Err(error) => tracing::warn!(%error, "skipped a line that is not a frame"),
            }
        }
        Ok(())
    }

    fn route(&mut self, frame: Object) -> Result<(), Error> {
        let outbox = &mut self.transport.outbox;
        match FrameKind::of(&frame) {
            FrameKind::Request => {
                let started = self.dispatch.start(frame, outbox);
                if let Err(NotOurs(frame)) = started.or_else(|other| self.servers.take(other)) {
                    outbox.error(&frame, "nothing is registered for this request");
                }
            }
            FrameKind::Cancel => drop(self.dispatch.cancel(&frame)),
            FrameKind::Reply(reply) => self.settle(reply),
            FrameKind::KeepAlive => {}
            FrameKind::Message => {
                self.dispatch.message(&frame);
                let idle = self.turns.note(&frame, outbox);
                self.inbox.send(Item::Frame(frame))?;
                idle.map_or(Ok(()), |turn| self.inbox.send(Item::Idle(turn)))?;
            }
        }
        Ok(())
    }

    fn settle(&mut self, reply: Reply<'_>) {
        let Some(waiting) = self.requests.remove(reply.request_id()) else { return };
        let result = reply.result().map(|body| body.cloned().unwrap_or_default());
        if result.as_ref().is_ok_and(crate::protocol::resumes_deferred_call) {
            self.turns.begin();
        }
        // Whoever asked may have stopped waiting.
        let _ = waiting.send(result.map_err(String::from));
    }
}
