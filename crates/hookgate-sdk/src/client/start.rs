//! From a builder to a client whose hooks are registered.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

use super::connection::Connection;
use super::inbox::{self, Status};
use super::mcp::Servers;
use super::process::{Exit, OwnerFile, Pipes, Process, Settings, Stderr};
use super::turns::Turns;
use super::worker::Worker;
use super::{BuilderWith, ClientWith, Control, Error, Message, OptionError, Peer, Prompt};
use crate::Object;
use crate::protocol::dispatch::{Dispatch, Registry, permission, worker_wakeup};
use crate::protocol::{self, Transport};

const PROTOCOL: [&str; 3] =
    ["--output-format=stream-json", "--input-format=stream-json", "--verbose"];

/// All that a session has before its other end is there.
struct Prepared<G> {
    options: BuilderWith<G>,
    registry: Registry,
    worker: Worker,
    gate: Option<G>,
}

impl<G> BuilderWith<G> {
    /// Starts Claude Code and registers the hooks.
    ///
    /// # Errors
    ///
    /// If an option or a matcher is wrong, a part of the guard cannot be had, or Claude Code does
    /// not start or does not confirm the hooks.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime with its I/O and time drivers on.
    pub async fn spawn(mut self) -> Result<ClientWith<G>, Error> {
        self.launch.check_protocol_is_ours()?;
        self.launch.check_hooks_fire()?;
        let mut settings = Settings::read(&self.launch.settings, self.launch.directory())?;
        let gate = self.set_up_guards(&mut settings)?;
        let (argument, settings_file) = settings.argument().map_err(Error::system)?;
        let first = PROTOCOL.map(Into::into).into_iter().chain([argument]);
        let mut command = self.launch.command(first);
        command.envs(settings.pinned());
        let owner = self.wanted_guard.is_some().then(|| OwnerFile::new(&mut command));
        let owner = owner.transpose().map_err(Error::system)?;

        let prepared = self.prepare(gate).await?;
        let (process, Pipes { stdin, stdout, exit }) = {
            let _on_worker = prepared.worker.runtime.enter();
            Process::start(command, Stderr::Kept)?
        };
        let set_owner = |pid| owner.iter().try_for_each(|owner| owner.set_pid(pid));
        set_owner(process.pid).map_err(Error::system)?;
        let peer = Peer::Process { process, _settings_file: settings_file };
        let mut client = prepared.start(Transport::new(stdout, stdin), exit, peer).await?;
        // What we started may be a wrapper.
        set_owner(client.pid).map_err(Error::system)?;
        client.owner = owner;
        Ok(client)
    }

    /// Registers the hooks with a Claude Code that something else has started with
    /// `--input-format stream-json --output-format stream-json --verbose`, such as one in a container.
    ///
    /// The options that are flags, settings or variables of the process have no effect.
    ///
    /// # Errors
    ///
    /// If a matcher is wrong, the builder is [`guarded`](Self::guarded), or the other end does not
    /// confirm the hooks.
    pub async fn connect(
        mut self,
        output: impl AsyncRead + Send + Unpin + 'static,
        input: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Result<ClientWith<G>, Error> {
        if self.wanted_guard.is_some() {
            return Err(OptionError::Connected.into());
        }
        let gate = self.set_up_guards(&mut Settings::default())?;
        let (open, exit) = oneshot::channel();
        let peer = Peer::Streams(Some(open));
        self.prepare(gate).await?.start(Transport::new(output, input), exit, peer).await
    }

    /// Runs one prompt in a session of its own, and gives all its messages.
    ///
    /// # Errors
    ///
    /// As for [`spawn`](Self::spawn), and if Claude Code ends before its response does.
    pub async fn query(self, prompt: impl Into<Prompt>) -> Result<Vec<Message>, Error> {
        let mut client = self.spawn().await?;
        let messages = client.query(prompt).messages().await?;
        client.close().await;
        Ok(messages)
    }

    async fn prepare(mut self, gate: Option<G>) -> Result<Prepared<G>, Error> {
        let functions = std::mem::take(&mut self.chain);
        let timeout = self.permission_timeout.unwrap_or(permission::DEFAULT_TIMEOUT);
        let chain = (!functions.is_empty()).then(|| permission::chain(functions, timeout));
        let registry = Registry::new(&self.hooks, chain, "hook_", Some(Handle::current()))?;
        let worker = if self.hooks.observers.is_empty() {
            Worker::current()
        } else {
            Worker::start().await.map_err(Error::system)?
        };
        Ok(Prepared { options: self, registry, worker, gate })
    }
}

impl<G> Prepared<G> {
    async fn start(
        self,
        transport: Transport<
            impl AsyncRead + Send + Unpin + 'static,
            impl AsyncWrite + Send + Unpin + 'static,
        >,
        exit: oneshot::Receiver<Exit>,
        peer: Peer,
    ) -> Result<ClientWith<G>, Error> {
        let Self { options, registry, worker, gate } = self;
        let (mut fields, hooks) = (options.initialize_fields, registry.initialize_hooks());
        let has_hooks = hooks.is_some();
        fields.extend(hooks.map(|hooks| ("hooks".into(), hooks)));

        let (commands, received) = mpsc::unbounded_channel();
        let status = Arc::<Status>::default();
        let (sender, inbox) = inbox::channel(&status);
        let connection = Connection {
            transport,
            dispatch: {
                let _on_worker = worker.runtime.enter();
                Dispatch::new(registry)
            },
            turns: Turns::new(options.as_written),
            inbox: sender,
            servers: Servers::start(&options.servers, &commands),
            screen: options.hooks.screen,
            requests: HashMap::new(),
            last_request: 0,
        };
        let watchdog = peer.process().map(|process| process.watchdog.clone());
        let serving = connection.run(received, exit, watchdog, Arc::clone(&status));
        let (runtime, waking) = (worker.runtime.clone(), worker_wakeup::start());
        let mut client = ClientWith {
            control: Control { commands, status },
            inbox,
            pid: peer.process().map_or(0, |process| process.pid),
            peer,
            connection: runtime.spawn(async move {
                let _kept = (worker, waking);
                serving.await;
            }),
            gate,
            owner: None,
            turns: 0,
            resumes_deferred_call: false,
        };

        let fields = Object::new(&Value::from(fields)).unwrap_or_default();
        let reply = client.control.request("initialize", &fields).await?;
        if has_hooks && let Err(unconfirmed) = protocol::check_hooks_applied(&reply) {
            return Err(Error::Refused { request: "initialize", reason: unconfirmed.to_string() });
        }
        client.pid = reply.get("pid").unwrap_or(client.pid);
        client.resumes_deferred_call = protocol::resumes_deferred_call(&reply);
        client.turns = client.resumes_deferred_call.into();
        Ok(client)
    }
}
