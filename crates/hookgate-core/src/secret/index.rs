//! The secret files beneath one root of the workspace.
//!
//! The directories nearest the root are checked each time. A full scan of the others takes a system
//! call for each, so it is made when text may hold a secret, and otherwise now and then.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::SecretsError;
use super::cache::Cache;
use super::tree::Tree;
use crate::Places;
use crate::policy::Policy;
use crate::stamp::now;

/// How many directories of the project are checked each time.
const NEAR: usize = 48;

/// The same for each further root, of which there may be dozens.
const NEAR_ELSEWHERE: usize = 4;

/// The most directories that are searched beneath one root.
pub(super) const MAX_DIRECTORIES: usize = 1_000_000;

/// Up to so many directories, a thorough look never puts its full scan off.
const ALWAYS_SCANNED: u32 = 50_000;

/// How many files that calls have named are kept in sight.
const MAX_NAMED: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ScanDepth {
    Routine,
    /// What is about to be shown could be a value from a file that is new.
    Thorough,
}

impl ScanDepth {
    /// How long a full scan has to do, so that scans take a small share of the time anywhere.
    fn rest(self, directories: u32) -> Duration {
        match self {
            Self::Routine => Duration::from_millis(2) * directories,
            Self::Thorough if directories <= ALWAYS_SCANNED => Duration::ZERO,
            Self::Thorough => Duration::from_micros(100) * directories,
        }
    }
}

/// What is loaded each time, and so has to stay small.
#[derive(Default, Serialize, Deserialize)]
struct Near {
    tree: Tree,
    scan: Scan,
    named: Vec<OsString>,
}

/// What the last full scan found.
#[derive(Default, Serialize, Deserialize)]
struct Scan {
    time: Duration,
    directories: u32,
    files: Vec<OsString>,
    was_cut: bool,
}

pub(super) struct FileIndex {
    root: PathBuf,
    limit: usize,
    near: Near,
    near_cache: Cache,
    whole: Option<Tree>,
    whole_cache: Cache,
}

impl FileIndex {
    pub(super) fn load(root: &Path, policy: &Policy, places: &Places) -> Self {
        let (limit, part) =
            if root == places.project() { (NEAR, "near") } else { (NEAR_ELSEWHERE, "top") };
        let near_cache = Cache::new(root, part, policy, places);
        let whole_cache = Cache::new(root, "whole", policy, places);
        Self {
            root: root.into(),
            limit,
            near: near_cache.load(),
            near_cache,
            whole: None,
            whole_cache,
        }
    }

    pub(super) fn refresh(&mut self, policy: &Policy, care: ScanDepth) -> Result<(), SecretsError> {
        let mut changed = self.near.tree.update(&self.root, policy, self.limit)?;
        let Scan { time, directories, .. } = self.near.scan;
        if self.near.tree.is_complete() {
            changed |= std::mem::take(&mut self.near.scan).directories > 0;
        } else if now().abs_diff(time) >= care.rest(directories) {
            self.full_scan(policy)?;
            changed = true;
        }
        if changed {
            self.near_cache.save(&self.near);
        }
        if self.near.scan.was_cut {
            Err(SecretsError::TooManyDirectories { project: self.root.clone() })
        } else {
            Ok(())
        }
    }

    fn full_scan(&mut self, policy: &Policy) -> Result<(), SecretsError> {
        let whole = self.whole.get_or_insert_with(|| self.whole_cache.load());
        if whole.update(&self.root, policy, MAX_DIRECTORIES)? {
            self.whole_cache.save(whole);
        }
        self.near.scan = Scan {
            time: now(),
            directories: whole.len().try_into().unwrap_or(u32::MAX),
            files: whole.secret_files().map(Into::into).collect(),
            was_cut: !whole.is_complete(),
        };
        Ok(())
    }

    /// Keeps a secret file in sight that may be made before the next full scan.
    pub(super) fn expect(&mut self, file: &Path) {
        let Ok(file) = file.strip_prefix(&self.root).map(Path::as_os_str) else { return };
        if self.near.scan.directories > 0 && !self.near.named.iter().any(|named| named == file) {
            self.near.named.truncate(MAX_NAMED - 1);
            self.near.named.insert(0, file.into());
            self.near_cache.save(&self.near);
        }
    }

    /// Some may not exist, and some come twice.
    pub(super) fn files(&self) -> impl Iterator<Item = PathBuf> {
        let far = self.near.scan.files.iter().chain(&self.near.named).map(PathBuf::from);
        self.near.tree.secret_files().chain(far).map(|file| self.root.join(file))
    }
}
