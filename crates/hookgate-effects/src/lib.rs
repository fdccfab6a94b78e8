//! What a tool call would read, write, delete, run and fetch. Nothing is executed to find out.
#![expect(missing_docs, reason = "the interface is being cut down")]

mod action;
mod analysis;
mod budget;
mod disk;
mod effects;
mod exposure;
mod files;
mod gap;
mod inline;
mod limits;
mod made;
mod process;
mod programs;
pub mod repository;
mod run;
mod scripts;
mod shell;
mod site;
mod syntax;
mod transfer;
mod word_list;
mod work;

use std::fmt;

pub use action::{Action, Search};
pub use analysis::Analysis;
pub use files::{Extent, Resolver, Target, Walk, is_within, small_text};
pub use gap::{NAME, UNKNOWN_TEXT, has_gap, shown};
pub use made::{Authorship, Made, birth};
pub use run::Run;
pub use site::{Roots, Site};
pub use word_list::WordList;

/// One thing that a call would do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    File(Access, Target),
    /// The text of a file that is read gets out: `into` a file of the workspace, by its real path,
    /// or else to the model, the network, git or any other file.
    Reveal {
        source: Target,
        into: Option<String>,
    },
    /// What would be discarded that git could not bring back, in words.
    LosesWork(String),
    /// A worktree is made at this real path.
    Worktree(String),
    Run(Run),
    /// A request to this host.
    Fetch(String),
    /// Text from the network is run as code by this program.
    RunDownload(String),
    /// Something that cannot be worked out, and why.
    Unknown(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
    Delete,
}

impl Effect {
    /// Whether it follows from other effects of the call, so that allowing those allows it.
    pub fn is_implied(&self) -> bool {
        match self {
            Self::Reveal { .. } | Self::LosesWork(_) | Self::Worktree(_) => true,
            Self::Run(run) => run.implied,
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
            Self::Reveal { source, into: None } => write!(formatter, "reveal {source}"),
            Self::Reveal { source, into: Some(file) } => {
                write!(formatter, "copy {source} into {}", shown(file))
            }
            Self::LosesWork(loss) => formatter.write_str(loss),
            Self::Worktree(path) => write!(formatter, "add the worktree {}", shown(path)),
            Self::Run(run) => write!(formatter, "run {run}"),
            Self::Fetch(host) => write!(formatter, "fetch {}", shown(host)),
            Self::RunDownload(program) => {
                write!(formatter, "run a download with {}", shown(program))
            }
            Self::Unknown(cause) => write!(formatter, "cannot tell: {cause}"),
        }
    }
}
