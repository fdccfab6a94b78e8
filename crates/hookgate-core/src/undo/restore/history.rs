//! Plans and carries out the part of an undo that concerns repositories.
//!
//! A repository that is gone, broken or empty is rebuilt from its files. In any other, only objects
//! are added and refs set.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use super::plan::{RootPlan, Skip, Survey, Wanted};
use super::source::Source;
use super::{Restored, write};
use crate::undo::entry::Entry;
use crate::undo::git::{self, Checkout, HistoryLoss, Refs, recover};
use crate::undo::point::Transition;
use crate::undo::settings::UndoSettings;
use crate::undo::snapshot::{PathSet, is_at_or_beneath};
use crate::undo::stored_path::StoredPath;
use crate::undo::summary::Part;

#[derive(Debug, Default)]
pub(super) struct HistoryPlan {
    /// The directories that are rebuilt from their files.
    rebuilt: PathSet,
    /// What each call dropped from a git directory, the newest first.
    losses: Vec<(StoredPath, Transition<Refs>, HistoryLoss)>,
    /// What each call did to a working tree's index, the newest first.
    checkouts: Vec<(StoredPath, Transition<Checkout>)>,
}

impl HistoryPlan {
    pub(super) fn rebuilds(&self, path: &Path) -> bool {
        is_at_or_beneath(path, &self.rebuilt)
    }

    /// Whether a repository that it deals with lies at or beneath the absolute `path`.
    pub(super) fn concerns(&self, root: &Path, path: &Path) -> bool {
        let mut directories =
            self.rebuilt.iter().chain(self.losses.iter().map(|(git_dir, ..)| git_dir));
        directories.any(|directory| root.join(directory).starts_with(path))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rebuilt.is_empty() && self.losses.is_empty()
    }

    /// The git directories whose refs or index may change.
    pub(super) fn git_directories(&self) -> impl Iterator<Item = StoredPath> {
        self.losses.iter().map(|(git_dir, ..)| git_dir.clone())
    }
}

impl Survey {
    pub(super) fn add_history(
        &mut self,
        plan: &mut RootPlan,
        parts: &[&Part],
        wanted: Wanted<'_>,
        settings: &UndoSettings,
    ) {
        // Of several calls that destroyed a repository, the oldest has the one that is wanted.
        for part in parts.iter().rev() {
            self.add_rebuilt(plan, part, wanted, settings);
        }
        for part in parts {
            let findings = &part.record.findings;
            for (git_dir, loss) in &part.record.history_losses {
                let refs = findings
                    .repositories
                    .get(git_dir)
                    .filter(|_| wanted.includes(&part.absolute(git_dir)));
                let Some(refs) = refs else { continue };
                if !plan.history.rebuilds(git_dir) {
                    let repository = git::repository_in(&part.store.root, git_dir, &settings.home);
                    // If git fails here, it does so again in the undo itself, which reports it.
                    let steps = recover::steps(&repository, refs, loss).unwrap_or_default();
                    self.history.extend(steps.iter().map(recover::Step::subject));
                }
                plan.history.losses.push((git_dir.clone(), refs.clone(), loss.clone()));
            }
            for (top, checkout) in
                findings.checkouts.iter().filter(|(top, _)| wanted.includes(&part.absolute(top)))
            {
                let repository = git::repository_at(&part.store.root, top, settings);
                if repository.is_some_and(|it| recover::can_restore_index(&it, checkout)) {
                    self.history.push(STAGED.into());
                }
                plan.history.checkouts.push((top.clone(), checkout.clone()));
            }
        }
    }

    fn add_rebuilt(
        &mut self,
        plan: &mut RootPlan,
        part: &Part,
        wanted: Wanted<'_>,
        settings: &UndoSettings,
    ) {
        let record = &part.record;
        let mut directories = record.findings.deleted_histories();
        directories.extend(
            record
                .history_losses
                .iter()
                .filter(|(_, it)| it.is_destroyed)
                .map(|(it, _)| it.clone()),
        );
        for directory in directories {
            let absolute = part.absolute(&directory);
            if plan.history.rebuilds(&directory) || !wanted.includes(&absolute) {
                continue;
            }
            if record.history_losses.contains_key(&directory) {
                if recover::has_history(&git::repository_in(
                    &part.store.root,
                    &directory,
                    &settings.home,
                )) {
                    continue;
                }
            } else if absolute.symlink_metadata().is_ok() {
                self.skipped.push((absolute, Skip::RepositoryExists));
                continue;
            }
            for (path, change) in
                record.findings.changes.iter().filter(|(path, _)| path.starts_with(&directory))
            {
                let Some(before) = &change.before else { continue };
                match before.omission() {
                    Some(cause) => self.omitted.push((part.absolute(path), cause)),
                    None => drop(plan.files.insert(path.clone(), before.clone())),
                }
            }
            self.history.push(repository_in_words(&part.store.root, &directory));
            plan.history.rebuilt.insert(directory);
        }
    }
}

const STAGED: &str = "what was staged";

fn repository_in_words(root: &Path, directory: &Path) -> String {
    let name = if directory.as_os_str().is_empty() { root } else { directory };
    format!("the repository in {}", name.display())
}

impl RootPlan {
    /// What has been rebuilt, once the files have been written.
    pub(super) fn rebuilt_in_words(&self) -> impl Iterator<Item = String> {
        self.history
            .rebuilt
            .iter()
            .map(|directory| repository_in_words(&self.store.root, directory))
    }

    pub(super) fn restore_refs(
        &self,
        source: &mut Source<'_>,
        settings: &UndoSettings,
        restored: &mut Restored,
    ) {
        for (git_dir, refs, loss) in &self.history.losses {
            let repository = git::repository_in(&self.store.root, git_dir, &settings.home);
            let failed = |cause| (repository.git_dir().to_owned(), io::Error::other(cause));
            if loss.is_destroyed || recover::lacks_objects(&repository, refs) {
                self.restore_objects(git_dir, source, restored);
            }
            let steps = recover::steps(&repository, refs, loss).unwrap_or_else(|cause| {
                restored.failures.push(failed(cause.to_string()));
                Vec::new()
            });
            for step in steps {
                match recover::take(&repository, &step) {
                    Ok(()) => restored.history.push(step.subject()),
                    Err(cause) => {
                        restored.failures.push(failed(format!("{}: {cause}", step.subject())));
                        // The next step may rely on this one to keep a commit reachable.
                        break;
                    }
                }
            }
        }
    }

    pub(super) fn restore_indexes(
        &self,
        source: &mut Source<'_>,
        settings: &UndoSettings,
        restored: &mut Restored,
    ) {
        for (top, checkout) in &self.history.checkouts {
            let Some(repository) = git::repository_at(&self.store.root, top, settings) else {
                continue;
            };
            if !recover::can_restore_index(&repository, checkout) {
                continue;
            }
            let common_dir = repository.common_dir();
            if recover::lacks_staged_objects(&repository, &checkout.before)
                && let Ok(git_dir) = common_dir.strip_prefix(&self.store.root)
            {
                self.restore_objects(git_dir, source, restored);
            }
            let result = if recover::lacks_staged_objects(&repository, &checkout.before) {
                Err(io::Error::other("git no longer has what was staged"))
            } else {
                recover::restore_index(&repository, &checkout.before).map_err(io::Error::other)
            };
            match result {
                Ok(()) if checkout.before.staged.is_empty() => {}
                Ok(()) => restored.history.push(STAGED.into()),
                Err(cause) => restored.failures.push((repository.git_dir().join("index"), cause)),
            }
        }
    }

    /// Puts back each object that has gone from `git_dir`, in this call or another.
    fn restore_objects(&self, git_dir: &Path, source: &mut Source<'_>, restored: &mut Restored) {
        let mut objects: BTreeMap<StoredPath, Entry> = source.old_objects();
        objects.retain(|path, _| {
            path.starts_with(git_dir.join("objects"))
                && self.store.root.join(path).symlink_metadata().is_err()
        });
        restored.failures.extend(write::write_all(&self.store.root, &objects, source));
    }
}
