//! Starts Claude Code, answers its hooks and streams its messages. Unix only.

mod builder;
mod calls;
mod connection;
mod control;
mod dispatch;
mod error;
mod inbox;
mod launch;
mod lines;
mod message;
mod nudge;
mod options;
mod panel;
mod process;
mod registry;
mod response;
mod second_stage;
mod settings;
mod strays;
mod turns;

use std::sync::Arc;

pub use builder::Builder;
use connection::{Connection, Order};
pub use control::Control;
use dispatch::Dispatch;
pub use error::Error;
use inbox::{Inbox, Status};
pub use message::{Block, Message, News, Speech, ToolResult, ToolUse, TurnResult};
pub use options::{Agent, McpServer, SettingSource};
use process::{Lifeline, Process};
use registry::Registry;
pub use response::Response;
use settings::Settings;
use strays::Strays;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use turns::Turns;
#[cfg(feature = "testing")]
pub(crate) use {launch::named_claude, message::blocks};

/// A session with Claude Code, over any number of prompts.
///
/// Hooks are answered by a task of its own, whether or not messages are read. Dropping the client
/// ends Claude Code and, on Linux, every process that its commands left running.
///
/// ```no_run
/// use hookgate::Client;
/// use hookgate::client::Message;
///
/// # async fn example(hooks: hookgate::Hooks) -> Result<(), hookgate::client::Error> {
/// let mut client = Client::builder().hooks(hooks).spawn().await?;
/// let mut response = client.query("Why does the build fail?");
/// while let Some(message) = response.next().await {
///     if let Message::Assistant(speech) = message? {
///         println!("{}", speech.text());
///     }
/// }
/// client.close().await;
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Client {
    control: Control,
    inbox: Inbox,
    lifeline: Lifeline,
    strays: Option<Strays>,
    connection: JoinHandle<()>,
    _settings: Settings,
    pid: u32,
    turns: u64,
    resumes_deferred_call: bool,
}

impl Client {
    /// Options for a new session.
    pub fn builder() -> Builder {
        Builder::default()
    }

    async fn start(mut options: Builder) -> Result<Self, Error> {
        let chain = options.take_chain();
        let registry = Registry::new(&options.hooks, chain)?;
        options.greeting.extend(registry.announcement().map(|hooks| ("hooks".into(), hooks)));
        let has_hooks = options.greeting.contains_key("hooks");

        let (command, settings) = options.launch.command().map_err(Error::Options)?;
        let (process, strays) = Process::start(command)?;
        let (orders, received) = mpsc::unbounded_channel();
        let status = Arc::<Status>::default();
        let (post, inbox) = inbox::channel(&status);
        let dispatch = Dispatch::new(registry, options.hooks.observers, orders.clone());
        let connection = Connection::new(dispatch, Turns::new(options.as_written), post);
        let mut client = Self {
            control: Control { orders, status: Arc::clone(&status) },
            inbox,
            lifeline: process.lifeline.clone(),
            _settings: settings,
            pid: process.pid,
            strays: Some(strays),
            connection: tokio::spawn(connection.run(process, received, status)),
            turns: 0,
            resumes_deferred_call: false,
        };

        let reply = client.control.request("initialize", options.greeting.into()).await?;
        if has_hooks && reply.get("hooks_applied") != Some(true) {
            let reason = "it did not confirm the hooks; it may need an upgrade".into();
            return Err(Error::Refused { request: "initialize", reason });
        }
        // What we started may be a wrapper.
        client.pid = reply.get("pid").unwrap_or(client.pid);
        client.resumes_deferred_call = connection::resumes_deferred_call(&reply);
        client.turns = client.resumes_deferred_call.into();
        Ok(client)
    }

    /// Sends a prompt, after any turn that is under way. If the session is over, the response
    /// gives the reason.
    pub fn query(&mut self, prompt: impl Into<String>) -> Response<'_> {
        let _ = self.control.orders.send(Order::Prompt(prompt.into()));
        self.resumes_deferred_call = false;
        self.turns += 1;
        Response::new(&mut self.inbox, self.turns)
    }

    /// The turn that needs no prompt, if a [resumed](Builder::resume) session had ended on a
    /// deferred call. That call is put to the hooks again, under the same id.
    pub fn deferred(&mut self) -> Option<Response<'_>> {
        std::mem::take(&mut self.resumes_deferred_call).then(|| Response::new(&mut self.inbox, 1))
    }

    /// A handle to interrupt the turn, or to change the model or the permission mode.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// Claude Code's process id.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Ends Claude Code, answering its hooks to the last, and waits for that: three seconds at
    /// most, after which it is killed.
    ///
    /// Unlike a drop, this spares what finished commands left running, such as a server.
    pub async fn close(mut self) {
        self.hang_up();
        if (&mut self.connection).await.is_ok() {
            self.strays = None;
        }
    }

    fn hang_up(&self) {
        self.control.status.fail(Error::Closed);
        self.lifeline.cut();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.hang_up();
        if let Some(strays) = self.strays.take() {
            strays.end();
        }
    }
}
