//! Why values could not be learnt.

use std::io;
use std::path::PathBuf;

use hookgate_mask::FileError;
use rustix::io::Errno;

use super::index::MAX_DIRECTORIES;
use crate::policy::LISTED_ENTRIES;

/// Why some secrets are not known, so that no output can be called safe.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SecretsError {
    /// A secret file cannot be used.
    #[error("{0}; if it holds no secrets, match it with a rule that says `secret = false`")]
    File(FileError),
    /// A directory could not be searched for secret files.
    #[error("cannot search `{}` for secret files: {cause}", directory.display())]
    #[non_exhaustive]
    Unlisted {
        /// The directory.
        directory: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// What is remembered of values whose files are gone cannot be read.
    #[error("{0}")]
    Memory(String),
    /// The project is too large to search.
    #[error(
        "`{}` has more than {MAX_DIRECTORIES} directories to search for secret files; work in a \
         smaller project, or set `mask_secrets = false`",
        project.display()
    )]
    #[non_exhaustive]
    TooManyDirectories {
        /// The project's root.
        project: PathBuf,
    },
    /// A directory of secret files outside the project is too large to search.
    #[error(
        "`{}` has more than {LISTED_ENTRIES} entries to search for secret files; name those files \
         in their rule, or say `secret = false` there",
        directory.display()
    )]
    #[non_exhaustive]
    TooManyEntries {
        /// The directory that a rule names.
        directory: PathBuf,
    },
}

/// Whether the agent's commands would meet the same error. Any other may be gone in a moment.
pub(super) fn is_out_of_reach(error: &io::Error) -> bool {
    let lasting =
        [Errno::NOENT, Errno::NOTDIR, Errno::ACCESS, Errno::PERM, Errno::LOOP, Errno::NAMETOOLONG];
    Errno::from_io_error(error).is_some_and(|errno| lasting.contains(&errno))
}
