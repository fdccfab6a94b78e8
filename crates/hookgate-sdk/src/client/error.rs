//! Why a session could not start or go on.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use super::OptionError;
use super::inbox::MAX_UNREAD;
use super::process::Exit;
use crate::hook::{HookError, MatcherError};
use crate::protocol::{LineTooLong, MAX_LINE};

/// Why a session could not start or go on.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Claude Code is not installed, or not at the path that was given.
    #[error(
        "cannot find Claude Code at `{program}`; install it with \
         `npm install -g @anthropic-ai/claude-code`, or set HOOKGATE_CLAUDE to its path"
    )]
    #[non_exhaustive]
    NotFound {
        /// What was looked for.
        program: PathBuf,
    },
    /// A process could not be started.
    #[error("cannot start `{program}`")]
    #[non_exhaustive]
    Start {
        /// The program.
        program: PathBuf,
        /// What the system said.
        source: Arc<io::Error>,
    },
    /// A matcher would not do what it says.
    #[error(transparent)]
    Matcher(#[from] MatcherError),
    /// An option is wrong, or would switch the hooks off.
    #[error(transparent)]
    Options(#[from] OptionError),
    /// The gate cannot be had, for instance because its policy is broken.
    #[error(transparent)]
    Guard(Arc<dyn std::error::Error + Send + Sync>),
    /// The system gave no temporary file, pipe or thread.
    #[error("cannot set the session up")]
    System(#[source] Arc<io::Error>),
    /// Claude Code refused a request. If that is `initialize`, the session does not start.
    #[error("Claude Code refused `{request}`: {reason}")]
    #[non_exhaustive]
    Refused {
        /// The request's subtype.
        request: &'static str,
        /// The reason that was given.
        reason: String,
    },
    /// Claude Code did not answer a request.
    #[error("Claude Code did not answer `{request}` within {waited:?}")]
    #[non_exhaustive]
    Unanswered {
        /// The request's subtype.
        request: &'static str,
        /// How long it was waited for.
        waited: Duration,
    },
    /// Claude Code ended while it was still needed.
    #[error("Claude Code ended early ({}){}", ending(*status), advice(stderr))]
    #[non_exhaustive]
    Exited {
        /// How it ended, if that is known.
        status: Option<ExitStatus>,
        /// The last of what it wrote to stderr.
        stderr: String,
    },
    /// Claude Code sent a line that is too long, and the session was ended.
    #[error("Claude Code sent a line of more than {} MiB", MAX_LINE >> 20)]
    LineTooLong,
    /// Too many messages were left unread, and the session was ended.
    #[error("more than {} MiB of messages were left unread; read the response", MAX_UNREAD >> 20)]
    Unread,
    /// The client has been closed or dropped.
    #[error("the session has been closed")]
    Closed,
}

impl From<Exit> for Error {
    fn from(Exit { status, stderr }: Exit) -> Self {
        Self::Exited { status, stderr }
    }
}

impl From<LineTooLong> for Error {
    fn from(_: LineTooLong) -> Self {
        Self::LineTooLong
    }
}

impl Error {
    #[doc(hidden)]
    pub fn guard(error: impl Into<HookError>) -> Self {
        Self::Guard(error.into().into())
    }

    pub(crate) fn system(error: io::Error) -> Self {
        Self::System(error.into())
    }

    pub(super) fn starting(program: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Start { program: program.into(), source: source.into() }
    }
}

fn ending(status: Option<ExitStatus>) -> String {
    status.map_or_else(|| "it closed its output".into(), |status| status.to_string())
}

fn advice(stderr: &str) -> String {
    let advice = "; run it by hand with the same options to check its version and login";
    match stderr.trim() {
        "" => advice.into(),
        said => format!("{advice}. It said:\n{said}"),
    }
}
