//! The commands that read the trail.

mod clock;
mod filter;
mod follow;
mod log;
pub(crate) mod output;
mod source;
mod summary;
mod table;
pub(crate) mod tone;
mod wording;

use std::process::ExitCode;

use hookgate::Places;
pub(crate) use log::write_log;
pub(crate) use summary::Summary;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Show the recorded tool calls, a row each
    Log(log::Args),
}

pub(crate) fn run(command: Command) -> anyhow::Result<ExitCode> {
    let places = Places::from_env()?;
    match command {
        Command::Log(args) => log::run(&args, &places),
    }
}
