//! Puts a point's files back.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::store::{OBJECTS, TREES, copy_and_hash};
use super::tree::{Content, Entry, Stamp, StoredPath, Tree, mode};
use super::{Error, Omission, Point, Store, database};
use crate::policy::Policy;
use crate::state::digest;

/// How a point differs from the files as they are now.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// The files that it would bring back.
    pub changed: Vec<PathBuf>,
    /// The files that it holds as they are now.
    pub unchanged: Vec<PathBuf>,
    /// The files that it could not keep.
    pub omitted: Vec<(PathBuf, Omission)>,
}

/// What an undo did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Restored {
    /// The id of the point that holds what was replaced. `None` if nothing could be.
    pub point: Option<String>,
    /// The files that are back.
    pub files: Vec<PathBuf>,
    /// The files that were left as they are, and why.
    pub failures: Vec<(PathBuf, io::Error)>,
}

impl Store {
    /// Compares `point` with the files as they are now.
    ///
    /// # Errors
    ///
    /// If the point's list of files cannot be read.
    pub fn survey(&self, point: &Point) -> Result<Survey, Error> {
        let tree: Tree = self.read(TREES, &point.tree).map_err(|cause| self.error(cause))?;
        let mut survey = Survey::default();
        let is_as_kept = |file: &PathBuf| {
            tree.files
                .get(file.as_path())
                .is_some_and(|entry| is_intact(file, entry).unwrap_or(false))
        };
        // A database comes before its journals, which are not listed by themselves.
        let mut seen = BTreeSet::new();
        for (StoredPath(path), entry) in &tree.files {
            let journals = self.journals(path, &tree);
            match entry {
                Entry::Omitted(cause) => survey.omitted.push((path.clone(), *cause)),
                _ if seen.contains(path) => {}
                _ if journals.iter().chain([path]).all(is_as_kept) => {
                    survey.unchanged.push(path.clone())
                }
                _ => survey.changed.push(path.clone()),
            }
            seen.extend(journals);
        }
        Ok(survey)
    }

    /// Puts `files` back as `point` has them, after taking a point of what is in their place.
    /// Nothing is replaced that could not be kept, and nothing else is removed. The journals of an
    /// SQLite database count as a part of it.
    ///
    /// # Errors
    ///
    /// If the point cannot be read. No file has changed then.
    pub fn restore(
        &self,
        point: &Point,
        files: &[PathBuf],
        policy: &Policy,
    ) -> Result<Restored, Error> {
        self.put_back_all(point, files, policy).map_err(|cause| self.error(cause))
    }

    fn put_back_all(
        &self,
        point: &Point,
        files: &[PathBuf],
        policy: &Policy,
    ) -> io::Result<Restored> {
        if files.is_empty() {
            return Ok(Restored::default());
        }
        let _lock = self.open()?;
        let tree: Tree = self.read(TREES, &point.tree)?;
        let own = Point::new("undo", format!("hookgate undo {}", point.id), point.roots.clone());
        let mut restored = Restored { point: Some(own.id.clone()), ..Restored::default() };
        let journals = files.iter().flat_map(|file| self.journals(file, &tree));
        let mut replaced = Vec::from_iter(files.iter().cloned().chain(journals));
        replaced.retain(|file| file.symlink_metadata().is_ok_and(|found| !found.is_dir()));
        // With the store's disk full, what is missing can still come back.
        let omitted = self.capture(own, &replaced, policy).unwrap_or_else(|_| {
            restored.point = None;
            replaced.into_iter().map(|file| (file, Omission::Failed)).collect()
        });
        let mut made = BTreeSet::new();
        for path in files {
            let journals = self.journals(path, &tree);
            let is_part = |other: &PathBuf| other == path || journals.contains(other);
            let outcome = match omitted.iter().find(|(other, _)| is_part(other)) {
                Some((_, cause)) => {
                    Err(io::Error::other(format!("what is there now could not be kept: {cause}")))
                }
                None => self.put_back_whole(path, &journals, &tree, &mut made),
            };
            match outcome {
                Ok(()) => restored.files.push(path.clone()),
                Err(cause) => restored.failures.push((path.clone(), cause)),
            }
        }
        // Last, since a mode may forbid writing.
        for directory in made.into_iter().rev() {
            if let Some(&mode) = tree.directories.get(directory.as_path())
                && let Err(cause) = fs::set_permissions(&directory, Permissions::from_mode(mode))
            {
                restored.failures.push((directory, cause));
            }
        }
        Ok(restored)
    }

    /// A later journal would be played over the database that has come back, so it has to go.
    fn put_back_whole(
        &self,
        path: &Path,
        journals: &[PathBuf],
        tree: &Tree,
        made: &mut BTreeSet<PathBuf>,
    ) -> io::Result<()> {
        if !journals.is_empty() {
            database::ensure_closed(path)?;
        }
        self.put_back(path, tree, made)?;
        journals.iter().try_for_each(|journal| match tree.files.get(journal.as_path()) {
            Some(Entry::File(_)) => self.put_back(journal, tree, made),
            _ => fs::remove_file(journal),
        })
    }

    /// Adds the directories that had to be made to `made`.
    fn put_back(&self, path: &Path, tree: &Tree, made: &mut BTreeSet<PathBuf>) -> io::Result<()> {
        let parent = path.parent().unwrap_or(path);
        for directory in Vec::from_iter(parent.ancestors()).into_iter().rev() {
            match directory.symlink_metadata() {
                Ok(metadata) if metadata.is_dir() => {}
                // A link that has taken a directory's place could lead anywhere.
                Ok(_) => return Err(in_the_way(directory)),
                Err(_) => fs::create_dir(directory).map(|()| _ = made.insert(directory.into()))?,
            }
        }
        if path.symlink_metadata().is_ok_and(|found| !found.is_file() && !found.is_symlink()) {
            return Err(in_the_way(path));
        }
        // The name is the same at each try, so that one which was killed leaves nothing for good.
        let name = format!(".hookgate-undo-{}", digest(path.as_os_str().as_encoded_bytes()));
        let _ = fs::remove_file(parent.join(&name));
        let mut drafts = tempfile::Builder::new();
        drafts.prefix(&name).rand_bytes(0);
        let draft = match tree.files.get(path) {
            Some(Entry::File(copy)) => {
                let mut draft = drafts.tempfile_in(parent)?;
                let object = File::open(self.path(OBJECTS, &copy.hash))?;
                if copy_and_hash(object, &mut draft)?.0 != copy.hash {
                    return Err(io::Error::new(ErrorKind::InvalidData, "its copy is damaged"));
                }
                draft.as_file().set_permissions(Permissions::from_mode(copy.mode))?;
                draft.into_temp_path()
            }
            Some(Entry::Link(target)) => {
                drafts.make_in(parent, |draft| symlink(&target.0, draft))?.into_temp_path()
            }
            _ => return Err(io::Error::new(ErrorKind::NotFound, "the point does not hold it")),
        };
        Ok(draft.persist(path)?)
    }
}

fn in_the_way(path: &Path) -> io::Error {
    let cause = format!("`{}` was made since, and is in the way; move it first", path.display());
    io::Error::new(ErrorKind::AlreadyExists, cause)
}

fn is_intact(path: &Path, entry: &Entry) -> io::Result<bool> {
    let found = path.symlink_metadata()?;
    Ok(match entry {
        Entry::Link(target) => fs::read_link(path)?.as_os_str() == target.0.as_os_str(),
        Entry::File(Content { hash, size, mode: kept, stamp }) => {
            let is_stamped = stamp.is_some() && Stamp::of(&found, SystemTime::now()) == *stamp;
            (found.is_file() && found.len() == *size && mode(&found) == *kept)
                && (is_stamped || copy_and_hash(File::open(path)?, io::sink())?.0 == *hash)
        }
        Entry::Omitted(_) => false,
    })
}
