//! Tells whether a file or directory has changed, without reading it.

use std::time::{Duration, SystemTime};

use rustix::fs::Stat;
use serde::{Deserialize, Serialize};

/// How long after one change the next may get the very same time, on a file system that keeps
/// fractions of a second and on one that does not.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// What `stat` says that changes whenever a file does, so that an unchanged file need not be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) inode: u64,
    pub(crate) size: u64,
    /// In nanoseconds since 1970.
    #[serde(with = "postcard::fixint::le")]
    pub(crate) modified: i64,
    /// When the inode last changed, which no program can set.
    #[serde(with = "postcard::fixint::le")]
    changed: i64,
}

impl Stamp {
    pub(crate) fn of(stat: &Stat) -> Self {
        Self {
            inode: widen(stat.st_ino) as u64,
            size: widen(stat.st_size) as u64,
            modified: nanoseconds(stat.st_mtime, stat.st_mtime_nsec),
            changed: nanoseconds(stat.st_ctime, stat.st_ctime_nsec),
        }
    }

    /// `None` if the last change is so recent that the next might not show.
    pub(crate) fn settled(stat: &Stat) -> Option<Self> {
        Some(Self::of(stat)).filter(|stamp| !stamp.is_racy())
    }

    pub(crate) fn with_size(size: u64) -> Self {
        Self { size, ..Self::default() }
    }

    /// How long it is until a new change is sure to get another stamp. `None` if it is so already.
    pub(crate) fn time_until_settled(&self) -> Option<Duration> {
        let tick = if self.changed % 1_000_000_000 == 0 { COARSE_TICK } else { FINE_TICK };
        let changed = SystemTime::UNIX_EPOCH + Duration::from_nanos(self.changed.max(0) as u64);
        // A time far in the future comes from another machine's clock, and waiting would not help.
        let distance = changed.elapsed().unwrap_or_else(|ahead| ahead.duration());
        tick.checked_sub(distance)
    }

    pub(crate) fn is_racy(&self) -> bool {
        self.time_until_settled().is_some()
    }

    /// Whether the two are of one file that was not written in between. It may have been renamed.
    pub(crate) fn has_same_data(&self, other: &Self) -> bool {
        (self.inode, self.size, self.modified) == (other.inode, other.size, other.modified)
    }
}

/// The time since 1970.
pub(crate) fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The fields of `Stat` have different types on different systems.
pub(crate) fn widen(number: impl Into<i128>) -> i128 {
    number.into()
}

fn nanoseconds(seconds: impl Into<i128>, fraction: impl Into<i128>) -> i64 {
    let total = widen(seconds) * 1_000_000_000 + widen(fraction);
    total.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A write sets the time before it adds its bytes, so the time alone misses its second half.
    #[test]
    fn a_file_that_grew_after_its_time_was_set_has_changed() {
        let early = rustix::fs::stat(".").unwrap();
        let mut late = early;
        late.st_size += 1;
        assert_ne!(Stamp::of(&early), Stamp::of(&late));
    }
}
