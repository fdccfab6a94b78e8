//! Sets a file's modification time for a moment, and gives the real one back.
//!
//! The real time is stored before the file is touched, and with the repository, not the session.
//! So if a hook or the agent is killed, the next event of any session there gives it back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT};
use serde::{Deserialize, Serialize};

use crate::Places;
use crate::event::GateEvent;
use crate::store::{Entry, OnDamage, SessionState, StateError, digest};

/// How far a time is set ahead. Claude Code compares whole milliseconds.
const STEP: Duration = Duration::from_millis(2);

/// How long an agent gets for its look before another agent gives the time back.
const LOOK_TIME: Duration = Duration::from_secs(2);

/// How often a command waits for that. Other agents may hold times back again meanwhile.
const MAX_WAITS: usize = 3;

/// The agent for whose look a time has been set.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Holder(String);

impl Holder {
    pub(super) fn of(event: &GateEvent<'_>) -> Self {
        Self(digest(event.session_id) + event.subagent_id().unwrap_or_default())
    }

    /// An agent that has not been started yet.
    pub(super) fn next_process() -> Self {
        Self(String::new())
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Holds(Vec<Hold>);

impl Entry for Holds {
    const NAME: &'static str = "file-times";
    const ON_DAMAGE: OnDamage = OnDamage::StartAfresh;
}

/// A file that shows another modification time than its real one.
#[derive(Serialize, Deserialize)]
struct Hold {
    file: PathBuf,
    inode: u64,
    real: SystemTime,
    shown: SystemTime,
    /// Who needs it, and since when.
    holders: BTreeMap<Holder, SystemTime>,
}

impl Hold {
    /// Whether `file` is the held one, by any of its names, and nobody has written to it since.
    fn is_on(&self, file: &Metadata) -> bool {
        file.ino() == self.inode && file.modified().is_ok_and(|time| time == self.shown)
    }

    /// How much longer the agent that came last may need it.
    fn time_left(&self) -> Duration {
        let left = |since: &SystemTime| match since.elapsed() {
            Ok(age) => LOOK_TIME.saturating_sub(age),
            // The clock was set back.
            Err(_) => Duration::ZERO,
        };
        self.holders.values().map(left).max().unwrap_or_default()
    }

    fn give_back(&self) {
        if fs::metadata(&self.file).is_ok_and(|file| self.is_on(&file)) {
            // It worked a moment ago. If it fails now, nothing else could be done.
            set_modified(&self.file, self.real);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct FileTimes {
    /// The modification time that the file has now.
    pub(super) shown: SystemTime,
    /// The one that it would have without hookgate.
    pub(super) real: SystemTime,
    /// When its content or its attributes last changed.
    pub(super) inode_changed: SystemTime,
}

/// The times that hookgate has set in one repository.
pub(super) struct Times(SessionState);

impl Times {
    pub(super) fn open(places: &Places) -> Self {
        if places.var(Places::CONFINED).is_some() {
            // An agent that a confined command has started can write only where sessions are kept.
            return Self(SessionState::open(places, Holds::NAME));
        }
        Self(SessionState::shared(places))
    }

    /// The times of a regular file. Links are followed, as the agent follows them.
    pub(super) fn of(&self, file: &Path) -> Result<Option<FileTimes>, StateError> {
        let Ok(status) = fs::metadata(file) else { return Ok(None) };
        let (true, Ok(shown)) = (status.is_file(), status.modified()) else { return Ok(None) };
        let Holds(holds) = self.0.get()?.unwrap_or_default();
        let real = holds.iter().find(|hold| hold.is_on(&status)).map_or(shown, |hold| hold.real);
        let changed = Duration::new(status.ctime().max(0) as u64, status.ctime_nsec() as u32);
        Ok(Some(FileTimes { shown, real, inode_changed: SystemTime::UNIX_EPOCH + changed }))
    }

    /// The agents of a session for whose next look a time is set. Each is given by its subagent id,
    /// which is empty for the main agent.
    pub(super) fn agents_about_to_look(
        &self,
        session_id: &str,
    ) -> Result<BTreeSet<String>, StateError> {
        let Holds(holds) = self.0.get()?.unwrap_or_default();
        let session = digest(session_id);
        let holders = holds.iter().flat_map(|hold| hold.holders.keys());
        let ids = holders.filter_map(|Holder(holder)| holder.strip_prefix(&session));
        Ok(ids.map(String::from).collect())
    }

    /// Makes `file` look no newer than `time`. Returns false if its time cannot be set.
    pub(super) fn hold_back(
        &self,
        file: &Path,
        time: SystemTime,
        holder: &Holder,
    ) -> Result<bool, StateError> {
        let shown = self.show(file, holder, |shown, _| Some(time.min(shown)))?;
        Ok(shown.is_some_and(|shown| shown <= time))
    }

    /// Makes `file` look just newer than `time`, unless it has been modified after that or is held
    /// back for another agent. Returns whether it did.
    pub(super) fn set_ahead(
        &self,
        file: &Path,
        time: SystemTime,
        holder: &Holder,
    ) -> Result<bool, StateError> {
        let ahead = time + STEP;
        let choose = |shown, real| (real <= time && real <= shown).then_some(ahead);
        // A file system that keeps whole seconds has rounded it back.
        Ok(self.show(file, holder, choose)? == Some(ahead))
    }

    /// Sets the time that `choose` picks, given the shown and the real one. Returns the time that
    /// the file then has, or `None` if none was set.
    fn show(
        &self,
        file: &Path,
        holder: &Holder,
        choose: impl Fn(SystemTime, SystemTime) -> Option<SystemTime>,
    ) -> Result<Option<SystemTime>, StateError> {
        let _lock = self.0.lock::<Holds>()?;
        let Holds(mut holds) = self.0.get()?.unwrap_or_default();
        let Ok(status) = fs::metadata(file) else { return Ok(None) };
        let Ok(before) = status.modified() else { return Ok(None) };
        let earlier = holds.iter().find(|hold| hold.is_on(&status));
        let real = earlier.map_or(before, |hold| hold.real);
        let Some(shown) = choose(before, real) else { return Ok(None) };
        let mut holders = earlier.map(|hold| hold.holders.clone()).unwrap_or_default();
        holders.insert(holder.clone(), SystemTime::now());
        // The earlier hold stays too, since this process may be killed before it sets the time.
        holds.retain(|hold| (hold.inode, hold.shown) != (status.ino(), shown));
        holds.push(Hold { file: file.into(), inode: status.ino(), real, shown, holders });
        self.0.set(&Holds(holds))?;

        // Storing that took a moment. A write during it must keep its own time.
        let modified = || fs::metadata(file).and_then(|status| status.modified()).ok();
        if modified() != Some(before) || !set_modified(file, shown) {
            return Ok(None);
        }
        Ok(modified())
    }

    /// Gives back every time that could make a build stale. The times of `done` go at once, since
    /// that agent has had its look. For those of other agents this waits until they have had theirs.
    pub(super) fn give_back_all(&self, done: Option<&Holder>) -> Result<(), StateError> {
        let mut wait = self.give_back(|holder| Some(holder) == done)?;
        for _ in 0..MAX_WAITS {
            if wait.is_zero() {
                break;
            }
            thread::sleep(wait);
            wait = self.give_back(|_| false)?;
        }
        Ok(())
    }

    /// Gives back the times of a session that is ending, without a wait.
    pub(super) fn give_back_of_session(&self, session_id: &str) -> Result<(), StateError> {
        let session = digest(session_id);
        self.give_back(|Holder(holder)| holder.starts_with(&session)).map(drop)
    }

    /// Gives back the times that nobody needs any more, and returns how long it is until none is
    /// held back. A time that was set ahead makes no build stale, and is not waited for.
    fn give_back(&self, is_done: impl Fn(&Holder) -> bool) -> Result<Duration, StateError> {
        if self.0.get()?.is_none_or(|Holds(holds)| holds.is_empty()) {
            return Ok(Duration::ZERO);
        }
        self.0.update(|Holds(holds)| {
            let mut wait = Duration::ZERO;
            holds.retain_mut(|hold| {
                hold.holders.retain(|holder, _| !is_done(holder));
                let time_left = hold.time_left();
                if time_left.is_zero() {
                    hold.give_back();
                    return false;
                }
                let is_in_force = fs::metadata(&hold.file).is_ok_and(|file| hold.is_on(&file));
                if is_in_force && hold.shown < hold.real {
                    wait = wait.max(time_left);
                }
                is_in_force
            });
            wait
        })
    }
}

/// Returns whether it worked. The owner of a file may set its time even if it is read-only.
fn set_modified(file: &Path, time: SystemTime) -> bool {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let Ok(last_modification) = Timespec::try_from(since_1970) else { return false };
    let last_access = Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT };
    let times = Timestamps { last_access, last_modification };
    rustix::fs::utimensat(CWD, file, &times, AtFlags::empty()).is_ok()
}
