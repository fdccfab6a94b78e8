//! A small shell that ends Claude Code when this process lets go of it, or is killed.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::EXIT_GRACE;

pub(super) const SHELL: &str = "/bin/sh";

/// Leads the process group, and ends it once its stdin closes, which also happens when this process
/// is killed. Left to itself, Claude Code would go on for seconds with no one to answer its hooks.
const WATCHDOG_SCRIPT: &str = r#"trap '' TERM; read -r claude; read -r _; kill -TERM 0; tenths=$1
while [ "$tenths" -gt 0 ] && kill -0 "$claude"; do sleep 0.1; tenths=$((tenths - 1)); done
kill -KILL 0"#;

/// Claude Code lives until this is triggered, or its last clone is dropped.
#[derive(Clone, Debug)]
pub struct Watchdog(Arc<Mutex<Option<ChildStdin>>>);

impl Watchdog {
    /// Also gives the shell, whose id is that of the group.
    pub(super) fn start() -> io::Result<(Self, Child)> {
        let tenths = (EXIT_GRACE.as_millis() / 100).to_string();
        let mut shell = Command::new(SHELL);
        shell.args(["-c", WATCHDOG_SCRIPT, "hookgate-watchdog", &tenths]);
        shell.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut shell = shell.spawn()?;
        Ok((Self(Arc::new(Mutex::new(shell.stdin.take()))), shell))
    }

    pub(super) fn watch(&self, pid: u32) -> io::Result<()> {
        writeln!(self.stdin().as_mut().ok_or(io::ErrorKind::BrokenPipe)?, "{pid}")
    }

    /// Sends SIGTERM now, and SIGKILL after [`EXIT_GRACE`].
    pub fn trigger(&self) {
        self.stdin().take();
    }

    fn stdin(&self) -> MutexGuard<'_, Option<ChildStdin>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
