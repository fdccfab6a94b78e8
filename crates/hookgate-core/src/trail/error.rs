//! Why the trail could not be written or read.

use std::io;
use std::path::{Path, PathBuf};

use super::format::line::VERSION;
use crate::store::with_advice;

/// Why the trail could not be written or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A record could not be appended.
    #[error("cannot write the trail: {} (`{}`)", with_advice(cause), path.display())]
    #[non_exhaustive]
    Write {
        /// The file or directory.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file could not be read.
    #[error("cannot read `{}`: {cause}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file or directory.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A later release wrote the file.
    #[error(
        "`{}` is in format version {version}, and this hookgate reads version {VERSION}: upgrade it",
        path.display()
    )]
    #[non_exhaustive]
    Version {
        /// The file.
        path: PathBuf,
        /// The version that it names.
        version: u64,
    },
    /// Text that was given as a pattern of paths is not one.
    #[error("{0}")]
    NotAPattern(String),
    /// Text that was given as a head is not one.
    #[error("a head is 64 hexadecimal digits, as `hookgate run` and `hookgate verify` print it")]
    NotAHead,
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Write { path: path.into(), cause }
    }

    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Read { path: path.into(), cause }
    }
}
