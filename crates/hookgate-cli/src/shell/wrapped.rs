//! `hookgate guarded`: what the shell prefix does for Claude Code, for the other agents.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use anyhow::Error;
use hookgate::Places;
use hookgate_core::{EXIT_CODE_NOTE, ShellSession, Ticket, Wrapping};

use super::confine::Launcher;
use super::{NOT_RUN, output_format, read_secrets, supervisor, working_directory};
use crate::agent::program;

/// The variables by which Codex and Gemini CLI tell a command that it is in their own sandbox.
const SANDBOX_VARIABLES: [&str; 3] = ["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "SANDBOX"];

pub(super) fn run(name: &str) -> anyhow::Result<ExitCode> {
    let places = Places::from_vars(&working_directory(), |name| env::var_os(name))?;
    let ticket = Ticket::read(&places, name);
    let ran = ticket.map_err(Error::from).and_then(|ticket| run_command(&ticket, &places));
    // The hook after the call must not take this for a success.
    ran.inspect_err(|_| drop(writeln!(io::stderr(), "{EXIT_CODE_NOTE}{NOT_RUN}")))
}

fn run_command(ticket: &Ticket, places: &Places) -> anyhow::Result<ExitCode> {
    let cwd = working_directory();
    let session =
        ShellSession::open(places, &ticket.session_id, None).map_err(Error::from_boxed)?;
    let admission = session.admit(&ticket.command, &cwd).map_err(Error::from_boxed)?;
    let is_sandboxed = SANDBOX_VARIABLES.iter().any(|name| env::var_os(name).is_some());
    let confinement =
        if is_sandboxed { None } else { session.confinement(&admission, &ticket.command, &cwd) };
    let mut launcher = Launcher::new(confinement, session.places())?;

    let wraps_everything = ticket.wrapping == Wrapping::Everything;
    let mut shell = Command::new(if wraps_everything { users_shell() } else { "bash".into() });
    shell.arg("-c").arg([launcher.preamble(), &ticket.command].concat());
    if !program::is_on_path() {
        // So that the advice to run `hookgate unconfined` needs no path.
        let own = program::path()?.with_file_name("");
        shell.env("PATH", [program::search_path(), own.into()].join(":".as_ref()));
    }
    launcher.has_hookgate_on_path = true;
    launcher.reports_exit_code = wraps_everything;
    if wraps_everything && io::stdin().is_terminal() {
        // What the model typed there would run unjudged.
        shell.stdin(Stdio::null());
    }
    let secrets = read_secrets(&session)?;
    supervisor::run(shell, launcher, output_format(&session), secrets, &ticket.session_id)
}

/// The user's own shell, if hookgate understands its language.
fn users_shell() -> OsString {
    let is_understood =
        |shell: &OsString| ["bash", "zsh"].iter().any(|it| Path::new(shell).ends_with(it));
    env::var_os("SHELL").filter(is_understood).unwrap_or_else(|| "bash".into())
}
