//! The commands that read the trail.

mod bar;
mod clock;
mod export;
mod filter;
mod follow;
mod log;
pub(crate) mod output;
mod replay;
mod source;
mod story;
mod summary;
mod table;
pub(crate) mod tone;
mod verify;
mod why;
mod wording;

use std::process::ExitCode;

use hookgate::Places;
pub(crate) use log::write_log;
pub(crate) use summary::Summary;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Show the recorded tool calls, a row each
    Log(log::Args),
    /// Tell one call's whole story
    Why(why::Args),
    /// Check that the trail is intact, and complete
    Verify(verify::Args),
    /// Show which past verdicts a policy would change
    Replay(replay::Args),
    /// Write the trail as an HTML page, or send it as OTLP traces
    Export(export::Args),
}

pub(crate) fn run(command: Command) -> anyhow::Result<ExitCode> {
    let places = Places::from_env()?;
    match command {
        Command::Log(args) => log::run(&args, &places),
        Command::Why(args) => why::run(&args, &places),
        Command::Verify(args) => verify::run(&args, &places),
        Command::Replay(args) => replay::run(&args, &places),
        Command::Export(args) => export::run(&args, &places),
    }
}
