//! The latest known state of one root of the workspace: a listing for each directory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::git::{Checkout, Refs};
use super::stored_path::StoredPath;
use crate::stamp::Stamp;

/// All paths in it are relative to the root, so it stays true when the root is renamed.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub(super) top: Listing,
    /// Each working tree, by its top directory.
    pub(super) checkouts: BTreeMap<StoredPath, Checkout>,
    /// The refs of each repository, by its git directory.
    pub(super) repositories: BTreeMap<StoredPath, Refs>,
}

/// What one directory holds.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Listing {
    /// The directory's own stamp when it was listed. `None` if it must be listed again.
    pub(super) stamp: Option<Stamp>,
    /// Whether what git ignores or has committed here must be worked out again.
    pub(super) needs_classifying: bool,
    /// Whether it holds git's loose objects, which are never changed once they are written.
    pub(super) is_immutable: bool,
    pub(super) entries: BTreeMap<StoredPath, Entry>,
    /// The listing of each entry that is a directory.
    pub(super) children: BTreeMap<StoredPath, Listing>,
}

/// The part of a root that is looked at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Scope {
    Whole,
    /// These paths, and all that lies beneath them.
    Paths(PathSet),
}

impl Scope {
    pub(super) fn covers(&self, path: &Path) -> bool {
        match self {
            Self::Whole => true,
            Self::Paths(paths) => is_at_or_beneath(path, paths),
        }
    }

    pub(super) fn widen(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::Paths(ours), Self::Paths(theirs)) => ours.extend(theirs.iter().cloned()),
            _ => *self = Self::Whole,
        }
    }
}

pub(super) type PathSet = BTreeSet<StoredPath>;

pub(super) fn is_at_or_beneath(path: &Path, tops: &PathSet) -> bool {
    !tops.is_empty() && path.ancestors().any(|above| tops.contains(above.as_os_str()))
}

impl Listing {
    pub(super) fn listing(&self, directory: &Path) -> Option<&Self> {
        directory.iter().try_fold(self, |listing, name| listing.children.get(name))
    }

    pub(super) fn listing_mut(&mut self, directory: &Path) -> Option<&mut Self> {
        directory.iter().try_fold(self, |listing, name| listing.children.get_mut(name))
    }

    pub(super) fn entry(&self, path: &Path) -> Option<&Entry> {
        self.listing(path.parent()?)?.entries.get(path.file_name()?)
    }

    pub(super) fn entry_mut(&mut self, path: &Path) -> Option<&mut Entry> {
        self.listing_mut(path.parent()?)?.entries.get_mut(path.file_name()?)
    }

    /// This listing, which is that of `directory`, and all beneath it.
    pub(super) fn listings(&self, directory: &Path) -> Vec<(PathBuf, &Self)> {
        let mut found = vec![(directory.to_owned(), self)];
        let mut next = 0;
        while let Some((directory, listing)) = found.get(next).cloned() {
            found
                .extend(listing.children.iter().map(|(name, child)| (directory.join(name), child)));
            next += 1;
        }
        found
    }

    /// Every entry in and beneath this listing, which is that of `directory`.
    pub(super) fn all_entries(&self, directory: &Path) -> Vec<(PathBuf, &Entry)> {
        let mut found = Vec::new();
        for (directory, listing) in self.listings(directory) {
            found.extend(listing.entries.iter().map(|(name, entry)| (directory.join(name), entry)));
        }
        found
    }

    /// Every regular file in and beneath this listing.
    pub(super) fn files_mut(&mut self) -> Vec<(PathBuf, &mut Entry)> {
        let mut found = Vec::new();
        let mut pending = vec![(PathBuf::new(), self)];
        while let Some((directory, listing)) = pending.pop() {
            let files = listing.entries.iter_mut().filter(|(_, entry)| entry.content().is_some());
            found.extend(files.map(|(name, entry)| (directory.join(name), entry)));
            let children = listing.children.iter_mut();
            pending.extend(children.map(|(name, child)| (directory.join(name), child)));
        }
        found
    }

    pub(super) fn count(&self) -> usize {
        self.entries.len() + self.children.values().map(Self::count).sum::<usize>()
    }

    /// Has the next scan work out again what git ignores and has committed, here and beneath.
    pub(super) fn forget_classes(&mut self) {
        self.stamp = None;
        self.needs_classifying = true;
        self.children.values_mut().for_each(Self::forget_classes);
    }
}
