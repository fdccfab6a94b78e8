//! A program with its arguments, as a `run` rule sees it.

use std::collections::BTreeMap;
use std::fmt;

use crate::programs::{Behaviour, FileReach, Profile};
use crate::text::{Text, abridged};

/// A program that a call would start. One that is started through `sudo`, `sh -c` or the like is a
/// run of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    /// The program's name without its directory.
    pub program: Text,
    /// The arguments, as the shell would expand them.
    pub args: Vec<Text>,
    /// Where in `args` the subcommand stands, behind the global options.
    pub subcommand: usize,
    /// The options as they are written, and every other known spelling of them.
    pub options: Vec<Text>,
    /// The value of each option that is known to take one, under each of its spellings.
    pub values: Vec<(&'static str, Text)>,
    /// Where in `args` such values stand alone.
    pub value_positions: Vec<usize>,
    /// Whether a path, a changed environment or a global option could make it another program
    /// than its name suggests. An `allow` rule does not cover such a run.
    pub altered: bool,
    /// Whether it is not written in the call as such, but found in a script on disk, in a command for
    /// another machine, or in what a program is told to do.
    pub implied: bool,
    /// The directory that it works in.
    pub cwd: Text,
    pub(crate) environment: Environment,
    pub(crate) profile: Profile,
}

/// How a command changes the session's environment for one program.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Environment {
    /// `None` for a variable that is unset.
    pub(crate) changed: BTreeMap<String, Option<Text>>,
    pub(crate) others: OtherVariables,
}

/// What became of the variables that a command does not name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum OtherVariables {
    #[default]
    Inherited,
    Cleared,
    /// A file was loaded, which may set any of them.
    Unknown,
}

impl Run {
    /// A run of the program with this name and no arguments, to ask what the table says of it.
    pub fn of_program(name: &str) -> Self {
        let program = Text::literal(name);
        Self { profile: Profile::of_program(program.marked()), program, ..Self::default() }
    }

    /// The first argument after the global options, as `push` is in `git -C app push`. `None` if
    /// there is none, or it has a gap.
    pub fn subcommand_name(&self) -> Option<&str> {
        self.args.get(self.subcommand)?.known()
    }

    /// Whether an option such as `--force` is given, in any known spelling.
    pub fn has_option(&self, option: &str) -> bool {
        self.options.iter().any(|given| given == option)
    }

    /// What the command does to a variable for this program. `None` if it leaves it as the session
    /// has it, and `Some(None)` if it unsets it.
    pub fn var(&self, name: &str) -> Option<Option<Text>> {
        match (self.environment.changed.get(name), self.environment.others) {
            (Some(value), _) => Some(value.clone()),
            (None, OtherVariables::Inherited) => None,
            (None, OtherVariables::Cleared) => Some(None),
            (None, OtherVariables::Unknown) => Some(Some(Text::unknown())),
        }
    }

    /// Whether it may change files that none of the call's effects names, as a build or `tar` may.
    pub fn may_change_unnamed_files(&self) -> bool {
        self.altered || self.profile.reach != FileReach::NamedFiles
    }

    /// Whether it is a script, a build or an unknown program, and so may do anything. Git's hooks
    /// do not count.
    pub fn runs_code(&self) -> bool {
        self.profile.reach == FileReach::Anything
    }

    /// Whether it may save its arguments in a file that no effect names, as `npm config set` does.
    /// Git saves only settings in this way: a commit's message replaces nothing.
    pub fn may_save_arguments(&self) -> bool {
        self.does(Behaviour::SavesArguments)
            || (self.profile.reach != FileReach::NamedFiles && self.program != "git")
    }

    /// Whether others get to see its arguments, as with a commit's message or an issue's text.
    pub fn publishes_arguments(&self) -> bool {
        self.profile.is_sender
    }

    /// Whether the table of programs says this of it.
    pub fn does(&self, behaviour: Behaviour) -> bool {
        self.profile.behaviours.contains(&behaviour)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = self.program.as_str().to_owned();
        for arg in self.args.iter().map(Text::as_str) {
            let quote = if arg.is_empty() || arg.contains(char::is_whitespace) { "'" } else { "" };
            line.extend([" ", quote, arg, quote]);
        }
        formatter.write_str(&abridged(&line))
    }
}
