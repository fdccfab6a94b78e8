//! The shell filter, which masks a command's output at its source.
//!
//! Hooks cannot replace the output of a command that fails, is monitored or runs in the
//! background. So this program is also Claude Code's shell prefix, and is started with each
//! command line as its only argument. It takes no flag for that: with a flag in the prefix, Claude
//! Code cannot start its MCP servers.
//!
//! A line is recognised, the session's policy is loaded, the command is judged, confined and
//! started, and its output is masked. Other hooks and stdio MCP servers come the same way, and
//! their messages are masked too.

mod command;
pub(crate) mod confine;
mod filter;
mod pump;
mod sandbox;
mod signals;
mod supervisor;
mod wrapped;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, thread};

use anyhow::{Context, Error, anyhow};
pub(crate) use command::CommandLine;
use confine::Launcher;
use filter::Format;
use hookgate::{Places, Secrets, SecretsError};
use hookgate_core::ShellSession;
use hookgate_core::policy::Policy;
pub(crate) use pump::{CARRY_ON, mask_standard_input};

use crate::agent::claude::prefix;
use crate::ui::terminal;

const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";

/// The shell's exit code for a command that was found and could not be run.
const NOT_RUN: u8 = 126;

/// Runs `line` as Claude Code's shell would have.
pub(crate) fn run(line: &CommandLine) -> ExitCode {
    or_report(if line.is_tool_call() { run_tool(line) } else { run_helper(line) })
}

/// Runs the command of another agent's that is stored under the name `ticket`.
pub(crate) fn run_wrapped(ticket: &str) -> ExitCode {
    or_report(wrapped::run(ticket))
}

fn or_report(ran: anyhow::Result<ExitCode>) -> ExitCode {
    ran.unwrap_or_else(|error| {
        report("command stopped, output withheld", &error);
        ExitCode::from(NOT_RUN)
    })
}

/// Masks what a finished command's children still write.
pub(crate) fn carry_on() -> ExitCode {
    let session = load();
    let format = session.as_ref().map_or(Format::Text, output_format);
    let secrets = session.map(|session| Secrets::new(session.policy(), session.places()));
    pump::carry_on(format, secrets).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run_tool(line: &CommandLine) -> anyhow::Result<ExitCode> {
    let session = load()?;
    // Another hook may have rewritten the command that the gate saw.
    let command = line.command().unwrap_or_else(|| line.text().to_string_lossy().into_owned());
    let admission = session.admit(&command, &working_directory()).map_err(Error::from_boxed)?;
    if admission.is_agents() {
        sandbox::ensure_current(session.policy())?;
    }
    if let Some(directory) = admission.directory() {
        let failed = || format!("cannot enter `{}`, where it was approved", directory.display());
        env::set_current_dir(directory).with_context(failed)?;
    }
    let cwd = working_directory();
    let (secrets, launcher) = thread::scope(|scope| {
        // Each takes about a millisecond, and the command waits for both.
        let secrets = thread::Builder::new().spawn_scoped(scope, || read_secrets(&session))?;
        let launcher =
            Launcher::new(session.confinement(&admission, &command, &cwd), session.places())?;
        anyhow::Ok((secrets.join().map_err(|_| anyhow!("an internal error"))??, launcher))
    })?;
    let adjustments = sandbox::Adjustments::new(session.policy(), session.places())?;
    if !session.policy().masks() && !launcher.confines() && adjustments.preamble.is_empty() {
        return Err(line.replace_this_process());
    }
    let shell = line.after(launcher.preamble()).after(&adjustments.preamble).in_shell()?;
    let exit_code =
        supervisor::run(shell, launcher, output_format(&session), secrets, &session_id());
    session.after_command(&admission);
    exit_code
}

fn read_secrets(session: &ShellSession) -> Result<Secrets, SecretsError> {
    let mut secrets = Secrets::new(session.policy(), session.places());
    if session.policy().masks() {
        secrets.masker()?;
    }
    Ok(secrets)
}

fn output_format(session: &ShellSession) -> Format {
    if session.policy().masks() { Format::Text } else { Format::Unmasked }
}

/// A hook or a server runs whatever is broken. The gate then lets nothing go to the model.
fn run_helper(line: &CommandLine) -> anyhow::Result<ExitCode> {
    let built_in = |_| Places::from_env().map(|places| (Policy::starter(&places), places));
    let session = load();
    let known = session.as_ref().map(|it| (it.policy().clone(), it.places().clone()));
    match known.or_else(built_in) {
        Ok((policy, places)) if policy.masks() => {
            // A named pipe is read before the program can want it.
            let mut secrets = Secrets::new(&policy, &places);
            let _ = secrets.masker();
            let format = Format::Messages { spares_tool_results: policy.spares_some_tool() };
            let exit_code = supervisor::run(
                line.program()?,
                Launcher::default(),
                format,
                secrets,
                &session_id(),
            );
            if let Ok(session) = &session {
                session.after_hook();
            }
            exit_code
        }
        _ => Err(line.replace_this_process()),
    }
}

fn report(what: &str, error: &anyhow::Error) {
    let cause = terminal::plain_lines(&format!("{error:#}"));
    let _ = writeln!(io::stderr(), "hookgate: {what}: {cause}");
}

fn load() -> anyhow::Result<ShellSession> {
    let places = Places::from_vars(&working_directory(), |name| env::var_os(name))?;
    let named = env::var_os(prefix::POLICY).filter(|path| !path.is_empty()).map(PathBuf::from);
    ShellSession::open(&places, &session_id(), named.as_deref()).map_err(Error::from_boxed)
}

fn session_id() -> String {
    env::var(SESSION_VARIABLE).unwrap_or_default()
}

fn working_directory() -> PathBuf {
    env::current_dir().unwrap_or_else(|_| "/".into())
}
