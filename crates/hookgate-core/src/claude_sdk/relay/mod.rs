//! Guards an application on an official SDK, by standing where it expects Claude Code.
//!
//! The relay starts the real Claude Code and passes on what it does not need to touch. The
//! application's callbacks become hooks like any other, beside the gate. This is what the `hookgate`
//! command does when an SDK starts it.

mod answer;
mod application;
mod idle;
mod matchers;
mod session;
mod setup;
mod stdio;

use std::ffi::OsString;
use std::os::unix::process::parent_id;
use std::path::PathBuf;
use std::process::{self, ExitStatus};
use std::time::Duration;
use std::{env, fmt, io};

use hookgate_sdk::client;
use hookgate_sdk::client::OptionError;
use hookgate_sdk::client::process::{Launch, OwnerFile, Pipes, Process, Stderr};
use hookgate_sdk::protocol::{Frame, Transport};
pub use matchers::HooksError;
use session::Session;
use setup::Setup;
use stdio::Stdio;
use tempfile::NamedTempFile;
use tokio::runtime::{self, Runtime};
use tokio::time::timeout;

/// Holds the relay's process id, by which a relay knows that another has taken it for Claude Code.
const PARENT: &str = "HOOKGATE_RELAY";
/// How long a relay that cannot start waits for a request to answer with the cause.
const FIRST_REQUEST_WAIT: Duration = Duration::from_secs(2);

/// Why a relay could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Claude Code cannot be started under the guard.
    #[error(transparent)]
    Start(#[from] client::Error),
    /// The application's hooks would not do what they say.
    #[error(transparent)]
    Hooks(#[from] HooksError),
    /// The application does not speak the control protocol.
    #[error(
        "hooks need `--input-format stream-json` and `--output-format stream-json`; upgrade the SDK, or use `hookgate run`"
    )]
    NoControlChannel,
    /// What was started as Claude Code is hookgate again.
    #[error(
        "what hookgate started as Claude Code is hookgate; set HOOKGATE_CLAUDE to the real one"
    )]
    Circular,
    /// `HOOKGATE_ON_ASK` has a value that means nothing.
    #[error("HOOKGATE_ON_ASK is {0:?}; set it to `prompt` or `defer`")]
    OnAsk(String),
    /// Claude Code did not register the hooks.
    #[error("Claude Code refused `initialize`: {0}")]
    Refused(String),
    /// One of the two sides sent a line that is too long.
    #[error("a line is longer than {} MiB", hookgate_sdk::protocol::MAX_LINE >> 20)]
    LineTooLong,
    /// Stdin, stdout or a temporary file cannot be used.
    #[error("cannot set the relay up")]
    System(#[from] io::Error),
}

impl From<OptionError> for Error {
    fn from(error: OptionError) -> Self {
        Self::Start(error.into())
    }
}

impl From<hookgate_sdk::protocol::LineTooLong> for Error {
    fn from(_: hookgate_sdk::protocol::LineTooLong) -> Self {
        Self::LineTooLong
    }
}

/// A Claude Code that has been started for the application on this process's stdin and stdout.
pub struct Relay {
    stdio: Stdio,
    claude: Claude,
    runtime: Runtime,
}

struct Claude {
    setup: Setup,
    process: Process,
    pipes: Pipes,
    owner: OwnerFile,
    _settings_file: Option<NamedTempFile>,
}

impl Relay {
    /// Starts Claude Code with the `arguments` that the application gave, and with the command at
    /// `hookgate` as its shell prefix.
    ///
    /// # Errors
    ///
    /// If a part of the guard cannot be had, or Claude Code does not start. The application's first
    /// request is answered with the cause.
    pub fn start(arguments: Vec<OsString>, hookgate: PathBuf) -> Result<Self, Error> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let (stdio, claude) = runtime.block_on(async {
            let mut stdio = Stdio::open()?;
            match Claude::start(arguments, hookgate) {
                Ok(claude) => Ok((stdio, claude)),
                Err(error) => {
                    let _ = timeout(FIRST_REQUEST_WAIT, refuse_first(&mut stdio, &error)).await;
                    stdio.close().await;
                    Err(error)
                }
            }
        })?;
        Ok(Self { stdio, claude, runtime })
    }

    /// Claude Code's process id, for the signals that are meant for it.
    pub fn pid(&self) -> u32 {
        self.claude.process.pid
    }

    /// Relays until Claude Code has ended, and says how it did. The gate works on this thread.
    ///
    /// # Errors
    ///
    /// If the session had to be ended, because it could not be guarded.
    pub fn run(self) -> Result<Option<ExitStatus>, Error> {
        let Self { mut stdio, claude, runtime } = self;
        let Claude { setup, mut process, pipes, owner, _settings_file } = claude;
        let Pipes { stdin, stdout, exit } = pipes;
        runtime.block_on(async {
            let claude = Transport::new(stdout, stdin);
            let session =
                Session::new(&mut stdio.transport, claude, setup, owner, &process.watchdog);
            let ended = session.run(exit, stdio::closed(&stdio.output)).await;
            stdio.close().await;
            // As without the relay, a server that a command has left running lives on.
            process.orphans.take().into_iter().for_each(|orphans| orphans.spare());
            ended
        })
    }
}

impl Claude {
    fn start(arguments: Vec<OsString>, hookgate: PathBuf) -> Result<Self, Error> {
        if env::var(PARENT) == Ok(parent_id().to_string()) {
            return Err(Error::Circular);
        }
        let mut launch = Launch::default();
        launch.add_arguments(arguments);
        // It hides arguments, such as a `--settings` that would take the place of ours.
        if launch.has("--args-from-env") {
            return Err(OptionError::Flag("--args-from-env").into());
        }
        let streams = |flag| launch.lists(flag, "stream-json") == Some(true);
        if !(streams("--input-format") && streams("--output-format")) {
            return Err(Error::NoControlChannel);
        }
        launch.check_hooks_fire()?;
        let setup = Setup::new(launch, hookgate)?;
        let (mut command, settings_file) = setup.command()?;
        command.env(PARENT, process::id().to_string());
        let owner = OwnerFile::new(&mut command)?;
        let (process, pipes) = Process::start(command, Stderr::Inherited)?;
        owner.set_pid(process.pid)?;
        Ok(Self { setup, process, pipes, owner, _settings_file: settings_file })
    }
}

/// An SDK raises the error in the reply to its `initialize`, where stderr may go unseen.
async fn refuse_first(stdio: &mut Stdio, error: &Error) {
    let transport = &mut stdio.transport;
    while transport.is_open() {
        transport.exchange(true).await;
        if let Ok(Some(line)) = transport.line() {
            let frame = Frame::new(line).fields;
            if frame.raw("request_id").is_some() {
                transport.outbox.error(&frame, &error.in_full());
            }
            return;
        }
    }
}

impl Error {
    fn in_full(&self) -> String {
        format!("hookgate: {}", hookgate_sdk::hook::runner::with_causes(self))
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Relay").field("pid", &self.pid()).finish_non_exhaustive()
    }
}
