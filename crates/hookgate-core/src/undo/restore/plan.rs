//! Works out what an undo would do, without changing anything.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use super::disk::has_version;
use super::history::HistoryPlan;
use crate::undo::entry::{Entry, Node, Omission};
use crate::undo::git;
use crate::undo::point::{Blame, Change};
use crate::undo::settings::UndoSettings;
use crate::undo::storage::RootStore;
use crate::undo::stored_path::StoredPath;
use crate::undo::summary::{Part, Point};

/// What undoing a point would do to the files as they are now. All paths are absolute.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// The files that it would bring back.
    pub changed: Vec<PathBuf>,
    /// The files that are already as they were before the call.
    pub unchanged: Vec<PathBuf>,
    /// The files that the call created. Undo removes nothing, so they stay.
    pub created: Vec<PathBuf>,
    /// The files that it would bring back if it had a copy.
    pub omitted: Vec<(PathBuf, Omission)>,
    /// The files that it leaves alone unless they are named.
    #[doc(hidden)]
    pub skipped: Vec<(PathBuf, Skip)>,
    /// The files among `changed` that come back, but perhaps not as they were just before the call.
    #[doc(hidden)]
    pub inexact: Vec<(PathBuf, Inexact)>,
    /// The repositories, branches and stashes that it would bring back, in words.
    #[doc(hidden)]
    pub history: Vec<String>,
    pub(super) roots: Vec<RootPlan>,
    /// What the undo's own point is called.
    pub(super) description: String,
}

/// Why a file is left alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    /// Somebody has changed it after the call.
    ChangedSince,
    /// It changed while the call ran, but that may have been the user or another call.
    MayBeAnothers,
    /// It is the directory of a repository, and there is a repository in its place.
    RepositoryExists,
    /// The directory that the point belongs to is no longer where it was.
    RootIsGone,
}

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::ChangedSince => "it has changed again since; name it to restore it anyway",
            Self::MayBeAnothers => {
                "something else may have changed it; name it to restore it anyway"
            }
            Self::RepositoryExists => "there is a repository in its place; move that away first",
            Self::RootIsGone => "that directory is gone; if it was renamed, run this in it",
        })
    }
}

/// Why a file that comes back may not be as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inexact {
    /// The last version has no copy, for this reason, so an earlier one comes back.
    Earlier(Omission),
    /// A program was writing to it while it was copied.
    Torn,
}

impl fmt::Display for Inexact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Earlier(cause) => {
                write!(formatter, "this is an earlier version; of the last one, {cause}")
            }
            Self::Torn => formatter.write_str("a program was writing to it while it was copied"),
        }
    }
}

/// What is to be done in one root, from one store.
#[derive(Debug)]
pub(super) struct RootPlan {
    pub(super) store: RootStore,
    /// The version that each path is to get.
    pub(super) files: BTreeMap<StoredPath, Entry>,
    pub(super) history: HistoryPlan,
    pub(super) is_first_format: bool,
}

impl Survey {
    /// Plans the undo of `points`, which come oldest first. With any `wanted` paths, only what lies
    /// at or beneath those is planned.
    pub(in crate::undo) fn of(
        points: &[Point],
        wanted: &[PathBuf],
        settings: &UndoSettings,
    ) -> Self {
        let mut by_store = BTreeMap::<_, Vec<&Part>>::new();
        for part in points.iter().rev().flat_map(|point| &point.parts) {
            by_store.entry((&part.store.root, &part.store.directory)).or_default().push(part);
        }
        let description = match points {
            [point] => format!("hookgate undo {}", point.id()),
            _ => format!("hookgate undo --since {}", points.first().map_or("", Point::id)),
        };
        let mut survey = Self { description, ..Self::default() };
        for parts in by_store.values() {
            survey.add_root(parts, Wanted(wanted), settings);
        }
        survey
    }

    /// `parts` are of one store, and come newest first.
    fn add_root(&mut self, parts: &[&Part], wanted: Wanted<'_>, settings: &UndoSettings) {
        let Some(newest) = parts.first() else { return };
        let (store, is_first_format) = (newest.store.clone(), newest.is_first_format);
        if !store.root.is_dir() && !parts.iter().any(|part| part.record.findings.is_root_removed) {
            return self.skipped.push((store.root, Skip::RootIsGone));
        }
        let mut chains = BTreeMap::<&StoredPath, Vec<&Change>>::new();
        for (path, change) in parts.iter().flat_map(|part| &part.record.findings.changes) {
            let is_ordinary = !change.is_history() || git::is_configuration(path);
            // Among several points, the likelier call has a change that they share.
            let is_duplicate = change.blame == Blame::Shared && parts.len() > 1;
            if is_ordinary && !is_duplicate && wanted.includes(&newest.absolute(path)) {
                chains.entry(path).or_default().push(change);
            }
        }
        let mut plan = RootPlan {
            store,
            files: BTreeMap::new(),
            history: HistoryPlan::default(),
            is_first_format,
        };
        self.add_history(&mut plan, parts, wanted, settings);
        chains.retain(|path, _| !plan.history.rebuilds(path));
        let parents: HashSet<_> = chains.keys().filter_map(|path| path.parent()).collect();
        for (path, chain) in &chains {
            let is_implied = parents.contains(&***path);
            self.add_file(&mut plan, path, chain, wanted, is_implied);
        }
        self.roots.push(plan);
    }

    /// A directory that `is_implied` by the files in it is restored, but not listed.
    fn add_file(
        &mut self,
        plan: &mut RootPlan,
        path: &StoredPath,
        chain: &[&Change],
        wanted: Wanted<'_>,
        is_implied: bool,
    ) {
        let root = &plan.store.root;
        let absolute = root.join(path);
        let is_forced = plan.is_first_format || wanted.names(&absolute);
        let (target, skip) = follow_back(root, path, chain, is_forced, !wanted.0.is_empty());
        let exists = !has_version(root, path, None);
        let is_listed = !is_implied || chain.iter().any(|change| !change.is_of_directory());
        if let Some(skip) = skip.filter(|_| is_listed) {
            self.skipped.push((absolute.clone(), skip));
        }
        let oldest = chain.last().and_then(|change| change.before.as_ref());
        let Some(entry) = target.flatten().filter(|entry| !has_version(root, path, Some(entry)))
        else {
            if is_listed && skip.is_none() && exists {
                let list = if oldest.is_none() { &mut self.created } else { &mut self.unchanged };
                list.push(absolute);
            }
            return;
        };
        // The first format says nothing of what became of a directory, or of a file that it lacks.
        let has_no_content = entry.is_directory() || entry.omission().is_some();
        if (plan.is_first_format && exists && has_no_content) || entry.node == Node::ToolDirectory {
            return;
        }
        let mut entry = entry.clone();
        if let Some(cause) = entry.omission() {
            let has_data = absolute.symlink_metadata().is_ok_and(|found| found.len() > 0);
            let Some(earlier) = entry.earlier_version().filter(|_| is_forced || !has_data) else {
                return self.omitted.push((absolute, cause));
            };
            self.inexact.push((absolute.clone(), Inexact::Earlier(cause)));
            entry = earlier;
        } else if entry.content().is_some_and(|content| content.is_torn) {
            self.inexact.push((absolute.clone(), Inexact::Torn));
        }
        if is_listed {
            self.changed.push(absolute);
        }
        plan.files.insert(path.clone(), entry);
    }

    /// Whether the points know anything of `path`, or of what lies beneath it.
    #[doc(hidden)]
    pub fn mentions(&self, path: &Path) -> bool {
        let omitted = self.omitted.iter().map(|(file, _)| file);
        let skipped = self.skipped.iter().map(|(file, _)| file);
        let mut files = self
            .changed
            .iter()
            .chain(&self.unchanged)
            .chain(&self.created)
            .chain(omitted)
            .chain(skipped);
        files.any(|file| file.starts_with(path))
            || self.roots.iter().any(|plan| plan.history.concerns(&plan.store.root, path))
    }
}

/// Walks back through a path's changes, the newest first, for as long as each begins where the one
/// before it ended. Returns the version that this arrives at, if it gets anywhere, and why it stopped.
fn follow_back<'c>(
    root: &Path,
    path: &Path,
    chain: &[&'c Change],
    is_forced: bool,
    is_chosen: bool,
) -> (Option<Option<&'c Entry>>, Option<Skip>) {
    let mut reached: Option<Option<&Entry>> = None;
    for change in chain {
        let is_at = |version: Option<&Entry>| match (reached, version) {
            (None, _) => has_version(root, path, version),
            (Some(Some(reached)), Some(version)) => reached.is_same_version(version),
            (Some(reached), _) => reached.is_none() && version.is_none(),
        };
        let (before, after) = (change.before.as_ref(), change.after.as_ref());
        if !is_forced && before.is_some() && !is_at(before) {
            if !is_at(after) {
                return (reached, Some(Skip::ChangedSince));
            }
            // Bringing back what is gone takes nothing from anybody.
            let is_safe =
                change.blame == Blame::Certain || after.is_none() || change.damage.is_some();
            if !is_safe && !is_chosen {
                return (reached, Some(Skip::MayBeAnothers));
            }
        } else if !is_forced && before.is_none() && !is_at(after) && !is_at(None) {
            let has_earlier_version = chain.last().is_some_and(|oldest| oldest.before.is_some());
            return (reached, if has_earlier_version { Some(Skip::ChangedSince) } else { None });
        }
        reached = Some(before);
    }
    (reached, None)
}

/// The absolute paths that the user gave. With none, everything is wanted.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wanted<'a>(&'a [PathBuf]);

impl Wanted<'_> {
    pub(super) fn includes(self, path: &Path) -> bool {
        self.0.is_empty() || self.0.iter().any(|top| path.starts_with(top))
    }

    fn names(self, path: &Path) -> bool {
        self.0.iter().any(|named| named == path)
    }
}
