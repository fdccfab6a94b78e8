//! `hookgate unconfined`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Context;

/// For the agent: run one command that may delete files outside the workspace. You are always asked
///
/// A confined command cannot delete, rename or overwrite files outside the workspace. This lifts
/// that for the tool call that holds it. It has no effect in a script, or in your own terminal.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  hookgate unconfined -- make uninstall")]
pub(crate) struct Unconfined {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    words: Vec<OsString>,
}

impl Unconfined {
    /// A process cannot shed its confinement. The shell prefix has read the line, and set none.
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let (program, arguments) = self.words.split_first().context("no command was given")?;
        let error = Command::new(program).args(arguments).exec();
        Err(error).with_context(|| format!("cannot run `{}`", program.display()))
    }
}
