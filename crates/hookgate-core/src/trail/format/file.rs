//! Names, opens and locks the trail's files, which are private to the user.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};

use super::head::Head;
use super::scrub::MAX_ID;
use crate::store;

pub(crate) const EXTENSION: &str = "jsonl";
/// How the name of a file begins that is a hash of its session's id.
pub(crate) const HASHED: char = '+';
/// The file that lists the sessions which were deleted on purpose, an id a line.
pub(crate) const PRUNED: &str = "pruned";
/// The longest wait for other writers. Each holds the lock for some microseconds.
const MAX_LOCK_WAIT: Duration = Duration::from_secs(10);

/// The file of a session. An id that is more than a plain word is named by its hash.
pub(crate) fn of_session(dir: &Path, id: &str) -> PathBuf {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    if (1..=MAX_ID).contains(&id.len()) && id.bytes().all(plain) {
        dir.join(format!("{id}.{EXTENSION}"))
    } else {
        dir.join(format!("{HASHED}{}.{EXTENSION}", Head::of(id.as_bytes())))
    }
}

/// Opens a file to read it. A named pipe in its place cannot make the caller wait.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

/// Opens a file to append to it, making it and its directory if need be.
pub(crate) fn open_to_append(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDWR | OFlags::APPEND | OFlags::CREATE | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let open = || rustix::fs::open(path, flags, Mode::RUSR | Mode::WUSR).map(File::from);
    match (open(), path.parent()) {
        (Err(rustix::io::Errno::NOENT), Some(dir)) => {
            store::make_private(dir)?;
            Ok(open()?)
        }
        (opened, _) => Ok(opened?),
    }
}

/// Like [`open_to_append`], with the file's length. It is locked until it is dropped.
pub(crate) fn lock(path: &Path) -> io::Result<(File, u64)> {
    let file = open_to_append(path)?;
    store::wait_for_lock(&file, MAX_LOCK_WAIT)?;
    match file.metadata()? {
        metadata if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        // It was pruned during the wait, and what is written to it now would be lost.
        metadata if metadata.nlink() == 0 && !path.exists() => lock(path),
        metadata => Ok((file, metadata.len())),
    }
}
