//! Tells a file that a call has moved from one that it has destroyed.

use std::collections::HashSet;
use std::path::Path;

use crate::undo::entry::Entry;
use crate::undo::point::Findings;
use crate::undo::scan::sqlite::with_suffix;
use crate::undo::snapshot::PathSet;
use crate::undo::storage::Digest;

const COMPRESSED: [&str; 4] = ["gz", "bz2", "xz", "zst"];

/// The files that a call left. One that had the same content elsewhere before has only moved.
pub(super) struct Arrivals {
    digests: HashSet<Digest>,
    stamps: HashSet<(u64, i64)>,
    /// The paths of the new files.
    created: PathSet,
}

impl Arrivals {
    pub(super) fn among(findings: &Findings) -> Self {
        let after = || findings.changes.values().filter_map(|change| change.after.as_ref());
        let stamps = after().map(|entry| (entry.stamp.inode, entry.stamp.modified));
        let created = findings.changes.iter().filter(|(_, change)| change.before.is_none());
        let created = created.map(|(path, _)| path.clone()).collect();
        Self {
            created,
            digests: after().filter_map(Entry::digest).collect(),
            stamps: stamps.collect(),
        }
    }

    pub(super) fn has_inode_of(&self, entry: &Entry) -> bool {
        self.stamps.contains(&(entry.stamp.inode, entry.stamp.modified))
    }

    pub(super) fn has(&self, entry: &Entry) -> bool {
        entry.digest().map_or(self.has_inode_of(entry), |digest| self.digests.contains(&digest))
    }

    /// Whether the file at `path` has been compressed or uncompressed in place, as by `gzip`.
    pub(super) fn has_archive_of(&self, path: &Path) -> bool {
        COMPRESSED.iter().any(|extension| {
            let compressed = with_suffix(path, &format!(".{extension}"));
            let is_compressed = path.extension().is_some_and(|it| it == *extension);
            self.created.contains(compressed.as_os_str())
                || (is_compressed && self.created.contains(path.with_extension("").as_os_str()))
        })
    }
}
