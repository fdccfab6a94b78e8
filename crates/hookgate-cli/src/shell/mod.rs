//! The shell filter, which masks a command's output at its source.
//!
//! Hooks cannot replace the output of a command that fails, is monitored or runs in the
//! background. So this program is also Claude Code's shell prefix, and is started with each
//! command line as its only argument. It takes no flag for that: with a flag in the prefix, Claude
//! Code cannot start its MCP servers.

mod command;
mod judge;
mod pump;
mod supervisor;

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use hookgate::{Places, Secrets, ShellSession};

use crate::agent::claude::prefix;
use crate::ui::terminal;
pub(crate) use command::CommandLine;
pub(crate) use pump::CARRY_ON;

/// The shell's exit code for a command that was found and could not be run.
const NOT_RUN: u8 = 126;

/// Runs `line` as Claude Code's shell would have.
pub(crate) fn run(line: &CommandLine) -> ExitCode {
    filter(line).unwrap_or_else(refuse)
}

/// Masks what a finished command's children still write.
pub(crate) fn carry_on() -> ExitCode {
    let pumped = session().and_then(|session| pump::carry_on(secrets(&session)));
    pumped.map_or_else(refuse, |()| ExitCode::SUCCESS)
}

fn refuse(error: anyhow::Error) -> ExitCode {
    let cause = terminal::plain_lines(&format!("{error:#}"));
    let _ = writeln!(io::stderr(), "hookgate: command stopped, output withheld: {cause}");
    ExitCode::from(NOT_RUN)
}

fn filter(line: &CommandLine) -> anyhow::Result<ExitCode> {
    if !line.is_tool_call() {
        return Err(line.replace_this_process());
    }
    let session = session()?;
    let _admission = judge::admit(line, &session)?;
    match secrets(&session) {
        Some(secrets) => supervisor::run(line.in_shell()?, secrets),
        None => Err(line.replace_this_process()),
    }
}

fn session() -> anyhow::Result<ShellSession> {
    let here = env::current_dir().unwrap_or_else(|_| "/".into());
    let places = Places::from_vars(&here, |name| env::var_os(name))?;
    let id = env::var("CLAUDE_CODE_SESSION_ID").unwrap_or_default();
    let named = env::var_os(prefix::POLICY).filter(|path| !path.is_empty());
    ShellSession::open(&places, &id, named.as_deref().map(Path::new))
        .map_err(anyhow::Error::from_boxed)
}

/// The session's secrets, unless its policy turns masking off.
fn secrets(session: &ShellSession) -> Option<Secrets> {
    session.policy().masks().then(|| Secrets::new(session.policy(), session.places()))
}
