//! What a tool call would read, write, delete, run and fetch. Nothing is executed to find out.

mod action;
mod analysis;
mod budget;
mod disk;
mod effects;
mod files;
mod gap;
mod inline;
mod limits;
mod process;
mod programs;
mod run;
mod shell;
mod syntax;
mod transfer;

use std::fmt;

pub(crate) use action::{Action, Search};
pub(crate) use analysis::Analysis;
pub(crate) use files::{Extent, Resolver, Target, Walk, is_within};
pub(crate) use gap::{NAME, has_gap, shown};
pub(crate) use run::Run;

pub(crate) use crate::agent::claude::tools::uses_field;

/// One thing that a call would do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    File(Access, Target),
    Run(Run),
    /// A request to this host.
    Fetch(String),
    /// Text from the network is run as code by this program.
    RunDownload(String),
    /// Something that cannot be worked out, and why.
    Unknown(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
    Delete,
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
            Self::Run(run) => write!(formatter, "run {run}"),
            Self::Fetch(host) => write!(formatter, "fetch {}", shown(host)),
            Self::RunDownload(program) => {
                write!(formatter, "run a download with {}", shown(program))
            }
            Self::Unknown(cause) => write!(formatter, "cannot tell: {cause}"),
        }
    }
}
