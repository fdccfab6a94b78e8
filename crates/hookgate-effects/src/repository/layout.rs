//! Where a repository's files lie.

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
    root.join(line(&entry).ok()?.strip_prefix("gitdir: ")?).canonicalize().ok()
}

/// The directory with the objects and refs that all worktrees share.
pub fn common_dir(git_dir: &Path) -> PathBuf {
    let named = line(&git_dir.join("commondir")).and_then(|to| git_dir.join(to).canonicalize());
    named.unwrap_or_else(|_| git_dir.into())
}

/// The branch that is checked out at `root`, if one is.
pub fn branch(root: &Path) -> io::Result<Option<String>> {
    let head = line(&git_dir(root).ok_or(io::ErrorKind::NotFound)?.join("HEAD"))?;
    match head.strip_prefix("ref: refs/heads/") {
        // With a reftable, this file holds only a stand-in.
        Some(".invalid") => Err(io::ErrorKind::Unsupported.into()),
        branch => Ok(branch.map(Into::into)),
    }
}

/// Whether the repository of the working tree at `root` has the ref of this full `name`.
pub fn has_ref(root: &Path, name: &str) -> bool {
    let Some(common) = git_dir(root).map(|git_dir| common_dir(&git_dir)) else { return false };
    let packed = Some(common.join("packed-refs")).filter(|file| file.is_file());
    let is_listed = |refs: String| refs.lines().any(|line| line.split(' ').nth(1) == Some(name));
    common.join(name).is_file()
        || packed.is_some_and(|file| fs::read_to_string(file).is_ok_and(is_listed))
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
    let entry = git_dir.join(line(&git_dir.join("gitdir")).ok()?);
    let root = entry.parent()?.canonicalize().ok()?;
    (self::git_dir(&root)? == git_dir.canonicalize().ok()?).then_some(root)
}

fn line(file: &Path) -> io::Result<String> {
    // Opening a named pipe would wait for a writer.
    if !fs::metadata(file)?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let text = io::read_to_string(File::open(file)?.take(LINE_BYTES))?;
    Ok(text.trim_end_matches(['\r', '\n']).into())
}
