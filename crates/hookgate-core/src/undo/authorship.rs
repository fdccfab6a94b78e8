//! Which files a session may discard without asking, because they are its own work and undo has them.

use std::fs::File;
use std::path::Path;
use std::sync::OnceLock;

use hookgate_effects::Authorship;
use rustix::fs::CWD;

use super::entry::{Entry, Node, SessionKey};
use super::recorder::UndoSession;
use super::settings::stores_directory;
use super::snapshot::Snapshot;
use super::storage::{self, Digest, RootStore, SNAPSHOT};
use super::stored_path::StoredPath;
use crate::Places;

/// What the snapshots say that a session's calls alone have made of the files.
#[derive(Debug)]
pub(crate) struct OwnWork<'a> {
    places: &'a Places,
    session_id: &'a str,
    /// Only a call that would discard a file needs them.
    snapshots: OnceLock<Vec<(StoredPath, Snapshot)>>,
}

impl<'a> OwnWork<'a> {
    pub(crate) fn of(places: &'a Places, session_id: &'a str) -> Self {
        Self { places, session_id, snapshots: OnceLock::new() }
    }

    /// Whatever cannot be read makes no file the session's own, so the user is asked.
    fn read_snapshots(&self) -> Vec<(StoredPath, Snapshot)> {
        let session = UndoSession::read(self.places, self.session_id);
        let stores = stores_directory(self.places);
        let read = |root: StoredPath| {
            let snapshot = storage::read(&RootStore::at(&stores, &root).path(SNAPSHOT)).ok()??;
            Some((root, snapshot))
        };
        session.roots.into_iter().filter_map(read).collect()
    }

    fn is_own(&self, entry: &Entry) -> bool {
        entry.author == Some(SessionKey::of(self.session_id)) && entry.omission().is_none()
    }
}

impl Authorship for OwnWork<'_> {
    fn holds(&self, path: &Path) -> bool {
        self.snapshots.get_or_init(|| self.read_snapshots()).iter().any(|(root, snapshot)| {
            let Ok(relative) = path.strip_prefix(root) else { return false };
            let Some(entry) = snapshot.top.entry(relative) else { return false };
            let Some(listing) = snapshot.top.listing(relative) else {
                return self.is_own(entry) && is_current(path, entry);
            };
            let is_listed_in_full =
                |(directory, listing): (std::path::PathBuf, &super::snapshot::Listing)| {
                    let Ok(mut names) = root.join(directory).read_dir() else { return false };
                    names.all(|name| {
                        name.is_ok_and(|name| listing.entries.contains_key(&*name.file_name()))
                    })
                };
            let is_ours = |(path, entry): (std::path::PathBuf, &Entry)| match entry.node {
                Node::Directory | Node::ToolDirectory => true,
                _ => self.is_own(entry) && is_current(&root.join(path), entry),
            };
            listing.all_entries(relative).into_iter().all(is_ours)
                && listing.listings(relative).into_iter().all(is_listed_in_full)
        })
    }
}

/// Whether the file at `path` is still what `entry` has. The user may have edited it since.
fn is_current(path: &Path, entry: &Entry) -> bool {
    if super::scan::is_unchanged(CWD, path, entry) {
        return true;
    }
    let has_size =
        path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() == entry.stamp.size);
    let Some(content) = entry.content().filter(|_| has_size) else { return false };
    let digest = File::open(path).and_then(|file| Digest::of_reader(file, entry.stamp.size));
    content.has_journal_stamps(&super::scan::sqlite::journals_beside(path))
        && digest.is_ok_and(|digest| Some(digest) == content.digest)
}
