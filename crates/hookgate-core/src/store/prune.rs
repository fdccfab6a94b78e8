//! When to clear out old files, and which sessions go then.
//!
//! There is no daemon, so a hook prunes: at most once a day, and for a limited time.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use super::{SessionState, json};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// The empty file whose time says when its directory was last pruned.
const MARKER: &str = "pruned";

/// How long a session's state is kept. Claude Code keeps a conversation as long.
const MAX_AGE: Duration = DAY.saturating_mul(30);

/// The most that all sessions hold together. The oldest go first.
const MAX_BYTES: u64 = 256 << 20;

/// So many of the newest sessions stay whatever the clock says, since they may still be running.
const ALWAYS_KEPT: usize = 64;

/// How long one hook may spend on deleting. The next new session does the rest.
const MAX_TIME: Duration = Duration::from_secs(1);

/// Whether `directory` has not been pruned for a day. If so, it now counts as pruned.
pub fn is_prune_due(directory: &Path) -> bool {
    let marker = directory.join(MARKER);
    if age(&marker).is_some_and(|age| age < DAY) {
        return false;
    }
    // Where the marker cannot be written, nothing could be deleted either.
    fs::File::create(marker).is_ok()
}

/// How long ago the file at `path` was changed. `None` if it is missing, or dated in the future.
pub fn age(path: &Path) -> Option<Duration> {
    path.symlink_metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// Deletes the files of a cache in `directory` that are older than `max_age`. One that cannot be
/// deleted only takes room.
pub(crate) fn prune_files(directory: &Path, max_age: Duration) {
    for file in fs::read_dir(directory).into_iter().flatten().flatten() {
        if age(&file.path()) > Some(max_age) {
            let _ = fs::remove_file(file.path());
        }
    }
}

/// Prunes the sessions under `root` if that is due. What cannot be deleted stays for the next time,
/// so no failure here matters to the caller.
pub(super) fn sessions_when_due(root: &Path) {
    if !is_prune_due(root) {
        return;
    }
    let mut sessions = SessionState::all(root).unwrap_or_default();
    sessions.sort_by_cached_key(|session| age(&session.directory));
    let mut total_bytes = 0;
    let mut time_spent = Duration::ZERO;
    for (rank, session) in sessions.iter().enumerate() {
        total_bytes += size(&session.directory);
        let is_surplus = total_bytes > MAX_BYTES || age(&session.directory) > Some(MAX_AGE);
        if is_surplus && rank >= ALWAYS_KEPT && !must_stay(session) {
            let start = Instant::now();
            let _ = fs::remove_dir_all(&session.directory);
            time_spent += start.elapsed();
        }
        if time_spent > MAX_TIME {
            let _ = fs::remove_file(root.join(MARKER));
            return;
        }
    }
}

/// A blocked conversation could be resumed at any time, and a newer hookgate prunes its own files.
fn must_stay(session: &SessionState) -> bool {
    let mut files = fs::read_dir(&session.directory).into_iter().flatten().flatten();
    session.has_blocked_marker() || files.any(|file| json::is_newer(&file.path()))
}

fn size(directory: &Path) -> u64 {
    let size_of = |entry: fs::DirEntry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() => size(&entry.path()),
        Ok(metadata) => metadata.len(),
        Err(_) => 0,
    };
    fs::read_dir(directory).into_iter().flatten().flatten().map(size_of).sum()
}
