//! Routes every frame between the application and Claude Code.

use std::collections::HashMap;
use std::pin::pin;
use std::process::ExitStatus;

use hookgate_sdk::client::process::{DRAIN_TIMEOUT, Exit, OwnerFile, REPORTS_STATE, Watchdog};
use hookgate_sdk::protocol::dispatch::{Dispatch, NotOurs, Registry};
use hookgate_sdk::protocol::{Activity, Frame, FrameKind, Reply, Transport, mcp};
use hookgate_sdk::{Object, protocol};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until, timeout};

use super::Error;
use super::application::{self, Application, Caller};
use super::idle::Idle;
use super::setup::Setup;
use crate::agent::claude::Claude;

/// While this much waits for one side, the other is not read.
const MAX_BACKLOG: usize = 16 << 20;
/// The id of the `initialize` that is sent for an application that sends none.
const OWN_INITIALIZE: &str = "hookgate_initialize";

pub(super) struct Session<'a, R, W> {
    application: &'a mut Transport<R, W>,
    claude: Transport<R, W>,
    dispatch: Dispatch,
    setup: Setup,
    caller: Caller,
    callbacks: Application,
    owner: OwnerFile,
    watchdog: &'a Watchdog,
    stage: Stage,
    /// Claude Code's requests that the application has been left to answer, by their id.
    passed_on: HashMap<String, Object>,
    idle: Idle,
    /// Whether the application knows the frames that say when Claude Code is idle.
    reads_state: bool,
    /// Whether Claude Code is new enough to attach nothing to a prompt that is marked as verbatim.
    honours_verbatim: bool,
}

enum Stage {
    New,
    /// No prompt may pass before the hooks are confirmed.
    Initializing {
        id: String,
        held: Vec<Frame>,
    },
    Guarded,
    /// Claude Code is being ended: for this error, or because the application is gone.
    Ending(Option<Error>),
}

impl<'a, R: AsyncRead + Unpin, W: AsyncWrite + Unpin> Session<'a, R, W> {
    pub(super) fn new(
        application: &'a mut Transport<R, W>,
        claude: Transport<R, W>,
        setup: Setup,
        owner: OwnerFile,
        watchdog: &'a Watchdog,
    ) -> Self {
        let (caller, callbacks) = application::channel();
        Self {
            application,
            claude,
            dispatch: Dispatch::new(Registry::default()),
            setup,
            caller,
            callbacks,
            owner,
            watchdog,
            stage: Stage::New,
            passed_on: HashMap::new(),
            idle: Idle::default(),
            reads_state: std::env::var_os(REPORTS_STATE).is_some(),
            honours_verbatim: false,
        }
    }

    /// Serves both sides until Claude Code's `exit`. `gone` tells that the application has died.
    pub(super) async fn run(
        mut self,
        mut exit: oneshot::Receiver<Exit>,
        gone: impl Future<Output = ()>,
    ) -> Result<Option<ExitStatus>, Error> {
        let mut gone = pin!(gone);
        let exit = loop {
            let may_die = !self.application.is_open() && !matches!(self.stage, Stage::Ending(_));
            let may_end = may_die && !matches!(self.stage, Stage::Initializing { .. });
            let done_at =
                (may_end && self.claude.is_drained()).then(|| self.idle.done_at()).flatten();
            let backlogs = [&self.claude.outbox, &self.application.outbox];
            let [reads_application, reads_claude] =
                backlogs.map(|outbox| outbox.unwritten().len() < MAX_BACKLOG);
            tokio::select! {
                biased;
                () = &mut gone, if may_die => self.end(None),
                due = self.dispatch.due() => self.dispatch.resume(due, &mut self.claude.outbox),
                Some(command) = self.callbacks.commands.recv() => {
                    self.callbacks.handle(command, &mut self.application.outbox);
                }
                activity = self.application.exchange(reads_application) => self.read_application(activity),
                _ = self.claude.exchange(reads_claude) => {
                    self.read_claude();
                    self.dispatch.launch().await;
                }
                () = sleep_until(done_at.unwrap_or_else(Instant::now)), if done_at.is_some() => self.claude.hang_up().await,
                exit = &mut exit => break exit.unwrap_or_default(),
            }
        };
        while self.claude.is_open()
            && timeout(DRAIN_TIMEOUT, self.claude.exchange(true)).await.is_ok()
        {
            self.read_claude();
        }
        self.dispatch.close().await;
        match self.stage {
            Stage::Ending(Some(error)) => Err(error),
            _ => Ok(exit.status),
        }
    }

    /// Ends Claude Code, and lets no call run meanwhile.
    fn end(&mut self, error: Option<Error>) {
        if !matches!(self.stage, Stage::Ending(_)) {
            self.stage = Stage::Ending(error);
            self.dispatch.refuse_all("the application is gone");
            self.callbacks.hang_up();
            self.watchdog.trigger();
        }
    }

    fn read_application(&mut self, activity: Activity) {
        while let Some(line) = self.application.line().transpose() {
            match line {
                Ok(line) => self.route_from_application(Frame::new(line)),
                Err(error) => return self.end(Some(error.into())),
            }
        }
        match activity {
            Activity::Broken => self.end(None),
            Activity::Ended => {
                self.callbacks.hang_up();
                for frame in std::mem::take(&mut self.passed_on).into_values() {
                    self.pass_on(frame, &[]);
                }
            }
            Activity::Read | Activity::Wrote => {}
        }
    }

    fn route_from_application(&mut self, frame: Frame) {
        let subtype = frame.fields.object("request").and_then(|request| request.text("subtype"));
        let is_prompt = frame.fields.text("type") == Some("user");
        let is_aside = subtype == Some("side_question");
        let stop_reason = is_aside
            .then(|| self.setup.gate.stop_reason(&Claude, self.dispatch.session_id()))
            .flatten();
        match (FrameKind::of(&frame.fields), &mut self.stage) {
            (FrameKind::Reply(reply), _) => self.reply_from_application(reply, &frame),
            (_, Stage::Ending(_)) => {}
            (_, Stage::Initializing { held, .. }) => held.push(frame),
            (FrameKind::Request, _) if subtype == Some("initialize") => {
                self.initialize(&frame.fields)
            }
            (FrameKind::Request, _) if subtype == Some("apply_flag_settings") => {
                if let Err(error) = self.amend(&frame.fields, Setup::apply_settings) {
                    self.application.outbox.error(&frame.fields, &error.in_full());
                }
            }
            (FrameKind::Request, _) if subtype == Some("claim_session") => {
                if let Err(error) = self.amend(&frame.fields, Setup::claim) {
                    self.application.outbox.error(&frame.fields, &error.in_full());
                }
            }
            (_, Stage::Guarded) if stop_reason.is_some() => {
                let reason = stop_reason.unwrap_or_default();
                self.application.outbox.error(&frame.fields, &format!("hookgate: {reason}"));
            }
            (_, Stage::New) if is_prompt => {
                let own = Object::default()
                    .with("type", "control_request")
                    .with("request_id", OWN_INITIALIZE);
                self.initialize(&own.with_raw("request", r#"{"subtype":"initialize"}"#));
                self.route_from_application(frame);
            }
            _ => {
                if is_prompt {
                    self.idle.expect_turn();
                    if self.honours_verbatim {
                        self.setup.declarations.note_prompt(&frame.fields);
                    }
                }
                self.claude.outbox.forward(&frame.line);
            }
        }
    }

    fn initialize(&mut self, frame: &Object) {
        match self.amend(frame, Setup::initialize) {
            Ok(()) => {
                let id = frame.text("request_id").unwrap_or_default().into();
                self.stage = Stage::Initializing { id, held: Vec::new() };
            }
            Err(error) => {
                self.application.outbox.error(frame, &error.in_full());
                self.end(Some(error));
            }
        }
    }

    /// Sends the request in `frame` as `amend` leaves it, and answers with its callbacks from now on.
    fn amend(
        &mut self,
        frame: &Object,
        amend: impl FnOnce(&mut Setup, Object, &Caller) -> Result<(Registry, Object), Error>,
    ) -> Result<(), Error> {
        let request = frame.object("request").cloned().unwrap_or_default();
        let (registry, request) = amend(&mut self.setup, request, &self.caller)?;
        self.dispatch.register(registry);
        self.claude.outbox.send(&frame.with_raw("request", request.as_json()));
        Ok(())
    }

    fn reply_from_application(&mut self, reply: Reply<'_>, frame: &Frame) {
        // A second reply to `can_use_tool` would get past the judgement of the first.
        if self.callbacks.settle(reply) || self.dispatch.is_answering(reply.request_id()) {
            return;
        }
        let asked = self.passed_on.remove(reply.request_id());
        let is_mcp_failure = asked.is_some_and(|asked| mcp::request_in(&asked).is_some())
            && reply.result().map_or(true, |body| body.is_some_and(mcp::is_failure));
        let mask = || {
            crate::claude_sdk::mcp::mask(
                &frame.fields,
                &self.setup.gate,
                self.dispatch.session_id(),
            )
        };
        match is_mcp_failure.then(mask).flatten() {
            Some(masked) => self.claude.outbox.send(&masked),
            None => self.claude.outbox.forward(&frame.line),
        }
    }

    fn read_claude(&mut self) {
        while let Some(line) = self.claude.line().transpose() {
            match line {
                Ok(line) => self.route_from_claude(Frame::new(line)),
                Err(error) => return self.end(Some(error.into())),
            }
        }
    }

    fn route_from_claude(&mut self, Frame { line, fields }: Frame) {
        let is_for_application = match FrameKind::of(&fields) {
            FrameKind::Request => {
                if let Err(NotOurs(frame)) = self.dispatch.start(fields, &mut self.claude.outbox) {
                    self.pass_on(frame, &line);
                }
                false
            }
            FrameKind::Cancel => {
                self.passed_on.remove(fields.text("request_id").unwrap_or_default());
                !self.dispatch.cancel(&fields)
            }
            FrameKind::Reply(reply) => self.reply_from_claude(reply),
            FrameKind::KeepAlive => true,
            FrameKind::Message => {
                self.dispatch.message(&fields);
                self.idle.note(&fields);
                self.reads_state || fields.get("sdk_host_only") != Some(true)
            }
        };
        if is_for_application {
            self.application.outbox.forward(&line);
        }
    }

    /// Leaves a request to the application, or refuses it if that can answer no more.
    fn pass_on(&mut self, frame: Object, line: &[u8]) {
        if !self.application.is_open() {
            return self.claude.outbox.error(&frame, "the application has closed its input");
        }
        self.application.outbox.forward(line);
        self.passed_on.insert(frame.text("request_id").unwrap_or_default().into(), frame);
    }

    /// Lets the held frames pass if `reply` confirms the hooks. Says whether to pass it on.
    fn reply_from_claude(&mut self, reply: Reply<'_>) -> bool {
        let held = match &mut self.stage {
            Stage::Initializing { id, held } if id == reply.request_id() => std::mem::take(held),
            _ => return true,
        };
        let is_own = reply.request_id() == OWN_INITIALIZE;
        if let Err(error) = self.confirm(reply) {
            if !is_own {
                self.application.outbox.error(reply.0, &error.in_full());
            }
            self.end(Some(error));
            return false;
        }
        self.stage = Stage::Guarded;
        held.into_iter().for_each(|frame| self.route_from_application(frame));
        !is_own
    }

    fn confirm(&mut self, reply: Reply<'_>) -> Result<(), Error> {
        let body = reply.result().map_err(|reason| Error::Refused(reason.into()))?;
        let body = &body.cloned().unwrap_or_default();
        protocol::check_hooks_applied(body).map_err(|error| Error::Refused(error.to_string()))?;
        // The reply has no version. 2.1.247, the last release to ignore the mark, lacks this field.
        self.honours_verbatim = body.get("hook_on_failure_supported") == Some(true);
        if protocol::resumes_deferred_call(body) {
            self.idle.expect_turn();
        }
        // What we started may be a wrapper.
        Ok(body.get("pid").map_or(Ok(()), |pid| self.owner.set_pid(pid))?)
    }
}
