//! Reads the stored versions of files, from wherever each has its copy.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use hookgate_effects::repository::Repository;
use tempfile::TempDir;

use crate::undo::entry::{Backup, Entry};
use crate::undo::point::Record;
use crate::undo::storage::{self, Blob, Chunks, LINKS, RootStore};
use crate::undo::stored_path::StoredPath;
use crate::undo::{first_format, git};

/// The most that one run of git is asked for, so that it ends within its time limit.
const BATCH_FILES: usize = 500;
const BATCH_BYTES: u64 = 64 << 20;

/// A file's absolute path, and the version of it that is wanted.
pub(super) type Wanted<'e> = (PathBuf, &'e Entry);

pub(super) struct Source<'a> {
    store: &'a RootStore,
    home: &'a Path,
    chunks: Option<Chunks>,
    /// A repository made of the objects that git no longer has, once one of them was needed.
    spare: Option<TempDir>,
}

impl<'a> Source<'a> {
    pub(super) fn new(store: &'a RootStore, home: &'a Path) -> Self {
        Self { store, home, chunks: None, spare: None }
    }

    pub(super) fn blob(&mut self, blob: Blob) -> io::Result<impl Read> {
        let chunks = match self.chunks.take() {
            Some(chunks) => chunks,
            None => Chunks::open(self.store)?,
        };
        self.chunks.insert(chunks).reader(blob)
    }

    /// The content of a version whose copy is in the store.
    pub(super) fn open(&mut self, entry: &Entry) -> io::Result<Box<dyn Read + '_>> {
        match entry.content().map(|content| &content.backup) {
            Some(Backup::Chunks(blob)) => Ok(Box::new(self.blob(*blob)?)),
            Some(Backup::HardLink(name)) => {
                Ok(Box::new(File::open(self.store.path(LINKS).join(name))?))
            }
            Some(Backup::FirstFormat(hash)) => {
                Ok(Box::new(first_format::open_copy(&self.store.directory, hash)?))
            }
            Some(Backup::Missing(cause)) => Err(io::Error::other(cause.to_string())),
            Some(Backup::Git) | None => {
                Err(io::Error::new(ErrorKind::NotFound, "the store has no copy"))
            }
        }
    }

    /// Calls `visit` with the content of each of `files`, all of which git had committed. Returns
    /// the files for which that failed.
    pub(super) fn read_committed(
        &mut self,
        files: Vec<Wanted<'_>>,
        mut visit: impl FnMut(&Wanted<'_>, &mut dyn Read) -> io::Result<()>,
    ) -> Vec<(PathBuf, io::Error)> {
        let mut by_repository = BTreeMap::<_, Vec<_>>::new();
        for file in files {
            let top = Repository::holding(&file.0, self.home).map(|it| it.root().to_owned());
            by_repository.entry(top).or_default().push(file);
        }
        let (mut failures, mut missing) = (Vec::new(), Vec::new());
        for (top, files) in by_repository {
            match top.and_then(|top| Repository::at(&top, self.home)) {
                Some(repository) => {
                    missing.extend(read_blobs(&repository, files, &mut visit, &mut failures))
                }
                None => missing.extend(files),
            }
        }
        if !missing.is_empty()
            && let Ok(spare) = self.spare_repository()
        {
            missing = read_blobs(&spare, missing, &mut visit, &mut failures);
        }
        let gone = || {
            io::Error::new(
                ErrorKind::NotFound,
                "it was committed, but git no longer has that commit",
            )
        };
        failures.extend(missing.into_iter().map(|(path, _)| (path, gone())));
        failures
    }

    /// Each of git's objects that some point has seen go, by its path in the root.
    pub(super) fn old_objects(&self) -> BTreeMap<StoredPath, Entry> {
        let mut objects = BTreeMap::new();
        // A point that cannot be read has no objects to give, and their absence is reported.
        for file in self.store.point_files().unwrap_or_default() {
            let Ok(Some(record)) = storage::read::<Record>(&file.path) else { continue };
            for (path, change) in record.findings.changes {
                let is_object = change.is_history() && git::object_name(&path).is_some();
                let before =
                    change.before.filter(|it| it.content().is_some() && it.omission().is_none());
                if let Some(before) = before.filter(|_| is_object) {
                    objects.entry(path).or_insert(before);
                }
            }
        }
        objects
    }

    fn spare_repository(&mut self) -> io::Result<Repository> {
        let spare = match self.spare.take() {
            Some(spare) => spare,
            None => self.make_spare()?,
        };
        let git_dir = self.spare.insert(spare).path().to_owned();
        Ok(Repository::with_git_dir(&git_dir, None, self.home))
    }

    fn make_spare(&mut self) -> io::Result<TempDir> {
        use std::os::unix::fs::PermissionsExt;
        let spare =
            tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir()?;
        fs::create_dir(spare.path().join("refs"))?;
        fs::write(spare.path().join("HEAD"), "ref: refs/heads/none\n")?;
        for (path, entry) in self.old_objects() {
            let copy = spare.path().join("objects").join(git::object_name(&path).unwrap_or(&path));
            fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
            if let Some(Backup::HardLink(name)) = entry.content().map(|content| &content.backup) {
                // The temp directory is often another disk, and a pack can be large.
                let _ = std::os::unix::fs::symlink(self.store.path(LINKS).join(name), copy);
            } else if let Ok(mut content) = self.open(&entry) {
                io::copy(&mut content, &mut File::create(copy)?)?;
            }
        }
        Ok(spare)
    }
}

/// Returns the files whose content `repository` does not have.
fn read_blobs<'e>(
    repository: &Repository,
    files: Vec<Wanted<'e>>,
    visit: &mut impl FnMut(&Wanted<'_>, &mut dyn Read) -> io::Result<()>,
    failures: &mut Vec<(PathBuf, io::Error)>,
) -> Vec<Wanted<'e>> {
    let mut is_found = vec![false; files.len()];
    let mut start = 0;
    while start < files.len() {
        let (mut end, mut bytes) = (start, 0);
        while end < files.len() && end - start < BATCH_FILES && bytes < BATCH_BYTES {
            bytes += files[end].1.size();
            end += 1;
        }
        let id =
            |(_, entry): &Wanted<'_>| entry.digest().map(|it| it.to_string()).unwrap_or_default();
        let ids: Vec<_> = files[start..end].iter().map(id).collect();
        // Whatever git does not deliver counts as missing, and is reported so.
        let _ = repository.read_objects(&ids, |position, _, content| {
            let file = &files[start + position];
            is_found[start + position] = true;
            if let Err(cause) = visit(file, content) {
                failures.push((file.0.clone(), cause));
            }
            Ok(())
        });
        start = end;
    }
    files
        .into_iter()
        .zip(is_found)
        .filter(|(_, is_found)| !is_found)
        .map(|(file, _)| file)
        .collect()
}
