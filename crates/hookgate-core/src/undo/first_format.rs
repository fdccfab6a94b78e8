//! Reads the points that hookgate took before it compared files after each call.
//!
//! Those lie in one directory for all projects. A point names a tree, which lists the files that
//! were unsaved before a call, and each file's content is a plain copy named by its SHA-256.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest as _, Sha256};

use super::entry::{Backup, Content, Entry, Node, Omission, Permissions, Role};
use super::point::{Blame, Cause, Change, Heading, Record};
use super::storage::{RootStore, files_in};
use super::stored_path::StoredPath;
use super::summary::Part;
use crate::stamp::Stamp;

const POINTS: &str = "points";
const TREES: &str = "trees";
const OBJECTS: &str = "objects";
const CACHE: &str = "latest";

#[derive(Debug, Deserialize)]
pub(super) struct OldPoint {
    pub(super) id: String,
    pub(super) time: Timestamp,
    command: String,
    pub(super) roots: Vec<StoredPath>,
    tree: String,
    #[serde(skip)]
    file: PathBuf,
}

#[derive(Deserialize)]
struct Tree {
    files: BTreeMap<StoredPath, OldEntry>,
    /// The modes of the directories that hold them.
    directories: BTreeMap<StoredPath, u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldEntry {
    File { hash: String, size: u64, mode: u32 },
    Link(StoredPath),
    Omitted(String),
}

/// The points of all projects in `directory`, and how many more cannot be read.
pub(super) fn points(directory: &Path) -> io::Result<(Vec<OldPoint>, usize)> {
    let (mut points, mut damaged) = (Vec::new(), 0);
    for file in files_in(&directory.join(POINTS))? {
        match read::<OldPoint>(&file) {
            Ok(point) => points.push(OldPoint { file, ..point }),
            Err(_)
                if file
                    .file_name()
                    .is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) => {}
            Err(_) => damaged += 1,
        }
    }
    Ok((points, damaged))
}

fn read<T: DeserializeOwned>(file: &Path) -> io::Result<T> {
    serde_json::from_slice(&fs::read(file)?)
        .map_err(|cause| io::Error::new(ErrorKind::InvalidData, cause))
}

impl OldPoint {
    /// A part for each of its roots.
    pub(super) fn parts(&self, directory: &Path) -> io::Result<Vec<Part>> {
        let tree: Tree = read(&directory.join(TREES).join(&self.tree))?;
        let directories = tree.directories.into_iter();
        let mut entries: Vec<_> =
            directories.map(|(path, mode)| (path, entry(Node::Directory, 0, mode))).collect();
        entries.extend(tree.files.into_iter().map(|(path, old)| (path, old.into_entry())));
        let mut parts = Vec::new();
        for root in &self.roots {
            let mut record = Record::new(self.heading(root));
            for (path, before) in
                entries.extract_if(.., |(path, _)| path.starts_with(root) && path != root)
            {
                let change = Change {
                    before: Some(before),
                    after: None,
                    blame: Blame::Certain,
                    damage: None,
                };
                record
                    .findings
                    .changes
                    .insert(StoredPath::new(path.strip_prefix(root).unwrap_or(&path)), change);
            }
            let store = RootStore { root: root.to_path_buf(), directory: directory.to_owned() };
            parts.push(Part { store, record, is_first_format: true });
        }
        Ok(parts)
    }

    fn heading(&self, root: &StoredPath) -> Heading {
        Heading {
            id: self.id.clone(),
            time: self.time,
            order: self.time.as_microsecond(),
            description: self.command.clone(),
            cause: if self.id.starts_with("undo_") { Cause::Undo } else { Cause::Call },
            project: root.clone(),
        }
    }
}

impl OldEntry {
    fn into_entry(self) -> Entry {
        let file = |backup| Node::File(Content::new(None, backup));
        match self {
            Self::File { hash, size, mode } => entry(file(Backup::FirstFormat(hash)), size, mode),
            Self::Link(target) => entry(Node::Link(target), 0, 0o777),
            Self::Omitted(cause) => {
                let cause = match cause.as_str() {
                    "secret" => Omission::Secret,
                    "too_many_files" => Omission::TooManyFiles,
                    "failed" => Omission::StoreFailed,
                    _ => Omission::OverBudget,
                };
                entry(file(Backup::Missing(cause)), 0, 0)
            }
        }
    }
}

fn entry(node: Node, size: u64, mode: u32) -> Entry {
    let (stamp, access) = (Stamp::with_size(size), Permissions { mode, owner: None });
    Entry { stamp, access, role: Role::Work, is_likely_output: false, author: None, node }
}

/// The copy of this `hash`, once it has been checked.
pub(super) fn open_copy(directory: &Path, hash: &str) -> io::Result<File> {
    let path = directory.join(OBJECTS).join(hash);
    if !has_hash(&path, hash)? {
        return Err(io::Error::new(ErrorKind::InvalidData, "its copy is damaged"));
    }
    File::open(path)
}

pub(super) fn has_hash(file: &Path, hash: &str) -> io::Result<bool> {
    Ok(const_hex::encode(Sha256::digest(fs::read(file)?)) == hash)
}

/// Deletes the points that are `unwanted`, and the trees and copies that only they needed. If some
/// other point cannot be read, all trees and copies stay, since it may need them.
pub(super) fn remove(directory: &Path, unwanted: impl Fn(&OldPoint) -> bool) -> io::Result<()> {
    let (all, damaged) = points(directory)?;
    let (gone, kept): (Vec<_>, Vec<_>) = all.into_iter().partition(unwanted);
    gone.iter().try_for_each(|point| fs::remove_file(&point.file))?;
    if gone.is_empty() || damaged > 0 {
        return Ok(());
    }
    let mut needed = std::collections::HashSet::new();
    for point in &kept {
        let tree = directory.join(TREES).join(&point.tree);
        if !needed.insert(tree.clone()) {
            continue;
        }
        let Ok(tree) = read::<Tree>(&tree) else { return Ok(()) };
        for entry in tree.files.values() {
            if let OldEntry::File { hash, .. } = entry {
                needed.insert(directory.join(OBJECTS).join(hash));
            }
        }
    }
    for part in [CACHE, TREES, OBJECTS] {
        let files = files_in(&directory.join(part))?;
        files.iter().filter(|file| !needed.contains(*file)).try_for_each(fs::remove_file)?;
    }
    Ok(())
}
