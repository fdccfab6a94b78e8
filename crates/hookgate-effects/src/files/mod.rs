//! The files that an effect is aimed at.

mod mounts;
mod names;
mod needle;
mod resolve;
mod selection;
mod visibility;
mod walk;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub(super) use mounts::mounted_beneath;
pub(super) use names::{on_disk, spelled};
pub(super) use needle::{Needle, Syntax, from_posix};
pub use resolve::Resolver;
pub(super) use resolve::{base_name, join, normalize};
pub(super) use selection::{Filter, Selection, wildcard};
pub(super) use visibility::{FD_IGNORES, GIT_IGNORES, RIPGREP_IGNORES, Visibility};
pub(super) use walk::Entry;
pub use walk::Walk;

use super::{gap, limits};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    /// The path as the call spells it, made absolute. It starts with a gap if that is impossible.
    pub named: String,
    /// The path with its symbolic links followed.
    pub real: String,
    pub extent: Extent,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// The path alone.
    One,
    /// The path and, if it is a directory, the selected files beneath it.
    Tree(Arc<Selection>),
    /// The selected files beneath the path, but not the path.
    Beneath(Arc<Selection>),
}

impl Extent {
    pub(super) fn tree() -> Self {
        Self::Tree(Arc::default())
    }
}

impl Target {
    pub fn is_resolved(&self) -> bool {
        self.real.starts_with('/')
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = gap::shown(&self.real);
        match self.extent {
            Extent::One => write!(formatter, "{path}")?,
            Extent::Tree(_) if on_disk(&self.real).is_file() => write!(formatter, "{path}")?,
            Extent::Tree(_) => write!(formatter, "{path} recursively")?,
            Extent::Beneath(_) => write!(formatter, "files under {path}")?,
        }
        if self.named != self.real {
            write!(formatter, " (through {})", gap::shown(&self.named))?;
        }
        Ok(())
    }
}

/// Whether `path` is `directory` or lies beneath it.
pub fn is_within(path: &str, directory: &str) -> bool {
    let rest = path.strip_prefix(directory.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The text of a file that is small enough to try a pattern on.
pub fn small_text(path: &Path) -> Option<String> {
    text_up_to(path, limits::SEARCHED_BYTES)
}

pub(super) fn text_up_to(path: &Path, most_bytes: u64) -> Option<String> {
    // Opening a named pipe would wait for its writer.
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= most_bytes)?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(most_bytes).read_to_end(&mut bytes).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
