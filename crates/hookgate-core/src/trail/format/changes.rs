//! What a call was seen to do to the files, as opposed to what it said it would do.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::scrub::{Scrubber, Text, json_len};
use crate::undo::{ChangeKind, FileChange, Point};

/// The most that is kept of one call's changes, which is some hundreds of them.
const MAX_BYTES: usize = 48 * 1024;
/// What a change is charged besides its path.
const CHANGE_COST: usize = 64;
const MAX_HISTORY_CHANGES: usize = 16;

/// What differed in the workspace after a call. It is empty if the call changed nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Changes {
    /// The files, those that are damaged first.
    pub files: Vec<ChangedFile>,
    /// The files for which the record has no room.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub more: Option<MoreFiles>,
    /// What it did to commits, stashes and whole repositories, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Text>,
    /// Whether it did anything that the user would mind.
    pub damage: bool,
}

/// One file that a call has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChangedFile {
    /// Its real path.
    pub path: Text,
    /// What happened to it.
    pub change: ChangeKind,
    /// Whether the user would mind.
    pub damage: bool,
    /// Whether undo had a copy of what was there before.
    pub kept: bool,
}

/// Stands for changed files that are not recorded one by one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MoreFiles {
    /// How many there are.
    pub count: usize,
    /// A directory that holds them all, so that a search by path misses none.
    pub beneath: Text,
}

impl Changes {
    pub(crate) fn of(point: &Point, scrubber: &Scrubber) -> Self {
        let all = point.changes();
        let (mut files, mut used) = (Vec::new(), 0);
        for file in &all {
            let path = scrubber.prose(&file.path.to_string_lossy());
            used += CHANGE_COST + path.chars().map(json_len).sum::<usize>();
            if used > MAX_BYTES {
                break;
            }
            let (damage, kept) = (file.damage.is_some(), file.omission.is_none());
            files.push(ChangedFile { path, change: file.kind, damage, kept });
        }
        let rest = &all[files.len()..];
        let more = common_directory(rest).map(|directory| MoreFiles {
            count: rest.len(),
            beneath: scrubber.prose(&directory.to_string_lossy()),
        });
        let history = point.history_changes().into_iter().take(MAX_HISTORY_CHANGES);
        let history = history.map(|change| scrubber.name(&change.description)).collect();
        Self { files, more, history, damage: point.has_damage() }
    }

    /// Each path, and whether it stands for files beneath it.
    pub fn paths(&self) -> impl Iterator<Item = (&Text, bool)> {
        let files = self.files.iter().map(|file| (&file.path, false));
        files.chain(self.more.iter().map(|more| (&more.beneath, true)))
    }
}

fn common_directory(files: &[FileChange]) -> Option<&Path> {
    let holds_all = |directory: &&Path| files.iter().all(|file| file.path.starts_with(directory));
    files.first()?.path.ancestors().find(holds_all)
}
