//! The commands that set the guard up and prove it live.

mod doctor;
mod document;
pub(crate) mod filter;
mod init;
pub(crate) mod prefix;
mod registration;
mod settings;

use std::process::ExitCode;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Init(init::Init),
    Doctor(doctor::Doctor),
}

pub(crate) fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Init(init) => init.run(),
        Command::Doctor(doctor) => doctor.run(),
    }
}
