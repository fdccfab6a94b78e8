//! Clears out the state of old sessions.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Blocked, SessionState};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// How long a session's state is kept. Claude Code keeps a conversation as long.
const MAX_AGE: Duration = DAY.saturating_mul(30);

/// The most that all sessions hold together. The oldest go first.
const MAX_BYTES: u64 = 256 << 20;

/// So many of the newest sessions stay whatever the clock says, since they may still be running.
const ALWAYS_KEPT: usize = 64;

/// How long the hook that finds pruning due may spend on it. The next new session goes on.
const MAX_WAIT: Duration = Duration::from_secs(1);

/// Prunes the sessions under `root`, once a day. What cannot be removed stays for the next time.
pub(super) fn when_due(root: &Path) {
    let mark = root.join("pruned");
    if age(&mark).is_some_and(|age| age < DAY) || fs::File::create(&mark).is_err() {
        return;
    }
    let mut sessions = SessionState::all(root).unwrap_or_default();
    sessions.sort_by_cached_key(|session| age(&session.directory));
    let (mut bytes, mut spent) = (0, Duration::ZERO);
    for (rank, session) in sessions.iter().enumerate() {
        bytes += size(&session.directory);
        let is_surplus = bytes > MAX_BYTES || age(&session.directory) > Some(MAX_AGE);
        if is_surplus && rank >= ALWAYS_KEPT && !session.file::<Blocked>().exists() {
            let start = Instant::now();
            let _ = fs::remove_dir_all(&session.directory);
            spent += start.elapsed();
        }
        if spent > MAX_WAIT {
            return drop(fs::remove_file(mark));
        }
    }
}

fn age(path: &Path) -> Option<Duration> {
    path.symlink_metadata().ok()?.modified().ok()?.elapsed().ok()
}

fn size(directory: &Path) -> u64 {
    let size_of = |entry: fs::DirEntry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() => size(&entry.path()),
        metadata => metadata.map_or(0, |metadata| metadata.len()),
    };
    fs::read_dir(directory).into_iter().flatten().flatten().map(size_of).sum()
}
