//! How the working tree and the index differ from the last commit.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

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

    /// The ignored files at or beneath `paths`, one by one.
    pub fn ignored_files(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>, GitError> {
        let options = ["-z", "--others", "--ignored", "--exclude-standard", "--"];
        let pathspecs = paths.iter().map(|path| self.pathspec(path));
        Ok(self.paths_in(&self.git("ls-files").args(options).args(pathspecs).output()?))
    }

    /// Those of `files` that git ignores. They need not exist.
    pub fn ignored_among(&self, files: &[&Path]) -> Result<Vec<PathBuf>, GitError> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let mut request = Vec::new();
        for file in files {
            request.extend(file.as_os_str().as_bytes());
            request.push(0);
        }
        match self.git("check-ignore").args(["-z", "--stdin"]).input(&request[..]).output() {
            Ok(listing) => Ok(self.paths_in(&listing)),
            Err(GitError::Failed { code: Some(1), .. }) => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    /// The files and directories that `git clean` would remove, run in `directory` with `args`.
    pub fn cleanable(&self, directory: &Path, args: &[OsString]) -> Result<Vec<PathBuf>, GitError> {
        let listing =
            self.git("clean").directory(directory).arg("--dry-run").args(args).output()?;
        let mut paths = Vec::new();
        for line in listing.split(|byte| *byte == b'\n') {
            let Some(name) = line.strip_prefix(b"Would remove ") else { continue };
            let mut path = directory.to_owned();
            for part in Path::new(OsStr::from_bytes(&unquoted(name))).components() {
                match part {
                    Component::ParentDir => _ = path.pop(),
                    Component::CurDir => {}
                    _ => path.push(part),
                }
            }
            paths.push(path);
        }
        Ok(paths)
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

    /// The absolute paths of the names in a `listing` that git has printed with `-z`.
    pub fn paths_in(&self, listing: &[u8]) -> Vec<PathBuf> {
        let names = listing.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        names.map(|name| self.path_of(name)).collect()
    }
}

/// A name without the quotes and the escapes of C that git puts on one with odd characters.
fn unquoted(name: &[u8]) -> Vec<u8> {
    let [b'"', quoted @ .., b'"'] = name else { return name.to_vec() };
    let (mut plain, mut bytes) = (Vec::new(), quoted.iter().copied());
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            plain.push(byte);
            continue;
        }
        let escaped = bytes.next().unwrap_or(byte);
        if let Some(position) = b"abtnvfr".iter().position(|letter| *letter == escaped) {
            plain.push(b"\x07\x08\t\n\x0b\x0c\r"[position]);
        } else if escaped.is_ascii_digit() {
            let digits = [escaped].into_iter().chain(bytes.by_ref().take(2));
            plain.push(digits.fold(0, |value, digit| (value << 3) | (digit & 7)));
        } else {
            plain.push(escaped);
        }
    }
    plain
}
