//! Where a repository's files lie. This only reads files, and never starts git.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The most that is read of a file that holds one path or one name.
const LINE_BYTES: u64 = 8192;
/// The most linked worktrees that are looked at.
const MAX_WORKTREES: usize = 512;

/// The root of the working tree that holds `path`.
pub fn root_above(path: &Path) -> Option<&Path> {
    path.ancestors().find(|directory| directory.join(".git").exists())
}

/// The directory with the `HEAD` and the index of the working tree at `root`.
pub fn git_dir(root: &Path) -> Option<PathBuf> {
    let entry = root.join(".git");
    if entry.is_dir() {
        return Some(entry);
    }
    root.join(read_line(&entry).ok()?.strip_prefix("gitdir: ")?).canonicalize().ok()
}

/// The directory with the objects and refs that all worktrees share.
pub fn common_dir(git_dir: &Path) -> PathBuf {
    let named =
        read_line(&git_dir.join("commondir")).and_then(|to| git_dir.join(to).canonicalize());
    named.unwrap_or_else(|_| git_dir.into())
}

/// The main working tree, if `root` is a linked one. For a bare repository, its directory.
pub fn main_worktree(root: &Path) -> Option<PathBuf> {
    let git_dir = git_dir(root).filter(|git_dir| *git_dir != root.join(".git"))?;
    linked_root(&git_dir).filter(|linked| linked == root)?;
    let common = common_dir(&git_dir);
    Some(common.parent().filter(|_| common.ends_with(".git")).unwrap_or(&common).into())
}

/// The linked working trees of the repository whose main one, or bare directory, is `main`.
pub fn linked_worktrees(main: &Path) -> Vec<PathBuf> {
    let common = git_dir(main).unwrap_or_else(|| main.into());
    let entries = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
    let mut roots: Vec<_> =
        entries.take(MAX_WORKTREES).filter_map(|entry| linked_root(&entry.path())).collect();
    roots.sort();
    roots
}

/// The working tree that `git_dir` belongs to. Each must name the other, so that writing a file in
/// one place cannot claim another.
fn linked_root(git_dir: &Path) -> Option<PathBuf> {
    let entry = git_dir.join(read_line(&git_dir.join("gitdir")).ok()?);
    let root = entry.parent()?.canonicalize().ok()?;
    (self::git_dir(&root)? == git_dir.canonicalize().ok()?).then_some(root)
}

/// The content of a small file of git's that holds one path or one name.
pub(super) fn read_line(file: &Path) -> io::Result<String> {
    // Opening a named pipe would wait for a writer.
    if !fs::metadata(file)?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let text = io::read_to_string(File::open(file)?.take(LINE_BYTES))?;
    Ok(text.trim_end_matches(['\r', '\n']).into())
}
