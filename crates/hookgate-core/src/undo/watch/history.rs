//! What a point keeps of the changes in repositories' own directories.

use std::collections::BTreeMap;
use std::path::Path;

use super::Watch;
use super::arrivals::Arrivals;
use super::damage::is_sessions_own;
use crate::undo::entry::{Entry, HISTORY_DIRECTORIES, Node};
use crate::undo::git::{self, HistoryLoss};
use crate::undo::point::{Blame, Change, Findings, Record};
use crate::undo::snapshot::{PathSet, is_at_or_beneath};
use crate::undo::storage::OpenCall;
use crate::undo::stored_path::StoredPath;

impl Watch<'_> {
    /// Works out what each repository has lost, and drops the changes that no undo needs.
    pub(super) fn assess_history(&self, record: &mut Record, call: &OpenCall) {
        self.find_losses(record, call);
        self.mark_replaced_histories(record);
        drop_needless_changes(record);
        self.complete_histories(record);
    }

    /// Of other systems than git, nothing is known but their files. One whose directory has lost most
    /// of its bytes has been deleted and made anew.
    fn mark_replaced_histories(&self, record: &mut Record) {
        let mut deleted_bytes = BTreeMap::<StoredPath, u64>::new();
        for (path, change) in record.findings.changes.iter().filter(|(_, it)| it.after.is_none()) {
            let is_history =
                |above: &&Path| HISTORY_DIRECTORIES.iter().any(|name| above.ends_with(name));
            if let Some(top) =
                path.ancestors().filter(is_history).last().filter(|it| !it.ends_with(".git"))
            {
                *deleted_bytes.entry(StoredPath::new(top)).or_default() +=
                    change.before.as_ref().map_or(0, Entry::size);
            }
        }
        for (top, deleted) in deleted_bytes {
            let Some(listing) = self.snapshot.top.listing(&top) else { continue };
            let left: u64 = listing.all_entries(&top).iter().map(|(_, entry)| entry.size()).sum();
            if deleted > 2 * left {
                let before = self.snapshot.top.entry(&top).cloned();
                record.findings.changes.insert(
                    top,
                    Change { before, after: None, blame: Blame::Certain, damage: None },
                );
            }
        }
    }

    /// A new repository has some of the same files as the one that it replaced. Those have not changed,
    /// but the point needs them, in case the new one is moved away before the undo.
    fn complete_histories(&self, record: &mut Record) {
        for top in whole_histories(record) {
            let entries = self.snapshot.top.listing(&top).map(|listing| listing.all_entries(&top));
            for (path, entry) in entries.unwrap_or_default() {
                let (before, after) = (Some(entry.clone()), Some(entry.clone()));
                let unchanged = Change { before, after, blame: Blame::Certain, damage: None };
                record.findings.changes.entry(StoredPath::new(path)).or_insert(unchanged);
            }
        }
        record.findings.changes.retain(|_, change| !change.is_history() || change.before.is_some());
    }

    fn find_losses(&self, record: &mut Record, call: &OpenCall) {
        let Findings { changes, repositories, .. } = &record.findings;
        let has_changed_files = changes.values().any(|change| {
            !change.is_history() && change.before.as_ref().is_some_and(Entry::is_in_git)
        });
        let arrived = Arrivals::among(&record.findings);
        for (git_dir, refs) in repositories {
            let repository = git::repository_in(&self.store.root, git_dir, &self.settings.home);
            let loss = HistoryLoss::assess(&repository, refs, call.since, has_changed_files);
            let Some(mut loss) = loss else { continue };
            if loss.is_destroyed {
                let inside = changes.iter().filter(|(path, _)| path.starts_with(git_dir));
                let mut files = inside
                    .filter_map(|(_, change)| change.before.as_ref())
                    .filter(|it| it.size() > 0);
                let is_nested = git_dir.iter().count() > 1;
                let is_dispensable =
                    |file: &Entry| is_sessions_own(file, call) || arrived.has_inode_of(file);
                let is_inner_clone = is_nested && refs.was_mere_clone();
                loss.is_damage = !is_inner_clone && !files.all(is_dispensable);
            }
            loss.is_damage &= !call.is_history_judged;
            record.history_losses.insert(git_dir.clone(), loss);
        }
    }
}

/// Of a repository that still exists, only its configuration and the objects that it has let go of
/// can be put back. Nothing in a tool's directory can.
fn drop_needless_changes(record: &mut Record) {
    let changes = &record.findings.changes;
    let whole = whole_histories(record);
    let mut needless = Vec::new();
    for (path, change) in changes {
        let is_needed = if change.is_history() {
            let is_object = git::object_name(path).is_some() && !change.is_of_directory();
            is_at_or_beneath(path, &whole) || is_object || git::is_configuration(path)
        } else {
            !change.before.iter().chain(&change.after).all(|it| it.node == Node::ToolDirectory)
        };
        if !is_needed {
            needless.push(path.clone());
        }
    }
    for path in needless {
        record.findings.changes.remove(&path);
    }
    record.findings.repositories.retain(|git_dir, _| record.history_losses.contains_key(git_dir));
    let has_other_changes =
        !record.findings.changes.is_empty() || !record.history_losses.is_empty();
    record
        .findings
        .checkouts
        .retain(|_, checkout| has_other_changes || checkout.has_lost_staged_files());
}

/// The directories of the repositories that would have to be rebuilt from their files.
fn whole_histories(record: &Record) -> PathSet {
    let destroyed = record.history_losses.iter().filter(|(_, loss)| loss.is_destroyed);
    let mut whole: PathSet = destroyed.map(|(git_dir, _)| git_dir.clone()).collect();
    whole.extend(record.findings.deleted_histories());
    whole
}
