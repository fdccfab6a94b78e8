//! `hookgate doctor`.

mod change;
mod inspection;
mod layers;
mod live_check;
mod other;
mod report;
mod sandbox;
mod scratch;
mod switches;

use std::path::PathBuf;
use std::process::ExitCode;

pub(super) use change::would_drop_guard;
use hookgate::Places;
use hookgate_core::confine;
use layers::Layers;
use report::{Outcome, Report};
use scratch::{Claude, Setup};

use crate::agent::other::AgentName;

/// The shell's exit code for a program that was ended with Ctrl-C.
const INTERRUPTED: u8 = 130;

/// Prove, on the installed agent, that the guard works
///
/// It plays harmless calls from a scripted model, in scratch projects with made-up secrets and a
/// copy of your policy and hookgate settings, and judges by what the model is sent. It needs no
/// account and runs none of your other hooks. It exits with 1 if a check fails.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  hookgate doctor                         check this project
  hookgate doctor --agent gemini          check it with Gemini CLI
  hookgate doctor --claude ./new/claude   try a version before you upgrade to it")]
pub(crate) struct Doctor {
    /// The agent to check. Any but Claude Code is taken from the PATH
    #[arg(long, value_name = "NAME", default_value = "claude")]
    agent: AgentName,
    /// Claude Code's path
    #[arg(long, value_name = "PATH", env = "HOOKGATE_CLAUDE", default_value = "claude")]
    claude: PathBuf,
    /// Print a JSON object for each check
    #[arg(long)]
    json: bool,
}

impl Doctor {
    #[tokio::main(flavor = "current_thread")]
    pub(super) async fn run(self) -> anyhow::Result<ExitCode> {
        let mut report = Report::new(self.json);
        let (places, claude) = (Places::from_env()?, Claude::new(&self.claude)?);
        let work = async {
            match self.agent.other() {
                Some(agent) => other::examine(agent, &places, &mut report).await,
                None => examine(&places, claude, &mut report).await,
            }
        };
        // Dropping the work ends its processes and deletes its directories.
        tokio::select! {
            done = work => done?,
            _ = tokio::signal::ctrl_c() => return Ok(ExitCode::from(INTERRUPTED)),
        }
        report.conclude()
    }
}

async fn examine(places: &Places, claude: Claude, report: &mut Report) -> anyhow::Result<()> {
    let layers = Layers::read(places, &claude).await;
    let greeting = match layers.as_ref().ok().and_then(Layers::redirection) {
        Some(cause) => Err(anyhow::anyhow!(cause)),
        None => claude.greet().await,
    };
    let (greeting, layers) = match greeting.and_then(|greeting| Ok((greeting, layers?))) {
        Ok(both) => both,
        Err(error) => {
            let mend = "Name a Claude Code that works, by its own path, with `--claude`.";
            return report.add("claude-code", Outcome::failed(format!("{error:#}"), mend));
        }
    };
    report.add("claude-code", inspection::version(&greeting.version, &layers))?;
    report.add("settings", switches::check(&layers, places))?;
    report.add("hooks", inspection::hooks(&layers, places))?;
    report.add("shell-filter", inspection::filter(&layers))?;
    report.add("state", inspection::state(places))?;
    if let Some(warning) = confine::warning_for_home(places) {
        let detail = warning.trim_start_matches("hookgate: ");
        report.add("workspace", Outcome::failed(detail, "Run `hookgate doctor` in a project."))?;
    }
    let (policy, subject) = inspection::policy(places);
    report.add("policy", policy)?;
    report.add("undo", inspection::undo(places))?;
    if let Some(outcome) = sandbox::settings(&layers, places) {
        report.add("sandbox-settings", outcome)?;
    }

    let Some(subject) = subject else { return Ok(()) };
    let setup = Setup { claude, places, layers, subject, tools: greeting.tools };
    let mend = if report.has_failure() {
        "Mend the first failure above."
    } else {
        "Run `hookgate init` again. If that does not help, this Claude Code and this hookgate do \
         not fit: upgrade hookgate, or go back to the last Claude Code that passed."
    };
    let failed = |error: anyhow::Error| Outcome::failed(format!("{error:#}"), mend);
    for (name, check) in live_check::ALL {
        report.add(name, check.run(&setup).await.unwrap_or_else(failed))?;
    }
    if setup.subject.sandboxes {
        report.add("sandbox", sandbox::prove(&setup).await.unwrap_or_else(failed))?;
    }
    Ok(())
}
