//! What the agent has under way: the calls that were let through, and their processes.
//!
//! Each is an empty or tiny file. Hooks run side by side, and this way none waits for a lock.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use rustix::io::{FdFlags, fcntl_dupfd_cloexec, fcntl_setfd};

use super::OpenCall;
use crate::event::GateEvent;
use crate::store::{Durability, StateError, digest, read_json, write_json};

const CALL: &str = "call";
/// A call that has returned, while its command goes on in the background.
const TASK: &str = "task";
const PROCESS: &str = "process";

/// The most calls that count as open. Only an agent that never says that one has ended gets there.
const MAX_OPEN: usize = 256;

/// Far above the descriptors that scripts pick for themselves.
const LEAST_DESCRIPTOR: i32 = 200;

/// The markers as they were when they were listed.
#[derive(Clone, Debug)]
pub(in crate::gate) struct Activity {
    directory: PathBuf,
    markers: Vec<String>,
    /// The markers of commands whose last process has gone.
    ended: Vec<String>,
}

impl Activity {
    pub(super) fn list(directory: PathBuf) -> io::Result<Self> {
        let mut activity = Self { directory, markers: Vec::new(), ended: Vec::new() };
        let entries = match fs::read_dir(&activity.directory) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(activity),
            Err(error) if error.kind() == ErrorKind::NotADirectory => {
                let cause = "it is no directory; start a new conversation, as with /clear";
                return Err(StateError::damaged(&activity.directory, cause).into());
            }
            entries => entries.map_err(|cause| StateError::io(&activity.directory, cause))?,
        };
        for entry in entries {
            let (entry, is_free) = (entry?, |file: File| file.try_lock_shared().is_ok());
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(PROCESS) && File::open(entry.path()).map_or(true, is_free) {
                activity.ended.push(name);
            } else {
                activity.markers.push(name);
            }
        }
        Ok(activity)
    }

    pub(super) fn again(&self) -> io::Result<Self> {
        Self::list(self.directory.clone())
    }

    /// Whether a call is open, or a process has ended since the last sweep.
    pub(super) fn has_foreground(&self) -> bool {
        !self.ended.is_empty() || self.starting_with(CALL).next().is_some()
    }

    /// The markers of what goes on between calls, such as a server.
    pub(in crate::gate) fn background(&self) -> Vec<String> {
        let processes = Vec::from_iter(self.starting_with(PROCESS).cloned());
        // Without the shell prefix there are no markers of processes.
        if processes.is_empty() { self.starting_with(TASK).cloned().collect() } else { processes }
    }

    /// Forgets the processes that had ended.
    pub(super) fn sweep(&self) {
        self.ended.iter().for_each(|name| self.remove(name));
    }

    /// A call that is judged again, on another input, gets a marker for each.
    pub(in crate::gate) fn open(&self, event: &GateEvent<'_>, call: &OpenCall) -> io::Result<()> {
        let name = call_prefix(event) + &digest(serde_json::to_vec(call)?);
        if self.markers.contains(&name) {
            return Ok(());
        }
        let mut open = Vec::from_iter(self.starting_with(CALL));
        if open.len() >= MAX_OPEN {
            open.sort_by_cached_key(|name| {
                self.directory.join(name).metadata().ok()?.modified().ok()
            });
            open[..MAX_OPEN / 2].iter().for_each(|name| self.remove(name));
        }
        Ok(write_json(&self.directory.join(name), call, Durability::Buffered)?)
    }

    /// The calls whose command may be starting.
    pub(in crate::gate) fn calls(&self) -> Result<Vec<OpenCall>, StateError> {
        let names = self.starting_with(CALL).chain(self.starting_with(TASK));
        names.filter_map(|name| self.read(name).transpose()).collect()
    }

    /// The call that `event` is about, if it ran as it was judged.
    pub(super) fn call(&self, event: &GateEvent<'_>) -> Option<OpenCall> {
        let prefix = call_prefix(event);
        self.starting_with(&prefix)
            .filter_map(|name| self.read(name).ok()?)
            .find(|call| call.is_same(event))
    }

    /// `None` for a call that has been closed since it was listed.
    fn read(&self, name: &str) -> Result<Option<OpenCall>, StateError> {
        // It may also have gone into the background.
        for name in [name, &name.replacen(CALL, TASK, 1)] {
            match read_json(&self.directory.join(name)) {
                Ok(None) => {}
                Err(error) if error.is_damage() => return Ok(Some(OpenCall::unknown())),
                found => return found,
            }
        }
        Ok(None)
    }

    pub(super) fn close_call(&self, event: &GateEvent<'_>, goes_on: bool) {
        for name in self.starting_with(&call_prefix(event)) {
            if goes_on {
                let task = self.directory.join(name.replacen(CALL, TASK, 1));
                let _ = fs::rename(self.directory.join(name), task);
            } else {
                self.remove(name);
            }
        }
    }

    /// Closes the calls of the agent that sent `event`. Refused ones have no event of their own.
    pub(super) fn close_batch(&self, event: &GateEvent<'_>) {
        self.starting_with(&agent_prefix(CALL, event)).for_each(|name| self.remove(name));
    }

    pub(super) fn close_turn(&self, event: &GateEvent<'_>) {
        self.close_batch(event);
        self.starting_with(&agent_prefix(TASK, event)).for_each(|name| self.remove(name));
    }

    /// Closes what an agent that was killed has left open, its subagents' calls too.
    pub(super) fn close_all(&self) {
        self.starting_with(CALL).chain(self.starting_with(TASK)).for_each(|name| self.remove(name));
    }

    /// Marks a command as running for as long as any process has inherited the descriptor.
    pub(in crate::gate) fn mark_process(&self) -> io::Result<OwnedFd> {
        let path = self
            .directory
            .join(format!("{PROCESS}.{:x}", getrandom::u64().map_err(io::Error::other)?));
        let draft = tempfile::NamedTempFile::new_in(&self.directory)?;
        let held = File::open(draft.path())?;
        // Nobody else knows the file yet.
        held.try_lock()?;
        draft.persist(path)?;
        let inherited = fcntl_dupfd_cloexec(&held, LEAST_DESCRIPTOR)?;
        fcntl_setfd(&inherited, FdFlags::empty())?;
        Ok(inherited)
    }

    fn starting_with(&self, prefix: &str) -> impl Iterator<Item = &String> {
        self.markers.iter().filter(move |name| name.starts_with(prefix))
    }

    /// A marker that stays only makes the gate stricter.
    fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.directory.join(name));
    }
}

fn agent_prefix(kind: &str, event: &GateEvent<'_>) -> String {
    format!("{kind}.{}.", digest(event.subagent_id().unwrap_or_default()))
}

fn call_prefix(event: &GateEvent<'_>) -> String {
    format!("{}{}.", agent_prefix(CALL, event), digest(event.call_id().unwrap_or_default()))
}
