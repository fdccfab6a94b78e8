//! The subcommands, a file or folder for each.

mod approve;
mod check;
mod demo;
mod doctor;
mod export;
pub(crate) mod hook;
mod init;
mod log;
mod mask;
mod pending;
mod policy;
mod prune;
mod repair;
mod replay;
mod run;
mod secrets;
mod summary;
#[cfg(test)]
mod tests;
mod unconfined;
mod undo;
mod verify;
mod why;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use hookgate::Places;

/// Stops a coding agent's destructive calls, hides your secrets from it, brings back lost files, and
/// records what it did
#[derive(Debug, Parser)]
#[command(name = "hookgate", version)]
#[command(after_help = "Examples:
  hookgate demo                     See it work, offline
  hookgate init && hookgate doctor  Guard this project, and prove that the guard works
  hookgate undo last                Bring back what the agent's last change destroyed
  hookgate check 'git push -f'      See what hookgate would say to a command
  hookgate log                      List what the agent did

The policy is the built-in rules, plus yours in hookgate.toml. The trail is the record of every
call. The workspace is this project, with its worktrees and the directories that you have added.")]
pub(crate) enum Command {
    Demo(demo::Demo),
    Init(init::Init),
    Doctor(doctor::Doctor),
    /// Test your rules, or see what hookgate would say to a command
    #[command(after_help = check::EXAMPLES)]
    Check(check::Args),
    Policy(policy::Args),
    Secrets(secrets::Args),
    Mask(mask::Args),
    Run(run::Run),
    Pending(pending::Pending),
    Approve(approve::Approve),
    Reject(approve::Reject),
    Undo(undo::Undo),
    Repair(repair::Repair),
    Unconfined(unconfined::Unconfined),
    Hook(hook::Hook),
    /// Show the recorded tool calls, a row each
    Log(log::Args),
    /// Show why one call ran or was stopped, and what it changed
    Why(why::Args),
    /// Sum up what sessions changed, were refused and cost
    Summary(summary::Args),
    /// Check that no record was altered, and that no call got past the guard
    Verify(verify::Args),
    /// Try another policy on the recorded calls, and show what it would decide differently
    Replay(replay::Args),
    /// Write the trail as an HTML page, or send it as OTLP traces
    Export(export::Args),
    /// Delete whole old sessions from the trail, after listing them
    Prune(prune::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:
  hookgate completions bash > ~/.local/share/bash-completion/completions/hookgate")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Demo(demo) => demo.run(),
            Self::Init(init) => init.run(),
            Self::Doctor(doctor) => doctor.run(),
            Self::Check(args) => check::run(&args),
            Self::Policy(args) => policy::run(&args),
            Self::Secrets(args) => secrets::run(&args, &Places::from_env()?),
            Self::Mask(_) => mask::run(&Places::from_env()?),
            Self::Run(run) => run.run(),
            Self::Undo(undo) => undo.run(),
            Self::Pending(pending) => pending.run(),
            Self::Approve(approve) => approve.run(),
            Self::Reject(reject) => reject.run(),
            Self::Repair(repair) => repair.run(),
            Self::Unconfined(unconfined) => unconfined.run(),
            Self::Hook(hook) => Ok(hook.run()),
            Self::Log(args) => log::run(&args, &Places::from_env()?),
            Self::Why(args) => why::run(&args, &Places::from_env()?),
            Self::Summary(args) => summary::run(&args, &Places::from_env()?),
            Self::Prune(args) => prune::run(&args, &Places::from_env()?),
            Self::Verify(args) => verify::run(&args, &Places::from_env()?),
            Self::Replay(args) => replay::run(&args, &Places::from_env()?),
            Self::Export(args) => export::run(&args, &Places::from_env()?),
            Self::Completions { shell } => completions(shell),
        }
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    // The generator panics if its writer fails, as a closed pipe would.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "hookgate", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
