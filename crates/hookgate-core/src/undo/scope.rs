//! Which files a command may destroy, and git could not bring back.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookgate_effects::repository::{Repository, Statuses, Unsaved, files_of_value, is_disposable};
use hookgate_effects::{Access, Effect, Extent};

use super::database;
use crate::Places;

/// The parts of the workspace that a command may change.
#[derive(Debug, Default)]
pub(super) struct Scope {
    /// Each directory whose unsaved files are at risk, after its root in the workspace.
    trees: BTreeSet<(PathBuf, PathBuf)>,
    /// Each file that the command names, after its root. Git is not asked about these.
    named: BTreeSet<(PathBuf, PathBuf)>,
}

impl Scope {
    /// `None`, at no cost, for a command that only reads.
    pub(super) fn of(effects: &[Effect], cwd: Option<&Path>, places: &Places) -> Option<Self> {
        let targets = effects.iter().filter_map(|effect| match effect {
            Effect::File(Access::Write | Access::Delete, target) => Some(target),
            _ => None,
        });
        let is_open = effects.iter().any(Effect::may_change_unnamed_files);
        if !is_open && targets.clone().next().is_none() {
            return None;
        }
        let (workspace, mut scope) = (places.workspace(), Self::default());
        for target in targets.filter(|target| target.is_resolved()) {
            let path = Path::new(&target.real);
            let is_directory = path.symlink_metadata().map(|metadata| metadata.is_dir());
            match (is_directory, workspace.root_of(path)) {
                (Ok(false), Some(root)) => drop(scope.named.insert((root.into(), path.into()))),
                (Ok(true), root) if target.extent != Extent::One => {
                    let inner = workspace.roots().filter(|root| root.starts_with(path));
                    let trees = inner.map(|root| (root, root)).chain(root.map(|root| (root, path)));
                    scope.trees.extend(trees.map(|(root, tree)| (root.into(), tree.into())));
                }
                _ => {}
            }
        }
        if is_open {
            let directories = effects.iter().filter_map(|effect| match effect {
                Effect::Run(run) => Some(Path::new(&run.cwd)),
                _ => None,
            });
            let entered = directories.chain(cwd).filter_map(|path| workspace.root_of(path));
            let added = workspace.added().iter().map(PathBuf::as_path);
            // A session that starts in the home directory does not make all of that a project.
            let roots = entered.chain([places.project()]).chain(added);
            let roots = roots.filter(|root| !places.home().starts_with(root));
            scope.trees.extend(roots.map(|root| (root.into(), root.into())));
        }
        Some(scope)
    }

    pub(super) fn roots(&self) -> BTreeSet<&Path> {
        self.trees.iter().chain(&self.named).map(|(root, _)| root.as_path()).collect()
    }

    /// In order, each once. A directory among them has too many files to list.
    pub(super) fn files(&self, home: &Path, statuses: &mut Statuses) -> Vec<PathBuf> {
        let is_of_value = |(root, file): &&(PathBuf, PathBuf)| {
            !is_disposable(file.strip_prefix(root).unwrap_or(file), false)
        };
        let mut files =
            Vec::from_iter(self.named.iter().filter(is_of_value).map(|(_, file)| file.clone()));
        let journals = files.iter().flat_map(|file| database::journal_paths(file));
        files.extend(Vec::from_iter(journals.filter(|journal| journal.is_file())));
        for root in self.roots() {
            let trees = self.trees.iter().filter(|(other, _)| other == root);
            let trees = Vec::from_iter(trees.map(|(_, tree)| tree.as_path()));
            if !trees.is_empty() {
                add_unsaved(root, &trees, home, statuses, &mut files);
            }
        }
        files.sort_unstable();
        files.dedup();
        files
    }
}

/// Adds the unsaved files in the `trees` of `root`, and in the repositories within those. Where git
/// cannot answer, no file counts as saved.
fn add_unsaved(
    root: &Path,
    trees: &[&Path],
    home: &Path,
    statuses: &mut Statuses,
    files: &mut Vec<PathBuf>,
) {
    let repository =
        Repository::holding(root, home).filter(|found| !home.starts_with(found.root()));
    let unsaved =
        repository.as_ref().and_then(|repository| statuses.unsaved(repository, trees).ok());
    let submodules =
        repository.iter().filter(|_| unsaved.is_some()).flat_map(Repository::submodules).flatten();
    let mut inner = Vec::from_iter(submodules.flat_map(|path| path.canonicalize()));
    let unsaved = unsaved
        .unwrap_or_else(|| trees.iter().flat_map(|tree| files_of_value(tree, root)).collect());
    for Unsaved { path, is_crowded, .. } in unsaved {
        let is_directory = path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        if is_directory && !is_crowded { inner.push(path) } else { files.push(path) }
    }
    for nested in inner.iter().filter(|nested| *nested != root && nested.starts_with(root)) {
        let parts = trees.iter().filter_map(|&tree| match nested.starts_with(tree) {
            true => Some(nested.as_path()),
            false => tree.starts_with(nested).then_some(tree),
        });
        let parts = Vec::from_iter(parts);
        if !parts.is_empty() {
            add_unsaved(nested, &parts, home, statuses, files);
        }
    }
}
