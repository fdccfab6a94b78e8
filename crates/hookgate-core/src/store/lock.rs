//! Locks between processes. No wait for one is without a limit.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};

use super::StateError;

/// The usual limit for a wait. A lock is normally held for less than a millisecond.
pub const LOCK_WAIT: Duration = Duration::from_secs(5);

const FIRST_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(4);

/// A lock on a file, which is freed when this is dropped or the process ends.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Waits up to `limit` to be the only holder of the lock at `path`, which is made if need be.
    pub fn exclusive(path: &Path, limit: Duration) -> Result<Self, StateError> {
        Self::take(path, limit, File::try_lock)
    }

    /// Like [`exclusive`](Self::exclusive), but others may hold a shared lock at the same time.
    pub fn shared(path: &Path, limit: Duration) -> Result<Self, StateError> {
        Self::take(path, limit, File::try_lock_shared)
    }

    fn take(path: &Path, limit: Duration, try_lock: TryLock) -> Result<Self, StateError> {
        let failed = |cause| StateError::io(path, cause);
        let file = open_or_create(path).map_err(failed)?;
        retry(&file, limit, try_lock).map_err(failed)?;
        Ok(Self { _file: file })
    }
}

type TryLock = fn(&File) -> Result<(), TryLockError>;

/// Waits up to `limit` for an exclusive lock on a file that is open already.
pub fn wait_for_lock(file: &File, limit: Duration) -> io::Result<()> {
    retry(file, limit, File::try_lock)
}

pub(super) fn open_or_create(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
}

fn retry(file: &File, limit: Duration, try_lock: TryLock) -> io::Result<()> {
    let pauses = ExponentialBuilder::new()
        .with_min_delay(FIRST_PAUSE)
        .with_max_delay(LONGEST_PAUSE)
        .with_total_delay(Some(limit))
        .without_max_times();
    let is_held = |error: &TryLockError| matches!(error, TryLockError::WouldBlock);
    match (|| try_lock(file)).retry(pauses).when(is_held).call() {
        Ok(()) => Ok(()),
        Err(TryLockError::Error(error)) => Err(error),
        Err(TryLockError::WouldBlock) => {
            let message = format!("another process has held its lock for {limit:?}");
            Err(io::Error::new(ErrorKind::TimedOut, message))
        }
    }
}
