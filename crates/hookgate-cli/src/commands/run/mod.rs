//! `hookgate run`: an agent under the policy, through the control protocol.

mod ask;
mod outcome;
mod progress;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use ask::Asker;
use hookgate::client::Builder;
use hookgate::event::ToolRequest;
use hookgate::policy::Policy;
use hookgate::{Client, Gate, Places, Secrets};
use outcome::Outcome;
use progress::Progress;
use serde_json::json;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::timeout;

use super::log;
use crate::agent::claude::arguments;
use crate::agent::claude::owner::{self, OwnerFile};
use crate::agent::claude::prefix;
use crate::query::summary::Summary;
use crate::ui::terminal;

/// How long an interrupted turn has to wind down before Claude Code is ended.
const WIND_DOWN: Duration = Duration::from_secs(10);
/// The shell's exit code for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Run an agent under the policy, with secrets masked and every call recorded
///
/// A call that needs approval is put to you at the terminal, and refused where there is none.
/// The exit code is 0 if the agent finished, 1 if it failed or its prompt or turn was stopped, 2 for
/// a wrong call or configuration, and 130 if it was interrupted.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  hookgate run \"Why does the build fail?\"
  hookgate run --json \"Fix the lints\" -- --permission-mode acceptEdits --allowedTools Bash")]
pub(crate) struct Run {
    /// Claude Code's path [default: $HOOKGATE_CLAUDE, else `claude` on the PATH]
    #[arg(long, value_name = "PATH")]
    pub(crate) claude: Option<PathBuf>,
    /// A policy to use in place of the project's
    #[arg(long, value_name = "FILE")]
    pub(crate) policy: Option<PathBuf>,
    /// Print each message as a line of JSON, and then a summary
    #[arg(long)]
    pub(crate) json: bool,
    /// What to ask of the agent
    pub(crate) prompt: String,
    /// Arguments for Claude Code
    #[arg(last = true)]
    pub(crate) claude_args: Vec<OsString>,
}

impl Run {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        ensure!(!self.prompt.trim().is_empty(), "the prompt is empty");
        let (places, json) = (Places::from_env()?, self.json);
        let outcome = self.execute(Client::builder(), &places, Asker::at_terminal)?;
        conclude(&outcome, &places, json)
    }

    /// Runs in a project that was made for it, with no one to ask, and shows the whole trail.
    pub(crate) fn run_demo(self, builder: Builder, places: &Places) -> anyhow::Result<ExitCode> {
        let outcome = self.execute(builder, places, Asker::no_one)?;
        let out = &mut anstream::stdout().lock();
        writeln!(out, "\nThe trail, as `hookgate log` shows it:\n")?;
        log::write_log(places, out)?;
        conclude(&outcome, places, false)
    }

    #[tokio::main(flavor = "current_thread")]
    async fn execute(
        self,
        mut builder: Builder,
        places: &Places,
        asker: fn() -> Asker,
    ) -> anyhow::Result<Outcome> {
        let policy = Policy::discover(places, self.policy.as_deref())?;
        let mut progress = Progress::new(self.json, Secrets::new(&policy, places), places);
        let mut owner_file = OwnerFile::new()?;
        if let Some(claude) = self.claude {
            builder = builder.claude(claude);
        }
        let asker = asker();
        let filter = prefix::session_env(places, self.policy.as_deref())?;
        let builder = arguments::apply(builder, self.claude_args, filter)?
            .env(owner::VARIABLE, owner_file.path())
            .hooks(Gate::new(policy, places).hooks())
            .can_use_tool(async move |request: ToolRequest, cx| {
                Ok(asker.ask(&request, &cx).await?)
            });

        let mut signals = Signals::new()?;
        let mut outcome = Outcome::default();
        let mut client = tokio::select! {
            client = builder.spawn() => client?,
            () = signals.next() => return Ok(outcome.cut_short()),
        };
        owner_file.set_pid(client.pid())?;
        let control = client.control();
        let stopped = async {
            signals.next().await;
            let wound_down = async { tokio::join!(control.interrupt(), signals.next()) };
            let _ = timeout(WIND_DOWN, wound_down).await;
        };
        let mut response = client.query(self.prompt);
        let shown = async {
            while let Some(message) = response.next().await {
                let message = message?;
                outcome.note(&message);
                progress.show(&message)?;
            }
            anyhow::Ok(())
        };
        let shown = tokio::select! { shown = shown => shown, () = stopped => Ok(()) };
        client.close().await;
        outcome.failure = outcome.failure.or(shown.err().map(|error| format!("{error:#}")));
        Ok(if signals.received { outcome.cut_short() } else { outcome })
    }
}

fn conclude(outcome: &Outcome, places: &Places, json: bool) -> anyhow::Result<ExitCode> {
    let code = match &outcome.failure {
        _ if outcome.interrupted => INTERRUPTED,
        Some(_) => 1,
        None => 0,
    };
    let summarised = (|| {
        let summary = Summary::of(places, &outcome.sessions)?;
        let out = &mut anstream::stdout().lock();
        if json {
            let mut last = json!(summary);
            last["type"] = "hookgate_summary".into();
            last["exit_code"] = code.into();
            last["failure"] = json!(outcome.failure);
            return Ok(writeln!(out, "{last}")?);
        }
        writeln!(out)?;
        anyhow::Ok(summary.write(out)?)
    })();
    if let Some(failure) = &outcome.failure {
        terminal::print_error(&anyhow!("the run failed: {failure}"));
        return Ok(code.into());
    }
    summarised.map(|()| code.into())
}

/// Ctrl-C, and the signals by which a CI job or a closed terminal ends a program.
struct Signals {
    streams: [Signal; 3],
    received: bool,
}

impl Signals {
    fn new() -> std::io::Result<Self> {
        let [interrupt, terminate, hangup] =
            [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
        Ok(Self { streams: [interrupt?, terminate?, hangup?], received: false })
    }

    async fn next(&mut self) {
        let [interrupt, terminate, hangup] = self.streams.each_mut().map(Signal::recv);
        tokio::select! { _ = interrupt => {}, _ = terminate => {}, _ = hangup => {} }
        self.received = true;
    }
}
