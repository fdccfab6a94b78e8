//! What comes out of an analysis.

use std::fmt;

use crate::{Excerpt, Loss, Outgoing, Run, Target, Text};

/// One thing that a call would do. It displays as words that follow "this call would".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Files are read, written or deleted.
    File(Access, Target),
    /// The text of a file that is read gets out. A file that is only loaded, counted or tested is
    /// read but not revealed.
    Reveal {
        /// The files that are read.
        source: Target,
        /// The real path of the workspace's file that the text is copied into. With `None` it goes
        /// to the model, the network or any other file.
        into: Option<Text>,
        /// The lines of each file that get out.
        excerpt: Box<Excerpt>,
    },
    /// What would be discarded that git could not bring back.
    LosesWork(Loss),
    /// A version of a file is staged, committed or pushed.
    IntoGit(Outgoing),
    /// A worktree is made at this real path.
    Worktree(Text),
    /// A program is started.
    Run(Run),
    /// A request goes to this host.
    Fetch(Text),
    /// Text from the network is run as code by this program.
    RunDownload(Text),
    /// Something that cannot be worked out, and why.
    Unknown(String),
    /// The command is not valid shell, for this reason. What stands before the error is among the
    /// effects, since the shell may run that. For the rest there is an [`Unknown`](Self::Unknown).
    SyntaxError(String),
}

/// What is done to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Its content is read.
    Read,
    /// It is made or changed.
    Write,
    /// It is removed, or moved away.
    Delete,
}

impl Effect {
    /// Whether it follows from other effects of the call, so that allowing those allows it.
    pub fn is_implied(&self) -> bool {
        match self {
            Self::Reveal { .. }
            | Self::LosesWork(_)
            | Self::IntoGit(_)
            | Self::Worktree(_)
            | Self::SyntaxError(_) => true,
            Self::Run(run) => run.implied,
            _ => false,
        }
    }

    /// Whether it may change files that no effect of the call names, as a script or a build may.
    pub fn may_change_unnamed_files(&self) -> bool {
        match self {
            Self::Run(run) => run.may_change_unnamed_files(),
            Self::File(Access::Write | Access::Delete, target) => !target.is_resolved(),
            Self::RunDownload(_) | Self::Unknown(_) => true,
            _ => false,
        }
    }
}

impl fmt::Display for Access {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Delete => "delete",
        })
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(access, target) => write!(formatter, "{access} {target}"),
            Self::Reveal { source, into: None, .. } => write!(formatter, "reveal {source}"),
            Self::Reveal { source, into: Some(file), .. } => {
                write!(formatter, "copy {source} into {file}")
            }
            Self::LosesWork(loss) => loss.fmt(formatter),
            Self::IntoGit(version) => version.fmt(formatter),
            Self::Worktree(path) => write!(formatter, "add the worktree {path}"),
            Self::Run(run) => write!(formatter, "run {run}"),
            Self::Fetch(host) => write!(formatter, "fetch {host}"),
            Self::RunDownload(program) => write!(formatter, "run a download with {program}"),
            Self::Unknown(cause) => write!(formatter, "cannot tell: {cause}"),
            Self::SyntaxError(cause) => write!(formatter, "stop at a syntax error: {cause}"),
        }
    }
}
