//! One look at a root, under its store's lock: scan, blame the open calls, and save.
//!
//! Every look works the same way, whoever takes it. What has changed since the last look is put down
//! to the calls that were open meanwhile. So a call is opened after a look, and closed after
//! another. Calls that overlap, run in the background or never report their end need nothing more.

mod arrivals;
mod blame;
mod damage;
mod history;
mod integrity;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::entry::{Entry, Omission};
use super::point::{Cause, Heading, Record};
use super::scan::{self, Allowance, Keeper, Waits};
use super::settings::UndoSettings;
use super::snapshot::{PathSet, Scope, Snapshot};
use super::storage::{self, LEDGER, Ledger, OpenCall, RootStore, SNAPSHOT};
use super::stored_path::StoredPath;
use crate::store::{self, Lock};

/// For a look that waits for no optional file.
pub(super) const NO_WAITING: Waits<'static> =
    Waits { named: &PathSet::new(), others: Duration::ZERO };

pub(super) struct Watch<'a> {
    pub(super) store: &'a RootStore,
    settings: &'a UndoSettings,
    /// Whether the files to copy must be chosen anew, though none has changed.
    is_reconfigured: bool,
    pub(super) ledger: Ledger,
    saved_ledger: Ledger,
    pub(super) snapshot: Snapshot,
    pub(super) is_snapshot_modified: bool,
    /// The points that have changed, by their place in the order.
    points: BTreeMap<i64, Record>,
    /// What the user should know about the store itself.
    pub(super) warnings: Vec<String>,
    _lock: Lock,
}

impl<'a> Watch<'a> {
    /// Takes the lock of a store that exists, and loads it.
    pub(super) fn open(store: &'a RootStore, settings: &'a UndoSettings) -> io::Result<Self> {
        let lock = store.lock()?;
        let mut warnings = Vec::new();
        let ledger: Option<Ledger> = read_or_set_aside(&store.path(LEDGER), &mut warnings)?;
        let snapshot: Option<Snapshot> = read_or_set_aside(&store.path(SNAPSHOT), &mut warnings)?;
        let has_ledger = ledger.is_some();
        let ledger = ledger.unwrap_or_default();
        let has_snapshot = snapshot.is_some();
        let mut watch = Self {
            store,
            settings,
            is_reconfigured: false,
            saved_ledger: ledger.clone(),
            ledger,
            snapshot: snapshot.unwrap_or_default(),
            is_snapshot_modified: !has_snapshot,
            points: BTreeMap::new(),
            warnings,
            _lock: lock,
        };
        watch.ledger.note_root(&store.root);
        if !has_snapshot {
            // Every file will look new, and must not be taken for the work of these calls.
            watch.ledger.open_calls.clear();
        }
        if !has_ledger {
            watch.ledger.budget = crate::policy::USUAL_UNDO_BUDGET;
            watch.ledger.note_cleanup(watch.allowance()?.capacity);
        }
        watch.check_copies(has_ledger)?;
        Ok(watch)
    }

    /// Whether the root is the home, or holds it. Only single paths are looked at there.
    pub(super) fn is_home(&self) -> bool {
        self.settings.holds_home(&self.store.root)
    }

    /// Takes in what a session's policy says. `secret_files` are absolute.
    pub(super) fn configure(&mut self, budget: u64, secret_files: &[PathBuf]) {
        let inside =
            secret_files.iter().filter_map(|file| file.strip_prefix(&self.store.root).ok());
        let mut secret_files: PathSet = inside.map(StoredPath::new).collect();
        // Tools renew the credentials in the home all the time, which is no damage.
        if self.is_home() {
            secret_files.clear();
        }
        self.is_reconfigured =
            budget != self.ledger.budget || secret_files != self.ledger.secret_files;
        self.ledger.budget = budget;
        self.ledger.secret_files = secret_files;
    }

    /// Brings the snapshot up to date in `scope`. `ending` is the id of a call that has just ended.
    pub(super) fn look(
        &mut self,
        scope: &Scope,
        waits: Waits<'_>,
        ending: Option<&str>,
    ) -> io::Result<()> {
        let listed = scan::list_changes(&mut self.snapshot, &self.store.root, scope, self.settings);
        self.is_snapshot_modified |= listed.is_modified;
        let has_time = !waits.named.is_empty() || !waits.others.is_zero();
        let needs_copies = std::mem::take(&mut self.is_reconfigured)
            || listed.is_modified
            || (self.ledger.has_waiting_files && has_time)
            || !self.unprotected(waits.named).is_empty();
        if needs_copies {
            self.is_snapshot_modified = true;
            let keeper = Keeper { store: self.store, waits };
            if let Err(error) = keeper.keep(&mut self.snapshot, &mut self.ledger) {
                self.warnings
                    .push(format!("undo could not copy files: {}", store::with_advice(&error)));
                self.forget_dead_copies(Omission::StoreFailed);
            }
        }
        let findings = listed.compare(&mut self.snapshot);
        self.blame(findings, ending)
    }

    /// The user's files at or beneath `paths` that have no copy.
    pub(super) fn unprotected(&self, paths: &PathSet) -> Vec<(StoredPath, Omission)> {
        let top = &self.snapshot.top;
        let mut entries = Vec::new();
        for path in paths {
            entries.extend(top.entry(path).map(|entry| (path.to_path_buf(), entry)));
            entries.extend(top.listing(path).map(|it| it.all_entries(path)).unwrap_or_default());
        }
        let is_valued = |entry: &Entry| !entry.is_likely_output && entry.author.is_none();
        let valued = entries.into_iter().filter(|(_, entry)| is_valued(entry));
        valued
            .filter_map(|(path, entry)| Some((StoredPath::new(path), entry.omission()?)))
            .collect()
    }

    pub(super) fn heading(
        &mut self,
        id: &str,
        cause: Cause,
        description: &str,
        project: &Path,
    ) -> Heading {
        let time = Timestamp::now();
        let order = self.ledger.next_order(time);
        let (id, description) = (id.to_owned(), description.to_owned());
        Heading { id, time, order, description, cause, project: StoredPath::new(project) }
    }

    pub(super) fn open_call(&self, id: &str) -> Option<&OpenCall> {
        self.ledger.open_calls.iter().find(|call| call.heading.id == id)
    }

    /// Closes a call. If it changed anything, returns its point, in which only the damage that is
    /// new is marked. A call that goes on in the background is closed twice.
    pub(super) fn close(&mut self, id: &str) -> io::Result<Option<Record>> {
        let Some(call) = self.open_call(id).cloned() else { return Ok(None) };
        self.ledger.open_calls.retain(|call| call.heading.id != id);
        let Some(earlier) = self.take_point(&call.heading)? else { return Ok(None) };
        let mut record = earlier.clone();
        self.assess(&mut record, &call);
        self.points.insert(record.heading.order, record.clone());
        record.unmark_damage_in(&earlier);
        Ok(Some(record).filter(Record::is_visible))
    }

    /// The points that are not saved yet, and those of the open calls as if they had ended now.
    pub(super) fn preview(&mut self) -> io::Result<Vec<Record>> {
        let mut records = self.points.clone();
        for call in self.ledger.open_calls.clone() {
            let stored = || storage::read(&self.store.point_path(&call.heading));
            let found =
                records.remove(&call.heading.order).map(Ok).or_else(|| stored().transpose());
            if let Some(mut record) = found.transpose()? {
                self.assess(&mut record, &call);
                records.insert(record.heading.order, record);
            }
        }
        Ok(records.into_values().collect())
    }

    /// What the open calls may be changing. `None` if there are none.
    pub(super) fn open_scope(&self) -> Option<Scope> {
        let mut scopes = self.ledger.open_calls.iter().map(|call| &call.scope);
        let mut scope = scopes.next()?.clone();
        scopes.for_each(|other| scope.widen(other));
        Some(scope)
    }

    fn take_point(&mut self, heading: &Heading) -> io::Result<Option<Record>> {
        match self.points.remove(&heading.order) {
            Some(record) => Ok(Some(record)),
            None => read_or_set_aside(&self.store.point_path(heading), &mut self.warnings),
        }
    }

    pub(super) fn allowance(&self) -> io::Result<Allowance> {
        Allowance::of(self.store, &self.ledger)
    }

    /// Whether there are files to copy, or the store is due to be cleaned up.
    pub(super) fn has_background_work(&self) -> bool {
        self.ledger.has_waiting_files
            || self.allowance().is_ok_and(|it| self.ledger.is_cleanup_due(it.capacity))
    }

    /// If this stops halfway, the next look finds the same changes again.
    pub(super) fn save(&mut self) -> io::Result<()> {
        for record in std::mem::take(&mut self.points).values() {
            self.store.save_point(record)?;
        }
        if std::mem::take(&mut self.is_snapshot_modified) {
            storage::write(&self.store.path(SNAPSHOT), &self.snapshot)?;
            self.ledger.inventory = self.store.inventory()?;
        }
        self.save_ledger()
    }

    pub(super) fn save_ledger(&mut self) -> io::Result<()> {
        if self.ledger != self.saved_ledger {
            storage::write(&self.store.path(LEDGER), &self.ledger)?;
            self.saved_ledger = self.ledger.clone();
        }
        Ok(())
    }
}

/// A damaged file is moved out of the way, never deleted, and then counts as absent.
fn read_or_set_aside<T: DeserializeOwned>(
    path: &Path,
    warnings: &mut Vec<String>,
) -> io::Result<Option<T>> {
    match storage::read(path) {
        Err(error) if storage::is_damage(&error) => {
            store::set_aside(path)?;
            warnings.push(format!("undo has set a file aside and carries on without it: {error}"));
            Ok(None)
        }
        result => result,
    }
}

/// An id for a point that belongs to no call of the agent's.
pub(super) fn new_id(prefix: &str) -> String {
    let unique = format!("{} {}", Timestamp::now(), std::process::id());
    format!("{prefix}_{}", &store::digest(unique)[..12])
}
