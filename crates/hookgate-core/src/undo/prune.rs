//! Keeps the store within its limits, by dropping the oldest points.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::time::Duration;

use jiff::Timestamp;

use super::Store;
use super::store::{LATEST, OBJECTS, POINTS, TREES};
use super::tree::Tree;
use crate::state::digest;

const HOUR: Duration = Duration::from_secs(60 * 60);
const MAX_AGE: Duration = HOUR.saturating_mul(14 * 24);
const MAX_BYTES: u64 = 4 << 30;
const MAX_POINTS: usize = 10_000;

/// The store is pruned once a day, and whenever it has grown by this much.
const GROWTH: u64 = 256 << 20;
const INTERVAL: Duration = HOUR.saturating_mul(24);

/// A file with no content. Its length counts the bytes added since the last pruning.
const GROWN: &str = "grown";
/// A file whose age is that of the last pruning.
const PRUNED: &str = "pruned";

impl Store {
    pub(super) fn note_growth(&self, bytes: u64) {
        let counter = File::options().append(true).create(true).open(self.directory.join(GROWN));
        // In kibibytes, so that it stays small where files cannot have holes.
        let _ =
            counter.and_then(|file| file.set_len(file.metadata()?.len() + bytes.div_ceil(1024)));
    }

    /// What cannot be done now, also because a point is being taken, is left for the next time.
    pub(super) fn prune_when_due(&self) {
        let metadata = |name| fs::metadata(self.directory.join(name)).ok();
        let age = metadata(PRUNED).and_then(|mark| mark.modified().ok()?.elapsed().ok());
        let grown = metadata(GROWN).map_or(0, |counter| counter.len() * 1024);
        if age.is_none_or(|age| age > INTERVAL) || grown > GROWTH {
            let _ = self.prune(Timestamp::now(), MAX_BYTES);
        }
    }

    fn prune(&self, now: Timestamp, max_bytes: u64) -> io::Result<()> {
        let lock = File::open(&self.directory)?;
        lock.try_lock()?;
        let [mut points, mut trees, mut objects]: [HashSet<String>; 3] = Default::default();
        let mut bytes = 0;
        for point in self.points().map_err(|error| error.cause)?.into_iter().rev().take(MAX_POINTS)
        {
            if now.duration_since(point.time).try_into().is_ok_and(|age: Duration| age > MAX_AGE) {
                break;
            }
            if !trees.contains(&point.tree) {
                let tree = match self.read::<Tree>(TREES, &point.tree) {
                    Err(error) if is_damage(&error) => continue,
                    tree => tree?,
                };
                let new = tree.copies().filter(|copy| !objects.contains(&copy.hash));
                let new = HashSet::<_>::from_iter(new.map(|copy| (&copy.hash, copy.size)));
                bytes += new.iter().map(|(_, size)| size).sum::<u64>();
                bytes += self.path(TREES, &point.tree).metadata()?.len();
                if bytes > max_bytes {
                    break;
                }
                objects.extend(new.into_iter().map(|(hash, _)| hash.clone()));
                trees.insert(point.tree);
            }
            points.insert(digest(&point.id));
        }
        for (part, kept) in [(POINTS, points), (TREES, trees), (OBJECTS, objects)] {
            let surplus = self.names(part)?.into_iter().filter(|name| !kept.contains(name));
            surplus.into_iter().try_for_each(|name| fs::remove_file(self.path(part, &name)))?;
        }
        for name in self.names(LATEST)? {
            let path = self.path(LATEST, &name);
            if path.metadata()?.modified()?.elapsed().is_ok_and(|age| age > MAX_AGE) {
                fs::remove_file(path)?;
            }
        }
        File::create(self.directory.join(GROWN))?;
        File::create(self.directory.join(PRUNED)).map(drop)
    }
}

fn is_damage(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidData, NotFound, UnexpectedEof};
    matches!(error.kind(), InvalidData | NotFound | UnexpectedEof)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Places;
    use crate::policy::Policy;
    use crate::undo::Point;

    #[test]
    fn the_oldest_points_go_with_what_only_they_hold() -> Result<(), hookgate_sdk::HookError> {
        let home = tempfile::tempdir()?;
        let places =
            Places::from_vars(home.path(), |name| (name == "HOME").then(|| home.path().into()))?;
        let (store, policy) = (Store::new(&places), Policy::starter(&places));
        let files = ["same", "changing"].map(|name| home.path().join(name));
        fs::write(&files[0], [9; 10_000])?;
        for byte in 0..3 {
            fs::write(&files[1], [byte; 10_000])?;
            store.keep(Point::new("call", String::new(), Vec::new()), &files, &policy)?;
        }
        let counts =
            || [POINTS, OBJECTS].map(|part| store.names(part).map_or(0, |names| names.len()));
        assert_eq!(counts(), [3, 4]);
        store.prune(Timestamp::now(), 35_000)?;
        assert_eq!(counts(), [2, 3]);
        assert!(store.survey(&store.points()?[1])?.changed.is_empty());
        store.prune(Timestamp::now() + MAX_AGE + HOUR, MAX_BYTES)?;
        assert_eq!(counts(), [0, 0]);
        Ok(())
    }
}
