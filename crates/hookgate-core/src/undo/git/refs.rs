//! Where a repository's branches, tags and stashes point.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::Path;

use hookgate_effects::repository::{GitError, Repository};
use serde::{Deserialize, Serialize};

use super::{VITAL, is_git_directory};
use crate::undo::point::{Findings, Transition};
use crate::undo::settings::UndoSettings;
use crate::undo::snapshot::Snapshot;
use crate::undo::stored_path::StoredPath;

/// Only a change to one of these in a git directory can move a ref or break the repository.
const DECISIVE: [&str; 7] =
    ["HEAD", "config", "logs", "objects", "packed-refs", "refs", "reftable"];

/// The name under which a detached `HEAD` stands among the refs.
pub(super) const DETACHED: &str = "HEAD";
pub(super) const STASH: &str = "refs/stash";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::undo) struct Refs {
    /// The full name of the branch that is checked out.
    pub(super) branch: Option<String>,
    /// The id that each ref points to, by its full name.
    pub(super) tips: BTreeMap<String, String>,
    /// The commit of each stash, the newest first.
    pub(super) stashes: Vec<String>,
}

impl Refs {
    pub(super) fn read(repository: &Repository) -> Result<Self, GitError> {
        let refs = repository.refs()?.into_iter();
        let mut tips: BTreeMap<_, _> = refs.map(|found| (found.name, found.id)).collect();
        let stashes = if tips.remove(STASH).is_some() { repository.stashes()? } else { Vec::new() };
        let branch = repository.branch()?.map(|name| format!("refs/heads/{name}"));
        if branch.is_none()
            && let Some(id) = repository.resolve("HEAD")?
        {
            tips.insert(DETACHED.into(), id);
        }
        Ok(Self { branch, tips, stashes })
    }

    /// The branches, the tags and a detached `HEAD`.
    pub(super) fn local_tips(&self) -> impl Iterator<Item = (&String, &String)> {
        self.tips.iter().filter(|(name, _)| {
            name.starts_with("refs/heads/") || name.starts_with("refs/tags/") || *name == DETACHED
        })
    }

    pub(super) fn remote_tips(&self) -> impl Iterator<Item = &String> {
        self.tips.iter().filter(|(name, _)| name.starts_with("refs/remotes/")).map(|(_, id)| id)
    }

    pub(super) fn all_ids(&self) -> impl Iterator<Item = &String> {
        self.tips.values().chain(&self.stashes)
    }

    /// Whether a remote is known to have all of it.
    pub(super) fn is_mere_clone(&self) -> bool {
        let remote: BTreeSet<_> = self.remote_tips().collect();
        let mut branches = self.tips.iter().filter(|(name, _)| name.starts_with("refs/heads/"));
        self.stashes.is_empty() && branches.all(|(_, id)| remote.contains(id))
    }
}

/// The repository whose git directory is `git_dir` in `root`.
pub(in crate::undo) fn repository_in(root: &Path, git_dir: &Path, home: &Path) -> Repository {
    // Git refuses to work for a submodule whose own working tree is gone, so it is given this one.
    let git_dir = root.join(git_dir);
    Repository::with_git_dir(&git_dir, Some(&git_dir), home)
}

/// Asks git again about each repository in which one of the `changed` paths lies.
pub(in crate::undo) fn refresh_repositories<'p>(
    snapshot: &mut Snapshot,
    root: &Path,
    settings: &UndoSettings,
    changed: impl Iterator<Item = &'p StoredPath>,
    findings: &mut Findings,
) {
    let mut candidates = BTreeSet::new();
    for path in changed {
        let is_decisive =
            |part: &&Path| DECISIVE.iter().any(|name| part.file_name() == Some(name.as_ref()));
        candidates.extend(path.ancestors().filter(is_decisive).filter_map(Path::parent));
    }
    for git_dir in candidates {
        let is_listed = snapshot.top.listing(git_dir).is_some_and(|listing| {
            VITAL.iter().all(|name| listing.entries.contains_key(OsStr::new(name)))
        });
        if !is_listed && !snapshot.repositories.contains_key(git_dir.as_os_str()) {
            continue;
        }
        let after = if is_git_directory(&root.join(git_dir)) {
            match Refs::read(&repository_in(root, git_dir, &settings.home)) {
                Ok(refs) => Some(refs),
                Err(GitError::Failed { .. }) => None,
                // Git was slow or could not be started, which says nothing of the repository.
                Err(_) => continue,
            }
        } else {
            None
        };
        let git_dir = StoredPath::new(git_dir);
        let before = match &after {
            Some(after) => snapshot.repositories.insert(git_dir.clone(), after.clone()),
            None => snapshot.repositories.remove(&git_dir),
        };
        if let Some(before) = before.filter(|before| Some(before) != after.as_ref()) {
            findings.repositories.insert(git_dir, Transition { before, after });
        }
    }
}
