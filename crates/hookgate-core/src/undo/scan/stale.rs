//! Finds the directories whose listing is no longer true, by stamps alone.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use rustix::fs::{AtFlags, CWD, Mode, OFlags};

use super::sqlite::with_suffix;
use crate::stamp::Stamp;
use crate::undo::entry::{Entry, Node};
use crate::undo::snapshot::Listing;

const MAX_THREADS: usize = 8;
/// With fewer entries for each thread, starting one costs more than it saves.
const MIN_ENTRIES_PER_THREAD: usize = 500;

/// The directories in and beneath `listing`, which is that of `directory` in `root`, that must be
/// listed again.
pub(in crate::undo) fn stale_directories(
    root: &Path,
    directory: &Path,
    listing: &Listing,
) -> Vec<PathBuf> {
    let Ok(root) = open_directory(CWD, root) else { return vec![directory.to_owned()] };
    let listings = listing.listings(directory);
    let next = AtomicUsize::new(0);
    let find_stale = || {
        let mut stale = Vec::new();
        while let Some((path, listing)) = listings.get(next.fetch_add(1, Ordering::Relaxed)) {
            if !is_listing_true(root.as_fd(), path, listing) {
                stale.push(path.clone());
            }
        }
        stale
    };
    thread::scope(|threads| {
        // A thread that cannot be started leaves its share to the others.
        let start = |_| thread::Builder::new().spawn_scoped(threads, find_stale).ok();
        let helpers: Vec<_> = (1..thread_count(listing.count())).filter_map(start).collect();
        let mut stale = find_stale();
        for helper in helpers {
            stale.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        stale
    })
}

fn thread_count(entries: usize) -> usize {
    let useful = (entries / MIN_ENTRIES_PER_THREAD).min(MAX_THREADS);
    if useful <= 1 {
        return 1;
    }
    useful.min(thread::available_parallelism().map_or(1, usize::from))
}

pub(super) fn open_directory(base: BorrowedFd<'_>, path: &Path) -> rustix::io::Result<OwnedFd> {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    rustix::fs::openat(base, path, flags, Mode::empty())
}

/// A directory's own stamp changes when a name in it comes or goes, so it need not be read.
fn is_listing_true(root: BorrowedFd<'_>, path: &Path, listing: &Listing) -> bool {
    let Ok(directory) = open_directory(root, path) else { return false };
    let Ok(stat) = rustix::fs::fstat(&directory) else { return false };
    if listing.stamp != Some(Stamp::of(&stat)) {
        return false;
    }
    // Only an accident to the whole tree changes git's objects, and one of them shows that.
    let checked = if listing.is_immutable { 1 } else { usize::MAX };
    let mut entries = listing.entries.iter().take(checked);
    entries.all(|(name, entry)| match entry.node {
        Node::Directory | Node::ToolDirectory => true,
        _ => is_unchanged(directory.as_fd(), name, entry),
    })
}

/// Whether the stamps show that `path`, from the directory `base`, is still as `entry` has it.
pub(in crate::undo) fn is_unchanged(base: BorrowedFd<'_>, path: &Path, entry: &Entry) -> bool {
    let has_stamp = |path: &Path, stamp: Stamp| {
        let stat = rustix::fs::statat(base, path, AtFlags::SYMLINK_NOFOLLOW);
        stat.is_ok_and(|stat| Stamp::of(&stat) == stamp)
    };
    if !has_stamp(path, entry.stamp) {
        return false;
    }
    let Some(content) = entry.content() else { return true };
    let mut journals = content.journals.iter();
    !content.is_racy
        && journals.all(|journal| has_stamp(&with_suffix(path, &journal.suffix), journal.stamp))
}
