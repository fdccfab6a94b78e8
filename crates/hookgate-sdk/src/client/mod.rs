//! Starts Claude Code, answers its hooks and streams its messages. Unix only.

mod builder;
mod connection;
mod control;
mod error;
mod guard;
mod inbox;
mod mcp;
mod message;
mod options;
#[doc(hidden)]
#[expect(missing_debug_implementations, reason = "settings can hold secrets")]
pub mod process;
mod prompt;
mod response;
mod start;
mod turns;
mod worker;

pub use builder::{Builder, BuilderWith};
use connection::Command;
pub use control::Control;
pub use error::Error;
pub use guard::{Guard, GuardOptions, Unguarded};
use inbox::Inbox;
pub use message::{Block, ChatMessage, Message, SystemMessage, ToolResult, ToolUse, TurnResult};
pub use options::{Agent, Effort, McpServer, SettingSource, Thinking};
pub use process::OptionError;
use process::{EXIT_GRACE, Exit, OwnerFile, Process};
pub use prompt::Prompt;
pub use response::Response;
use tempfile::NamedTempFile;
use tokio::sync::oneshot;
use tokio::task::{self, JoinHandle};
use tokio::time::timeout;
#[cfg(feature = "testing")]
pub(crate) use {message::blocks, process::named_claude};

/// A session with Claude Code that has no guard.
pub type Client = ClientWith<Unguarded>;

/// A session with Claude Code, over any number of prompts. `G` is the guard that it can have.
///
/// Hooks are answered by a task of its own, whether or not messages are read. Dropping the client
/// ends Claude Code and, on Linux, every process that its commands left running.
///
/// ```no_run
/// # use hookgate_sdk as hookgate;
/// use hookgate::Client;
/// use hookgate::client::Message;
///
/// # async fn example(hooks: hookgate::Hooks) -> Result<(), hookgate::client::Error> {
/// let mut client = Client::builder().hooks(hooks).spawn().await?;
/// let mut response = client.query("Why does the build fail?");
/// while let Some(message) = response.next().await {
///     if let Message::Assistant(said) = message? {
///         println!("{}", said.text());
///     }
/// }
/// client.close().await;
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct ClientWith<G> {
    control: Control,
    inbox: Inbox,
    peer: Peer,
    connection: JoinHandle<()>,
    gate: Option<G>,
    owner: Option<OwnerFile>,
    pid: u32,
    turns: u64,
    resumes_deferred_call: bool,
}

/// What is at the other end.
#[derive(Debug)]
enum Peer {
    Process {
        process: Process,
        _settings_file: Option<NamedTempFile>,
    },
    /// The connection ends when this is dropped.
    Streams(Option<oneshot::Sender<Exit>>),
}

impl Peer {
    fn process(&self) -> Option<&Process> {
        if let Self::Process { process, .. } = self { Some(process) } else { None }
    }
}

impl<G> ClientWith<G> {
    /// Options for a new session.
    pub fn builder() -> BuilderWith<G> {
        BuilderWith::default()
    }

    /// Sends a prompt, after any turn that is under way. If the session is over, the response
    /// gives the reason.
    pub fn query(&mut self, prompt: impl Into<Prompt>) -> Response<'_> {
        let _ = self.control.commands.send(Command::Prompt(prompt.into()));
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

    /// The gate of a session that is [guarded](BuilderWith::guarded), or has one attached.
    pub fn gate(&self) -> Option<&G> {
        self.gate.as_ref()
    }

    /// Ends Claude Code, answering its hooks to the last, and waits for that: three seconds at
    /// most, after which it is killed.
    ///
    /// Unlike a drop, this spares what finished commands left running, such as a server.
    pub async fn close(mut self) {
        let orphans = self.hang_up();
        // Should this future be dropped, or an observer be stuck, they are ended after all.
        if let Ok(Ok(())) = timeout(2 * EXIT_GRACE, &mut self.connection).await
            && let Some(orphans) = orphans
        {
            orphans.spare();
        }
    }

    /// Like a drop, but waits until the commands have ended, as a program that is about to exit must.
    pub async fn kill(mut self) {
        if let Some(orphans) = self.hang_up() {
            // It fails only if the runtime shuts down, and they are then ended as by a drop.
            let _ = task::spawn_blocking(move || orphans.end()).await;
        }
    }

    fn hang_up(&mut self) -> Option<process::OrphanGuard> {
        self.control.status.fail(Error::Closed);
        match &mut self.peer {
            Peer::Process { process, .. } => {
                process.watchdog.trigger();
                process.orphans.take()
            }
            Peer::Streams(open) => open.take().and(None),
        }
    }
}

impl<G> Drop for ClientWith<G> {
    fn drop(&mut self) {
        self.hang_up();
    }
}
