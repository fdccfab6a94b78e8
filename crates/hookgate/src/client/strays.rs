//! Finds the processes that Claude Code's commands leave behind.
//!
//! Each command has a session of its own, and its children can outlive it. What they keep is the
//! environment, so a variable marks them. This needs `/proc`.

use std::process::Command;
use std::time::SystemTime;
use std::{fs, thread};

use rustix::process::{Pid, Signal, getpgid, kill_process};

use super::process::EXIT_GRACE;

#[derive(Clone, Debug)]
pub(super) struct Strays {
    mark: String,
    /// Claude Code's own group, which its keeper ends.
    group: Pid,
}

impl Strays {
    pub(super) fn mark(command: &mut Command, group: Pid) -> Self {
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        let name = format!("HOOKGATE_CLIENT_{}_{time}", group.as_raw_pid());
        command.env(&name, "1");
        Self { mark: format!("{name}=1"), group }
    }

    /// Asks them to end now, and kills those that are left after [`EXIT_GRACE`].
    pub(super) fn end(self) {
        self.signal(Signal::TERM);
        let _ = thread::Builder::new().name("hookgate-strays".into()).spawn(move || {
            thread::sleep(EXIT_GRACE);
            self.signal(Signal::KILL);
        });
    }

    fn signal(&self, signal: Signal) {
        let marked = fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| {
            let entry = entry.ok()?;
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let environment = fs::read(entry.path().join("environ")).ok()?;
            let mut variables = environment.split(|&byte| byte == 0);
            variables.any(|variable| variable == self.mark.as_bytes()).then_some(pid)
        });
        for pid in marked.filter(|&pid| getpgid(Some(pid)) != Ok(self.group)) {
            let _ = kill_process(pid, signal);
        }
    }
}
