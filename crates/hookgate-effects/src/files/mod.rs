//! The files that an effect is aimed at.

mod mounts;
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
pub(super) use needle::{Needle, RegexSyntax, from_posix};
pub(crate) use resolve::Resolver;
pub use resolve::real_path;
pub(super) use resolve::{base_name, join, normalize};
pub use selection::Selection;
pub(super) use selection::{Filter, wildcard};
pub(super) use visibility::{FD_IGNORES, GIT_IGNORES, RIPGREP_IGNORES, Visibility};
pub use walk::Walk;
pub(super) use walk::WalkEntry;

use super::{Text, limits};
pub(crate) use crate::gap::on_disk;

/// The file, or the tree of files, that an effect is aimed at.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    /// The path as the call spells it, made absolute. It starts with a gap if that is impossible.
    pub named: Text,
    /// The path with its symbolic links followed.
    pub real: Text,
    /// Whether it is the path alone, or also what lies beneath it.
    pub extent: Extent,
    /// Whether a write only adds to the file's end, as `>>` does.
    pub only_appends: bool,
}

/// How far beneath its path a [`Target`] reaches. A [`Walk`] finds the files.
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
    /// A target from the marked strings of its two paths.
    pub(crate) fn new(named: impl Into<String>, real: impl Into<String>, extent: Extent) -> Self {
        let (named, real) = (Text::from_marked(named), Text::from_marked(real));
        Self { named, real, extent, only_appends: false }
    }

    /// Whether it is known where the path starts. A later part may still be a gap.
    pub fn is_resolved(&self) -> bool {
        self.real.as_path().is_absolute()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = &self.real;
        match self.extent {
            Extent::One => write!(formatter, "{path}")?,
            Extent::Tree(_) if path.as_path().is_file() => write!(formatter, "{path}")?,
            Extent::Tree(_) => write!(formatter, "{path} recursively")?,
            Extent::Beneath(_) => write!(formatter, "files under {path}")?,
        }
        if self.named != self.real {
            write!(formatter, " (through {})", self.named)?;
        }
        Ok(())
    }
}

/// Whether `path` is `directory` or lies beneath it.
pub(crate) fn is_within(path: &str, directory: &str) -> bool {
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

/// Whether the command would meet the same error and go on, unlike a full table of open files or a
/// failing disk, after which it is not known what the command will find.
pub(crate) fn is_out_of_reach(error: &std::io::Error) -> bool {
    use std::io::ErrorKind::{
        InvalidFilename, InvalidInput, NotADirectory, NotFound, PermissionDenied,
    };
    // Rust has no stable name for a loop of links.
    let is_loop = error.raw_os_error() == Some(if cfg!(target_os = "linux") { 40 } else { 62 });
    is_loop
        || matches!(
            error.kind(),
            NotFound | NotADirectory | PermissionDenied | InvalidFilename | InvalidInput
        )
}
