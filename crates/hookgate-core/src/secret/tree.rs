//! The secret files in a project's directories, found again without listing the unchanged ones.

use std::collections::{HashMap, VecDeque};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use hookgate_effects::repository::IgnoreFiles;
use rustix::fs::{AtFlags, Mode, OFlags, open, stat, statat};
use serde::{Deserialize, Serialize};

use super::error::{SecretsError, is_out_of_reach};
use super::local;
use crate::policy::{Policy, SecretFilesBeneath};
use crate::stamp::{Stamp, now};

/// Directories that hold other people's files, or copies.
const SKIPPED: &[&str] = &[".git", ".hg", ".svn", "__pycache__", "node_modules", "site-packages"];

/// The file by which build tools mark a directory as a cache.
const CACHE_TAG: &str = "CACHEDIR.TAG";

/// How many levels are searched of a directory elsewhere that a link leads to.
const LINKED_LEVELS: u8 = 3;

/// A directory with more entries is not listed again at every change.
const CROWDED: u32 = 5_000;

/// How long each of its entries puts the next listing off, so that listing takes little time.
const REST_PER_ENTRY: Duration = Duration::from_micros(100);

/// Directories with their paths from the root, the nearest first.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tree(Vec<(OsString, Listing)>);

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Listing {
    stamp: Option<Stamp>,
    /// Each with whether it is a link.
    directories: Vec<(OsString, bool)>,
    secret_files: Vec<OsString>,
    /// Whether it has more directories than there was room for.
    is_cut: bool,
    /// For a crowded one: when it was listed, and for how long that has to do.
    rest: Option<(Duration, Duration)>,
}

impl Listing {
    fn is_current(&self, stamp: Option<Stamp>) -> bool {
        (stamp.is_some() && self.stamp == stamp)
            || self.rest.is_some_and(|(listed, rest)| now().abs_diff(listed) < rest)
    }
}

impl Tree {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has all of the directories.
    pub(super) fn is_complete(&self) -> bool {
        let named: usize = self.0.iter().map(|(_, listing)| listing.directories.len()).sum();
        self.0.len() == 1 + named && !self.0.iter().any(|(_, listing)| listing.is_cut)
    }

    /// Brings the `limit` directories nearest to `root` up to date, and forgets any others. Says
    /// whether one had changed.
    pub(super) fn update(
        &mut self,
        root: &Path,
        policy: &Policy,
        limit: usize,
    ) -> Result<bool, SecretsError> {
        if self.is_current(root) {
            return Ok(false);
        }
        let mut old: HashMap<_, _> = self.0.drain(..).collect();
        let (mut fresh, mut changed) = (Vec::with_capacity(old.len()), false);
        let (secret_files, ignore_files) =
            (policy.secret_files_beneath(root), IgnoreFiles::default());
        let mut lister = Lister { root, policy, secret_files, ignore_files };
        let mut queue = VecDeque::from([(PathBuf::new(), None)]);
        while let Some((directory, levels)) = queue.pop_front() {
            let path = root.join(&directory);
            let stamp = stat(&path).ok().as_ref().and_then(Stamp::settled);
            let room = limit - fresh.len() - queue.len() - 1;
            let is_enough = |known: &Listing| !known.is_cut || known.directories.len() >= room;
            let listing = match old.remove(directory.as_os_str()) {
                Some(known) if known.is_current(stamp) && is_enough(&known) => known,
                known => {
                    let listed = lister.list(&path, room, levels);
                    let listed = listed
                        .map_err(|cause| SecretsError::Unlisted { directory: path, cause })?;
                    let listed = Listing { stamp, ..listed };
                    changed |= known.as_ref() != Some(&listed);
                    listed
                }
            };
            queue.extend(listing.directories.iter().take(room).map(|(name, is_link)| {
                let beneath = levels.map(|levels: u8| levels.saturating_sub(1));
                (directory.join(name), beneath.or(is_link.then_some(LINKED_LEVELS)))
            }));
            fresh.push((directory.into(), listing));
        }
        self.0 = fresh;
        Ok(changed)
    }

    fn is_current(&self, root: &Path) -> bool {
        let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
        let Ok(root) = open(root, flags, Mode::empty()) else { return false };
        let is_current = |(directory, listing): &(OsString, Listing)| {
            let path = if directory.is_empty() { ".".as_ref() } else { directory.as_os_str() };
            let status = statat(&root, path, AtFlags::empty());
            listing.is_current(status.ok().map(|status| Stamp::of(&status)))
        };
        !self.0.is_empty() && self.0.iter().all(is_current)
    }

    /// The files that values come from, by their paths from the root. Some may not exist.
    pub(super) fn secret_files(&self) -> impl Iterator<Item = PathBuf> {
        self.0.iter().flat_map(|(directory, listing)| {
            listing.secret_files.iter().map(move |name| Path::new(directory).join(name))
        })
    }
}

/// What it takes to list the directories beneath one root.
struct Lister<'a> {
    root: &'a Path,
    policy: &'a Policy,
    secret_files: SecretFilesBeneath,
    ignore_files: IgnoreFiles,
}

impl Lister<'_> {
    /// Keeps at most `room` subdirectories. Where a link has been followed, `levels` is how many are
    /// left to search, this one included.
    fn list(&mut self, directory: &Path, room: usize, levels: Option<u8>) -> io::Result<Listing> {
        let entries = match fs::read_dir(directory) {
            Err(error) if is_out_of_reach(&error) => return Ok(Listing::default()),
            entries => entries?,
        };
        let mut listing = Listing::default();
        let mut is_last_level = levels == Some(1);
        let mut count = 0_u32;
        for entry in entries {
            let entry = entry?;
            let (name, path) = (entry.file_name(), entry.path());
            let kind = match entry.file_type() {
                Err(error) if is_out_of_reach(&error) => continue,
                kind => kind?,
            };
            count = count.saturating_add(1);
            is_last_level |= name == CACHE_TAG;
            let is_followed = kind.is_symlink() && levels.is_none() && self.leads_elsewhere(&path);
            if kind.is_dir() || is_followed {
                if SKIPPED.iter().all(|it| name != *it) && !self.policy.is_own_directory(&path) {
                    listing.directories.push((name, is_followed));
                }
            } else if self.is_source(&path, kind) {
                listing.secret_files.push(name);
            }
        }
        if count > CROWDED {
            listing.rest = Some((now(), REST_PER_ENTRY * count));
            // Until the next listing, a new file counts at once only under one of these names.
            let names = self.secret_files.plain_names();
            let names = names.filter(|name| self.secret_files.is_secret(&directory.join(name)));
            listing.secret_files.extend(names.map(Into::into));
        }
        if is_last_level {
            listing.directories.clear();
        }
        listing.is_cut = listing.directories.len() > room;
        listing.directories.sort_unstable();
        listing.directories.truncate(room);
        Ok(listing)
    }

    fn leads_elsewhere(&self, link: &Path) -> bool {
        let is_elsewhere =
            |real: PathBuf| !real.starts_with(self.root) && !self.root.starts_with(real);
        link.is_dir() && link.canonicalize().is_ok_and(is_elsewhere)
    }

    /// Whether values come from this file.
    fn is_source(&mut self, file: &Path, kind: fs::FileType) -> bool {
        self.secret_files.is_secret(file)
            || self.secret_files.also_masks(file)
            || (kind.is_file()
                && local::has_such_a_name(file)
                && self.ignore_files.ignores(&[".gitignore"], file, false) == Some(true))
    }
}
