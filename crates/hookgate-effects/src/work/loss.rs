//! What is at stake, as data and in one line.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::abridged;

/// How many files, and how many other losses, are named. The rest are counted or left out.
const NAMED: usize = 3;

/// Work that a call would discard, and that git could not bring back.
///
/// It displays as words that follow "this call would".
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loss {
    words: String,
    files: BTreeSet<PathBuf>,
    /// The ids of commits and stashes.
    commits: BTreeSet<String>,
}

impl Loss {
    /// The words that follow "this call would".
    pub fn words(&self) -> &str {
        &self.words
    }

    /// The real paths of the files and directories whose content is lost.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }

    /// Every lost path and the id of every lost commit. Unlike the words, this is complete, and
    /// stays the same from one version to the next. It is empty if git could not say.
    pub fn identity(&self) -> Vec<String> {
        let files = self.files().map(|file| file.to_string_lossy().into_owned());
        files.chain(self.commits.iter().cloned()).collect()
    }

    pub(super) fn unknown(cause: &dyn fmt::Display) -> Self {
        let words = format!("discard files that may be the only copy ({cause})");
        Self { words, ..Self::default() }
    }

    pub(super) fn emptied_before_read(file: &Path, project: &Path) -> Self {
        Self::of_path(format!("empty {} before it is read", shown(file, project)), file)
    }

    pub(crate) fn cleared_directory(directory: &Path, program: &str) -> Self {
        let words =
            format!("let {program} replace all that is in {}", shown(directory, Path::new("")));
        Self::of_path(words, directory)
    }

    pub(super) fn git_directory(directory: &Path, project: &Path) -> Self {
        let words = format!("delete the repository's history in {}", shown(directory, project));
        Self::of_path(words, directory)
    }

    pub(super) fn commits(commits: Vec<String>, branch: &str) -> Self {
        let count = counted(commits.len(), "commit", "commits");
        let words = format!("drop {count} of {branch} that no other branch has");
        Self { words, commits: commits.into_iter().collect(), ..Self::default() }
    }

    pub(super) fn stashes(stashes: Vec<String>) -> Self {
        let words = format!("drop {}", counted(stashes.len(), "stash", "stashes"));
        Self { words, commits: stashes.into_iter().collect(), ..Self::default() }
    }

    /// All the losses of one call as one: tracked files that have `changed`, `untracked` files, and
    /// any `others`. `None` if there are none.
    pub(super) fn in_all(
        others: BTreeSet<Self>,
        changed: BTreeSet<PathBuf>,
        untracked: BTreeSet<PathBuf>,
        project: &Path,
    ) -> Option<Self> {
        let mut parts: Vec<String> = others.iter().take(NAMED).map(Self::to_string).collect();
        let count = |files: &BTreeSet<PathBuf>| counted(files.len(), "file", "files");
        if !changed.is_empty() {
            let names = listed(&changed, project);
            parts.push(format!("discard uncommitted changes in {}: {names}", count(&changed)));
        }
        if !untracked.is_empty() {
            let names = listed(&untracked, project);
            parts.push(format!("discard {} that git has no copy of: {names}", count(&untracked)));
        }
        if parts.is_empty() {
            return None;
        }
        let mut all = Self { words: parts.join("; and "), files: changed, ..Self::default() };
        all.files.extend(untracked);
        for other in others {
            all.files.extend(other.files);
            all.commits.extend(other.commits);
        }
        Some(all)
    }

    fn of_path(words: String, path: &Path) -> Self {
        Self { words, files: BTreeSet::from([path.to_owned()]), ..Self::default() }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.words)
    }
}

fn listed(files: &BTreeSet<PathBuf>, project: &Path) -> String {
    let mut names: Vec<_> = files.iter().take(NAMED).map(|file| shown(file, project)).collect();
    if files.len() > NAMED {
        names.push("...".into());
    }
    names.join(", ")
}

/// A path for a message: from the project's root, of bounded length, and on one line.
pub(super) fn shown(path: &Path, project: &Path) -> String {
    let name = path.strip_prefix(project).unwrap_or(path).to_string_lossy();
    abridged(&name).replace(char::is_control, "?")
}

fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}
