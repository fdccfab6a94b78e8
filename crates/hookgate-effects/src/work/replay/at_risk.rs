//! Where the steps of a call could discard something, and so where git must be asked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::Analysis;
use crate::repository::Repository;
use crate::work::{Git, History, Step};

/// Real paths, at or beneath which something could be discarded.
#[derive(Default)]
pub(super) struct AtRisk {
    /// Those in the workspace that are removed or replaced.
    pub(super) paths: BTreeSet<PathBuf>,
    /// Those that a command of git works on.
    pub(super) by_repository: BTreeMap<Repository, Vec<PathBuf>>,
}

impl AtRisk {
    pub(super) fn in_steps(steps: &[Step], analysis: &Analysis<'_>) -> Self {
        let mut at_risk = Self::default();
        let mut later = Later::default();
        // Backwards, so that a step that saves or moves a file knows what becomes of it.
        for step in steps.iter().rev() {
            let mut paths = Vec::new();
            match step {
                Step::Remove(target) | Step::RemoveIfClean(target) => {
                    paths.push(target.real.as_path().to_owned());
                }
                Step::Transfer { source, target, moves, replaces } => {
                    let source = source.real.as_path();
                    // Outside the workspace, as in a temp directory, nothing keeps a repository.
                    let loses_history =
                        source.ends_with(".git") && analysis.root_of(target).is_none();
                    if *moves && (loses_history || later.discards(target)) {
                        paths.push(source.to_owned());
                    }
                    if *replaces {
                        paths.push(target.clone());
                    }
                }
                Step::Git(repository, git) if repository.git_dir().exists() => {
                    let roots = later.roots_at_risk(repository, git);
                    if !roots.is_empty() {
                        later.discarded.extend(roots.iter().cloned());
                        at_risk.by_repository.entry(repository.clone()).or_default().extend(roots);
                    }
                }
                Step::Git(..) | Step::Write(..) | Step::Reread(_) | Step::Lose(_) => {}
            }
            for path in paths {
                if path.symlink_metadata().is_ok() && analysis.root_of(&path).is_some() {
                    at_risk.paths.insert(path.clone());
                }
                later.discarded.insert(path);
            }
        }
        at_risk
    }
}

/// What the steps after the current one discard.
#[derive(Default)]
struct Later {
    discarded: BTreeSet<PathBuf>,
    drops_a_stash: bool,
    drops_a_branch: bool,
}

impl Later {
    /// Whether `path`, or something above or beneath it, is discarded.
    fn discards(&self, path: &Path) -> bool {
        let next = self.discarded.range(path.to_owned()..).next();
        next.is_some_and(|next| next.starts_with(path))
            || path.ancestors().any(|above| self.discarded.contains(above))
    }

    /// Takes in the step `git`, and returns the paths that it puts at risk.
    fn roots_at_risk(&mut self, repository: &Repository, git: &Git) -> Vec<PathBuf> {
        self.drops_a_stash |= matches!(git, Git::DropStash(_));
        self.drops_a_branch |= matches!(git, Git::History(History::Drop { .. }));
        let whole_tree = vec![repository.root().to_owned()];
        match git {
            Git::Restore(paths, _) | Git::Overwrite(paths, _) => paths.roots(repository.root()),
            Git::Clean { .. } => whole_tree,
            Git::Stash(..) if self.drops_a_stash => whole_tree,
            Git::Commit(_) if self.drops_a_branch => whole_tree,
            _ => Vec::new(),
        }
    }
}
