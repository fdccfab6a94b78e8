//! A bounded, breadth-first walk over what a recursive program would reach.

use std::cell::Cell;
use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::{Extent, Selection, Target, is_out_of_reach, on_disk};
use crate::{gap, limits};

#[derive(Debug)]
pub(crate) struct WalkEntry {
    pub(crate) path: PathBuf,
    pub(crate) is_dir: bool,
    pub(crate) is_link: bool,
}

/// Finds the files beneath [`Target`]s. All searches of one walk share one limit on their size,
/// and one on their time.
#[derive(Debug)]
pub struct Walk {
    entries_left: Cell<usize>,
    deadline: Instant,
}

/// What trying a selection on one file costs, counted in directory entries.
const TRIAL_COST: usize = 200;

/// Up to this many entries, walking into ignored directories is quicker than reading ignore files.
const SMALL_WALK: usize = 2_000;

impl Default for Walk {
    fn default() -> Self {
        Self {
            entries_left: limits::WALK_ENTRIES.into(),
            deadline: Instant::now() + limits::WALK_TIME,
        }
    }
}

impl Walk {
    /// A walk with a tenth of the usual limits, for an answer that can be done without.
    pub fn brief() -> Self {
        let entries_left = Cell::new(limits::WALK_ENTRIES / 10);
        Self { entries_left, deadline: Instant::now() + limits::WALK_TIME / 10 }
    }

    /// Whether a search has been cut short by one of the limits.
    pub fn is_spent(&self) -> bool {
        self.entries_left.get() == 0
    }

    /// The files beneath `target` that are `wanted` and that its selection takes, one for each
    /// key that `wanted` names. Only directories that are `worth` it are entered. If `found` returns
    /// false, that file does not count, and the search for its key goes on. The walk ends once
    /// each of the `key_count` keys has its file.
    pub fn find<Key: Ord>(
        &self,
        target: &Target,
        key_count: usize,
        worth: impl Fn(&str) -> bool,
        wanted: impl Fn(&str, &str) -> Vec<Key>,
        mut found: impl FnMut(&Key, &Path) -> bool,
    ) -> Result<(), String> {
        let (Extent::Tree(selection) | Extent::Beneath(selection)) = &target.extent else {
            return Ok(());
        };
        let root = target.real.as_path();
        let (mut matcher, at_start) = (None, self.entries_left.get());
        let build = || selection.visibility.matcher();
        let (mut keys, mut linked) = (BTreeSet::new(), BTreeSet::new());
        let mut queue = VecDeque::from_iter(
            (selection.max_depth != Some(0) && worth(target.real.as_str()))
                .then(|| (root.to_owned(), 1)),
        );
        while let Some((directory, depth)) = queue.pop_front() {
            if Instant::now() >= self.deadline {
                self.entries_left.set(0);
                let seconds = limits::WALK_TIME.as_secs();
                return Err(format!("searching {} takes more than {seconds} s", target.real));
            }
            let listing = match fs::read_dir(&directory) {
                Ok(listing) => listing,
                Err(error) if is_out_of_reach(&error) => continue,
                Err(error) => {
                    return Err(format!("{} cannot be listed: {error}", directory.display()));
                }
            };
            // An entry that has gone since the listing is not there for the command either.
            for item in listing.flatten() {
                self.spend(1, target)?;
                let Ok(kind) = item.file_type() else { continue };
                let mut entry = WalkEntry {
                    path: item.path(),
                    is_dir: kind.is_dir(),
                    is_link: kind.is_symlink(),
                };
                let opened = || selection.opens_links && !entry.path.is_dir();
                let followed = entry.is_link && (selection.follows_links || opened());
                let real = followed.then(|| entry.path.canonicalize().ok()).flatten();
                entry.is_dir |= real.as_ref().is_some_and(|real| real.is_dir());
                let named = entry.path.to_string_lossy();
                let path = real.as_ref().map_or(named.clone(), |real| real.to_string_lossy());
                if entry.is_dir {
                    if (selection.takes_subtrees
                        || selection.max_depth.is_none_or(|max| depth < max))
                        && worth(&path)
                        && !selection.skips(&entry, root)
                        && (at_start - self.entries_left.get() < SMALL_WALK
                            || !matcher.get_or_insert_with(build).hides(&entry.path, true))
                        && (!followed || linked.insert(path.into_owned()))
                    {
                        queue.push_back((entry.path, depth + 1));
                    }
                    continue;
                }
                let mut hits = wanted(&named, &path);
                hits.retain(|key| !keys.contains(key));
                if !hits.is_empty() && !selection.skips(&entry, root) {
                    self.spend(TRIAL_COST, target)?;
                    if selection.takes(&entry, root)
                        && matcher.get_or_insert_with(build).reaches(&entry.path, root)
                    {
                        let file = real.as_ref().unwrap_or(&entry.path);
                        keys.extend(hits.into_iter().filter(|key| found(key, file)));
                        if keys.len() == key_count {
                            return Ok(());
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn spend(&self, entries: usize, target: &Target) -> Result<(), String> {
        self.entries_left.update(|left| left.saturating_sub(entries));
        if self.entries_left.get() == 0 {
            return Err(format!("{} holds more than {} files", target.real, limits::WALK_ENTRIES));
        }
        Ok(())
    }
}

impl Selection {
    fn spelled(&self, entry: &WalkEntry, root: &Path) -> String {
        let relative = entry.path.strip_prefix(root).unwrap_or(&entry.path);
        let path = Path::new(&self.spelled_root).join(&*gap::escape(relative));
        path.to_string_lossy().into_owned()
    }

    fn skips(&self, entry: &WalkEntry, root: &Path) -> bool {
        let path = self.spelled(entry, root);
        self.skipped.iter().any(|filter| filter.test(entry, &path) == Some(true))
    }

    /// Whether a walk from `root` goes into the mounted directory at `path`.
    pub(super) fn enters(&self, path: &str, root: &str) -> bool {
        let (path, root) = (&*on_disk(path), &*on_disk(root));
        let mut directories = path.ancestors().take_while(|directory| *directory != root);
        let depth = directories.clone().count();
        let skips = |path: &Path| {
            self.skips(&WalkEntry { path: path.into(), is_dir: true, is_link: false }, root)
        };
        !self.skips_mounts
            && self.max_depth.is_none_or(|max| depth < max)
            && !directories.any(skips)
    }

    fn takes(&self, entry: &WalkEntry, root: &Path) -> bool {
        let depth = |path: &Path| path.components().count() - root.components().count();
        let passes = |entry: &WalkEntry| {
            self.max_depth.is_none_or(|max| depth(&entry.path) <= max)
                && self.filter.test(entry, &self.spelled(entry, root)) != Some(false)
        };
        let parents =
            entry.path.ancestors().skip(1).take_while(|it| self.takes_subtrees && *it != root);
        let mut parents =
            parents.map(|path| WalkEntry { path: path.into(), is_dir: true, is_link: false });
        (passes(entry) || parents.any(|parent| passes(&parent)))
            && self.needles.iter().all(|needle| needle.may_be_in_file(&entry.path))
    }
}

impl Target {
    /// A test of whether the file at a real path is among those of the target.
    pub fn coverage(&self) -> impl FnMut(&Path) -> bool {
        let (root, mut matcher) = (self.real.as_path(), None);
        move |path| {
            // Paths compare step by step, which is slow for thousands. Their bytes tell most apart.
            let [bytes, start] = [path, root].map(|path| path.as_os_str().as_encoded_bytes());
            if !bytes.starts_with(start) {
                return false;
            }
            let selection = match &self.extent {
                Extent::One => return path == root,
                Extent::Tree(_) if path == root => return true,
                _ if path == root || !path.starts_with(root) => return false,
                Extent::Tree(selection) | Extent::Beneath(selection) => selection,
            };
            let entry = |above: &Path| WalkEntry {
                path: above.into(),
                is_dir: above != path,
                is_link: false,
            };
            let mut way = path.ancestors().take_while(|above| *above != root);
            **selection == Selection::default()
                || (!way.any(|above| selection.skips(&entry(above), root))
                    && selection.takes(&entry(path), root)
                    && matcher
                        .get_or_insert_with(|| selection.visibility.matcher())
                        .reaches(path, root))
        }
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    /// Searches a tree that has `near`, and 50 files deeper down, for the file called `name`.
    fn search(walk: &Walk, name: &str) -> Result<Vec<PathBuf>, String> {
        let root = TempDir::new().unwrap();
        fs::create_dir(root.path().join("deep")).unwrap();
        fs::write(root.path().join("near"), "").unwrap();
        for number in 0..50 {
            fs::write(root.path().join(format!("deep/{number}")), "").unwrap();
        }
        let path = root.path().to_str().unwrap();
        let target = Target::new(path, path, Extent::tree());
        let wanted = |path: &str, _: &str| if path.ends_with(name) { vec![()] } else { vec![] };
        let mut files = Vec::new();
        let note = |_: &(), file: &Path| {
            files.push(file.strip_prefix(root.path()).unwrap().to_owned());
            true
        };
        walk.find(&target, 1, |_| true, wanted, note)?;
        Ok(files)
    }

    #[test]
    fn a_walk_ends_when_nothing_is_left_to_find() {
        let short = Walk { entries_left: Cell::new(TRIAL_COST + 10), ..Walk::default() };
        assert_eq!(search(&short, "/near"), Ok(vec!["near".into()]));
    }

    #[test]
    fn searches_share_the_limit_on_their_size() {
        let walk = Walk { entries_left: Cell::new(80), ..Walk::default() };
        assert_eq!(search(&walk, "/absent"), Ok(vec![]));
        assert!(!walk.is_spent());
        assert!(search(&walk, "/absent").unwrap_err().contains("holds more than"));
        assert!(walk.is_spent());
    }

    #[test]
    fn a_walk_that_has_run_out_of_time_says_so() {
        assert_eq!(search(&Walk::default(), "/49"), Ok(vec!["deep/49".into()]));
        let late = Walk { deadline: Instant::now(), ..Walk::default() };
        assert!(search(&late, "/49").unwrap_err().contains("takes more than"));
        assert!(late.is_spent());
    }
}
