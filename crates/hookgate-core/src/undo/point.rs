//! The stored form of an undo point: what one call changed in one root.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::entry::{Entry, HISTORY_DIRECTORIES, Role};
use super::git::{Checkout, HistoryLoss, Refs};
use super::snapshot::{PathSet, is_at_or_beneath};
use super::stored_path::StoredPath;

/// Which call a point belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Heading {
    pub(super) id: String,
    pub(super) time: Timestamp,
    /// Its place among the points. It follows the clock, but never goes backwards.
    pub(super) order: i64,
    /// The start of the command, or the tool and its file, with secrets masked.
    pub(super) description: String,
    pub(super) cause: Cause,
    /// The project of the session that made the call.
    pub(super) project: StoredPath,
}

/// What made the changes of a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cause {
    /// A call of the agent's.
    Call,
    /// `hookgate undo`.
    Undo,
    /// Something else, while no call ran: the user, or a process that a call left behind.
    BetweenCalls,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) heading: Heading,
    pub(super) findings: Findings,
    /// Whether another command was running when a change was found.
    pub(super) has_overlap: bool,
    /// What each repository lost, by its git directory. It is worked out when the call has ended.
    pub(super) history_losses: BTreeMap<StoredPath, HistoryLoss>,
}

/// What differs between two snapshots.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Findings {
    pub(super) changes: BTreeMap<StoredPath, Change>,
    pub(super) repositories: BTreeMap<StoredPath, Transition<Refs>>,
    pub(super) checkouts: BTreeMap<StoredPath, Transition<Checkout>>,
    /// Whether the root directory itself is gone.
    pub(super) is_root_removed: bool,
}

/// A value before and after. `after` is `None` if the thing is gone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Transition<T> {
    pub(super) before: T,
    pub(super) after: Option<T>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Change {
    pub(super) before: Option<Entry>,
    pub(super) after: Option<Entry>,
    pub(super) blame: Blame,
    pub(super) damage: Option<Damage>,
}

/// How sure it is that a point's call made a change. The later ones are less sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Blame {
    /// It happened while the call ran in the foreground.
    Certain,
    /// The call ran for so long, as in the background, that the user may have made it.
    Unsure,
    /// Another call that ran at the time is likelier, and has the change too.
    Shared,
}

/// A change to a file that its user would mind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Damage {
    /// A secret file no longer holds some of its values.
    SecretsGone,
    /// A file whose content git does not have was deleted.
    Deleted,
    /// Such a file was emptied.
    Emptied,
    /// Its uncommitted changes were thrown away.
    Reverted,
    /// Something unrelated took its place.
    Replaced,
}

impl Change {
    pub(super) fn is_real(&self) -> bool {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => !before.is_same_version(after),
            (None, None) => false,
            _ => true,
        }
    }

    pub(super) fn is_history(&self) -> bool {
        let entry = self.before.as_ref().or(self.after.as_ref());
        entry.is_some_and(|entry| entry.role == Role::History)
    }

    pub(super) fn is_of_directory(&self) -> bool {
        self.before.iter().chain(&self.after).all(Entry::is_directory)
    }
}

impl Findings {
    pub(super) fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.repositories.is_empty() && self.checkouts.is_empty()
    }

    /// The directories that held a history and are gone: `.git`, `.hg`, or that of a submodule or a
    /// linked working tree within a git directory.
    pub(super) fn deleted_histories(&self) -> PathSet {
        let is_deleted_history = |path: &std::path::Path| {
            let change = self.changes.get(path.as_os_str());
            change.is_some_and(|change| change.is_history() && change.after.is_none())
        };
        let mut deleted = PathSet::new();
        for (path, change) in &self.changes {
            if !change.is_of_directory() || !is_deleted_history(path) {
                continue;
            }
            let name = path.file_name().unwrap_or_default();
            let is_history = HISTORY_DIRECTORIES.iter().any(|known| name == *known)
                || ["commondir", "objects"].iter().any(|part| {
                    is_deleted_history(&path.join("HEAD")) && is_deleted_history(&path.join(part))
                });
            if is_history && !is_at_or_beneath(path, &deleted) {
                deleted.insert(path.clone());
            }
        }
        deleted
    }

    /// Adds what was found later. Each path keeps its first `before` and gets its last `after`.
    pub(super) fn extend(&mut self, later: Self) {
        for (path, mut change) in later.changes {
            if let Some(earlier) = self.changes.remove(&path) {
                change.before = earlier.before;
                change.blame = change.blame.max(earlier.blame);
            }
            if change.is_real() {
                self.changes.insert(path, change);
            }
        }
        extend_transitions(&mut self.repositories, later.repositories);
        extend_transitions(&mut self.checkouts, later.checkouts);
        self.is_root_removed |= later.is_root_removed;
    }
}

fn extend_transitions<T>(
    earlier: &mut BTreeMap<StoredPath, Transition<T>>,
    later: BTreeMap<StoredPath, Transition<T>>,
) {
    for (path, mut transition) in later {
        if let Some(first) = earlier.remove(&path) {
            transition.before = first.before;
        }
        earlier.insert(path, transition);
    }
}

impl Record {
    pub(super) fn new(heading: Heading) -> Self {
        let (findings, history_losses) = Default::default();
        Self { heading, findings, has_overlap: false, history_losses }
    }

    pub(super) fn has_damage(&self) -> bool {
        self.findings.changes.values().any(|change| change.damage.is_some())
            || self.history_losses.values().any(|loss| loss.is_damage)
    }

    pub(super) fn unmark_damage_in(&mut self, earlier: &Self) {
        for (path, change) in &mut self.findings.changes {
            if earlier.findings.changes.get(path).is_some_and(|it| it.damage.is_some()) {
                change.damage = None;
            }
        }
        for (git_dir, loss) in &mut self.history_losses {
            loss.is_damage &= earlier.history_losses.get(git_dir) != Some(loss);
        }
    }

    /// Whether there is anything to tell of it. After `git gc`, a point only keeps old objects.
    pub(super) fn is_visible(&self) -> bool {
        let is_shown = |(path, change): (&StoredPath, &Change)| {
            !change.is_history() || super::git::is_configuration(path)
        };
        self.findings.changes.iter().any(is_shown)
            || !self.history_losses.is_empty()
            || !self.findings.deleted_histories().is_empty()
            || self.findings.checkouts.values().any(Transition::has_lost_staged_files)
    }
}
