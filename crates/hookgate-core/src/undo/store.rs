//! The directory of undo points.
//!
//! A point names a tree, and a tree names objects. Each is put in place whole, after all that it
//! names, and is removed before those. So whatever can be found is complete.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::Error;
use super::tree::{StoredPath, Tree};
use crate::Places;
use crate::state::{digest, make_private};

pub(super) const POINTS: &str = "points";
pub(super) const TREES: &str = "trees";
pub(super) const OBJECTS: &str = "objects";
/// For each set of roots, what its latest point found.
pub(super) const LATEST: &str = "latest";

/// How many characters of its command a point keeps.
const MAX_COMMAND: usize = 100;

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
    command: String,
    pub(super) roots: Vec<StoredPath>,
    pub(super) tree: String,
}

impl Point {
    /// The point before the call `id`, whose `command` has been masked.
    pub(super) fn before(id: Option<&str>, command: &str, roots: BTreeSet<&Path>) -> Self {
        let mut start = String::from_iter(command.trim().chars().take(MAX_COMMAND));
        start.extend((start.len() < command.trim().len()).then_some('…'));
        let point = Self::new("call", start, roots.into_iter().map(Into::into).collect());
        Self { id: id.map_or(point.id, Into::into), ..point }
    }

    /// A point with an id of its own, which starts with `kind`.
    pub(super) fn new(kind: &str, command: String, roots: Vec<StoredPath>) -> Self {
        let time = Timestamp::now();
        let id = format!("{kind}_{}", &digest(format!("{time} {}", std::process::id()))[..12]);
        Self { id, time, command, roots, tree: String::new() }
    }

    /// The call's `tool_use_id`, if it had one.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// When it was taken.
    pub fn time(&self) -> Timestamp {
        self.time
    }

    /// The start of the call's command, with secrets masked.
    pub fn command(&self) -> &str {
        &self.command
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

    /// How many points are there and cannot be read, which [`points`](Self::points) leaves out.
    ///
    /// # Errors
    ///
    /// If the store cannot be listed.
    pub fn damaged(&self) -> Result<usize, Error> {
        let names = self.names(POINTS).map_err(|cause| self.error(cause))?;
        let is_damaged =
            |name: &&String| !name.starts_with('.') && self.read::<Point>(POINTS, name).is_err();
        Ok(names.iter().filter(is_damaged).count())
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

    /// The unsaved files that there were before the call `id`. With none, it has no point.
    pub(crate) fn files_before(&self, id: &str) -> Result<BTreeSet<PathBuf>, Error> {
        let Some(point) = self.point(id)? else { return Ok(BTreeSet::new()) };
        let tree: Tree = self.read(TREES, &point.tree).map_err(|cause| self.error(cause))?;
        Ok(tree.files.into_keys().map(|path| path.0).collect())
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
        self.put(part, name, &serde_json::to_vec(value)?)
    }

    /// Gives the tree's name.
    pub(super) fn add_tree(&self, tree: &Tree) -> io::Result<String> {
        let bytes = serde_json::to_vec(tree)?;
        let name = digest(&bytes);
        self.note_growth(bytes.len() as u64);
        self.put(TREES, &name, &bytes).map(|()| name)
    }

    fn put(&self, part: &str, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut draft = self.draft(part)?;
        draft.write_all(bytes)?;
        Ok(draft.persist(self.path(part, name)).map(drop)?)
    }

    /// A file that nothing else can write to. Confinement alone would let a command append.
    fn draft(&self, part: &str) -> io::Result<NamedTempFile> {
        let read_only = Permissions::from_mode(0o400);
        tempfile::Builder::new().permissions(read_only).tempfile_in(self.directory.join(part))
    }

    /// Stores all that `source` has, and gives its hash and size.
    pub(super) fn add_object(&self, source: impl Read) -> io::Result<(String, u64)> {
        let mut draft = self.draft(OBJECTS)?;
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
