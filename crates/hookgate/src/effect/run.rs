//! A program with its arguments, as a `run` rule sees it.

use std::collections::BTreeSet;
use std::fmt;

use super::gap;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Run {
    /// The program's name without its directory.
    pub(crate) program: String,
    pub(crate) args: Vec<String>,
    /// Where in `args` the subcommand stands, behind the global options.
    pub(crate) subcommand: usize,
    /// The options as they are written, and every other known spelling of them.
    pub(crate) options: BTreeSet<String>,
    /// Whether a path, a changed environment or a global option could make it another program
    /// than its name suggests. An `allow` rule does not cover such a run.
    pub(crate) altered: bool,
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
