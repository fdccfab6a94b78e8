//! How the working tree and the index differ from the last commit.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{GitError, Repository};

/// Git tries each file on each path, so with more paths it is asked about the whole tree.
pub(super) const MAX_PATHSPECS: usize = 64;

/// One line of `git status`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatusEntry {
    /// The absolute path.
    pub path: PathBuf,
    /// How the index differs from the last commit, as git's letter: `M`, `A`, `D`, `T`, `U`, or a
    /// space if it does not. It is `?` for an untracked file and `!` for an ignored one.
    pub index: u8,
    /// How the file differs from the index, in the same letters.
    pub worktree: u8,
    /// Whether it stands for a whole directory: one that is ignored, or another repository.
    pub is_directory: bool,
}

impl StatusEntry {
    /// Whether git neither tracks nor ignores it.
    pub fn is_untracked(&self) -> bool {
        self.index == b'?'
    }

    /// Whether git ignores it.
    pub fn is_ignored(&self) -> bool {
        self.index == b'!'
    }
}

impl Repository {
    /// The changed, untracked and ignored files, leaving submodules out.
    ///
    /// It covers at least what lies at or beneath the real `paths`, and with none the whole tree.
    pub fn status(&self, paths: &[&Path]) -> Result<Vec<StatusEntry>, GitError> {
        let mut status = self.git("status").args([
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--ignored=matching",
            "--ignore-submodules=all",
            "--",
        ]);
        let is_whole_tree = paths.iter().any(|path| self.root().starts_with(path));
        if !is_whole_tree && paths.len() <= MAX_PATHSPECS {
            status = status.args(paths.iter().map(|path| self.pathspec(path)));
        }
        let mut entries = Vec::new();
        for line in status.output()?.split(|byte| *byte == 0).filter(|line| !line.is_empty()) {
            let [index, worktree, b' ', name @ ..] = line else {
                return Err(GitError::UnexpectedOutput("status"));
            };
            entries.push(StatusEntry {
                path: self.path_of(name),
                index: *index,
                worktree: *worktree,
                is_directory: name.ends_with(b"/"),
            });
        }
        self.clear_unchanged_lfs_files(&mut entries)?;
        Ok(entries)
    }

    /// Whether the index has the file at `path`, or a file beneath it.
    pub fn tracks(&self, path: &Path) -> Result<bool, GitError> {
        Ok(!self.git("ls-files").args(["-z", "--"]).arg(self.pathspec(path)).output()?.is_empty())
    }

    /// The argument that names exactly `path` to git, whatever characters it has.
    pub fn pathspec(&self, path: &Path) -> OsString {
        let mut pathspec = OsString::from(":(top,literal)");
        pathspec.push(path.strip_prefix(self.root()).unwrap_or(path));
        pathspec
    }

    /// The absolute path of a `name` that git has printed.
    pub fn path_of(&self, name: &[u8]) -> PathBuf {
        self.root().join(OsStr::from_bytes(name.strip_suffix(b"/").unwrap_or(name)))
    }
}
