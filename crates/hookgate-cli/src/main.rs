//! The `hookgate` command.

mod policy;
mod setup;
mod terminal;
mod trail;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// The exit code for a wrong call or configuration. A finding or a failed run is 1.
const MISUSE: u8 = 2;

/// One policy, secret masking and a checkable trail for every tool call of Claude Code
#[derive(Debug, Parser)]
#[command(name = "hookgate", version)]
enum Command {
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Policy(policy::Command),
    #[command(flatten)]
    Trail(trail::Command),
}

fn main() -> ExitCode {
    if let Some(code) = setup::filter::intercept() {
        return code;
    }
    let result = match Command::parse() {
        Command::Setup(command) => setup::run(command),
        Command::Policy(command) => policy::run(command),
        Command::Trail(command) => trail::run(command),
    };
    result.unwrap_or_else(|error| {
        let cause = error.root_cause().downcast_ref::<io::Error>();
        if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        let message = terminal::plain_lines(&format!("{error:#}"));
        let _ = writeln!(io::stderr(), "hookgate: {message}");
        ExitCode::from(MISUSE)
    })
}
