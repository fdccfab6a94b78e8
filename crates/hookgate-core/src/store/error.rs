//! Why a stored file could not be used, and what the user can do about it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{error, fmt};

const FULL_DISK: &str = "the disk is full; free some space in a terminal of your own, as with \
    `hookgate undo --clear` or `hookgate prune --before '30 days'`";

/// Why a file of hookgate's state could not be read or written.
///
/// The message gives the remedy before the path, because a terminal may cut it short.
#[derive(Debug)]
pub struct StateError {
    path: PathBuf,
    problem: Problem,
}

#[derive(Debug)]
enum Problem {
    Io(io::Error),
    Damaged { cause: String, remedy: Option<&'static str> },
    Newer { version: u32 },
}

impl StateError {
    pub(crate) fn io(path: &Path, cause: io::Error) -> Self {
        Self { path: path.into(), problem: Problem::Io(cause) }
    }

    pub(crate) fn damaged(path: &Path, cause: impl fmt::Display) -> Self {
        let problem = Problem::Damaged { cause: cause.to_string(), remedy: None };
        Self { path: path.into(), problem }
    }

    pub(crate) fn newer(path: &Path, version: u32) -> Self {
        Self { path: path.into(), problem: Problem::Newer { version } }
    }

    /// Says what to do about the damage, if this is an error of damage.
    pub(super) fn with_remedy(mut self, advice: &'static str) -> Self {
        if let Problem::Damaged { remedy, .. } = &mut self.problem {
            *remedy = Some(advice);
        }
        self
    }

    /// Whether the file is there and cannot be understood.
    pub fn is_damage(&self) -> bool {
        matches!(self.problem, Problem::Damaged { .. })
    }

    /// Whether a newer hookgate wrote the file.
    pub fn is_newer(&self) -> bool {
        matches!(self.problem, Problem::Newer { .. })
    }

    /// Whether there was no room to write the file.
    pub fn is_disk_full(&self) -> bool {
        matches!(&self.problem, Problem::Io(cause) if is_disk_full(cause))
    }
}

impl fmt::Display for StateError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.display();
        match &self.problem {
            Problem::Io(cause) if is_disk_full(cause) => {
                write!(formatter, "{FULL_DISK} (cannot write `{path}`)")
            }
            Problem::Io(cause) => write!(formatter, "cannot use the state in `{path}`: {cause}"),
            Problem::Damaged { cause, remedy: Some(remedy) } => {
                write!(formatter, "a stored file is damaged; {remedy} (`{path}`: {cause})")
            }
            Problem::Damaged { cause, remedy: None } => {
                write!(formatter, "`{path}` is damaged: {cause}")
            }
            Problem::Newer { version } => write!(
                formatter,
                "a newer hookgate has written the state; upgrade this one, and restart what runs \
                 it (`{path}` has version {version})"
            ),
        }
    }
}

impl error::Error for StateError {}

impl From<StateError> for io::Error {
    fn from(error: StateError) -> Self {
        match &error.problem {
            Problem::Io(cause) => Self::new(cause.kind(), error),
            Problem::Damaged { .. } | Problem::Newer { .. } => {
                Self::new(ErrorKind::InvalidData, error)
            }
        }
    }
}

/// The text of `cause`, which for a full disk says how to free space.
pub(crate) fn with_advice(cause: &io::Error) -> String {
    if is_disk_full(cause) { FULL_DISK.into() } else { cause.to_string() }
}

pub(crate) fn is_disk_full(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
}
