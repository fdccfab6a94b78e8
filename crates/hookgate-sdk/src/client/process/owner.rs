//! Keeps `hookgate hook` from judging and recording a second time what a guarded session does.
//!
//! A variable alone would also reach any Claude Code that the agent starts, and switch its guard
//! off. So the variable names a file, and that names the one process whose hooks are answered here.

use std::process::Command;
use std::{env, fs, io};

use tempfile::NamedTempFile;

const VARIABLE: &str = "HOOKGATE_RUN";

#[derive(Debug)]
pub struct OwnerFile(NamedTempFile);

impl OwnerFile {
    /// Makes the file, and has `command` know of it.
    pub fn new(command: &mut Command) -> io::Result<Self> {
        let file = NamedTempFile::with_prefix("hookgate-run-")?;
        command.env(VARIABLE, file.path());
        Ok(Self(file))
    }

    pub fn set_pid(&self, claude_pid: u32) -> io::Result<()> {
        fs::write(self.0.path(), claude_pid.to_string())
    }
}

/// Whether the Claude Code that started this command hook is one that a
/// [guarded](crate::client::BuilderWith::guarded) client or the relay answers for.
pub fn is_owned() -> bool {
    let owner = env::var_os(VARIABLE).and_then(|path| fs::read_to_string(path).ok());
    owner.is_some_and(|pid| !pid.is_empty() && env::var("CLAUDE_PID") == Ok(pid))
}
