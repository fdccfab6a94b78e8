//! Keeps a store within its allowance.
//!
//! The chunks that the snapshot needs always stay. The room that is left goes to the old versions in
//! the points, in the order of [`Worth`] and the newest first. So a database that changes with every
//! call pushes out its own old versions, and never the last copy of a file that is gone.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use super::entry::{Backup, Entry, Omission};
use super::point::{Change, Record};
use super::snapshot::Listing;
use super::storage::{self, ChunkId, Chunks, LEDGER, LINKS, PACKS, POINTS, RootStore, files_in};
use super::watch::Watch;
use crate::store;

/// Points are kept for so many days on which there were any. Counting only such days means that
/// neither a holiday nor a wrong clock costs a point.
const MAX_DAYS: usize = 14;
const SECONDS_PER_DAY: i64 = 24 * 60 * 60;
/// Past these limits, only the points that hold a lost file stay.
const MAX_POINTS: usize = 5_000;
const MAX_POINT_BYTES: u64 = 128 << 20;

/// How much is moved between packs before the lock is let go of.
const MAX_MOVED_BYTES: u64 = 64 << 20;

/// A store whose root is gone is deleted once it has not been used for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 24 * 60 * 60);

/// How much an old version is worth keeping. The earlier ones are worth more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    /// The last copy of a file that is gone.
    Gone,
    /// What a file that is still there had before it was damaged.
    Damaged,
    Version,
    /// Build output, and objects that git has merely packed.
    Little,
}

/// Returns whether there is more to do.
pub(super) fn clean_up(watch: &mut Watch<'_>) -> io::Result<bool> {
    let store = watch.store;
    watch.save()?;
    let mut kept = Kept {
        chunks: Chunks::open_for_writing(store)?,
        used: HashSet::new(),
        links: HashSet::new(),
    };
    let mut live_bytes = 0;
    for (_, entry) in watch.snapshot.top.all_entries(Path::new("")) {
        let added = kept.add(entry, u64::MAX).unwrap_or(0);
        // A link to a file that git still has takes no room.
        if entry.content().is_some_and(|content| !matches!(content.backup, Backup::HardLink(_))) {
            live_bytes += added;
        }
    }
    let capacity = watch.allowance()?.capacity;
    let room = (capacity + watch.ledger.essential_bytes).saturating_sub(live_bytes);
    let mut records = current_points(store, &watch.snapshot.top)?;
    watch.ledger.lost_bytes = evict(store, &mut records, &watch.snapshot.top, &mut kept, room)?;

    let (mut unused, has_more) = kept.chunks.compact(&kept.used, MAX_MOVED_BYTES)?;
    let is_needed = |link: &Path| {
        link.file_name().and_then(|it| it.to_str()).is_some_and(|it| kept.links.contains(it))
    };
    unused.extend(files_in(&store.path(LINKS))?.into_iter().filter(|link| !is_needed(link)));
    unused.extend(drafts(store)?);
    // The ledger goes first, or else a kill would leave it missing files that it lists.
    watch.ledger.inventory = store.inventory()?;
    watch.ledger.inventory.retain(|name, _| !unused.contains(&store.directory.join(name)));
    if !has_more {
        watch.ledger.note_cleanup(capacity);
    }
    watch.save_ledger()?;
    unused.iter().try_for_each(fs::remove_file)?;
    Ok(has_more)
}

/// Deletes the points that are too old or too many, and returns the others, the newest first.
fn current_points(store: &RootStore, top: &Listing) -> io::Result<Vec<Record>> {
    let (mut records, mut days, mut bytes) = (Vec::new(), BTreeSet::new(), 0);
    for file in store.point_files()?.into_iter().rev() {
        let record: Record = match storage::read(&file.path) {
            Ok(Some(record)) => record,
            Ok(None) => continue,
            // A damaged point stays where it is, and `hookgate undo` counts it.
            Err(error) if storage::is_damage(&error) => continue,
            Err(error) => return Err(error),
        };
        days.insert(record.heading.time.as_second().div_euclid(SECONDS_PER_DAY));
        bytes += file.path.metadata()?.len();
        let is_surplus = records.len() >= MAX_POINTS || bytes > MAX_POINT_BYTES;
        let mut changes = record.findings.changes.iter();
        let holds_loss =
            changes.any(|(path, change)| worth(&record, path, change, top) <= Worth::Damaged);
        if days.len() > MAX_DAYS || (is_surplus && !holds_loss) {
            fs::remove_file(file.path)?;
        } else {
            records.push(record);
        }
    }
    Ok(records)
}

fn worth(record: &Record, path: &Path, change: &Change, top: &Listing) -> Worth {
    let Some(before) = change.before.as_ref().filter(|before| !before.is_in_git()) else {
        return Worth::Little;
    };
    if change.is_history() && record.history_losses.is_empty() && change.damage.is_none() {
        return if super::git::object_name(path).is_some() {
            Worth::Little
        } else {
            Worth::Version
        };
    }
    if before.is_likely_output && change.damage.is_none() {
        Worth::Little
    } else if change.after.is_none() && top.entry(path).is_none() {
        Worth::Gone
    } else if change.damage.is_some() || change.is_history() {
        Worth::Damaged
    } else {
        Worth::Version
    }
}

/// Drops the old versions that do not fit into `room`. Returns the bytes of the lost files that stay.
fn evict(
    store: &RootStore,
    records: &mut [Record],
    top: &Listing,
    kept: &mut Kept,
    mut room: u64,
) -> io::Result<u64> {
    let mut versions = Vec::new();
    for (position, record) in records.iter().enumerate() {
        for (path, change) in &record.findings.changes {
            versions.push((worth(record, path, change, top), position, path.clone()));
        }
    }
    versions.sort();
    let newest_with_damage = records.iter().position(Record::has_damage);
    let (mut lost_bytes, mut changed) = (0, BTreeSet::new());
    for (worth, position, path) in versions {
        let change = records[position].findings.changes.get_mut(&path);
        let Some(before) = change.and_then(|change| change.before.as_mut()) else { continue };
        let is_loss = worth <= Worth::Damaged;
        // The user has just been told that this can come back.
        let is_promised = is_loss && Some(position) == newest_with_damage;
        match kept.add(before, if is_promised { u64::MAX } else { room }) {
            Some(bytes) => {
                room = room.saturating_sub(bytes);
                lost_bytes += if is_loss { bytes } else { 0 };
            }
            None => {
                before.drop_copies(Omission::Evicted);
                changed.insert(position);
            }
        }
    }
    changed.into_iter().try_for_each(|position| store.save_point(&records[position]))?;
    Ok(lost_bytes)
}

/// The chunks and the links that stay.
struct Kept {
    chunks: Chunks,
    used: HashSet<ChunkId>,
    links: HashSet<String>,
}

impl Kept {
    /// Keeps the copy of `entry` if that takes no more than `room`, and returns what it takes.
    fn add(&mut self, entry: &Entry, room: u64) -> Option<u64> {
        let Some(content) = entry.content() else { return Some(0) };
        if let Backup::HardLink(name) = &content.backup {
            let bytes = if self.links.contains(name) { 0 } else { entry.size() };
            if bytes > room {
                return None;
            }
            self.links.insert(name.clone());
            return Some(bytes);
        }
        // A copy that is incomplete is of no use, and restoring it says that it is damaged.
        let parts = content
            .blobs()
            .into_iter()
            .flat_map(|blob| self.chunks.parts(blob).unwrap_or_default());
        let new: HashSet<_> = parts.filter(|(id, _)| !self.used.contains(id)).collect();
        let bytes = new.iter().map(|(_, size)| size).sum();
        if bytes > room {
            return None;
        }
        self.used.extend(new.into_iter().map(|(id, _)| id));
        Some(bytes)
    }
}

/// The unfinished files of processes that were killed. Nobody is writing one now, since the caller
/// holds both of the store's locks.
fn drafts(store: &RootStore) -> io::Result<Vec<std::path::PathBuf>> {
    let mut files = files_in(&store.path(PACKS))?;
    files.extend(files_in(&store.path(POINTS))?);
    // A prompt's note is written without a lock, so only an old draft beside it is surely dead.
    let is_old = |file: &std::path::PathBuf| store::age(file).is_some_and(|age| age.as_secs() > 60);
    files.extend(files_in(&store.directory)?.into_iter().filter(is_old));
    files.retain(|file| {
        file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".tmp"))
    });
    Ok(files)
}

/// Deletes the stores of roots that have long been gone, such as those of temporary checkouts.
pub(super) fn remove_abandoned_stores(stores: &Path) {
    if !stores.is_dir() || !store::is_prune_due(stores) {
        return;
    }
    for (abandoned, _) in RootStore::all(stores) {
        let is_unused =
            store::age(&abandoned.path(LEDGER)).is_some_and(|age| age > ABANDONED_AFTER);
        if is_unused && matches!(abandoned.root.try_exists(), Ok(false)) {
            // What cannot be deleted is tried again the next day.
            let _ = fs::remove_dir_all(&abandoned.directory);
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::{SignedDuration, Timestamp};

    use super::*;
    use crate::undo::point::{Blame, Cause, Heading};
    use crate::undo::stored_path::StoredPath;

    /// The days of the points that stay, of those that were made on these `days`.
    fn days_that_stay(days: impl IntoIterator<Item = i64>) -> Vec<i64> {
        let directory = tempfile::tempdir().unwrap();
        let store = RootStore::at(directory.path(), Path::new("/project"));
        for day in days {
            let time = Timestamp::UNIX_EPOCH + SignedDuration::from_hours(24 * day);
            let (id, description, project) = Default::default();
            let mut record = Record::new(Heading {
                id,
                time,
                order: day,
                description,
                cause: Cause::Call,
                project,
            });
            let change = Change { before: None, after: None, blame: Blame::Certain, damage: None };
            record.findings.changes.insert(StoredPath::new("file"), change);
            store.save_point(&record).unwrap();
        }
        current_points(&store, &Listing::default()).unwrap();
        store.point_files().unwrap().iter().map(|file| file.order).collect()
    }

    #[test]
    fn only_days_on_which_there_were_points_count_towards_their_age() {
        assert_eq!(days_that_stay([1, 2, 17, 400]), [1, 2, 17, 400]);
        assert_eq!(days_that_stay(1..=16), Vec::from_iter(3..=16));
    }
}
