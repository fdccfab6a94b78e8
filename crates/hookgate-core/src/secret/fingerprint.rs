//! Tells whether a file or directory has changed, without reading it.

use std::time::{Duration, SystemTime};

use rustix::fs::Stat;
use serde::{Deserialize, Serialize};

/// Two changes this close together may get the same time from the file system.
const TICK: Duration = Duration::from_millis(20);

/// The same, where the file system keeps whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    inode: u64,
    /// A write sets the time before it adds its bytes, so the time alone misses its second half.
    size: i64,
    /// Unlike the modification time, no program can set it.
    changed: Duration,
}

impl Fingerprint {
    pub(super) fn of(status: &Stat) -> Self {
        let seconds = status.st_ctime.try_into().unwrap_or_default();
        let changed = Duration::new(seconds, status.st_ctime_nsec.try_into().unwrap_or_default());
        Self { inode: status.st_ino, size: status.st_size, changed }
    }

    /// `None` if the last change is so recent that the next might not show.
    pub(crate) fn settled(status: Stat) -> Option<Self> {
        let fingerprint = Self::of(&status);
        let tick = if fingerprint.changed.subsec_nanos() == 0 { COARSE_TICK } else { TICK };
        (now().abs_diff(fingerprint.changed) > tick).then_some(fingerprint)
    }
}

pub(super) fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_grew_after_its_time_was_set_has_changed() {
        let early = rustix::fs::stat(".").unwrap();
        let mut late = early;
        late.st_size += 1;
        assert!(Fingerprint::of(&early) != Fingerprint::of(&late));
    }
}
