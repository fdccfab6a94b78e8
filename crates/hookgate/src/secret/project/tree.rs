//! The secret files in a project's directories, found again without listing the unchanged ones.

use std::collections::{HashMap, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Mode, OFlags, open, stat, statat};

use super::fingerprint::fingerprint;
use crate::policy::Policy;

/// Directories that hold other people's files, or copies.
const SKIPPED: &[&str] = &[".git", ".hg", ".svn", "__pycache__", "node_modules", "site-packages"];

/// The file by which build tools mark a directory as a cache.
const CACHE_TAG: &str = "CACHEDIR.TAG";

/// Directories with their paths from the project's root, the nearest first.
#[derive(Default)]
pub(super) struct Tree(pub(super) Vec<(OsString, Listing)>);

#[derive(Default, PartialEq)]
pub(super) struct Listing {
    pub(super) fingerprint: Option<u128>,
    pub(super) directories: Vec<OsString>,
    pub(super) secret_files: Vec<OsString>,
    /// Whether it has more directories than there was room for.
    pub(super) is_cut: bool,
}

impl Listing {
    fn is_current(&self, fingerprint: Option<u128>, room: usize) -> bool {
        fingerprint.is_some()
            && self.fingerprint == fingerprint
            && (!self.is_cut || self.directories.len() >= room)
    }
}

impl Tree {
    /// Whether none of its directories has changed, so that an update would do nothing.
    pub(super) fn is_current(&self, root: &Path) -> bool {
        let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
        let Ok(root) = open(root, flags, Mode::empty()) else { return false };
        let is_current = |(directory, listing): &(OsString, Listing)| {
            let path = if directory.is_empty() { ".".as_ref() } else { directory.as_os_str() };
            let fingerprint = statat(&root, path, AtFlags::empty()).ok().and_then(fingerprint);
            fingerprint.is_some() && fingerprint == listing.fingerprint
        };
        !self.0.is_empty() && self.0.iter().all(is_current)
    }

    /// Whether it has all of the project's directories.
    pub(super) fn is_complete(&self) -> bool {
        let named: usize = self.0.iter().map(|(_, listing)| listing.directories.len()).sum();
        self.0.len() == 1 + named && !self.0.iter().any(|(_, listing)| listing.is_cut)
    }

    /// Brings the `limit` directories nearest to `root` up to date, and forgets any others. Says
    /// whether one had changed.
    pub(super) fn update(&mut self, root: &Path, policy: &Policy, limit: usize) -> bool {
        let mut old: HashMap<_, _> = self.0.drain(..).collect();
        let mut changed = false;
        let mut queue = VecDeque::from([PathBuf::new()]);
        while let Some(directory) = queue.pop_front() {
            let path = root.join(&directory);
            let fingerprint = stat(&path).ok().and_then(fingerprint);
            let room = limit - self.0.len() - queue.len() - 1;
            let listing = match old.remove(directory.as_os_str()) {
                Some(known) if known.is_current(fingerprint, room) => known,
                known => {
                    let fresh = Listing { fingerprint, ..list(&path, policy, room) };
                    changed |= known.as_ref() != Some(&fresh);
                    fresh
                }
            };
            queue.extend(listing.directories.iter().take(room).map(|name| directory.join(name)));
            self.0.push((directory.into(), listing));
        }
        changed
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
