//! Follows what one repository stages, commits and pushes during a call.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use super::content::{Base, Content};
use super::tree::Tree;
use super::{Destination, Outgoing};
use crate::gap;
use crate::repository::{FileVersion, GitError, Repository};
use crate::work::{Git, History, Pathspec, Reach};

/// A version of some file.
pub(super) struct Version {
    pub(super) content: Content,
    pub(super) is_new: bool,
}

impl From<&FileVersion> for Version {
    fn from(stored: &FileVersion) -> Self {
        Self { content: Content::of(Base::Object(stored.blob.clone())), is_new: stored.is_new }
    }
}

/// One repository, as the steps so far have left it.
pub(super) struct Index<'s> {
    repository: Arc<Repository>,
    /// For a repository that the call makes, an empty git directory that stands in for it.
    stand_in: Option<TempDir>,
    /// What the call has staged and not yet committed.
    staged: BTreeMap<PathBuf, Version>,
    /// The files of which the version that was staged before the call is no longer staged.
    unstaged: Vec<&'s Pathspec>,
    /// The branch that the call has switched to.
    switched_to: Option<&'s str>,
    /// The revisions at which the call has made branches.
    starts: Vec<&'s str>,
    merged: Vec<&'s str>,
    outgoing: Vec<Outgoing>,
}

impl<'s> Index<'s> {
    pub(super) fn open(repository: &Repository, home: &Path) -> Result<Self, GitError> {
        let (mut repository, mut stand_in) = (repository.clone(), None);
        if !repository.git_dir().exists() {
            let git_dir = tempfile::tempdir()?;
            fs::create_dir(git_dir.path().join("objects"))?;
            fs::create_dir(git_dir.path().join("refs"))?;
            fs::write(git_dir.path().join("HEAD"), "ref: refs/heads/main\n")?;
            repository = Repository::with_git_dir(git_dir.path(), Some(repository.root()), home);
            stand_in = Some(git_dir);
        }
        Ok(Self {
            repository: Arc::new(repository),
            stand_in,
            staged: BTreeMap::new(),
            unstaged: Vec::new(),
            switched_to: None,
            starts: Vec::new(),
            merged: Vec::new(),
            outgoing: Vec::new(),
        })
    }

    pub(super) fn follow(&mut self, git: &'s Git, tree: &Tree<'_>) -> Result<(), GitError> {
        match git {
            Git::Stage(paths, reach) | Git::IntendToAdd(paths, reach) => {
                self.stage(paths, *reach, tree)?;
            }
            Git::Unstage(paths) | Git::Untrack(paths) => {
                self.staged.retain(|file, _| !paths.covers(file));
                self.unstaged.push(paths);
            }
            Git::Commit(paths) => self.commit(paths)?,
            Git::Push(selection) if self.stand_in.is_none() => self.push(selection)?,
            Git::History(History::Switch(branch)) => self.switched_to = Some(branch),
            Git::History(History::Keep(start) | History::Drop { to: Some(start), .. }) => {
                self.starts.push(start);
            }
            Git::History(History::Merge(revision)) => self.merged.push(revision),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn into_outgoing(mut self) -> Vec<Outgoing> {
        for (file, version) in std::mem::take(&mut self.staged) {
            self.send(&file, Destination::Index, version);
        }
        self.outgoing
    }

    fn send(&mut self, file: &Path, destination: Destination, version: Version) {
        let repository = if self.stand_in.is_some() { None } else { Some(self.repository.clone()) };
        self.outgoing.push(Outgoing::new(file, destination, version, repository));
    }

    fn stage(&mut self, paths: &Pathspec, reach: Reach, tree: &Tree<'_>) -> Result<(), GitError> {
        let ignore_files = tree.changed_ignore_files(self.repository.root());
        let with_ignored = reach == Reach::Ignored || !ignore_files.is_empty();
        for (file, mut needed) in self.candidates(paths, with_ignored, tree)? {
            let is_new = needed != Reach::Tracked;
            if is_new
                && let Some(is_ignored) = ignore_files.iter().find_map(|it| it.now_ignores(&file))
            {
                needed = if is_ignored { Reach::Ignored } else { Reach::Untracked };
            }
            if needed <= reach
                && paths.covers(&file)
                && let Some(content) = tree.content(&file)
            {
                self.staged.insert(file, Version { content, is_new });
            }
        }
        Ok(())
    }

    /// The files in `paths` that differ from the index, each with the reach that takes it.
    fn candidates(
        &self,
        paths: &Pathspec,
        with_ignored: bool,
        tree: &Tree<'_>,
    ) -> Result<BTreeMap<PathBuf, Reach>, GitError> {
        let root = self.repository.root();
        let roots = paths.roots(root);
        let written = tree.written().filter(|file| file.starts_with(root) && paths.covers(file));
        let written: Vec<&Path> =
            written.filter(|file| !file.starts_with(root.join(".git"))).collect();
        let mut files = BTreeMap::new();
        if !root.is_dir() {
            // The call makes the directory too.
            return Ok(written.into_iter().map(|file| (file.into(), Reach::Untracked)).collect());
        }
        if roots.is_empty() {
            return Ok(files);
        }
        for file in &written {
            // One that exists, and of which the status says nothing, is tracked and unchanged.
            let needed = if file.exists() { Reach::Tracked } else { Reach::Untracked };
            files.insert(file.to_path_buf(), needed);
        }
        for entry in self.repository.status(&Vec::from_iter(roots.iter().map(PathBuf::as_path)))? {
            if entry.is_untracked() {
                files.insert(entry.path, Reach::Untracked);
            } else if entry.worktree != b' ' && !entry.is_ignored() {
                files.insert(entry.path, Reach::Tracked);
            }
        }
        let mut ignored = self.repository.ignored_among(&written)?;
        if with_ignored {
            ignored.extend(self.repository.ignored_files(&roots)?);
        }
        files.extend(ignored.into_iter().map(|file| (file, Reach::Ignored)));
        Ok(files)
    }

    fn commit(&mut self, paths: &'s Pathspec) -> Result<(), GitError> {
        let mut versions = BTreeMap::new();
        if self.stand_in.is_none() {
            for stored in self.repository.staged_versions()? {
                if !self.unstaged.iter().any(|paths| paths.covers(&stored.path)) {
                    versions.insert(stored.path.clone(), Version::from(&stored));
                }
            }
        }
        versions.append(&mut self.staged);
        for (file, version) in versions {
            if paths.covers(&file) {
                self.send(&file, Destination::Commit, version);
            } else if !matches!(version.content.base, Base::Object(_)) {
                self.staged.insert(file, version);
            }
        }
        self.unstaged.push(paths);
        Ok(())
    }

    /// What the call itself commits has been listed by then.
    fn push(&mut self, pushed: &[String]) -> Result<(), GitError> {
        let mut selection = Vec::new();
        for revision in pushed.iter().map(String::as_str).chain(self.merged.iter().copied()) {
            let revision = match (revision, self.switched_to) {
                ("HEAD" | "@", Some(branch)) => branch,
                _ => revision,
            };
            if revision.starts_with("--") {
                selection.push(revision.to_owned());
            } else if let Some(commit) = self.commit_of(revision)? {
                selection.push(commit);
            } else {
                // It is a branch or a tag that the call makes, or a name that is not known.
                for start in self.starts.iter().copied().chain(["HEAD"]) {
                    selection.extend(self.commit_of(start)?);
                }
            }
        }
        selection.extend(["--not".into(), "--remotes".into()]);
        let commits = self.repository.commits(&selection)?;
        // The oldest first, so that a secret is named with the commit that brought it.
        for stored in self.repository.versions_in(&commits)?.iter().rev() {
            let commit = stored.commit.clone().unwrap_or_default();
            self.send(&stored.path, Destination::Remote(commit), stored.into());
        }
        let message_file = self.repository.git_dir().join("COMMIT_EDITMSG");
        for commit in commits {
            let message =
                Version { content: Content::of(Base::Object(commit.clone())), is_new: true };
            self.send(&message_file, Destination::RemoteMessage(commit), message);
        }
        Ok(())
    }

    fn commit_of(&self, revision: &str) -> Result<Option<String>, GitError> {
        if gap::has_gap(revision) {
            return Ok(None);
        }
        self.repository.resolve(&format!("{}^{{commit}}", gap::plain(revision)))
    }
}
