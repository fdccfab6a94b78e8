//! Brings a snapshot up to date with the disk, and says what has changed.
//!
//! A scan has three steps. [`stale`] compares stamps, on several threads, and finds the directories
//! in which anything differs. Usually there are none, and then no file is read and git is not run.
//! [`list`] lists those directories again. [`keep`] copies the files that have no copy yet.

mod classify;
mod copy;
mod keep;
mod list;
mod open;
pub(super) mod sqlite;
mod stale;

use std::path::Path;

pub(super) use copy::{CopyError, copy_file};
pub(super) use keep::{Allowance, Keeper, Waits};
use list::Lister;
pub(super) use open::Opener;
pub(super) use stale::is_unchanged;

use super::git;
use super::point::{Blame, Change, Findings};
use super::settings::UndoSettings;
use super::snapshot::{Scope, Snapshot};

/// What the first two steps of a scan found. The files that changed have not been read yet.
pub(super) struct Listed {
    findings: Findings,
    /// Whether the snapshot must be saved, which may also be for a mere change of times.
    pub(super) is_modified: bool,
}

/// Lists what has changed in the `scope` of `root`.
pub(super) fn list_changes(
    snapshot: &mut Snapshot,
    root: &Path,
    scope: &Scope,
    settings: &UndoSettings,
) -> Listed {
    let mut findings = Findings::default();
    let mut is_modified = git::refresh_checkouts(snapshot, root, settings, &mut findings);
    let mut lister = Lister::new(snapshot, root, scope, settings);
    is_modified |= lister.run();
    let replaced = lister.into_replaced();
    if is_modified {
        findings.is_root_removed = !root.exists();
        git::refresh_repositories(snapshot, root, settings, replaced.keys(), &mut findings);
    }
    for (path, before) in replaced {
        let change = Change { before, after: None, blame: Blame::Certain, damage: None };
        findings.changes.insert(path, change);
    }
    Listed { findings, is_modified }
}

impl Listed {
    /// Compares the old entries with the new ones, once those have been read.
    pub(super) fn compare(mut self, snapshot: &mut Snapshot) -> Findings {
        self.findings.changes.retain(|path, change| {
            let Some(after) = snapshot.top.entry_mut(path) else { return change.is_real() };
            change.after = Some(after.clone());
            let is_real = change.is_real();
            if !is_real {
                after.author = change.before.as_ref().and_then(|before| before.author);
            }
            is_real
        });
        self.findings
    }
}
