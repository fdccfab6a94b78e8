//! The shell filter, which masks a command's output at its source.
//!
//! Hooks cannot replace the output of a command that fails, is monitored or runs in the
//! background. So this program is also Claude Code's shell prefix, and is started with each
//! command line as its only argument. It takes no flag for that: with a flag in the prefix, Claude
//! Code cannot start its MCP servers.

mod command;
mod relay;
mod supervisor;

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Subcommand;
use hookgate::policy::Policy;
use hookgate::{Places, Secrets};

use super::prefix;
use crate::terminal;
use command::CommandLine;

/// The shell's exit code for a command that was found and could not be run.
const NOT_RUN: u8 = 126;

/// Does the filter's work, if that is what this process was started for.
pub(crate) fn intercept() -> Option<ExitCode> {
    let [program, argument]: [OsString; 2] = Vec::from_iter(env::args_os()).try_into().ok()?;
    let result = if argument == relay::CARRY_ON {
        carry_on()
    } else {
        let line = CommandLine::new(argument);
        let is_prefix = env::var_os(prefix::VARIABLE) == Some(program) && !is_ours(line.text());
        (is_prefix || line.is_wrapped_as_tool_call()).then(|| filter(&line))?
    };
    Some(result.unwrap_or_else(|error| {
        let cause = terminal::plain_lines(&format!("{error:#}"));
        let _ = writeln!(io::stderr(), "hookgate: command stopped, output withheld: {cause}");
        ExitCode::from(NOT_RUN)
    }))
}

/// Whether `argument` is one of this program's own commands or options.
fn is_ours(argument: &OsStr) -> bool {
    let is_ours =
        |it: &str| it == "help" || it.starts_with('-') || crate::Command::has_subcommand(it);
    argument.to_str().is_some_and(is_ours)
}

fn filter(line: &CommandLine) -> anyhow::Result<ExitCode> {
    let secrets = if line.is_tool_call() { secrets()? } else { None };
    match secrets {
        Some(secrets) => supervisor::run(line.in_shell()?, secrets),
        None => Err(line.replace_this_process()),
    }
}

fn carry_on() -> anyhow::Result<ExitCode> {
    relay::carry_on(secrets()?)?;
    Ok(ExitCode::SUCCESS)
}

/// The session's secrets, unless its policy turns masking off.
fn secrets() -> anyhow::Result<Option<Secrets>> {
    let here = env::current_dir().unwrap_or_else(|_| "/".into());
    let mut places = Places::from_vars(&here, |name| env::var_os(name))?;
    let session = env::var("CLAUDE_CODE_SESSION_ID").unwrap_or_default();
    if let Some(project) = Secrets::project_of_session(&places, &session) {
        places = Places::from_vars(&here, |name| match name {
            "CLAUDE_PROJECT_DIR" => Some(project.clone().into()),
            _ => env::var_os(name),
        })?;
    }
    let named = env::var_os(prefix::POLICY).filter(|path| !path.is_empty());
    let policy = Policy::discover(&places, named.as_deref().map(Path::new))?;
    Ok(policy.masks().then(|| Secrets::new(&policy, &places)))
}
