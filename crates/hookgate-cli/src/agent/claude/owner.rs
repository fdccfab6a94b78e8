//! Keeps `hookgate hook` from judging and recording a second time what `hookgate run` does.
//!
//! A variable alone would also reach any Claude Code that the agent starts, and switch its guard
//! off. So the variable names a file, and that names the one process whose hooks `run` answers.

use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use tempfile::NamedTempFile;

pub(crate) const VARIABLE: &str = "HOOKGATE_RUN";

pub(crate) struct OwnerFile(NamedTempFile);

impl OwnerFile {
    pub(crate) fn new() -> io::Result<Self> {
        NamedTempFile::with_prefix("hookgate-run-").map(Self)
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn set_pid(&mut self, claude_pid: u32) -> io::Result<()> {
        write!(self.0, "{claude_pid}")
    }
}

/// Whether the Claude Code that started this command hook is one that `run` guards.
pub(crate) fn is_owned() -> bool {
    let owner = env::var_os(VARIABLE).and_then(|path| fs::read_to_string(path).ok());
    owner.is_some_and(|pid| !pid.is_empty() && env::var("CLAUDE_PID") == Ok(pid))
}
