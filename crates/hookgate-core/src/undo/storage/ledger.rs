//! The small file of a store that changes with every call.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::pack::Pack;
use super::{Digest, KEY, LINKS, PACKS, RootStore, files_in};
use crate::stamp::Stamp;
use crate::undo::entry::SessionKey;
use crate::undo::point::Heading;
use crate::undo::snapshot::{PathSet, Scope};
use crate::undo::stored_path::StoredPath;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::undo) struct Ledger {
    pub(in crate::undo) root: StoredPath,
    pub(super) identity: Option<Identity>,
    /// The projects whose sessions have opened calls here, as in a directory that they added.
    pub(in crate::undo) projects: PathSet,
    /// The calls that may be changing files now, the oldest first.
    pub(in crate::undo) open_calls: Vec<OpenCall>,
    last_order: i64,
    /// When the files were last looked at.
    pub(in crate::undo) last_look: Option<Timestamp>,
    /// The size of the key and of each pack and link, and a time that shows any later write.
    pub(in crate::undo) inventory: Inventory,
    /// Whether some files wait to be copied.
    pub(in crate::undo) has_waiting_files: bool,
    /// The `undo_budget` of the latest session.
    pub(in crate::undo) budget: u64,
    /// The secret files that it knew of. They are kept whatever the budget is.
    pub(in crate::undo) secret_files: PathSet,
    /// The bytes of the files that are kept whatever the budget is.
    pub(in crate::undo) essential_bytes: u64,
    /// The bytes that the last copies of lost files take.
    pub(in crate::undo) lost_bytes: u64,
    pub(in crate::undo) last_cleanup: Option<Cleanup>,
}

/// By each file's path in the store.
pub(in crate::undo) type Inventory = BTreeMap<StoredPath, (u64, i64)>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::undo) struct Cleanup {
    time: Timestamp,
    /// The size and the number of the files in the inventory after it.
    bytes: u64,
    files: usize,
    /// What the store was allowed to hold then.
    capacity: u64,
}

/// A call that has been let through, and has not been seen to end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::undo) struct OpenCall {
    pub(in crate::undo) heading: Heading,
    /// `None` for `hookgate undo`.
    pub(in crate::undo) session: Option<SessionKey>,
    /// The subagent that made it.
    pub(in crate::undo) agent: Option<String>,
    /// What it may change.
    pub(in crate::undo) scope: Scope,
    /// The paths that it says it writes or deletes.
    pub(in crate::undo) named: PathSet,
    /// Whether it only runs if a person agrees to the loss of the work that it names.
    pub(in crate::undo) is_loss_approved: bool,
    /// Whether any history that it drops is meant to go.
    pub(in crate::undo) is_history_judged: bool,
    /// When the files were last looked at before it began.
    pub(in crate::undo) since: Timestamp,
    pub(in crate::undo) start: Start,
    pub(in crate::undo) is_background: bool,
    /// Whether it runs in another working tree, and is unlikely to touch this one.
    pub(in crate::undo) is_distant: bool,
}

/// What is known of when a call began to run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::undo) enum Start {
    /// Nothing will tell, so it counts as running from when it was let through.
    Unreported,
    /// The shell prefix is still to report the command of this digest. Until then, it changes nothing.
    Awaited(Digest),
    Seen,
}

impl Start {
    pub(in crate::undo) fn awaited(command: &str) -> Self {
        Self::Awaited(Digest::of(command.as_bytes()))
    }
}

impl OpenCall {
    /// A call of no session that begins now, in the foreground.
    pub(in crate::undo) fn new(heading: Heading, scope: Scope) -> Self {
        Self {
            since: heading.time,
            heading,
            session: None,
            agent: None,
            scope,
            named: PathSet::new(),
            is_loss_approved: false,
            is_history_judged: false,
            start: Start::Unreported,
            is_background: false,
            is_distant: false,
        }
    }
}

/// Tells a directory from every other, whatever it is called.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Identity {
    device: u64,
    inode: u64,
    /// A new directory often gets the inode of a deleted one.
    created: SystemTime,
}

impl Identity {
    pub(super) fn of(directory: &Path) -> Option<Self> {
        let found = directory.metadata().ok()?;
        Some(Self { device: found.dev(), inode: found.ino(), created: found.created().ok()? })
    }
}

/// A cleanup is due once the store has grown by this share of what it may hold, or by so many files.
const GROWTH_DIVISOR: u64 = 8;
const MAX_NEW_FILES: usize = 64;
const CLEANUP_INTERVAL: jiff::SignedDuration = jiff::SignedDuration::from_hours(24);

impl Ledger {
    pub(in crate::undo) fn note_root(&mut self, root: &Path) {
        self.root = StoredPath::new(root);
        if let Some(identity) = Identity::of(root) {
            self.identity = Some(identity);
        }
    }

    /// A place after all earlier points, also if the clock has been set back.
    pub(in crate::undo) fn next_order(&mut self, time: Timestamp) -> i64 {
        self.last_order = time.as_microsecond().max(self.last_order + 1);
        self.last_order
    }

    pub(in crate::undo) fn pack_bytes(&self) -> u64 {
        let packs = self.inventory.iter().filter(|(name, _)| name.starts_with(PACKS));
        packs.map(|(_, (size, _))| size).sum()
    }

    /// The bytes of the packs and links.
    fn stored_bytes(&self) -> u64 {
        self.inventory.values().map(|(size, _)| size).sum()
    }

    pub(in crate::undo) fn note_cleanup(&mut self, capacity: u64) {
        let (bytes, files) = (self.stored_bytes(), self.inventory.len());
        self.last_cleanup = Some(Cleanup { time: Timestamp::now(), bytes, files, capacity });
    }

    /// `capacity` is how much the store may hold beside its essential files.
    pub(in crate::undo) fn is_cleanup_due(&self, capacity: u64) -> bool {
        let Some(last) = self.last_cleanup else { return true };
        // The disk has filled up, or the user has lowered the budget.
        let has_shrunk = capacity < last.capacity - last.capacity / GROWTH_DIVISOR
            && self.pack_bytes() > capacity + self.essential_bytes;
        has_shrunk
            || self.stored_bytes() > last.bytes + capacity / GROWTH_DIVISOR
            || self.inventory.len() > last.files + MAX_NEW_FILES
            || Timestamp::now().duration_since(last.time).abs() > CLEANUP_INTERVAL
    }
}

impl RootStore {
    /// The key, the packs and the links that are there now.
    pub(in crate::undo) fn inventory(&self) -> io::Result<Inventory> {
        let mut files = files_in(&self.path(PACKS))?;
        files.retain(|path| Pack::is_at(path));
        files.extend(files_in(&self.path(LINKS))?);
        files.push(self.path(KEY));
        let mut inventory = Inventory::new();
        for file in &files {
            let (Ok(stat), Ok(name)) = (rustix::fs::stat(file), file.strip_prefix(&self.directory))
            else {
                continue;
            };
            let stamp = Stamp::of(&stat);
            // Git sets the time of a pack that it finds still in use, and a link shares that time.
            let time = if name.starts_with(LINKS) { 0 } else { stamp.modified };
            inventory.insert(StoredPath::new(name), (stamp.size, time));
        }
        Ok(inventory)
    }
}
