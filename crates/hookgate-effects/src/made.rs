//! What a session has itself put on disk, which it may take away again unasked.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{fmt, fs};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Access, Effect, Extent, limits};

/// How far the time of a new file may lag behind the clock.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// Knows which files a session has made.
pub trait Authorship: fmt::Debug + Sync {
    /// Whether the session has made the file at this real path.
    fn holds(&self, path: &Path) -> bool;
}

/// The paths that did not exist when a call was about to write them, and when that was. A path may
/// hold a secret, so each stands as its digest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Made(BTreeMap<String, SystemTime>);

impl Made {
    /// Whether a call that is about to run would make anything.
    pub fn is_news(effects: &[Effect]) -> bool {
        new_paths(effects).next().is_some()
    }

    /// Notes what a call that is about to run would make.
    pub fn note(&mut self, effects: &[Effect]) {
        let (now, room) = (SystemTime::now(), limits::MADE_PATHS.saturating_sub(self.0.len()));
        self.0.extend(new_paths(effects).take(room).map(|path| (digest(path), now)));
    }
}

impl Authorship for Made {
    /// A file that the session only moved there is older than the note of its new place.
    fn holds(&self, path: &Path) -> bool {
        let Some(noted) = path.ancestors().find_map(|path| self.0.get(&digest(path))) else {
            return false;
        };
        birth(path).is_some_and(|born| born + CLOCK_TICK >= *noted)
    }
}

/// When the file at `path` was made or, where the file system does not say, last changed.
pub fn birth(path: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(path).and_then(|file| file.created().or(file.modified())).ok()
}

fn digest(path: &Path) -> String {
    const_hex::encode(&Sha256::digest(path.as_os_str().as_encoded_bytes())[..16])
}

/// For each write, the topmost directory that it makes, or else its new file.
fn new_paths(effects: &[Effect]) -> impl Iterator<Item = &Path> {
    effects.iter().filter_map(|effect| {
        let Effect::File(Access::Write, target) = effect else { return None };
        let is_missing = |path: &&Path| fs::symlink_metadata(path).is_err();
        let top = Path::new(&target.real).ancestors().take_while(is_missing).last()?;
        let is_plain = target.extent == Extent::One
            && target.real.known_ancestor().is_some_and(|known| known.starts_with(top));
        is_plain.then_some(top)
    })
}
