//! `hookgate hook`: the gate as a command hook.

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
use crate::agent::claude::claim;
use crate::ui::terminal;

pub(crate) fn run() -> ExitCode {
    let sent = catch_unwind(|| send(respond()?));
    let sent = sent.unwrap_or_else(|_| Err(anyhow!("an internal error")));
    sent.unwrap_or_else(|error| {
        terminal::print_error(&error);
        HookResponse::failure("").exit_code.into()
    })
}

fn respond() -> anyhow::Result<HookResponse> {
    let mut bytes = Vec::new();
    let mut stdin = io::stdin().take(CommandHook::MAX_EVENT as u64 + 1);
    stdin.read_to_end(&mut bytes).context("cannot read the event")?;
    if is_owned() {
        return Ok(HookResponse::no_opinion());
    }
    let places = Places::from_env();
    if places.as_ref().is_ok_and(|places| claim::is_taken(&bytes, places)) {
        return Ok(HookResponse::no_opinion());
    }
    let launcher = std::env::current_exe().map(Launcher::Program).unwrap_or_default();
    Ok(CommandHook { places, settings_check: doctor::would_drop_guard, launcher }.respond(bytes))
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
