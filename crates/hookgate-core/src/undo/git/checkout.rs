//! A working tree's last commit and its staged files.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::ops::Bound;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hookgate_effects::repository::{GitError, Repository};
use serde::{Deserialize, Serialize};

use crate::stamp::Stamp;
use crate::undo::point::{Findings, Transition};
use crate::undo::settings::UndoSettings;
use crate::undo::snapshot::Snapshot;
use crate::undo::storage::Digest;
use crate::undo::stored_path::StoredPath;

/// One of these files in the git directory changes whenever the last commit or the index does.
const MARKERS: [&str; 4] = ["HEAD", "index", "logs/HEAD", "reftable/tables.list"];

/// With more paths than this, git is asked about the whole commit.
const MAX_PATHSPECS: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::undo) struct Checkout {
    markers: Vec<Option<Stamp>>,
    /// The id of the last commit. `None` before the first, and if git fails.
    pub(in crate::undo) head: Option<String>,
    /// How the index differs from that commit.
    pub(in crate::undo) staged: Vec<IndexEntry>,
}

/// A line of git's raw diff. The ids and the mode of what is absent consist of zeros.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::undo) struct IndexEntry {
    /// From the top of the working tree.
    pub(in crate::undo) path: StoredPath,
    pub(in crate::undo) old_id: String,
    pub(in crate::undo) mode: String,
    pub(in crate::undo) id: String,
}

impl Checkout {
    /// Where git fails, nothing counts as committed, and so everything is copied.
    pub(in crate::undo) fn read(repository: &Repository) -> Self {
        let markers = markers(repository);
        let head = repository.resolve("HEAD").ok().flatten();
        let staged =
            head.iter().flat_map(|head| staged_since(repository, head)).flatten().collect();
        Self { markers, head, staged }
    }
}

fn markers(repository: &Repository) -> Vec<Option<Stamp>> {
    let stat = |name| rustix::fs::lstat(repository.git_dir().join(name)).ok();
    MARKERS.into_iter().map(|name| stat(name).as_ref().map(Stamp::of)).collect()
}

/// How the index differs from `commit`.
pub(super) fn staged_since(
    repository: &Repository,
    commit: &str,
) -> Result<Vec<IndexEntry>, GitError> {
    let diff = repository.git("diff-index").args(["--cached", "--raw", "-z", commit, "--"]);
    Ok(parse_raw_diff(&diff.output()?))
}

pub(super) fn parse_raw_diff(output: &[u8]) -> Vec<IndexEntry> {
    let fields: Vec<_> = output.split(|byte| *byte == 0).collect();
    let parse = |pair: &[&[u8]]| {
        let words: Vec<_> = str::from_utf8(pair[0]).ok()?.split(' ').collect();
        let [_, mode, old_id, id, _] = words[..] else { return None };
        let path = StoredPath::new(OsStr::from_bytes(pair[1]));
        Some(IndexEntry { path, old_id: old_id.into(), mode: mode.into(), id: id.into() })
    };
    fields.chunks_exact(2).filter_map(parse).collect()
}

impl Transition<Checkout> {
    /// Whether a file that was staged no longer is, though nothing was committed.
    pub(in crate::undo) fn has_lost_staged_files(&self) -> bool {
        let Some(after) = self.after.as_ref().filter(|after| after.head == self.before.head) else {
            return false;
        };
        let still_staged: std::collections::BTreeSet<_> =
            after.staged.iter().map(|file| &file.path).collect();
        self.before.staged.iter().any(|file| !still_staged.contains(&file.path))
    }
}

/// The repository whose working tree starts at `directory` in `root`. The root itself may also lie
/// deeper in one, but a repository of the home's dotfiles does not count.
pub(in crate::undo) fn repository_at(
    root: &Path,
    directory: &Path,
    settings: &UndoSettings,
) -> Option<Repository> {
    let found = if directory.as_os_str().is_empty() {
        Repository::holding(root, &settings.home)
    } else {
        Repository::at(&root.join(directory), &settings.home)
    };
    found.filter(|repository| !settings.holds_home(repository.root()))
}

/// Asks git again about the working trees whose markers have changed. Returns whether any has.
pub(in crate::undo) fn refresh_checkouts(
    snapshot: &mut Snapshot,
    root: &Path,
    settings: &UndoSettings,
    findings: &mut Findings,
) -> bool {
    let mut is_modified = false;
    for (top, before) in std::mem::take(&mut snapshot.checkouts) {
        let repository = repository_at(root, &top, settings);
        if repository.as_ref().is_some_and(|repository| markers(repository) == before.markers) {
            snapshot.checkouts.insert(top, before);
            continue;
        }
        is_modified = true;
        let after = repository.as_ref().map(Checkout::read);
        let has_moved = after.as_ref().is_none_or(|after| after.head != before.head);
        if has_moved && let Some(listing) = snapshot.top.listing_mut(&top) {
            listing.forget_classes();
        }
        if let Some(after) = &after {
            snapshot.checkouts.insert(top.clone(), after.clone());
        }
        if has_moved || after.as_ref().is_some_and(|after| after.staged != before.staged) {
            findings.checkouts.insert(top, Transition { before, after });
        }
    }
    is_modified
}

/// The files of one commit.
#[derive(Debug, Default)]
pub(in crate::undo) struct CommittedFiles {
    top: PathBuf,
    digests: BTreeMap<Vec<u8>, Digest>,
}

impl CommittedFiles {
    /// Covers at least the files at or beneath the absolute paths that are `wanted`.
    pub(in crate::undo) fn read(
        repository: &Repository,
        checkout: &Checkout,
        wanted: &[PathBuf],
    ) -> Self {
        let top = repository.root().to_owned();
        let Some(head) = &checkout.head else { return Self::default() };
        let mut listing = repository.git("ls-tree").args(["-r", "-z", head, "--"]);
        if wanted.len() <= MAX_PATHSPECS && !wanted.iter().any(|path| top.starts_with(path)) {
            let inside = wanted.iter().filter(|path| path.starts_with(&top));
            listing = listing.args(inside.map(|path| repository.pathspec(path)));
        }
        // If git fails, the files count as not committed, and are copied.
        let listing = listing.output().unwrap_or_default();
        let parse = |line: &[u8]| {
            let (about, name) = line.split_at(memchr::memchr(b'\t', line)?);
            let id = about.rsplit(|byte| *byte == b' ').next()?;
            Some((name[1..].to_vec(), Digest::from_hex(id)?))
        };
        Self { top, digests: listing.split(|byte| *byte == 0).filter_map(parse).collect() }
    }

    pub(in crate::undo) fn digest_of(&self, path: &Path) -> Option<Digest> {
        self.digests.get(self.name_of(path)?).copied()
    }

    pub(in crate::undo) fn has_beneath(&self, directory: &Path) -> bool {
        let Some(name) = self.name_of(directory) else { return false };
        let start = [name, b"/"].concat();
        let mut later = self.digests.range::<[u8], _>((Bound::Included(&*start), Bound::Unbounded));
        later.next().is_some_and(|(name, _)| name.starts_with(&start))
    }

    fn name_of<'p>(&self, path: &'p Path) -> Option<&'p [u8]> {
        Some(path.strip_prefix(&self.top).ok()?.as_os_str().as_bytes())
    }
}
