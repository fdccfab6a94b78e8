//! How a workspace's stores are doing, and clearing them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::entry::Omission;
use super::point::Record;
use super::snapshot::Snapshot;
use super::storage::{self, Chunks, LEDGER, Ledger, PACKS, RootStore, SNAPSHOT};
use super::{Error, Store, first_format};
use crate::store;

/// With less free space, not even the files that git does not ignore are sure to be kept.
const MIN_FREE_SPACE: u64 = 16 << 20;

/// What a workspace's stores hold.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Usage {
    /// The bytes that they take.
    pub bytes: u64,
    /// The files that have no copy, each with its size and the reason. Build output is left out.
    pub unprotected: Vec<(PathBuf, u64, Omission)>,
    /// Whether the project is too wide to be compared as a whole, as the home directory is.
    pub is_only_named: bool,
}

impl Store {
    /// The stores that belong to this workspace alone.
    fn own_stores(&self) -> impl Iterator<Item = &RootStore> {
        self.roots.iter().filter(|store| !self.visited.contains(store))
    }

    /// The size of the stores, and what they do not protect.
    #[doc(hidden)]
    pub fn usage(&self) -> Usage {
        let is_only_named = self.settings.holds_home(self.places.project());
        let mut usage = Usage { is_only_named, ..Usage::default() };
        for store in self.own_stores() {
            usage.bytes += store.size();
            // `problems` reports a snapshot that cannot be read.
            let Ok(Some(snapshot)) = storage::read::<Snapshot>(&store.path(SNAPSHOT)) else {
                continue;
            };
            for (path, entry) in snapshot.top.all_entries(Path::new("")) {
                if let Some(cause) = entry.omission().filter(|_| !entry.is_likely_output) {
                    usage.unprotected.push((store.root.join(path), entry.size(), cause));
                }
            }
        }
        usage
    }

    /// Why undo cannot be relied on here. It reads every stored file, and writes one.
    #[doc(hidden)]
    pub fn problems(&self) -> Vec<String> {
        let project = RootStore::at(&self.settings.stores, self.places.project());
        let mut stores: Vec<_> = self.roots.iter().filter(|store| **store != project).collect();
        stores.push(&project);
        let failures = stores.into_iter().filter_map(|store| check(store).err());
        failures.map(|error| store::with_advice(&error)).collect()
    }

    /// Deletes the workspace's points and copies. With a session in the home, those of the home too.
    #[doc(hidden)]
    pub fn clear(&self) -> Result<(), Error> {
        for store in self.own_stores() {
            // On a full disk the lock's file may be impossible to make, and clearing is the way out.
            let _lock = store.lock();
            fs::remove_dir_all(&store.directory).map_err(|cause| self.error(cause))?;
        }
        first_format::remove(&self.first_format_directory(), |point| self.is_here(point))
            .map_err(|cause| self.error(cause))
    }
}

fn check(store: &RootStore) -> io::Result<()> {
    let unwritable = |cause| io::Error::from(store::StateError::io(&store.directory, cause));
    store.create().map_err(unwritable)?;
    let _lock = store.lock()?;
    for directory in [store.directory.clone(), store.path(PACKS), store.path(storage::POINTS)] {
        if directory.exists() {
            let mut probe = tempfile::NamedTempFile::new_in(directory).map_err(unwritable)?;
            io::Write::write_all(&mut probe, &[0; 4096]).map_err(unwritable)?;
        }
    }
    if store.free_space()? < MIN_FREE_SPACE {
        return Err(io::ErrorKind::StorageFull.into());
    }
    storage::read::<Snapshot>(&store.path(SNAPSHOT))?;
    let Some(ledger) = storage::read::<Ledger>(&store.path(LEDGER))? else { return Ok(()) };
    check_copies(store, &ledger)
}

/// Fails for as long as a point or the snapshot names a copy that cannot be read.
fn check_copies(store: &RootStore, ledger: &Ledger) -> io::Result<()> {
    let damaged = |what: &Path| {
        let advice = "the next call copies the files anew, and `hookgate undo --clear` drops the points that needed it";
        io::Error::other(format!(
            "a stored copy is missing or damaged; {advice} (`{}`)",
            what.display()
        ))
    };
    if ledger.inventory.is_empty() {
        return Ok(());
    }
    let mut chunks = Chunks::open(store).map_err(|_| damaged(&store.path(storage::KEY)))?;
    for name in ledger.inventory.keys() {
        let path = store.directory.join(name);
        if !path.is_file() {
            return Err(damaged(&path));
        }
        if name.starts_with(PACKS) && chunks.verify_pack(&path).is_err() {
            // The next call then finds it missing. A change that left its stamp alone would go unseen.
            store::set_aside(&path)?;
            return Err(damaged(&path));
        }
    }
    for file in store.point_files()? {
        let Some(record) = storage::read::<Record>(&file.path)? else { continue };
        let old_versions =
            record.findings.changes.values().filter_map(|change| change.before.as_ref()?.content());
        if old_versions.flat_map(|content| content.blobs()).any(|blob| chunks.parts(blob).is_err())
        {
            return Err(damaged(&file.path));
        }
    }
    Ok(())
}
