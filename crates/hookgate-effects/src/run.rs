//! A program with its arguments, as a `run` rule sees it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::gap;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    /// The program's name without its directory.
    pub program: String,
    pub args: Vec<String>,
    /// Where in `args` the subcommand stands, behind the global options.
    pub subcommand: usize,
    /// The options as they are written, and every other known spelling of them.
    pub options: BTreeSet<String>,
    /// The value of each option that is known to take one, under each of its spellings.
    pub values: Vec<(&'static str, String)>,
    /// Where in `args` such values stand alone.
    pub value_positions: Vec<usize>,
    /// Whether a path, a changed environment or a global option could make it another program
    /// than its name suggests. An `allow` rule does not cover such a run.
    pub altered: bool,
    /// Whether it is not written in the call as such, but found in a script on disk, in a command for
    /// another machine, or in what a program is told to do.
    pub implied: bool,
    /// The directory that it works in, perhaps with gaps.
    pub cwd: String,
    pub(crate) environment: Environment,
}

/// How a command changes the session's environment for one program.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Environment {
    /// `None` for a variable that is unset.
    pub(crate) changed: BTreeMap<String, Option<String>>,
    pub(crate) others: Others,
}

/// What became of the variables that a command does not name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Others {
    #[default]
    Inherited,
    Cleared,
    /// A file was loaded, which may set any of them.
    Unknown,
}

impl Run {
    /// What the command does to a variable for this program. `None` if it leaves it as the session
    /// has it, and `Some(None)` if it unsets it. A value may hold gaps.
    pub fn var(&self, name: &str) -> Option<Option<&str>> {
        match (self.environment.changed.get(name), self.environment.others) {
            (Some(value), _) => Some(value.as_deref()),
            (None, Others::Inherited) => None,
            (None, Others::Cleared) => Some(None),
            (None, Others::Unknown) => Some(Some(gap::UNKNOWN_TEXT)),
        }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = self.program.clone();
        for arg in &self.args {
            let quote = if arg.is_empty() || arg.contains(char::is_whitespace) { "'" } else { "" };
            line.extend([" ", quote, arg, quote]);
        }
        formatter.write_str(&gap::shown(&line))
    }
}
