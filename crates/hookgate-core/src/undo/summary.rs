//! An undo point as its readers see it: one call, with its changes in every root.

use std::fmt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::entry::{Entry, Node, Omission};
use super::git::recover::ref_in_words;
use super::git::{self, HistoryLoss};
use super::point::{Cause, Change, Damage, Heading, Record};
use super::storage::RootStore;

/// What one call changed, with the versions from before it.
#[derive(Clone, Debug)]
pub struct Point {
    pub(super) heading: Heading,
    pub(super) parts: Vec<Part>,
}

/// The share of a point that lies in one root.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) store: RootStore,
    pub(super) record: Record,
    /// A point of the first format has the unsaved files from before a call, and does not know what
    /// the call did to them.
    pub(super) is_first_format: bool,
}

/// What a call did to one file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileChange {
    /// Its absolute path.
    pub path: PathBuf,
    /// What happened to it.
    pub kind: ChangeKind,
    /// Why the user would mind, if they would.
    pub damage: Option<Damage>,
    /// Why its earlier version cannot come back, if it cannot.
    pub omission: Option<Omission>,
}

/// What happened to a file.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// It is gone.
    Deleted,
    /// Its content, its mode or its kind is another.
    Modified,
    /// It was not there before.
    Created,
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Deleted => "deleted",
            Self::Modified => "modified",
            Self::Created => "created",
        })
    }
}

/// As a verb whose object is the file.
impl fmt::Display for Damage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::SecretsGone => "removed values from",
            Self::Deleted => "deleted",
            Self::Emptied => "emptied",
            Self::Reverted => "discarded the uncommitted changes in",
            Self::Replaced => "overwrote",
        })
    }
}

/// What a call did to a repository's history.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HistoryChange {
    /// The repository's git directory.
    pub git_dir: PathBuf,
    /// In words that follow the call's name, such as "dropped 1 stash".
    pub description: String,
    /// Whether the user would mind.
    pub is_damage: bool,
    /// Why some of it cannot come back, if that is so.
    pub omission: Option<Omission>,
}

impl Part {
    pub(super) fn new(store: &RootStore, record: Record) -> Self {
        Self { store: store.clone(), record, is_first_format: false }
    }

    /// `relative` from the part's root. An empty path gives the root itself.
    pub(super) fn absolute(&self, relative: &Path) -> PathBuf {
        self.store.root.join(relative).components().collect()
    }
}

impl Point {
    /// Joins the parts of each call. The points come in order, the oldest first.
    pub(super) fn group(mut parts: Vec<Part>) -> Vec<Self> {
        parts.sort_by_key(|part| part.record.heading.order);
        let mut points: Vec<Self> = Vec::new();
        for part in parts {
            // The parts of one call are made one after the other, with few others in between.
            let mut recent = points.iter_mut().rev().take(16);
            let is_same_call = |point: &&mut Self| {
                point.heading.id == part.record.heading.id
                    && point.parts.iter().all(|other| other.store != part.store)
            };
            match recent.find(is_same_call) {
                Some(point) => point.parts.push(part),
                None => {
                    points.push(Self { heading: part.record.heading.clone(), parts: vec![part] })
                }
            }
        }
        points
    }

    /// The id of the call, as the trail has it.
    pub fn id(&self) -> &str {
        &self.heading.id
    }

    /// When the call was let through.
    pub fn time(&self) -> Timestamp {
        self.heading.time
    }

    /// The start of the call's command, or its tool and file, with secrets masked.
    pub fn command(&self) -> &str {
        &self.heading.description
    }

    /// The roots of the workspace that its files lie in.
    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        self.parts.iter().map(|part| part.store.root.as_path())
    }

    /// What made its changes.
    #[doc(hidden)]
    pub fn cause(&self) -> Cause {
        self.heading.cause
    }

    /// Whether an earlier version of hookgate took it, which did not look at what a call did.
    #[doc(hidden)]
    pub fn is_first_format(&self) -> bool {
        self.parts.iter().any(|part| part.is_first_format)
    }

    pub(super) fn has_overlap(&self) -> bool {
        self.parts.iter().any(|part| part.record.has_overlap)
    }

    /// The files that the call changed, those that are damaged first. A directory stands for itself
    /// only if no file in it has changed.
    #[doc(hidden)]
    pub fn changes(&self) -> Vec<FileChange> {
        let mut found = Vec::new();
        for part in self.parts.iter().filter(|part| !part.is_first_format) {
            let changes = &part.record.findings.changes;
            let parents: std::collections::HashSet<_> =
                changes.keys().filter_map(|it| it.parent()).collect();
            let mut deleted_histories = part.record.findings.deleted_histories();
            deleted_histories.retain(|path| !part.record.history_losses.contains_key(path));
            for (path, change) in changes {
                let is_shown = if change.is_history() {
                    git::is_configuration(path)
                        && part.record.history_losses.values().all(|it| !it.is_destroyed)
                } else {
                    !change.is_of_directory() || !parents.contains(&**path)
                };
                if is_shown || change.damage.is_some() || deleted_histories.contains(path) {
                    found.push(file_change(part.absolute(path), change));
                }
            }
        }
        found.sort_by_key(|change| (change.damage.is_none(), change.damage, change.kind));
        found
    }

    /// What the call did to commits, stashes and whole repositories.
    #[doc(hidden)]
    pub fn history_changes(&self) -> Vec<HistoryChange> {
        let mut found = Vec::new();
        for part in &self.parts {
            for (git_dir, loss) in &part.record.history_losses {
                let inside = part
                    .record
                    .findings
                    .changes
                    .iter()
                    .filter(|(path, _)| path.starts_with(git_dir));
                let omission = inside
                    .filter_map(|(_, change)| change.before.as_ref())
                    .find_map(Entry::omission);
                let (git_dir, description) = (part.absolute(git_dir), in_words(git_dir, loss));
                found.push(HistoryChange {
                    git_dir,
                    description,
                    is_damage: loss.is_damage,
                    omission,
                });
            }
            let mut checkouts = part.record.findings.checkouts.iter();
            if let Some((top, _)) = checkouts.find(|(_, checkout)| checkout.has_lost_staged_files())
            {
                let (git_dir, description) =
                    (part.absolute(top).join(".git"), "unstaged files".into());
                found.push(HistoryChange {
                    git_dir,
                    description,
                    is_damage: false,
                    omission: None,
                });
            }
        }
        found
    }

    /// Whether the call did anything that the user would mind.
    pub fn has_damage(&self) -> bool {
        self.parts.iter().any(|part| part.record.has_damage())
    }
}

fn file_change(path: PathBuf, change: &Change) -> FileChange {
    let kind = match (&change.before, &change.after) {
        (None, _) => ChangeKind::Created,
        (_, None) => ChangeKind::Deleted,
        _ => ChangeKind::Modified,
    };
    // A directory that could not be listed has lost nothing as long as it is there.
    let is_intact =
        |before: &&Entry| matches!(before.node, Node::Unlisted(_)) && change.after.is_some();
    let omission =
        change.before.as_ref().filter(|before| !is_intact(before)).and_then(Entry::omission);
    FileChange { path, kind, damage: change.damage, omission }
}

fn in_words(git_dir: &Path, loss: &HistoryLoss) -> String {
    let place = if git_dir == Path::new(".git") || git_dir.as_os_str().is_empty() {
        String::new()
    } else {
        format!(" in {}", git_dir.display())
    };
    if loss.is_destroyed {
        return format!("destroyed the git repository{place}, with its commits and stashes");
    }
    let mut parts = Vec::new();
    if let Some((first, others)) = loss.dropped_refs.split_first() {
        let mut refs = ref_in_words(first);
        if !others.is_empty() {
            refs += &format!(" and {}", counted(others.len(), "other ref", "other refs"));
        }
        parts.push(match loss.lost_commits {
            0 => format!("deleted or rewrote {refs}"),
            lost => format!("dropped {} of {refs}", counted(lost, "commit", "commits")),
        });
    }
    if loss.dropped_stashes > 0 {
        parts.push(format!("dropped {}", counted(loss.dropped_stashes, "stash", "stashes")));
    }
    parts.join(" and ") + &place
}

pub(super) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
