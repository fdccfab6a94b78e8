//! The files that no commit could bring back.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::disposable::{is_disposable, is_likely_output, is_marked};
use super::{GitError, Repository};

/// Directory entries that are looked at beneath one untracked or ignored directory.
pub(super) const MAX_ENTRIES: usize = 200_000;
/// Git tries each file on each path, so with more paths it is asked about the whole tree.
const MAX_PATHSPECS: usize = 64;

/// A file whose content is in no commit, and that is no build output, dependency or cache.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unsaved {
    /// Absolute. A repository inside this one is listed as its root directory.
    pub path: PathBuf,
    /// The index differs from the last commit.
    pub staged: bool,
    /// Only the index has it, and no commit.
    pub added: bool,
    /// The file differs from the index.
    pub modified: bool,
    /// The index does not have it.
    pub untracked: bool,
    pub ignored: bool,
    /// It is a directory with too many files to list.
    pub is_crowded: bool,
}

impl Unsaved {
    fn crowded(path: PathBuf) -> Self {
        Self { path, untracked: true, is_crowded: true, ..Self::default() }
    }
}

/// What git has said during one call, so that its verdict and its undo point share an answer.
#[derive(Clone, Debug, Default)]
pub struct Statuses(BTreeMap<(Repository, BTreeSet<PathBuf>), Vec<Unsaved>>);

impl Statuses {
    /// Like [`Repository::unsaved`].
    pub fn unsaved(
        &mut self,
        repository: &Repository,
        paths: &[impl AsRef<Path>],
    ) -> Result<Vec<Unsaved>, GitError> {
        let paths = || paths.iter().map(AsRef::as_ref);
        let is_topmost = |path: &&Path| paths().all(|top| top == *path || !path.starts_with(top));
        // A long list is asked about as a whole anyway.
        let tops = paths().filter(|path| paths().len() > MAX_PATHSPECS || is_topmost(path));
        let question = (repository.clone(), BTreeSet::from_iter(tops.map(PathBuf::from)));
        if let Some(answer) = self.0.get(&question) {
            return Ok(answer.clone());
        }
        let answer = repository.unsaved(&Vec::from_iter(&question.1))?;
        self.0.insert(question, answer.clone());
        Ok(answer)
    }
}

impl Repository {
    /// The roots of the submodules that are checked out.
    pub fn submodules(&self) -> Vec<PathBuf> {
        let file = self.root().join(".gitmodules");
        let list =
            file.is_file().then(|| fs::read_to_string(file).ok()).flatten().unwrap_or_default();
        let settings = list.lines().filter_map(|line| line.split_once('='));
        let paths = settings
            .filter(|(key, _)| key.trim() == "path")
            .map(|(_, path)| self.root().join(path.trim()));
        paths.filter(|path| path.join(".git").exists()).collect()
    }

    /// Whether the working tree has all that the stash `index` holds, as it does once that is applied.
    pub(crate) fn shows_stash(&self, index: usize) -> Result<bool, GitError> {
        let stash = format!("stash@{{{index}}}");
        let differing = |revisions: &[&str]| {
            let diff = ["diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=all"];
            let args = diff.iter().chain(revisions).chain(&["--"]).map(OsString::from);
            let names = self.run_unfiltered(&Vec::from_iter(args))?;
            Ok::<_, GitError>(BTreeSet::from_iter(
                names.split_inclusive(|byte| *byte == 0).map(Vec::from),
            ))
        };
        // A third parent has the untracked files.
        let has_untracked =
            self.run(&["rev-parse", "-q", "--verify", &format!("{stash}^3")]).is_ok();
        Ok(!has_untracked
            && differing(&[&format!("{stash}^"), &stash])?.is_disjoint(&differing(&[&stash])?))
    }

    /// The unsaved files at or beneath the real `paths`. With none, those of the whole tree.
    pub(crate) fn unsaved(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<Unsaved>, GitError> {
        let paths: BTreeSet<_> = paths.iter().map(AsRef::as_ref).collect();
        let is_whole = paths.is_empty() || paths.iter().any(|path| self.root().starts_with(path));
        let status = "status --porcelain -z --no-renames --untracked-files=all --ignored=matching \
            --ignore-submodules=all --";
        let mut args: Vec<_> = status.split(' ').map(OsString::from).collect();
        if !is_whole && paths.len() <= MAX_PATHSPECS {
            args.extend(paths.iter().map(|path| self.pathspec(path)));
        }
        let listing = self.run_unfiltered(&args)?;
        let crowded = crowded_directories(&listing);
        let directory = |name: &&[u8]| Unsaved::crowded(self.root().join(OsStr::from_bytes(name)));
        let mut files = Vec::from_iter(crowded.iter().map(directory));
        files.retain(|Unsaved { path, .. }| {
            let is_wanted = is_whole || paths.iter().any(|wanted| wanted.starts_with(path));
            is_wanted && !is_disposable(path.file_name().unwrap_or_default().as_ref(), false)
        });
        for line in listing.split(|byte| *byte == 0) {
            let [index, tree, b' ', name @ ..] = line else { continue };
            if untracked_top(line).is_some_and(|top| crowded.contains(&top)) {
                continue;
            }
            let path = self.root().join(Path::new(OsStr::from_bytes(name)).components());
            let mut tops = vec![path.as_path()];
            if !is_whole && !path.ancestors().any(|above| paths.contains(above)) {
                // Git names an ignored directory, even if it was asked about a file in it.
                let later = paths.range(path.as_path()..).copied();
                tops = later.take_while(|wanted| wanted.starts_with(&path)).collect();
            }
            for top in tops {
                let file = match (index, tree) {
                    (b'?' | b'!', _) => {
                        collect(top, self.root(), *index == b'!', &mut files);
                        continue;
                    }
                    _ => Unsaved {
                        path: top.into(),
                        added: *index == b'A' || *tree == b'A',
                        staged: !b" D".contains(index),
                        modified: !b" D".contains(tree),
                        ..Unsaved::default()
                    },
                };
                files.extend((file.staged || file.modified).then_some(file));
            }
        }
        // Git lists the files of a virtual environment one by one, unless it is ignored.
        let mut last = (PathBuf::new(), false);
        files.retain(|file| {
            let Some(parent) = file.path.parent().filter(|_| file.untracked) else { return true };
            if parent != last.0 {
                let mut above = parent.ancestors().take_while(|above| *above != self.root());
                last = (parent.into(), above.any(is_marked));
            }
            !last.1
        });
        Ok(files)
    }
}

/// The directory at the root that holds the file of this line of a status, if that is untracked.
fn untracked_top(line: &[u8]) -> Option<&[u8]> {
    let name = line.strip_prefix(b"?? ").or(line.strip_prefix(b"!! "))?;
    Some(&name[..memchr::memchr(b'/', name)?])
}

fn crowded_directories(status: &[u8]) -> Vec<&[u8]> {
    let mut counts = BTreeMap::<_, usize>::new();
    for top in status.split(|byte| *byte == 0).filter_map(untracked_top) {
        *counts.entry(top).or_default() += 1;
    }
    counts.into_iter().filter(|(_, count)| *count > MAX_ENTRIES).map(|(top, _)| top).collect()
}

/// The files at or beneath `path` that are no build output, dependency or cache, in a project at
/// `root` that has no repository.
pub fn files_of_value(path: &Path, root: &Path) -> Vec<Unsaved> {
    let mut files = Vec::new();
    collect(path, root, false, &mut files);
    files
}

fn collect(top: &Path, root: &Path, ignored: bool, files: &mut Vec<Unsaved>) {
    let (mut pending, start) = (vec![top.to_owned()], files.len());
    for _ in 0..MAX_ENTRIES {
        let Some(path) = pending.pop() else { return };
        let relative = path.strip_prefix(root).unwrap_or(&path);
        if is_disposable(relative, ignored) {
            continue;
        }
        let Ok(metadata) = fs::symlink_metadata(&path) else { continue };
        if metadata.is_dir() && (path == root || !path.join(".git").exists()) {
            if path == root || !is_marked(&path) {
                let entries = fs::read_dir(&path).into_iter().flatten().flatten();
                pending.extend(entries.map(|entry| entry.path()));
            }
        } else if !(ignored && is_likely_output(relative)) {
            files.push(Unsaved { path, untracked: true, ignored, ..Unsaved::default() });
        }
    }
    files.truncate(start);
    files.push(Unsaved::crowded(top.into()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_untracked_files_past_the_limit_crowd_a_directory() {
        let lines = [("?? full/a\0", 0), ("?? over/b/c\0", 1), (" M src/d\0", 1), ("?? e\0", 1)];
        let status = lines.map(|(line, more)| line.repeat(MAX_ENTRIES + more)).concat();
        assert_eq!(crowded_directories(status.as_bytes()), [b"over"]);
    }
}
