//! Finds the processes that Claude Code's commands leave behind.
//!
//! Each command has a session of its own, and its children can outlive it. What they keep is the
//! environment, so a variable marks them. It is read from `/proc`, or from `ps` on macOS.

use std::process::Command;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use rustix::process::{Pid, Signal, getpgid, kill_process};

use super::EXIT_GRACE;

/// How often it is checked whether they have ended.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub(super) struct Orphans {
    mark: String,
    /// Claude Code's own group, which its watchdog ends.
    group: Pid,
}

impl Orphans {
    pub(super) fn mark(command: &mut Command, group: Pid) -> Self {
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        let name = format!("HOOKGATE_CLIENT_{}_{time}", group.as_raw_pid());
        command.env(&name, "1");
        Self { mark: format!("{name}=1"), group }
    }

    /// Asks them to end, waits for that, and kills those that are left after [`EXIT_GRACE`].
    pub(super) fn end(&self) {
        self.terminate();
        self.await_end();
    }

    fn terminate(&self) {
        // A shell that saw its child end first would go on to its next command.
        self.signal(&[Signal::STOP, Signal::TERM, Signal::CONT]);
    }

    fn await_end(&self) {
        let deadline = Instant::now() + EXIT_GRACE;
        while !self.find().is_empty() {
            if Instant::now() > deadline {
                return self.signal(&[Signal::STOP, Signal::KILL]);
            }
            thread::sleep(POLL_INTERVAL);
        }
    }

    fn signal(&self, signals: &[Signal]) {
        let found = self.find();
        for &signal in signals {
            // One may have ended meanwhile.
            found.iter().for_each(|&pid| _ = kill_process(pid, signal));
        }
    }

    fn find(&self) -> Vec<Pid> {
        let marked =
            if cfg!(target_os = "linux") { self.marked_in_proc() } else { self.marked_by_ps() };
        marked.into_iter().filter(|&pid| getpgid(Some(pid)) != Ok(self.group)).collect()
    }

    /// With `e`, `ps` prints each process's environment after its command.
    fn marked_by_ps(&self) -> Vec<Pid> {
        let listing =
            Command::new("/bin/ps").args(["axeww", "-o", "pid=", "-o", "command="]).output();
        // Without `ps` they cannot be found, and live on.
        let listing = listing.map(|output| output.stdout).unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        let marked = listing.lines().filter(|line| line.split(' ').any(|word| word == self.mark));
        marked
            .filter_map(|line| Pid::from_raw(line.split_whitespace().next()?.parse().ok()?))
            .collect()
    }

    fn marked_in_proc(&self) -> Vec<Pid> {
        let marked = fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| {
            let entry = entry.ok()?;
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let environment = fs::read(entry.path().join("environ")).ok()?;
            let mut variables = environment.split(|&byte| byte == 0);
            variables.any(|variable| variable == self.mark.as_bytes()).then_some(pid)
        });
        marked.collect()
    }
}

/// Ends the orphans when it is dropped, without waiting for that.
#[derive(Debug)]
pub struct OrphanGuard(pub(super) Option<Orphans>);

impl OrphanGuard {
    pub fn spare(mut self) {
        self.0 = None;
    }

    /// Ends them, and waits for that.
    pub(crate) fn end(mut self) {
        self.0.take().inspect(Orphans::end);
    }
}

impl Drop for OrphanGuard {
    fn drop(&mut self) {
        let Some(orphans) = self.0.take() else { return };
        orphans.terminate();
        // Without the thread, only those that ignore SIGTERM are left.
        let _ = thread::Builder::new()
            .name("hookgate-orphans".into())
            .spawn(move || orphans.await_end());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ps_finds_the_marked_process_and_no_other() -> std::io::Result<()> {
        let mut command = Command::new("sleep");
        let orphans = Orphans::mark(command.arg("600"), rustix::process::getpid());
        let mut child = command.spawn()?;
        let found = orphans.marked_by_ps();
        child.kill()?;
        child.wait()?;
        assert_eq!(found, [Pid::from_child(&child)]);
        Ok(())
    }
}
