//! The `hookgate` command.

mod demo;
mod hook;
mod policy;
mod run;
mod setup;
mod terminal;
mod trail;

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// The exit code for a wrong call or configuration. A finding or a failed run is 1.
const MISUSE: u8 = 2;

/// One policy, secret masking and a checkable trail for every tool call of Claude Code
#[derive(Debug, Parser)]
#[command(name = "hookgate", version)]
#[command(after_help = "Examples:
  hookgate demo                     See it work, offline
  hookgate init && hookgate doctor  Guard this project, and prove the guard live
  hookgate run \"Fix the build\"      Run an agent under the policy
  hookgate check 'git push -f'      Explain a verdict
  hookgate log                      List what the agent did")]
enum Command {
    Demo(demo::Demo),
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Policy(policy::Command),
    Run(run::Run),
    /// Answer one hook event from stdin, as Claude Code's command hook
    ///
    /// `hookgate init` registers this. A failure is a refusal wherever there is something to refuse.
    #[command(after_help = "Example:\n  hookgate hook < event.json")]
    Hook,
    #[command(flatten)]
    Trail(trail::Command),
    /// Print a completion script for a shell
    #[command(after_help = "Example:
  hookgate completions bash > ~/.local/share/bash-completion/completions/hookgate")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    // This one runs before every tool call, and has no use for the parser's tables.
    if env::args_os().skip(1).eq(["hook"]) {
        return hook::run();
    }
    if let Some(code) = setup::filter::intercept() {
        return code;
    }
    let result = match Command::parse() {
        Command::Demo(demo) => demo.run(),
        Command::Setup(command) => setup::run(command),
        Command::Policy(command) => policy::run(command),
        Command::Run(run) => run.run(),
        Command::Hook => Ok(hook::run()),
        Command::Trail(command) => trail::run(command),
        Command::Completions { shell } => completions(shell),
    };
    result.unwrap_or_else(|error| {
        let cause = error.root_cause().downcast_ref::<io::Error>();
        if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        terminal::complain(&error);
        ExitCode::from(MISUSE)
    })
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    // The generator panics if its writer fails, as a closed pipe would.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "hookgate", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
