//! The directory of undo points.
//!
//! A point names a tree, and a tree names objects. Each is put in place whole, after all that it
//! names, and is removed before those. So whatever can be found is complete.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::Error;
use super::tree::{StoredPath, Tree};
use crate::Places;
use crate::effect::{Effect, shown};
use crate::event::Input;
use crate::state::{digest, make_private, write_atomically};

pub(super) const POINTS: &str = "points";
pub(super) const TREES: &str = "trees";
pub(super) const OBJECTS: &str = "objects";
/// For each set of roots, what its latest point found.
pub(super) const LATEST: &str = "latest";

/// The most programs that a point names.
const MAX_PROGRAMS: usize = 4;

/// The undo points of all of a user's projects.
#[derive(Clone, Debug)]
pub struct Store {
    pub(super) directory: PathBuf,
}

/// The unsaved files as they were before one call, or before one undo.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Point {
    pub(super) id: String,
    pub(super) time: Timestamp,
    /// Only their names, since arguments may hold secrets.
    pub(super) programs: Vec<String>,
    pub(super) roots: Vec<StoredPath>,
    pub(super) tree: String,
}

impl Point {
    pub(super) fn before(input: &Input, effects: &[Effect], roots: BTreeSet<&Path>) -> Self {
        let mut programs = Vec::new();
        for effect in effects {
            if let Effect::Run(run) = effect
                && programs.len() < MAX_PROGRAMS
                && !programs.contains(&shown(&run.program).to_string())
            {
                programs.push(shown(&run.program).to_string());
            }
        }
        let mut point = Self::new("call", programs, roots.into_iter().map(Into::into).collect());
        point.id = input.tool_use_id().map_or(point.id, Into::into);
        point
    }

    /// A point with an id of its own, which starts with `kind`.
    pub(super) fn new(kind: &str, programs: Vec<String>, roots: Vec<StoredPath>) -> Self {
        let time = Timestamp::now();
        let id = format!("{kind}_{}", &digest(format!("{time} {}", std::process::id()))[..12]);
        Self { id, time, programs, roots, tree: String::new() }
    }

    /// The call's `tool_use_id`, if it had one.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// When it was taken.
    pub fn time(&self) -> Timestamp {
        self.time
    }

    /// The first few programs that the call runs.
    pub fn programs(&self) -> &[String] {
        &self.programs
    }

    /// The roots of the workspace that its files lie in.
    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        self.roots.iter().map(|root| root.0.as_path())
    }

    /// Whether the two hold the very same files.
    pub fn is_like(&self, other: &Self) -> bool {
        self.tree == other.tree
    }
}

impl Store {
    /// The store in [`Places::state`]. It is made by the first point.
    pub fn new(places: &Places) -> Self {
        Self { directory: places.state().join("undo") }
    }

    /// Every point, oldest first.
    ///
    /// # Errors
    ///
    /// If the store cannot be listed.
    pub fn points(&self) -> Result<Vec<Point>, Error> {
        let names = self.names(POINTS).map_err(|cause| self.error(cause))?;
        let mut points =
            Vec::from_iter(names.iter().flat_map(|name| self.read::<Point>(POINTS, name)));
        points.sort_by_key(Point::time);
        Ok(points)
    }

    /// The point that was taken before the call `id`, if one was.
    ///
    /// # Errors
    ///
    /// If it is there and cannot be read.
    pub fn point(&self, id: &str) -> Result<Option<Point>, Error> {
        match self.read(POINTS, &digest(id)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            point => point.map(Some).map_err(|cause| self.error(cause)),
        }
    }

    /// Makes the store, and keeps pruning away from it until the file is dropped.
    pub(super) fn open(&self) -> io::Result<File> {
        for part in [POINTS, TREES, OBJECTS, LATEST] {
            make_private(&self.directory.join(part))?;
        }
        let lock = File::open(&self.directory)?;
        lock.lock_shared().map(|()| lock)
    }

    pub(super) fn path(&self, part: &str, name: &str) -> PathBuf {
        self.directory.join(part).join(name)
    }

    pub(super) fn names(&self, part: &str) -> io::Result<Vec<String>> {
        match fs::read_dir(self.directory.join(part)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            entries => {
                entries?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
            }
        }
    }

    pub(super) fn read<T: DeserializeOwned>(&self, part: &str, name: &str) -> io::Result<T> {
        Ok(serde_json::from_slice(&fs::read(self.path(part, name))?)?)
    }

    pub(super) fn write(&self, part: &str, name: &str, value: &impl Serialize) -> io::Result<()> {
        write_atomically(&self.path(part, name), &serde_json::to_vec(value)?)
    }

    /// Gives the tree's name.
    pub(super) fn add_tree(&self, tree: &Tree) -> io::Result<String> {
        let bytes = serde_json::to_vec(tree)?;
        let name = digest(&bytes);
        self.note_growth(bytes.len() as u64);
        write_atomically(&self.path(TREES, &name), &bytes).map(|()| name)
    }

    /// Stores all that `source` has, and gives its hash and size.
    pub(super) fn add_object(&self, source: impl Read) -> io::Result<(String, u64)> {
        let mut draft = NamedTempFile::new_in(self.directory.join(OBJECTS))?;
        let (hash, size) = copy_and_hash(source, &mut draft)?;
        // An object of the same content is replaced, which also mends one that was damaged.
        draft.persist(self.path(OBJECTS, &hash))?;
        Ok((hash, size))
    }

    pub(super) fn error(&self, cause: io::Error) -> Error {
        Error { directory: self.directory.clone(), cause }
    }
}

/// Gives the hash and the size of what was copied.
pub(super) fn copy_and_hash(mut source: impl Read, sink: impl Write) -> io::Result<(String, u64)> {
    struct Hashing<W>(Sha256, W);

    impl<W: Write> Write for Hashing<W> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.1.write(bytes).inspect(|&written| self.0.update(&bytes[..written]))
        }

        fn flush(&mut self) -> io::Result<()> {
            self.1.flush()
        }
    }

    let mut sink = Hashing(Sha256::new(), sink);
    let size = io::copy(&mut source, &mut sink)?;
    Ok((const_hex::encode(sink.0.finalize()), size))
}
