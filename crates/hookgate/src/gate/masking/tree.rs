//! The secret files in a project's directories, found again without listing the unchanged ones.

use std::collections::{HashMap, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::stamp::stamp;
use crate::policy::Policy;

/// Directories that hold other people's files, or copies.
const SKIPPED: &[&str] = &[".git", ".hg", ".svn", "__pycache__", "node_modules", "site-packages"];

/// The file by which build tools mark a directory as a cache.
const CACHE_TAG: &str = "CACHEDIR.TAG";

/// Directories by their path from the project's root.
#[derive(Default)]
pub(super) struct Tree(pub(super) HashMap<OsString, Listing>);

#[derive(Default, PartialEq)]
pub(super) struct Listing {
    pub(super) stamp: Option<u128>,
    pub(super) directories: Vec<OsString>,
    pub(super) secret_files: Vec<OsString>,
    /// Whether it has more directories than there was room for.
    pub(super) is_cut: bool,
}

pub(super) struct Update {
    pub(super) changed: bool,
    /// Whether the project has no more directories than the limit.
    pub(super) complete: bool,
}

impl Listing {
    fn is_current(&self, stamp: Option<u128>, room: usize) -> bool {
        stamp.is_some() && self.stamp == stamp && (!self.is_cut || self.directories.len() >= room)
    }
}

impl Tree {
    /// Brings the `limit` directories nearest to `root` up to date, and forgets any others.
    pub(super) fn update(&mut self, root: &Path, policy: &Policy, limit: usize) -> Update {
        let mut old = std::mem::take(&mut self.0);
        let mut update = Update { changed: false, complete: true };
        let mut queue = VecDeque::from([PathBuf::new()]);
        while let Some(directory) = queue.pop_front() {
            let path = root.join(&directory);
            let stamp = fs::metadata(&path).ok().as_ref().and_then(stamp);
            let room = limit - self.0.len() - queue.len() - 1;
            let listing = match old.remove(directory.as_os_str()) {
                Some(known) if known.is_current(stamp, room) => known,
                known => {
                    let fresh = Listing { stamp, ..list(&path, policy, room) };
                    update.changed |= known.as_ref() != Some(&fresh);
                    fresh
                }
            };
            update.complete &= !listing.is_cut && listing.directories.len() <= room;
            queue.extend(listing.directories.iter().take(room).map(|name| directory.join(name)));
            self.0.insert(directory.into(), listing);
        }
        update
    }

    /// The secret files, by their paths from the root.
    pub(super) fn secret_files(&self) -> impl Iterator<Item = PathBuf> {
        self.0.iter().flat_map(|(directory, listing)| {
            listing.secret_files.iter().map(move |name| Path::new(directory).join(name))
        })
    }
}

/// Links to directories are not followed. A directory that cannot be read has nothing in it.
fn list(directory: &Path, policy: &Policy, room: usize) -> Listing {
    let (mut listing, mut is_cache) = (Listing::default(), false);
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let name = entry.file_name();
        is_cache |= name == CACHE_TAG;
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            listing.directories.extend(SKIPPED.iter().all(|it| name != *it).then_some(name));
        } else if policy.is_secret(&entry.path()) {
            listing.secret_files.push(name);
        }
    }
    if is_cache {
        listing.directories.clear();
    }
    listing.is_cut = listing.directories.len() > room;
    listing.directories.sort_unstable();
    listing.directories.truncate(room);
    listing
}
