//! Tells whether a file or directory has changed, without reading it.

use std::time::{Duration, SystemTime};

use rustix::fs::Stat;

/// Two changes this close together may get the same time from the file system.
const TICK: Duration = Duration::from_millis(20);

/// The same, where the file system keeps whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// The time of the last change, which unlike the modification time no program can set.
///
/// `None` if that is so recent that the next change might not show.
pub(crate) fn fingerprint(status: Stat) -> Option<u128> {
    let nanoseconds = status.st_ctime_nsec.try_into().ok()?;
    let changed = Duration::new(status.st_ctime.try_into().ok()?, nanoseconds);
    let tick = if nanoseconds == 0 { COARSE_TICK } else { TICK };
    let settled = now().abs_diff(changed) > tick;
    // A write sets the time before it adds its bytes, so the time alone misses its second half.
    let identity = status.st_ino ^ status.st_size.unsigned_abs().rotate_left(u32::BITS);
    settled.then(|| changed.as_nanos() ^ (u128::from(identity) << u64::BITS))
}

pub(super) fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
