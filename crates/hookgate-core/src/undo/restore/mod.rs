//! Reverses calls.
//!
//! [`plan`] decides which version each file is to get, and [`history`] does so for repositories.
//! An undo is itself recorded like a call, so it can be undone, and it replaces nothing of which it
//! could not first take a copy.

mod disk;
mod history;
mod plan;
mod put_back;
mod source;
mod write;

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use plan::RootPlan;
pub use plan::{Inexact, Skip, Survey};
use source::Source;

use super::entry::{Entry, Node, Omission};
use super::point::Cause;
use super::scan::{Waits, sqlite};
use super::settings::UndoSettings;
use super::snapshot::{PathSet, Scope};
use super::storage::{OpenCall, RootStore};
use super::stored_path::StoredPath;
use super::watch::{self, NO_WAITING, Watch};

/// What an undo did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Restored {
    /// The id of the point that holds what was replaced. `None` if nothing was, or it has no point.
    pub point: Option<String>,
    /// The files that are back.
    pub files: Vec<PathBuf>,
    /// The repositories, branches and stashes that are back, in words.
    pub history: Vec<String>,
    /// What was left as it is, and why.
    pub failures: Vec<(PathBuf, io::Error)>,
}

impl Survey {
    pub(super) fn carry_out(&self, settings: &UndoSettings, project: &Path) -> Restored {
        let mut restored = Restored::default();
        let id = watch::new_id("undo");
        // A linked working tree's repository is another root, and must be back before its files.
        let mut plans: Vec<_> = self.roots.iter().collect();
        plans.sort_by_key(|plan| plan.history.is_empty());
        for plan in plans {
            let own = OwnPoint { id: &id, description: &self.description, project };
            plan.carry_out(&own, settings, &mut restored);
        }
        let failed: HashSet<_> = restored.failures.iter().map(|(path, _)| path).collect();
        restored.files =
            self.changed.iter().filter(|path| !failed.contains(path)).cloned().collect();
        restored
    }

    /// Calls `visit` with each file that would come back, and the content that it would get. A link's
    /// content is its target. Returns the files whose copy cannot be read.
    pub(super) fn read_old_versions(
        &self,
        settings: &UndoSettings,
        mut visit: impl FnMut(&Path, &mut dyn Read) -> io::Result<()>,
    ) -> Vec<(PathBuf, io::Error)> {
        let mut failures = Vec::new();
        for plan in &self.roots {
            let mut source = Source::new(&plan.store, &settings.home);
            let mut committed = Vec::new();
            for (path, entry) in plan.files.iter().filter(|(path, _)| !plan.history.rebuilds(path))
            {
                let path = plan.store.root.join(path);
                let result = match &entry.node {
                    Node::File(_) if entry.is_in_git() => {
                        committed.push((path, entry));
                        continue;
                    }
                    Node::File(_) => {
                        source.open(entry).and_then(|mut content| visit(&path, &mut content))
                    }
                    Node::Link(target) => visit(&path, &mut target.as_os_str().as_encoded_bytes()),
                    _ => Ok(()),
                };
                failures.extend(result.err().map(|cause| (path, cause)));
            }
            failures.extend(
                source.read_committed(committed, |(path, _), content| visit(path, content)),
            );
        }
        failures
    }
}

/// The point that an undo takes of its own changes.
struct OwnPoint<'a> {
    id: &'a str,
    description: &'a str,
    project: &'a Path,
}

impl RootPlan {
    fn carry_out(&self, own: &OwnPoint<'_>, settings: &UndoSettings, restored: &mut Restored) {
        let root = &self.store.root;
        let mut touched: PathSet =
            self.files.keys().cloned().chain(self.history.git_directories()).collect();
        // A database that is gone may have left its journals, which must go when it comes back.
        let journals = self.files.keys().flat_map(|path| {
            sqlite::journals_beside(&root.join(path))
                .into_iter()
                .map(move |it| sqlite::with_suffix(path, &it.suffix))
        });
        touched.extend(journals.map(StoredPath::new));
        let scope = Scope::Paths(touched.clone());
        let waits = Waits { named: &touched, ..NO_WAITING };

        let own_store = RootStore::at(&settings.stores, root);
        let begun = begin(&own_store, settings, &scope, waits, own);
        let mut files = self.files.clone();
        for (path, cause) in self.not_replaceable(begun.as_ref().ok()) {
            files.remove(&path);
            let cause = match (&begun, cause) {
                (Err(error), _) => crate::store::with_advice(error),
                (_, cause) => cause.to_string(),
            };
            let cause =
                format!("what is there now could not be kept ({cause}); move it away first");
            restored.failures.push((root.join(path), io::Error::other(cause)));
        }
        self.write(&files, settings, restored);

        // If this fails, the call stays open in the ledger, and the next look makes its point.
        if let Ok(mut watch) = begun
            && watch.look(&scope, waits, Some(own.id)).is_ok()
            && let Ok(record) = watch.close(own.id)
            && watch.save().is_ok()
            && record.is_some_and(|it| {
                it.findings.changes.values().any(|change| change.before.is_some())
            })
        {
            restored.point = Some(own.id.to_owned());
        }
    }

    fn write(
        &self,
        files: &BTreeMap<StoredPath, Entry>,
        settings: &UndoSettings,
        restored: &mut Restored,
    ) {
        let mut source = Source::new(&self.store, &settings.home);
        let (history, work): (BTreeMap<_, _>, BTreeMap<_, _>) =
            files.clone().into_iter().partition(|(path, _)| self.history.rebuilds(path));
        let failures = write::write_all(&self.store.root, &history, &mut source);
        if failures.is_empty() {
            restored.history.extend(self.rebuilt_in_words());
        }
        restored.failures.extend(failures);
        self.restore_refs(&mut source, settings, restored);
        restored.failures.extend(write::write_all(&self.store.root, &work, &mut source));
        self.restore_indexes(&mut source, settings, restored);
    }

    /// The files that would be replaced and have no copy. Without a `watch` none has one, and only
    /// what is missing or empty comes back.
    fn not_replaceable(&self, watch: Option<&Watch<'_>>) -> Vec<(StoredPath, Omission)> {
        let mut found = Vec::new();
        for (path, entry) in self.files.iter().filter(|(_, entry)| !entry.is_directory()) {
            let now = self.store.root.join(path).symlink_metadata();
            if !now.is_ok_and(|now| !now.is_dir() && now.len() > 0) || entry.is_likely_output {
                continue;
            }
            let cause = match watch {
                Some(watch) => watch.snapshot.top.entry(path).and_then(Entry::omission),
                None => Some(Omission::StoreFailed),
            };
            found.extend(cause.map(|cause| (path.clone(), cause)));
        }
        found
    }
}

/// Copies what is in `scope` now, and opens the undo as a call. The store stays locked.
fn begin<'a>(
    store: &'a RootStore,
    settings: &'a UndoSettings,
    scope: &Scope,
    waits: Waits<'_>,
    own: &OwnPoint<'_>,
) -> io::Result<Watch<'a>> {
    store.create()?;
    let mut watch = Watch::open(store, settings)?;
    watch.look(scope, waits, None)?;
    let heading = watch.heading(own.id, Cause::Undo, own.description, own.project);
    watch.ledger.open_calls.push(OpenCall::new(heading, scope.clone()));
    watch.save()?;
    Ok(watch)
}
