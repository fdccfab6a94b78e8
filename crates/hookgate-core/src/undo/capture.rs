//! Takes a point, reading only the files that have changed since the last one.

use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use super::store::{LATEST, POINTS, TREES};
use super::tree::{Content, Entry, Stamp, StoredPath, Tree, mode};
use super::{Error, Omission, Point, Store};
use crate::policy::Policy;
use crate::state::digest;

/// The largest file that is kept.
pub(super) const MAX_FILE: u64 = 100 << 20;
/// The most that one point holds. Smaller files go first.
const MAX_POINT: u64 = 1 << 30;
/// How long a call waits for copies. The next point goes on where this one stopped.
const MAX_WAIT: Duration = Duration::from_secs(10);

/// What a point found, by which the next one can tell that nothing is new. It is only a cache.
#[derive(Serialize, Deserialize)]
struct Latest {
    /// Of the files' paths and stamps, and the policy. `None` if they must be looked at again.
    fingerprint: Option<u64>,
    tree: String,
    omitted: Vec<(StoredPath, Omission)>,
}

struct Found<'a> {
    path: &'a Path,
    metadata: Metadata,
    stamp: Option<Stamp>,
}

impl Store {
    /// Stores `point` with those of `files` that exist, and gives the ones that it lacks.
    pub(super) fn keep(
        &self,
        point: Point,
        files: &[PathBuf],
        policy: &Policy,
    ) -> Result<Vec<(PathBuf, Omission)>, Error> {
        let omitted = self.capture(point, files, policy).map_err(|cause| self.error(cause));
        self.prune_when_due();
        omitted
    }

    pub(super) fn capture(
        &self,
        mut point: Point,
        files: &[PathBuf],
        policy: &Policy,
    ) -> io::Result<Vec<(PathBuf, Omission)>> {
        let _lock = self.open()?;
        let now = SystemTime::now();
        let found = Vec::from_iter(files.iter().filter_map(|path| {
            let metadata = path.symlink_metadata().ok()?;
            let stamp = Stamp::of(&metadata, now);
            let is_plain = metadata.is_file() || metadata.is_symlink() || metadata.is_dir();
            is_plain.then_some(Found { path, metadata, stamp })
        }));
        let fingerprint = fingerprint(&found, policy);
        // A point of a few named files must not make the next one of the whole tree start afresh.
        let size_class = found.len().checked_ilog10();
        let key = digest(serde_json::to_vec(&(&point.roots, size_class))?);
        let latest = self.read::<Latest>(LATEST, &key).ok();
        let latest = match latest.filter(|latest| self.path(TREES, &latest.tree).exists()) {
            Some(latest) if fingerprint.is_some() && latest.fingerprint == fingerprint => latest,
            latest => {
                let earlier = latest.and_then(|latest| self.read(TREES, &latest.tree).ok());
                let (tree, is_final) = self.copy_all(found, &earlier.unwrap_or_default(), policy);
                let omitted =
                    tree.omitted().into_iter().map(|(path, cause)| (StoredPath(path), cause));
                let latest = Latest {
                    fingerprint: fingerprint.filter(|_| is_final),
                    tree: self.add_tree(&tree)?,
                    omitted: omitted.collect(),
                };
                self.write(LATEST, &key, &latest).map(|()| latest)?
            }
        };
        point.tree = latest.tree;
        self.write(POINTS, &digest(&point.id), &point)?;
        Ok(latest.omitted.into_iter().map(|(path, cause)| (path.0, cause)).collect())
    }

    /// Also tells whether another try would keep no more.
    fn copy_all(&self, mut found: Vec<Found<'_>>, earlier: &Tree, policy: &Policy) -> (Tree, bool) {
        let (mut tree, mut is_final) = (Tree::default(), true);
        let (deadline, mut total, mut added) = (Instant::now() + MAX_WAIT, 0, 0);
        found.sort_by_key(|file| file.metadata.len());
        for file in found {
            let size = file.metadata.len();
            let entry = match earlier.files.get(file.path) {
                _ if file.metadata.is_symlink() => {
                    fs::read_link(file.path).map(|target| Entry::Link(StoredPath(target)))
                }
                _ if file.metadata.is_dir() => Ok(Entry::Omitted(Omission::TooManyFiles)),
                _ if policy.holds_secrets(file.path) => Ok(Entry::Omitted(Omission::Secret)),
                _ if size > MAX_FILE => Ok(Entry::Omitted(Omission::TooLarge)),
                _ if total + size > MAX_POINT => Ok(Entry::Omitted(Omission::OverBudget)),
                Some(Entry::File(copy)) if file.stamp.is_some() && copy.stamp == file.stamp => {
                    Ok(Entry::File(copy.clone()))
                }
                _ if Instant::now() > deadline => {
                    is_final = false;
                    Ok(Entry::Omitted(Omission::OverBudget))
                }
                _ => self.copy(&file).inspect(|_| added += size).map(Entry::File),
            };
            is_final &= entry.is_ok();
            total += if matches!(entry, Ok(Entry::File(_))) { size } else { 0 };
            tree.files.insert(file.path.into(), entry.unwrap_or(Entry::Omitted(Omission::Failed)));
            for directory in file.path.ancestors().skip(1) {
                if tree.directories.contains_key(directory) {
                    break;
                }
                tree.directories
                    .extend(directory.metadata().map(|found| (directory.into(), mode(&found))));
            }
        }
        self.note_growth(added);
        (tree, is_final)
    }

    fn copy(&self, file: &Found<'_>) -> io::Result<Content> {
        // It may have become a link or a pipe since it was looked at.
        let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
        let source = File::options().read(true).custom_flags(flags).open(file.path)?;
        let (hash, size) = self.add_object(source.take(MAX_FILE))?;
        Ok(Content { hash, size, mode: mode(&file.metadata), stamp: file.stamp })
    }
}

fn fingerprint(found: &[Found<'_>], policy: &Policy) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    policy.secrets_fingerprint().hash(&mut hasher);
    for file in found {
        (file.path.as_os_str(), file.stamp?).hash(&mut hasher);
    }
    Some(hasher.finish())
}
