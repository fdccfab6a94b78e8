//! `hookgate hook`: the gate as a command hook.

use std::env;
use std::io::{self, Read, Write};
use std::panic::catch_unwind;
use std::process::ExitCode;

use anyhow::{Context, anyhow};
use hookgate::Places;
use hookgate_core::undo::Launcher;
use hookgate_core::{CommandHook, HookResponse};
use hookgate_sdk::client::process::is_owned;
use rustix::process::{Pid, Signal, kill_process};

use super::doctor;
use crate::agent::other::AgentName;
use crate::agent::program;
use crate::ui::terminal;

/// Answer one hook event from stdin, as an agent's command hook
///
/// `hookgate init` registers this. A failure is a refusal wherever there is something to refuse.
#[derive(Debug, Default, clap::Args)]
#[command(after_help = "Example:\n  hookgate hook < event.json")]
pub(crate) struct Hook {
    /// The agent that sends the event. By default, the event has to tell
    #[arg(long, value_name = "NAME")]
    agent: Option<AgentName>,
    /// Marks the entry in a user's own settings, so that it differs from a project's
    #[arg(long, hide = true)]
    user: bool,
}

impl Hook {
    pub(crate) fn run(self) -> ExitCode {
        let sent = catch_unwind(|| send(self.respond()?));
        let sent = sent.unwrap_or_else(|_| Err(anyhow!("an internal error")));
        sent.unwrap_or_else(|error| {
            terminal::print_error(&error);
            HookResponse::failure("").exit_code.into()
        })
    }

    fn respond(&self) -> anyhow::Result<HookResponse> {
        let mut bytes = Vec::new();
        let mut stdin = io::stdin().take(CommandHook::MAX_EVENT as u64 + 1);
        stdin.read_to_end(&mut bytes).context("cannot read the event")?;
        let is_other_agent = self.agent.and_then(AgentName::other).is_some();
        if !is_other_agent && is_owned() {
            return Ok(HookResponse::no_opinion());
        }
        // Another agent may have inherited this variable from a Claude Code in another project.
        let is_inherited = |name: &str| is_other_agent && name == "CLAUDE_PROJECT_DIR";
        let var = |name: &str| env::var_os(name).filter(|_| !is_inherited(name));
        let own_path = env::current_exe().ok();
        let hook = CommandHook {
            places: env::current_dir().and_then(|cwd| Places::from_vars(&cwd, var)),
            settings_check: doctor::would_drop_guard,
            launcher: own_path.clone().map(Launcher::Program).unwrap_or_default(),
            agent: self.agent.map(|agent| agent.as_str().into()),
            program: if is_other_agent { program::path().ok() } else { own_path },
            entry: Vec::from_iter(env::args_os()).join(" ".as_ref()).into_encoded_bytes(),
        };
        Ok(hook.respond(bytes))
    }
}

fn send(response: HookResponse) -> anyhow::Result<ExitCode> {
    io::stdout().write_all(response.stdout.as_bytes())?;
    if let Some(message) = response.stderr {
        terminal::print_error(&anyhow!(message));
    }
    if let Some(agent) = response.process_to_end.and_then(Pid::from_raw) {
        kill_process(agent, Signal::TERM)?;
    }
    Ok(response.exit_code.into())
}
