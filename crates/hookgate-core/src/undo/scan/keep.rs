//! Decides which files get a copy, and copies them for as long as a call may wait.
//!
//! *Essential* files are kept whatever the budget is: what git does not ignore, the repository's
//! own files, and secret files. The rest is *optional*, and is taken small before large, with
//! likely build output last.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use super::{CopyError, Opener, copy_file};
use crate::stamp::Stamp;
use crate::store;
use crate::undo::entry::{Backup, Entry, Omission, Role};
use crate::undo::git::object_name;
use crate::undo::snapshot::{PathSet, Snapshot, is_at_or_beneath};
use crate::undo::storage::{Chunks, LINKS, Ledger, RootStore};

/// A larger file is optional, and so are the largest ones once all together pass the second limit.
const MAX_ESSENTIAL_FILE: u64 = 100 << 20;
const MAX_ESSENTIAL_BYTES: u64 = 256 << 20;
/// The longest that a call waits for essential files, and for those that it names.
const MAX_WAIT: Duration = Duration::from_secs(10);
/// A larger optional file could not be copied while a call waits, and is left to the background.
const MAX_QUICK_FILE: u64 = 64 << 20;
/// Git's objects from this size on are kept as hard links.
const MIN_LINKED_FILE: u64 = 8 << 20;

/// With less free space than this, no optional file is copied.
const NEARLY_FULL: u64 = 64 << 20;
/// What the earlier versions of files may take beside the budget.
const HISTORY_BYTES: u64 = 256 << 20;

/// How many bytes a store may use.
#[derive(Clone, Copy, Debug)]
pub(in crate::undo) struct Allowance {
    essential: u64,
    /// For the optional files as they are now.
    optional: u64,
    /// For those and for all earlier versions together.
    pub(in crate::undo) capacity: u64,
}

impl Allowance {
    pub(in crate::undo) fn of(store: &RootStore, ledger: &Ledger) -> io::Result<Self> {
        let budget = ledger.budget;
        let free = store.free_space()?;
        // What the store holds counts as free, or else its own growth would shrink its allowance.
        let space = free + ledger.pack_bytes();
        let capacity = (space / 10).min(budget.saturating_add(HISTORY_BYTES));
        let optional = if free < NEARLY_FULL { 0 } else { budget.min(capacity / 5 * 4) };
        Ok(Self {
            essential: MAX_ESSENTIAL_BYTES.min(space / 4),
            optional: optional - ledger.lost_bytes.min(optional / 2),
            capacity,
        })
    }
}

/// What a call waits for, beside the essential files.
#[derive(Clone, Copy, Debug)]
pub(in crate::undo) struct Waits<'a> {
    /// The files at or beneath these paths.
    pub(in crate::undo) named: &'a PathSet,
    /// Other optional files, for so long.
    pub(in crate::undo) others: Duration,
}

/// The order in which files are given room and copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Essential,
    Named,
    /// A repository's large files, where they cannot be linked.
    History,
    Data,
    Output,
}

struct Candidate<'a> {
    priority: Priority,
    path: PathBuf,
    entry: &'a mut Entry,
}

pub(in crate::undo) struct Keeper<'a> {
    pub(in crate::undo) store: &'a RootStore,
    pub(in crate::undo) waits: Waits<'a>,
}

impl Keeper<'_> {
    /// Copies what waits for a copy. After an error, the copies since the last flush are lost.
    pub(in crate::undo) fn keep(
        &self,
        snapshot: &mut Snapshot,
        ledger: &mut Ledger,
    ) -> io::Result<()> {
        ledger.has_waiting_files = true;
        let waiting = self.choose(snapshot, ledger)?;
        ledger.has_waiting_files = !waiting.is_empty() && !self.copy_all(waiting)?;
        Ok(())
    }

    /// The files that wait for a copy, in the order in which to copy them.
    pub(in crate::undo) fn waiting_files(
        &self,
        snapshot: &mut Snapshot,
        ledger: &mut Ledger,
    ) -> io::Result<Vec<PathBuf>> {
        Ok(self.choose(snapshot, ledger)?.into_iter().map(|file| file.path).collect())
    }

    /// Marks the files for which there is no room, and returns those that still need a copy.
    fn choose<'s>(
        &self,
        snapshot: &'s mut Snapshot,
        ledger: &mut Ledger,
    ) -> io::Result<Vec<Candidate<'s>>> {
        let allowance = Allowance::of(self.store, ledger)?;
        let mut candidates = self.candidates(snapshot, &ledger.secret_files);
        ledger.essential_bytes = rank(&mut candidates, allowance.essential, self.waits.named);
        let mut room = allowance.optional;
        let mut waiting = Vec::new();
        for candidate in candidates {
            let size = candidate.entry.size();
            let Some(content) = candidate.entry.content_mut() else { continue };
            if candidate.priority != Priority::Essential {
                let Some(rest) = room.checked_sub(size) else {
                    content.backup = Backup::Missing(Omission::OverBudget);
                    content.earlier = None;
                    continue;
                };
                room = rest;
            }
            if let Backup::Missing(cause) = content.backup {
                if cause == Omission::OverBudget {
                    content.backup = Backup::Missing(Omission::NotYetCopied);
                }
                waiting.push(candidate);
            }
        }
        Ok(waiting)
    }

    /// The files that need room in the store.
    fn candidates<'s>(
        &self,
        snapshot: &'s mut Snapshot,
        secret_files: &PathSet,
    ) -> Vec<Candidate<'s>> {
        let mut candidates = Vec::new();
        for (path, entry) in snapshot.top.files_mut() {
            if entry.omission() == Some(Omission::NotYetCopied) && self.link(&path, entry).is_some()
            {
                continue;
            }
            let needs_room = match entry.content().map(|content| &content.backup) {
                Some(Backup::Missing(cause)) => *cause != Omission::Unreadable,
                Some(Backup::Chunks(_)) => true,
                _ => false,
            };
            if !needs_room {
                continue;
            }
            let is_valued = entry.role != Role::Ignored || secret_files.contains(path.as_os_str());
            let priority = if is_valued && entry.size() <= MAX_ESSENTIAL_FILE {
                Priority::Essential
            } else {
                optional_priority(&path, entry, self.waits.named)
            };
            candidates.push(Candidate { priority, path, entry });
        }
        candidates
    }

    /// Keeps one of git's large objects as a hard link. `None` for any other file, and if the store
    /// is on another disk.
    fn link(&self, path: &Path, entry: &mut Entry) -> Option<()> {
        if entry.role != Role::History || entry.stamp.size < MIN_LINKED_FILE {
            return None;
        }
        let object = object_name(path)?;
        let file = self.store.root.join(path);
        let name = store::digest(format!("{} {}", object.display(), entry.stamp.inode));
        let link = self.store.path(LINKS).join(&name);
        store::make_private(&self.store.path(LINKS)).ok()?;
        if !link.exists() {
            fs::hard_link(&file, &link).ok()?;
        }
        // A new link changes the file's stamp.
        entry.stamp = Stamp::of(&rustix::fs::lstat(&file).ok()?);
        entry.content_mut()?.backup = Backup::HardLink(name);
        Some(())
    }

    /// Returns whether nothing is left to do.
    fn copy_all(&self, waiting: Vec<Candidate<'_>>) -> io::Result<bool> {
        let start = Instant::now();
        let opener = Opener::default();
        let mut chunks = Chunks::open_for_writing(self.store)?;
        let mut is_done = true;
        for Candidate { priority, path, entry } in waiting {
            let is_awaited = priority <= Priority::Named;
            let deadline = start + if is_awaited { MAX_WAIT } else { self.waits.others };
            if Instant::now() >= deadline || (!is_awaited && entry.size() > MAX_QUICK_FILE) {
                is_done = false;
                continue;
            }
            match copy_file(&self.store.root.join(path), &opener, &mut chunks, Some(deadline)) {
                Ok((stamp, content)) => entry.set_content(stamp, content),
                Err(CopyError::Omitted(cause)) => {
                    is_done &= cause != Omission::NotYetCopied;
                    entry.omit(cause);
                }
                Err(CopyError::Store(error)) => return Err(error),
            }
        }
        chunks.flush()?;
        Ok(is_done)
    }
}

fn optional_priority(path: &Path, entry: &Entry, named: &PathSet) -> Priority {
    if entry.is_likely_output && entry.role == Role::Ignored {
        Priority::Output
    } else if is_at_or_beneath(path, named) {
        Priority::Named
    } else if entry.role == Role::History {
        Priority::History
    } else {
        Priority::Data
    }
}

/// Sorts the files, and makes the largest essential ones optional if there is too little `room`
/// for all. Returns the bytes of those that stay essential.
fn rank(candidates: &mut [Candidate<'_>], room: u64, named: &PathSet) -> u64 {
    let order = |candidate: &Candidate<'_>| (candidate.priority, candidate.entry.size());
    candidates.sort_unstable_by_key(order);
    let mut essential_bytes = 0;
    for candidate in candidates.iter_mut().filter(|file| file.priority == Priority::Essential) {
        let size = candidate.entry.size();
        if essential_bytes + size <= room {
            essential_bytes += size;
        } else {
            candidate.priority = optional_priority(&candidate.path, candidate.entry, named);
        }
    }
    candidates.sort_by_key(order);
    essential_bytes
}
