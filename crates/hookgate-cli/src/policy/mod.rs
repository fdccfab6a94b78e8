//! The commands that work on a policy.

mod check;

use std::process::ExitCode;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Validate the policy and run its examples, or explain the verdict on a call
    #[command(after_help = check::EXAMPLES)]
    Check(check::Args),
}

pub(crate) fn run(command: Command) -> anyhow::Result<ExitCode> {
    let Command::Check(args) = command;
    check::run(&args)
}
