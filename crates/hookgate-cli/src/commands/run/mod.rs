//! `hookgate run`: an agent under the policy, through the control protocol.

mod ask;
mod outcome;
mod piped;
mod progress;
mod signals;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use ask::Asker;
use hookgate::client::{Builder, Response};
use hookgate::event::ToolRequest;
use hookgate::{Client, Places};
use hookgate_core::approval::{Approvals, StoppedCall};
use hookgate_core::trail::Reader;
use outcome::Outcome;
use progress::Progress;
use serde_json::json;
use signals::Signals;

use super::log;
use crate::agent::program;
use crate::query::summary::Summary;
use crate::ui::terminal;

/// How long the summary of an interrupted run may wait for the trail.
const SUMMARY_WAIT: Duration = Duration::from_secs(2);
/// The arguments by which Claude Code goes on with an earlier session.
const RESUMING: [&str; 4] = ["--resume", "-r", "--continue", "-c"];
/// The shell's exit code for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Run an agent under the policy, with secrets masked and every call recorded
///
/// A call that needs approval is put to you at the terminal, and refused where there is none.
/// The exit code is 0 if the agent finished, 1 if it failed, was stopped or waits on a call, 2 for
/// a wrong call or configuration, and 130 if it was interrupted.
#[derive(Debug, Default, clap::Args)]
#[command(after_help = "Examples:
  hookgate run \"Why does the build fail?\"
  git diff | hookgate run \"Review this\"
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
    /// What becomes of a call that the policy asks about
    #[arg(long, value_name = "WHAT", default_value = "prompt")]
    pub(crate) on_ask: OnAsk,
    /// Go on with an earlier session, starting with any call that waits in it
    #[arg(long, value_name = "SESSION")]
    pub(crate) resume: Option<String>,
    /// What to ask of the agent. Text that is piped in is added to it
    pub(crate) prompt: Option<String>,
    /// Arguments for Claude Code
    #[arg(last = true)]
    pub(crate) claude_args: Vec<OsString>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum OnAsk {
    /// Ask at the terminal, and refuse the call if there is none
    #[default]
    Prompt,
    /// Leave the call waiting and exit with 1. Resume the session after `hookgate approve`
    Defer,
}

impl Run {
    pub(crate) fn run(mut self) -> anyhow::Result<ExitCode> {
        let (places, json) = (Places::from_env()?, self.json);
        let needs_text = self.prompt().is_none() && !self.resumes();
        let piped = piped::read(needs_text)?;
        ensure!(piped.is_some() || !needs_text, "the prompt is empty; give one, or pipe it in");
        self.resume = self.resume.map(|session| whole_id(session, &places));
        // With nobody to ask, a call that is still undecided would be refused, and so lost.
        if !ask::has_terminal() && self.resumes_undecided_call(&places)? {
            self.on_ask = OnAsk::Defer;
        }
        let outcome = self.execute(Client::builder(), piped, Asker::at_terminal)?;
        conclude(&outcome, &places, json)
    }

    /// Runs in a project that was made for it, with no one to ask, and shows the whole trail.
    pub(crate) fn run_demo(self, builder: Builder, places: &Places) -> anyhow::Result<ExitCode> {
        let outcome = self.execute(builder, None, Asker::no_one)?;
        let out = &mut anstream::stdout().lock();
        writeln!(out, "\nThe trail, as `hookgate log` shows it:\n")?;
        log::write_log(places, out)?;
        conclude(&outcome, places, false)
    }

    fn prompt(&self) -> Option<&str> {
        self.prompt.as_deref().filter(|prompt| !prompt.trim().is_empty())
    }

    fn resumes(&self) -> bool {
        let mut flags = self.claude_args.iter().filter_map(|arg| arg.to_str()?.split('=').next());
        self.resume.is_some() || flags.any(|flag| RESUMING.contains(&flag))
    }

    fn resumes_undecided_call(&self, places: &Places) -> anyhow::Result<bool> {
        let given = self.claude_args.iter().filter_map(|arg| arg.to_str()?.rsplit('=').next());
        let named = Vec::from_iter(given.chain(self.resume.as_deref()));
        let is_named = |call: &StoppedCall| named.contains(&call.session_id.as_str());
        Ok(self.resumes() && Approvals::of(places).overview()?.waiting.iter().any(is_named))
    }

    fn configure(&self, mut builder: Builder, asker: Asker) -> anyhow::Result<Builder> {
        if let Some(claude) = &self.claude {
            builder = builder.claude(claude);
        }
        if let Some(policy) = &self.policy {
            builder = builder.policy(policy);
        }
        if let Some(session) = &self.resume {
            builder = builder.resume(session);
        }
        if self.on_ask == OnAsk::Defer {
            builder = builder.parking_asks();
        }
        builder = builder.hookgate(program::path_for_session()?).args(&self.claude_args);
        if !asker.has_person() {
            // Claude Code takes the first answer, and our refusal would be quicker than any hook.
            if Places::from_env()
                .is_ok_and(|places| ask::has_permission_hook(&places, &self.claude_args))
            {
                return Ok(builder);
            }
            builder = builder.nobody_answers();
        }
        let ask = async move |request: ToolRequest, cx| Ok(asker.ask(&request, &cx).await?);
        Ok(builder.can_use_tool(ask))
    }

    #[tokio::main(flavor = "current_thread")]
    async fn execute(
        self,
        builder: Builder,
        piped: Option<String>,
        asker: fn() -> Asker,
    ) -> anyhow::Result<Outcome> {
        let builder = self.configure(builder, asker())?;
        let mut signals = Signals::new()?;
        let mut client = tokio::select! {
            client = builder.spawn() => client?,
            () = signals.next() => return Ok(Outcome::default().cut_short()),
        };
        let gate = client.gate().context("the session has no gate")?.clone();
        // What a person types is their own choice, but a diff or a log can hold anything.
        let piped = piped.map(|text| match gate.masker("")? {
            Some(masker) => anyhow::Ok(masker.mask(&text).text().to_owned()),
            None => Ok(text),
        });
        let parts = self.prompt().map(String::from).into_iter().chain(piped.transpose()?);
        let prompt = parts.reduce(|prompt, piped| format!("{prompt}\n\n{piped}"));

        let mut outcome = Outcome::in_places(gate.places());
        let (mut progress, control) = (Progress::new(self.json, gate), client.control());
        let played = tokio::select! {
            played = play(&mut client, prompt, &mut outcome, &mut progress) => Some(played),
            () = signals.interrupt(control) => None,
        };
        match played {
            Some(_) => tokio::select! { () = client.close() => {}, () = signals.next() => {} },
            None => client.kill().await,
        }
        played.transpose()?;
        Ok(if signals.received { outcome.cut_short() } else { outcome })
    }
}

/// Goes on with the call that waits, if one does, and then with `prompt`.
async fn play(
    client: &mut Client,
    prompt: Option<String>,
    outcome: &mut Outcome,
    progress: &mut Progress,
) -> anyhow::Result<()> {
    match client.deferred() {
        Some(response) => follow(response, outcome, progress).await,
        None => ensure!(prompt.is_some(), "no call waits in that session; give a prompt"),
    }
    // A prompt would close a call that still waits.
    if let Some(prompt) = prompt.filter(|_| outcome.failure.is_none()) {
        follow(client.query(prompt), outcome, progress).await;
    }
    Ok(())
}

async fn follow(mut response: Response<'_>, outcome: &mut Outcome, progress: &mut Progress) {
    while let Some(message) = response.next().await {
        let shown = message.map_err(anyhow::Error::from).and_then(|message| {
            outcome.note(&message);
            unless_closed(progress.show(&message))
        });
        if let Err(error) = shown {
            outcome.failure.get_or_insert_with(|| format!("{error:#}"));
            return;
        }
    }
}

/// A reader that has seen enough, as `head` does, changes neither the run nor its exit code.
fn unless_closed(written: anyhow::Result<()>) -> anyhow::Result<()> {
    written.or_else(|error| match error.downcast_ref::<io::Error>() {
        Some(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        _ => Err(error),
    })
}

/// The id of the one recorded session that begins with `start`. Any other is for Claude Code to find.
fn whole_id(start: String, places: &Places) -> String {
    let sessions = Reader::new(places).and_then(|reader| reader.session(&start).sessions());
    match sessions.as_deref() {
        Ok([session]) if session.id().starts_with(&start) => session.id().into(),
        _ => start,
    }
}

fn conclude(outcome: &Outcome, places: &Places, json: bool) -> anyhow::Result<ExitCode> {
    let code = match &outcome.failure {
        _ if outcome.interrupted => INTERRUPTED,
        Some(_) => 1,
        None => 0,
    };
    let summarised = summary(outcome, places).and_then(|summary| {
        let out = &mut anstream::stdout().lock();
        if json {
            let mut last = json!(summary);
            last["type"] = "hookgate_summary".into();
            last["exit_code"] = code.into();
            last["failure"] = json!(outcome.failure);
            return Ok(writeln!(out, "{last}")?);
        }
        writeln!(out)?;
        Ok(summary.write(out)?)
    });
    if let Some(failure) = &outcome.failure {
        terminal::print_error(&anyhow!("the run did not finish: {failure}"));
        return Ok(code.into());
    }
    unless_closed(summarised).map(|()| code.into())
}

/// Whoever has interrupted the run is not kept waiting for another process's lock on the trail.
fn summary(outcome: &Outcome, places: &Places) -> anyhow::Result<Summary> {
    let places = outcome.places.as_ref().unwrap_or(places).clone();
    let (sessions, (read, summary)) = (outcome.sessions.clone(), mpsc::channel());
    thread::spawn(move || read.send(Summary::of(&places, &sessions)));
    summary.recv_timeout(if outcome.interrupted { SUMMARY_WAIT } else { Duration::MAX })?
}
