//! The `hookgate` command.

mod agent;
mod commands;
mod query;
mod relay;
mod role;
mod shell;
mod ui;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use commands::Command;
use role::Role;

/// The exit code for a wrong call or configuration. A finding or a failed run is 1.
const MISUSE: u8 = 2;

fn main() -> ExitCode {
    match Role::detect(Command::has_subcommand) {
        Role::Hook => commands::hook::Hook::default().run(),
        Role::Wrapper(ticket) => shell::run_wrapped(&ticket),
        Role::Prefix(line) => shell::run(&line),
        Role::Pump => shell::carry_on(),
        Role::RunOutside => shell::confine::run_outside().unwrap_or_else(fail),
        Role::Relay => relay::run().unwrap_or_else(fail),
        Role::Command => Command::parse().run().unwrap_or_else(fail),
    }
}

fn fail(error: anyhow::Error) -> ExitCode {
    let cause = error.root_cause().downcast_ref::<io::Error>();
    if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    ui::terminal::print_error(&error);
    ExitCode::from(MISUSE)
}
