//! Databases, containers and the like that a command makes for itself, and may therefore throw away.
//!
//! In `createdb trial && pytest && dropdb trial`, nothing of the user's is lost. A run that only
//! touches such a thing gets the option [`SCRATCH_OPTION`], which the built-in rules make an
//! exception for.
//!
//! Creating fails if the name is taken. So the shell follows both outcomes, and in
//! `createdb shop; dropdb shop` the second command may well meet the user's own database.

use crate::{WordList, gap};

/// No program has an option of this form, so nobody types it by accident.
pub(crate) const SCRATCH_OPTION: &str = "--{scratch}";

static SCRATCH_NAMES: WordList = WordList::new(include_str!("data/services.txt"), "scratch-names");

/// Something outside the file system that a command can create.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Resource {
    Database {
        /// The machine, host and port. It is empty for this machine's usual server.
        server: String,
        name: String,
    },
    /// A container with this name, and without volumes.
    Container(String),
    /// A port of this machine that such a container has published.
    Port(String),
    /// What a `create` subcommand makes, such as a namespace.
    Object {
        /// The program, and the cluster or project.
        scope: String,
        /// The subcommand's other arguments.
        words: Vec<String>,
    },
}

impl Resource {
    /// Whether it can be told from others. Two unknown names may differ, though they look alike.
    pub(crate) fn is_identified(&self) -> bool {
        match self {
            Self::Database { server, name } => {
                !server.contains(gap::is_open) && !name.contains(gap::is_open)
            }
            Self::Container(name) | Self::Port(name) => !name.contains(gap::is_open),
            Self::Object { scope, words } => !(words.concat() + scope).contains(gap::is_open),
        }
    }

    /// Whether its name, such as `shop_test` or `run_$$`, says that one which is already there is
    /// only left over from an earlier try.
    pub(crate) fn has_scratch_name(&self) -> bool {
        match self {
            Self::Database { name, .. } | Self::Container(name) => is_scratch_name(name),
            Self::Object { words, .. } => words.iter().any(|word| is_scratch_name(word)),
            Self::Port(_) => false,
        }
    }
}

pub(crate) fn is_scratch_name(name: &str) -> bool {
    let lower_case = name.to_lowercase();
    let words = lower_case.split(|c: char| !c.is_alphanumeric());
    let mut stems =
        words.map(|word| word.trim_end_matches(char::is_numeric).trim_end_matches("db"));
    name.contains(gap::NAME) || stems.any(|stem| SCRATCH_NAMES.contains(stem))
}
