//! Compares a stored version of a file with what is on the disk now.

use std::fs::{self, File};
use std::path::Path;

use rustix::fs::{CWD, FileType};

use crate::stamp::Stamp;
use crate::undo::entry::{Backup, Content, Entry, Node, Permissions, are_same_journals};
use crate::undo::first_format;
use crate::undo::scan::{is_unchanged, sqlite};
use crate::undo::storage::Digest;

/// Whether what lies at `relative` in `root` is `version`. `None` stands for nothing at all.
pub(super) fn has_version(root: &Path, relative: &Path, version: Option<&Entry>) -> bool {
    let path = root.join(relative);
    // Beyond a link that has taken a directory's place lies some other file.
    let is_reachable = obstacle(root, relative).is_none();
    let found = rustix::fs::lstat(&path).ok().filter(|_| is_reachable);
    let (Some(found), Some(entry)) = (&found, version) else {
        return found.is_none() && version.is_none();
    };
    let kind = FileType::from_raw_mode(found.st_mode);
    let has_mode = Permissions::of(found).mode == entry.access.mode;
    match &entry.node {
        Node::Link(target) => {
            fs::read_link(&path).is_ok_and(|now| now.as_os_str() == target.as_os_str())
        }
        Node::File(content) => {
            kind == FileType::RegularFile
                && has_mode
                && has_content(&path, Stamp::of(found), entry, content)
        }
        _ => kind == FileType::Directory && has_mode,
    }
}

fn has_content(path: &Path, stamp: Stamp, entry: &Entry, content: &Content) -> bool {
    if stamp.size != entry.stamp.size {
        return false;
    }
    if let Backup::FirstFormat(hash) = &content.backup {
        return first_format::has_hash(path, hash).unwrap_or(false);
    }
    let mut journals = sqlite::journals_beside(path);
    if !is_database(path) {
        journals.clear();
    }
    let has_bytes = || match content.digest {
        Some(digest) => File::open(path)
            .and_then(|it| Digest::of_reader(it, stamp.size))
            .is_ok_and(|it| it == digest),
        None => stamp.has_same_data(&entry.stamp),
    };
    are_same_journals(&journals, &content.journals)
        && (is_unchanged(CWD, path, entry) || has_bytes())
}

pub(super) fn is_database(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_file())
        && File::open(path).is_ok_and(|file| sqlite::is_database(&file))
}

/// The file or link, if any, that stands where a directory above `relative` would have to be.
pub(super) fn obstacle<'p>(root: &Path, relative: &'p Path) -> Option<&'p Path> {
    let above = relative.ancestors().skip(1).filter(|above| !above.as_os_str().is_empty());
    above
        .filter(|above| root.join(above).symlink_metadata().is_ok_and(|found| !found.is_dir()))
        .last()
}

/// Whether a program has the database at `path` open. It would write its own pages, or its journal,
/// over the restored one.
pub(super) fn is_in_use(path: &Path) -> bool {
    use rustix::process::{FlockType, fcntl_getlk};
    let is_locked = |file: File| {
        fcntl_getlk(&file, &FlockType::WriteLock.into()).is_ok_and(|lock| lock.is_some())
    };
    // Between its transactions, a program may hold no lock. Linux tells who has a file open.
    let descriptors = || {
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        processes.flat_map(|process| {
            fs::read_dir(process.path().join("fd")).into_iter().flatten().flatten()
        })
    };
    let deleted = sqlite::with_suffix(path, " (deleted)");
    let is_it = |target: std::path::PathBuf| target == path || target == deleted;
    (path.is_file() && File::open(path).is_ok_and(is_locked))
        || descriptors().any(|descriptor| fs::read_link(descriptor.path()).is_ok_and(is_it))
}
