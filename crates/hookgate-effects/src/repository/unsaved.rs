//! The files that no commit could bring back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::disposable::{self, is_disposable};
use super::status::MAX_PATHSPECS;
use super::{GitError, Repository, StatusEntry};

/// Directory entries that are looked at beneath one untracked or ignored directory.
pub(crate) const MAX_ENTRIES: usize = 200_000;

/// A file whose content is in no commit, and that no tool makes again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unsaved {
    /// The absolute path. A repository inside this one is listed as its root directory.
    pub path: PathBuf,
    /// The index differs from the last commit.
    pub staged: bool,
    /// Only the index has it, and no commit.
    pub added: bool,
    /// The file differs from the index.
    pub modified: bool,
    /// The index does not have it.
    pub untracked: bool,
    /// Git ignores it. It is then untracked too.
    pub ignored: bool,
    /// It is a directory with too many files to list.
    pub is_crowded: bool,
}

impl Unsaved {
    pub(crate) fn untracked(path: PathBuf) -> Self {
        Self { path, untracked: true, ..Self::default() }
    }

    fn crowded(path: PathBuf) -> Self {
        Self { is_crowded: true, ..Self::untracked(path) }
    }

    /// `None` for a file that was only deleted, since git still has it.
    fn tracked(entry: &StatusEntry) -> Option<Self> {
        let file = Self {
            path: entry.path.clone(),
            added: entry.index == b'A' || entry.worktree == b'A',
            staged: !matches!(entry.index, b' ' | b'D'),
            modified: !matches!(entry.worktree, b' ' | b'D'),
            ..Self::default()
        };
        if file.staged || file.modified { Some(file) } else { None }
    }
}

/// What git has said during one call, so that it is asked each question once.
#[derive(Clone, Debug, Default)]
pub struct Statuses(BTreeMap<(Repository, BTreeSet<PathBuf>), Vec<Unsaved>>);

impl Statuses {
    /// Like [`Repository::unsaved`].
    pub fn unsaved(
        &mut self,
        repository: &Repository,
        paths: &[impl AsRef<Path>],
    ) -> Result<Vec<Unsaved>, GitError> {
        let mut tops: BTreeSet<PathBuf> = paths.iter().map(|path| path.as_ref().into()).collect();
        // A long list is asked about as a whole anyway.
        if tops.len() <= MAX_PATHSPECS {
            let all = tops.clone();
            tops.retain(|path| !path.ancestors().skip(1).any(|above| all.contains(above)));
        }
        let question = (repository.clone(), tops);
        if let Some(answer) = self.0.get(&question) {
            return Ok(answer.clone());
        }
        let answer = repository.unsaved(&Vec::from_iter(&question.1))?;
        self.0.insert(question, answer.clone());
        Ok(answer)
    }
}

impl Repository {
    /// The unsaved files at or beneath the real `paths`. With none, those of the whole tree.
    pub fn unsaved(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<Unsaved>, GitError> {
        let mut wanted: BTreeSet<&Path> = paths.iter().map(AsRef::as_ref).collect();
        if wanted.is_empty() {
            wanted.insert(self.root());
        }
        let entries = self.status(&Vec::from_iter(wanted.iter().copied()))?;
        let mut files = Vec::new();
        let mut marked = MarkedDirectories::default();
        for entry in &entries {
            for part in wanted_parts(&entry.path, &wanted) {
                if !entry.is_untracked() && !entry.is_ignored() {
                    files.extend(Unsaved::tracked(entry));
                } else if !marked.hold(part, self.root()) {
                    let search = Search { root: self.root(), is_ignored: entry.is_ignored() };
                    files.append(&mut search.beneath(part));
                }
            }
        }
        Ok(fold_crowded_directories(files, self.root()))
    }
}

/// The files at or beneath `path` that no tool makes again, in a project at `root` that has no
/// repository.
pub fn files_of_value(path: &Path, root: &Path) -> Vec<Unsaved> {
    // Nothing is ignored there, but a build directory at the top surely would be.
    let is_output = |file: &Unsaved| {
        let relative = file.path.strip_prefix(root).unwrap_or(&file.path);
        let top = relative.iter().next().unwrap_or_default().to_string_lossy();
        disposable::is_build_directory(&top) && (file.is_crowded || is_disposable(relative, true))
    };
    let mut files = Search { root, is_ignored: false }.beneath(path);
    files.retain(|file| !is_output(file));
    files
}

/// What is wanted of the path that git has `listed`. Git names an ignored directory as a whole, even
/// if it was asked about one file in it.
fn wanted_parts<'a>(listed: &'a Path, wanted: &BTreeSet<&'a Path>) -> Vec<&'a Path> {
    if listed.ancestors().any(|above| wanted.contains(above)) {
        return vec![listed];
    }
    wanted.range(listed..).copied().take_while(|path| path.starts_with(listed)).collect()
}

/// Replaces the untracked files of each top directory that has too many by the directory itself.
fn fold_crowded_directories(mut files: Vec<Unsaved>, root: &Path) -> Vec<Unsaved> {
    if files.len() <= MAX_ENTRIES {
        return files;
    }
    let top_of = |file: &Unsaved| {
        let top = file.path.strip_prefix(root).ok()?.iter().next()?;
        if file.untracked { Some(root.join(top)) } else { None }
    };
    let mut counts = BTreeMap::<PathBuf, usize>::new();
    for top in files.iter().filter_map(top_of) {
        *counts.entry(top).or_default() += 1;
    }
    counts.retain(|_, count| *count > MAX_ENTRIES);
    files.retain(|file| top_of(file).is_none_or(|top| !counts.contains_key(&top)));
    files.extend(counts.into_keys().map(Unsaved::crowded));
    files
}

/// Remembers which directories a tool has marked. Git lists the files of a virtual environment one
/// by one, unless it is ignored.
#[derive(Default)]
struct MarkedDirectories<'a>(BTreeMap<&'a Path, bool>);

impl<'a> MarkedDirectories<'a> {
    /// Whether a marked directory beneath `root` holds `path`.
    fn hold(&mut self, path: &'a Path, root: &Path) -> bool {
        let mut directories = path.ancestors().skip(1).take_while(|above| *above != root);
        path != root
            && directories
                .any(|above| *self.0.entry(above).or_insert_with(|| disposable::is_marked(above)))
    }
}

/// A search for files of value among those that the index does not have.
struct Search<'a> {
    root: &'a Path,
    is_ignored: bool,
}

impl Search<'_> {
    fn beneath(&self, top: &Path) -> Vec<Unsaved> {
        let mut files = Vec::new();
        let mut pending = vec![top.to_owned()];
        for _ in 0..MAX_ENTRIES {
            let Some(path) = pending.pop() else { return files };
            if is_disposable(path.strip_prefix(self.root).unwrap_or(&path), self.is_ignored) {
                continue;
            }
            // What has gone since git listed it cannot be lost.
            let Ok(metadata) = fs::symlink_metadata(&path) else { continue };
            if metadata.is_dir() && (path == self.root || !path.join(".git").exists()) {
                pending.extend(self.entries_to_search(&path));
            } else if !(self.is_ignored && disposable::is_compiled_program(&path, &metadata)) {
                files.push(Unsaved { ignored: self.is_ignored, ..Unsaved::untracked(path) });
            }
        }
        vec![Unsaved::crowded(top.into())]
    }

    fn entries_to_search(&self, directory: &Path) -> Vec<PathBuf> {
        if directory != self.root && disposable::is_marked(directory) {
            return Vec::new();
        }
        // A directory that the user cannot list is one that the command cannot empty.
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        let is_site = self.is_ignored && disposable::is_generated_site(directory);
        entries
            .filter(|entry| !is_site || disposable::is_record(&entry.file_name().to_string_lossy()))
            .map(|entry| entry.path())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_untracked_files_past_the_limit_crowd_a_directory() {
        let untracked = |path: &str| Unsaved::untracked(path.into());
        let modified = Unsaved { path: "/p/src/d".into(), modified: true, ..Unsaved::default() };
        let mut files = vec![untracked("/p/full/a"); MAX_ENTRIES];
        files.extend(vec![untracked("/p/over/b/c"); MAX_ENTRIES + 1]);
        files.extend(vec![modified; MAX_ENTRIES + 1]);
        let files = fold_crowded_directories(files, Path::new("/p"));
        let crowded: Vec<_> = files.iter().filter(|file| file.is_crowded).collect();
        assert_eq!(crowded, [&Unsaved::crowded("/p/over".into())]);
        assert_eq!(files.len(), 2 * MAX_ENTRIES + 2);
    }
}
