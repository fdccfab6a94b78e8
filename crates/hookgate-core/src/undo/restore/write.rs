//! Puts versions of files in place. Each file is written beside its place and then renamed, so a
//! kill or a full disk leaves it as it was.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{PermissionsExt, lchown, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};
use tempfile::{Builder, TempPath};

use super::disk::{is_database, is_in_use, obstacle};
use super::source::Source;
use crate::store;
use crate::undo::entry::{Entry, Node};
use crate::undo::scan::sqlite;
use crate::undo::storage::DigestingReader;
use crate::undo::stored_path::StoredPath;

const SET_ID_BITS: u32 = 0o6000;

/// Writes `files` into `root`, and returns those for which that failed.
pub(super) fn write_all(
    root: &Path,
    files: &BTreeMap<StoredPath, Entry>,
    source: &mut Source<'_>,
) -> Vec<(PathBuf, io::Error)> {
    let mut failures = Vec::new();
    let (mut committed, mut directories) = (Vec::new(), Vec::new());
    for (relative, entry) in files {
        let path = root.join(relative);
        let result = make_way(root, relative, entry).and_then(|()| match &entry.node {
            Node::File(_) if entry.is_in_git() => {
                committed.push((path.clone(), entry));
                Ok(())
            }
            Node::File(_) => write_stored_file(&path, entry, source),
            Node::Link(target) => write_link(&path, target, entry),
            _ => make_directory(&path).map(|()| directories.push((path.clone(), entry))),
        });
        if let Err(cause) = result {
            failures.push((path, cause));
        }
    }
    // These come after the others, because the repository that has them may be among those.
    failures.extend(source.read_committed(committed, |(path, entry), content| {
        put_in_place(path, draft_file(path, entry, content)?, Vec::new())
    }));
    // Last, since a mode may forbid writing, and each new file changes a directory's time.
    for (path, entry) in directories.into_iter().rev() {
        if let Err(cause) = set_attributes(&path, entry) {
            failures.push((path, cause));
        }
    }
    failures
}

/// Makes the directories above the file. Nothing is removed to make room for it.
fn make_way(root: &Path, relative: &Path, entry: &Entry) -> io::Result<()> {
    let path = root.join(relative);
    let is_replaceable = |found: fs::Metadata| {
        if entry.is_directory() { found.is_dir() } else { found.is_file() || found.is_symlink() }
    };
    let in_the_way = obstacle(root, relative)
        .or(Some(relative).filter(|_| !path.symlink_metadata().map_or(true, is_replaceable)));
    if let Some(other) = in_the_way {
        let cause =
            format!("`{}` was made since, and is in the way; move it first", other.display());
        return Err(io::Error::new(ErrorKind::AlreadyExists, cause));
    }
    fs::create_dir_all(path.parent().unwrap_or(root))
}

/// A directory is private until its own mode is set, since the files in it may be secret.
fn make_directory(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        // It may be a call's `chmod` that is being undone. If this fails, so will what needs it.
        let _ = fs::set_permissions(
            path,
            fs::Permissions::from_mode(path.metadata()?.permissions().mode() | 0o700),
        );
        return Ok(());
    }
    store::make_private(path)
}

fn write_stored_file(path: &Path, entry: &Entry, source: &mut Source<'_>) -> io::Result<()> {
    let draft = draft_file(path, entry, &mut source.open(entry)?)?;
    let mut journals = Vec::new();
    for journal in entry.content().iter().flat_map(|content| &content.journals) {
        let Some(copy) = journal.copy else { continue };
        let place = sqlite::with_suffix(path, &journal.suffix);
        let (mut file, draft) = new_draft(&place)?;
        io::copy(&mut source.blob(copy)?, &mut file)?;
        set_attributes(&draft, entry)?;
        journals.push((draft, place));
    }
    put_in_place(path, draft, journals)
}

/// A database comes back with its own journals and no others, which SQLite would play over it.
fn put_in_place(
    path: &Path,
    draft: TempPath,
    journals: Vec<(TempPath, PathBuf)>,
) -> io::Result<()> {
    if is_database(&draft) {
        if is_in_use(path) {
            return Err(io::Error::other("a program has this database open; stop it first"));
        }
        for suffix in sqlite::JOURNALS.into_iter().chain([sqlite::SHARED_MEMORY]) {
            match fs::remove_file(sqlite::with_suffix(path, suffix)) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }
    draft.persist(path)?;
    journals.into_iter().try_for_each(|(draft, place)| Ok(draft.persist(place)?))
}

fn draft_file(path: &Path, entry: &Entry, content: &mut dyn Read) -> io::Result<TempPath> {
    let (mut file, draft) = new_draft(path)?;
    if let Some(digest) = entry.digest() {
        let mut content = DigestingReader::new(content, entry.stamp.size);
        io::copy(&mut content, &mut file)?;
        if content.finish() != digest {
            return Err(io::Error::new(ErrorKind::InvalidData, "its copy is damaged"));
        }
    } else {
        io::copy(content, &mut file)?;
    }
    set_attributes(&draft, entry)?;
    Ok(draft)
}

fn write_link(path: &Path, target: &Path, entry: &Entry) -> io::Result<()> {
    let (directory, name) = free_draft_name(path);
    let draft = Builder::new()
        .prefix(&name)
        .rand_bytes(0)
        .make_in(directory, |draft| symlink(target, draft))?;
    let draft = draft.into_temp_path();
    set_attributes(&draft, entry)?;
    Ok(draft.persist(path)?)
}

fn new_draft(path: &Path) -> io::Result<(File, TempPath)> {
    let (directory, name) = free_draft_name(path);
    Ok(Builder::new().prefix(&name).rand_bytes(0).tempfile_in(directory)?.into_parts())
}

/// The name is the same at each try, so that a try which was killed leaves nothing for good.
fn free_draft_name(path: &Path) -> (&Path, String) {
    let directory = path.parent().unwrap_or(path);
    let name = format!(".hookgate-undo-{}", store::digest(path.as_os_str().as_encoded_bytes()));
    // Usually there is none. If one cannot be removed, making the draft fails and says why.
    let _ = fs::remove_file(directory.join(&name));
    (directory, name)
}

fn set_attributes(path: &Path, entry: &Entry) -> io::Result<()> {
    let has_its_owner = entry
        .access
        .owner
        .is_some_and(|(user, group)| lchown(path, Some(user), Some(group)).is_ok());
    if !matches!(entry.node, Node::Link(_)) {
        // A file that now belongs to somebody else must not run with that user's rights.
        let forbidden = if has_its_owner || entry.is_directory() { 0 } else { SET_ID_BITS };
        fs::set_permissions(path, fs::Permissions::from_mode(entry.access.mode & !forbidden))?;
    }
    // The first format has no times.
    if entry.access.owner.is_some() {
        let nanoseconds = entry.stamp.modified;
        let time = Timespec {
            tv_sec: nanoseconds.div_euclid(1_000_000_000),
            tv_nsec: nanoseconds.rem_euclid(1_000_000_000),
        };
        let times = Timestamps { last_access: time, last_modification: time };
        rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?;
    }
    Ok(())
}
