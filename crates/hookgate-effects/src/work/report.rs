//! What is at stake, in one line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::{Access, Effect, Extent, Target, gap};

/// Files that are named. The others are counted.
const NAMED_FILES: usize = 3;
/// The most of git's changes that are effects of their own. All count as lost work.
const MAX_CHANGES: usize = 10_000;

#[derive(Debug, Default)]
pub(super) struct Report {
    /// Tracked files whose changes are lost.
    pub(super) changed: BTreeSet<PathBuf>,
    pub(super) untracked: BTreeSet<PathBuf>,
    /// The changed files that git writes anew.
    pub(super) restored: BTreeSet<PathBuf>,
    /// The untracked files that git removes.
    pub(super) cleaned: BTreeSet<PathBuf>,
    /// Commits, stashes and whole repositories, in words.
    pub(super) history: BTreeSet<String>,
}

impl Report {
    pub(super) fn effects(self, project: &Path) -> Vec<Effect> {
        let written = self.restored.iter().map(|file| (Access::Write, file));
        let changes = written.chain(self.cleaned.iter().map(|file| (Access::Delete, file)));
        let changes = Vec::from_iter(changes.take(MAX_CHANGES).map(|(access, file)| {
            let real = gap::escape(file).into_owned();
            Effect::File(access, Target::new(real.clone(), real, Extent::One))
        }));
        changes.into_iter().chain(self.in_words(project).map(Effect::LosesWork)).collect()
    }

    /// What completes "this call would".
    fn in_words(self, project: &Path) -> Option<String> {
        let listed = |files: &BTreeSet<PathBuf>| {
            let names = files.iter().take(NAMED_FILES).map(|file| {
                let name = file.strip_prefix(project).unwrap_or(file).to_string_lossy();
                crate::abridged(&name).replace(char::is_control, "?")
            });
            let more = (files.len() > NAMED_FILES).then(|| "...".into());
            (!files.is_empty()).then(|| {
                (counted(files.len(), "file"), Vec::from_iter(names.chain(more)).join(", "))
            })
        };
        let changed = listed(&self.changed)
            .map(|(files, names)| format!("discard uncommitted changes in {files}: {names}"));
        let untracked = listed(&self.untracked)
            .map(|(files, names)| format!("discard {files} that git has no copy of: {names}"));
        let parts: Vec<_> =
            self.history.into_iter().take(NAMED_FILES).chain(changed).chain(untracked).collect();
        (!parts.is_empty()).then(|| parts.join("; and "))
    }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
