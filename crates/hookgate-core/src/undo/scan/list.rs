//! Lists directories again, and notes the entries that this replaces.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Dir, FileType};
use rustix::io::Errno;

use super::classify::{Classifier, Found};
use super::sqlite;
use super::stale::{open_directory, stale_directories};
use crate::stamp::Stamp;
use crate::undo::entry::{Entry, Node, Omission, Role};
use crate::undo::git::holds_loose_objects;
use crate::undo::settings::UndoSettings;
use crate::undo::snapshot::{Listing, Scope, Snapshot};
use crate::undo::stored_path::StoredPath;

/// Once a snapshot has this many entries, no new directory is listed.
const MAX_ENTRIES: usize = 500_000;
const MAX_DEPTH: usize = 100;

pub(super) struct Lister<'a> {
    root: &'a Path,
    scope: &'a Scope,
    top: &'a mut Listing,
    classifier: Classifier<'a>,
    /// The directories to list. Those that git ignores, marked `true`, come last.
    queue: BTreeSet<(bool, StoredPath)>,
    entry_count: usize,
    /// What each changed path had before.
    replaced: BTreeMap<StoredPath, Option<Entry>>,
    is_modified: bool,
}

impl<'a> Lister<'a> {
    pub(super) fn new(
        snapshot: &'a mut Snapshot,
        root: &'a Path,
        scope: &'a Scope,
        settings: &'a UndoSettings,
    ) -> Self {
        Self {
            root,
            scope,
            entry_count: snapshot.top.count(),
            top: &mut snapshot.top,
            classifier: Classifier::new(&mut snapshot.checkouts, root, scope, settings),
            queue: BTreeSet::new(),
            replaced: BTreeMap::new(),
            is_modified: false,
        }
    }

    /// Returns whether the snapshot has changed.
    pub(super) fn run(&mut self) -> bool {
        match self.scope {
            Scope::Whole => self.queue_stale(Path::new("")),
            Scope::Paths(paths) => {
                for path in paths {
                    let from_the_top: Vec<_> = path.ancestors().collect();
                    from_the_top.into_iter().rev().for_each(|step| self.refresh_entry(step));
                    self.queue_stale(path);
                }
            }
        }
        while let Some((_, directory)) = self.queue.pop_first() {
            self.refresh_listing(&directory);
        }
        self.is_modified
    }

    pub(super) fn into_replaced(self) -> BTreeMap<StoredPath, Option<Entry>> {
        self.replaced
    }

    fn queue_stale(&mut self, top: &Path) {
        let Some(listing) = self.top.listing(top) else { return };
        let mut stale = stale_directories(self.root, top, listing);
        stale.sort();
        for directory in stale {
            // A directory's own mode and time are kept in its parent's listing.
            self.refresh_entry(&directory);
            self.queue.insert((false, StoredPath::new(directory)));
        }
    }

    /// Brings the one entry at `path` up to date, but not what lies beneath it.
    fn refresh_entry(&mut self, path: &Path) {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return };
        if self.top.listing(parent).is_none() {
            return;
        }
        self.look_for_checkout(parent);
        let absolute = self.root.join(path);
        match rustix::fs::lstat(&absolute) {
            Ok(stat) if !self.classifier.is_part_of_database(&absolute) => {
                let mut found = Found::of(&stat);
                if found.kind == FileType::RegularFile {
                    found.journals = self.classifier.journals_of(&absolute);
                }
                self.update(parent, name, Some(found));
            }
            Ok(_) | Err(Errno::NOENT | Errno::NOTDIR) => self.update(parent, name, None),
            // Nothing is known of it, so what was known stays.
            Err(_) => {}
        }
    }

    fn refresh_listing(&mut self, directory: &Path) {
        let Some(listing) = self.top.listing(directory) else { return };
        let is_new = listing.entries.is_empty();
        if is_new && (self.entry_count > MAX_ENTRIES || directory.iter().count() > MAX_DEPTH) {
            return self.leave_unlisted(directory, Omission::TooManyFiles);
        }
        let (stamp, mut found) = match read_directory(&self.root.join(directory)) {
            Ok((stamp, found)) => (Some(stamp), found),
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => (None, BTreeMap::new()),
            Err(_) if is_new => return self.leave_unlisted(directory, Omission::Unreadable),
            // A directory that has merely been locked has not lost its files.
            Err(_) => return,
        };
        let known: Vec<_> = listing.entries.keys().cloned().collect();
        self.fold_journals(directory, &mut found);
        if found.contains_key(OsStr::new(".git")) || directory.as_os_str().is_empty() {
            self.look_for_checkout(directory);
        }
        self.notice_new_ignore_file(directory, found.get(OsStr::new(".gitignore")));
        for name in known.iter().filter(|name| !found.contains_key(*name)) {
            self.update(directory, name.as_os_str(), None);
        }
        for (name, found) in found {
            self.update(directory, name.as_os_str(), Some(found));
        }
        self.finish_listing(directory, stamp);
    }

    fn finish_listing(&mut self, directory: &Path, stamp: Option<Stamp>) {
        let is_history = self.role_of(directory) == Role::History;
        let Some(listing) = self.top.listing_mut(directory) else { return };
        let stamp = stamp.filter(|stamp| !stamp.is_racy());
        self.is_modified |= listing.stamp != stamp || listing.needs_classifying;
        listing.stamp = stamp;
        listing.needs_classifying = false;
        listing.is_immutable = is_history && holds_loose_objects(directory);
        for (name, _) in listing.children.iter().filter(|(_, child)| child.stamp.is_none()) {
            let is_ignored = listing.entries.get(name).is_some_and(|it| it.role == Role::Ignored);
            self.queue.insert((is_ignored, StoredPath::new(directory.join(name))));
        }
    }

    fn leave_unlisted(&mut self, directory: &Path, cause: Omission) {
        let (Some(parent), Some(name)) = (directory.parent(), directory.file_name()) else {
            return;
        };
        let Some(listing) = self.top.listing_mut(parent) else { return };
        listing.children.remove(name);
        if let Some(entry) = listing.entries.get_mut(name) {
            entry.node = Node::Unlisted(cause);
        }
        self.is_modified = true;
    }

    /// Takes the journals of databases out of `found`, and attaches them to their databases.
    fn fold_journals(&self, directory: &Path, found: &mut BTreeMap<StoredPath, Found>) {
        let absolute = self.root.join(directory);
        let mut databases = BTreeSet::new();
        found.retain(|name, _| {
            let Some(database) = sqlite::database_of(name) else { return true };
            let is_part = self.classifier.is_part_of_database(&absolute.join(name));
            if is_part {
                databases.insert(StoredPath::new(database));
            }
            !is_part
        });
        for name in databases {
            if let Some(database) = found.get_mut(&name) {
                database.journals = sqlite::journals_beside(&absolute.join(&name));
            }
        }
    }

    fn look_for_checkout(&mut self, directory: &Path) {
        if self.classifier.add_checkout(directory) {
            self.forget_classes(directory);
        }
    }

    fn notice_new_ignore_file(&mut self, directory: &Path, found: Option<&Found>) {
        let known = self.top.entry(&directory.join(".gitignore"));
        if known.map(|entry| entry.stamp) != found.map(|found| found.stamp) {
            self.forget_classes(directory);
        }
    }

    fn forget_classes(&mut self, directory: &Path) {
        if let Some(listing) = self.top.listing_mut(directory) {
            listing.forget_classes();
            self.is_modified = true;
        }
    }

    fn role_of(&self, directory: &Path) -> Role {
        self.top.entry(directory).map_or(self.classifier.root_role(), |entry| entry.role)
    }

    /// Makes the listing of `directory` say what was `found` under `name`.
    fn update(&mut self, directory: &Path, name: &OsStr, found: Option<Found>) {
        let parent_role = self.role_of(directory);
        let Some(listing) = self.top.listing_mut(directory) else { return };
        let old = listing.entries.get(name);
        let is_unchanged = old.zip(found.as_ref()).is_some_and(|(old, found)| found.is_as_in(old));
        if is_unchanged && !listing.needs_classifying {
            return;
        }
        let path = directory.join(name);
        let new = found.and_then(|found| {
            self.classifier.entry(&path, found, old, parent_role, listing.needs_classifying)
        });
        if new.as_ref() == old {
            return;
        }
        self.is_modified = true;
        if let Some(new) = new.as_ref().filter(|new| new.node == Node::Directory) {
            let child = listing.children.entry(StoredPath::new(name)).or_default();
            if old.is_none_or(|old| old.role != new.role || old.node != Node::Directory) {
                child.forget_classes();
            }
        } else if let Some(child) = listing.children.remove(name) {
            for (path, entry) in child.all_entries(&path) {
                self.replaced.entry(StoredPath::new(path)).or_insert_with(|| Some(entry.clone()));
            }
        }
        let old = match new {
            Some(new) => listing.entries.insert(StoredPath::new(name), new),
            None => listing.entries.remove(name),
        };
        if old.is_none() {
            self.entry_count += 1;
        }
        if !is_unchanged {
            // An old `.gitignore` is replaced here also when only that one file is looked at.
            if name == ".gitignore" && !listing.needs_classifying {
                listing.forget_classes();
            }
            self.replaced.entry(StoredPath::new(path)).or_insert(old);
        }
    }
}

/// The directory's stamp from before it was read, and what it holds.
fn read_directory(path: &Path) -> rustix::io::Result<(Stamp, BTreeMap<StoredPath, Found>)> {
    let directory: OwnedFd = open_directory(CWD, path)?;
    let stamp = Stamp::of(&rustix::fs::fstat(&directory)?);
    let mut found = BTreeMap::new();
    for entry in Dir::read_from(&directory)? {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        if name == "." || name == ".." {
            continue;
        }
        match rustix::fs::statat(directory.as_fd(), name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(stat) => drop(found.insert(StoredPath::new(name), Found::of(&stat))),
            Err(Errno::NOENT) => {}
            Err(error) => return Err(error),
        }
    }
    Ok((stamp, found))
}
