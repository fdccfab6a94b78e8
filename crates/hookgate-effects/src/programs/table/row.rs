//! The table of what programs do with their arguments.
//!
//! A row is `names: words`, and goes on in indented lines. `git/push` names a subcommand, and
//! `git/*` any that has no row.
//!
//! | Word | Means |
//! |---|---|
//! | `role` | the next operand has this [`Role`] |
//! | `role...` | so have all further operands |
//! | `-f,--force` | the spellings of one option |
//! | `-o,--output=role` | an option with a value |
//! | `-i~role` | an option whose value, if any, is attached |
//! | `--arg==role` | an option with a name and then a value |
//! | `-r>role` | an option that gives the repeated operands another role |
//! | `prints:kind` | what the output is: see [`Prints`] |
//! | `is:kind` | what it does with text that it is given: see [`TextHandling`] |
//! | `reach:named`, `reach:files` | what it may change, if not anything: see [`FileReach`] |
//! | `does:name` | it has this [`Behaviour`]; with `does:name(-p)`, only if that option is given |
//! | `like:name/sub` | it is that program under another name |
//! | `@name` | the handler of that name, in a family's `mod.rs`, does the rest |

use super::profile::{BEHAVIOURS, Behaviour, FileReach, REACHES};
use super::role::{ROLES, Role};

const TABLE: &str = concat!(
    include_str!("files.txt"),
    include_str!("runners.txt"),
    include_str!("services.txt"),
    include_str!("git.txt"),
);

/// What is known of a program's output.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Prints {
    /// Something made from its input.
    #[default]
    Derived,
    /// Its input, or some lines of it.
    Input,
    /// A harmless name or number.
    Name,
    /// Text that is as trusted as a script on disk.
    Script,
    Download,
    Nothing,
}

const PRINTS: [(&str, Prints); 5] = [
    ("input", Prints::Input),
    ("name", Prints::Name),
    ("script", Prints::Script),
    ("download", Prints::Download),
    ("nothing", Prints::Nothing),
];

/// What a program does with the text that it is given.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum TextHandling {
    /// It uses a value in its arguments, and may show anything else.
    #[default]
    Other,
    /// Its input goes nowhere but to its output.
    Filter,
    /// A filter that picks values out of lines.
    Picker,
    /// It publishes its arguments.
    Sender,
}

const TEXT_HANDLINGS: [(&str, TextHandling); 3] = [
    ("filter", TextHandling::Filter),
    ("picker", TextHandling::Picker),
    ("sender", TextHandling::Sender),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Takes {
    Nothing,
    Value(Role),
    Attached(Role),
    NamedValue(Role),
    Switch(Role),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Flag {
    /// Its spellings, with commas between them.
    pub(crate) names: &'static str,
    pub(crate) takes: Takes,
}

/// One row.
#[derive(Default)]
pub(crate) struct Row {
    pub(crate) operands: Vec<Role>,
    pub(crate) repeated: Option<Role>,
    flags: Vec<Flag>,
    pub(crate) prints: Prints,
    pub(crate) text_handling: TextHandling,
    pub(crate) reach: Option<FileReach>,
    /// Each with the option that it depends on, if any.
    pub(crate) behaviours: Vec<(Behaviour, Option<&'static str>)>,
    pub(crate) like: Option<&'static str>,
    pub(crate) handler: Option<&'static str>,
}

impl Flag {
    pub(crate) fn spellings(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(',')
    }
}

impl Row {
    pub(crate) fn of(name: &str) -> Option<Self> {
        if name.is_empty() || name.contains([' ', '\n', ':']) {
            return None;
        }
        memchr::memmem::find_iter(TABLE.as_bytes(), name).find_map(|at| {
            let (before, after) = (&TABLE[..at], &TABLE[at + name.len()..]);
            if !before.ends_with([' ', '\n']) || !after.starts_with([' ', ':']) {
                return None;
            }
            let line = before.rsplit('\n').next()?;
            let is_name = !line.starts_with([' ', '#']) && !line.contains(':');
            is_name.then(|| Self::parse(after.split_once(':')?.1))?
        })
    }

    /// The row that `text` starts with, after its names.
    fn parse(text: &'static str) -> Option<Self> {
        let mut row = Self::default();
        let lines =
            text.trim_start_matches('\n').split('\n').take_while(|line| line.starts_with(' '));
        for word in lines.flat_map(str::split_ascii_whitespace) {
            if word.starts_with('-') {
                row.flags.push(flag(word)?);
            } else if let Some(name) = word.strip_prefix('@') {
                row.handler = Some(name);
            } else if let Some(kind) = word.strip_prefix("is:") {
                row.text_handling = named(&TEXT_HANDLINGS, kind)?;
            } else if let Some(reach) = word.strip_prefix("reach:") {
                row.reach = Some(named(&REACHES, reach)?);
            } else if let Some(behaviour) = word.strip_prefix("does:") {
                let (name, option) = match behaviour.split_once('(') {
                    Some((name, option)) => (name, Some(option.strip_suffix(')')?)),
                    None => (behaviour, None),
                };
                row.behaviours.push((named(BEHAVIOURS, name)?, option));
            } else if let Some(name) = word.strip_prefix("like:") {
                row.like = Some(name);
            } else if let Some(kind) = word.strip_prefix("prints:") {
                row.prints = named(&PRINTS, kind)?;
            } else if let Some(role) = word.strip_suffix("...") {
                row.repeated = Some(named(ROLES, role)?);
            } else {
                row.operands.push(named(ROLES, word)?);
            }
        }
        Some(row)
    }

    pub(crate) fn flag(&self, name: &str) -> Option<Flag> {
        self.flags.iter().copied().find(|flag| flag.spellings().any(|it| it == name))
    }

    /// The option that `start` is short for, as `--rec` is for `--recursive`.
    pub(crate) fn abbreviated(&self, start: &str) -> Option<Flag> {
        let fits = |flag: &&Flag| flag.spellings().any(|spelling| spelling.starts_with(start));
        let fitting = self.flags.iter().filter(fits).copied();
        // An option that the row lacks must not be taken for one that swallows the next argument.
        let is_sure = |flag: &Flag| match flag.takes {
            Takes::Nothing | Takes::Switch(_) => true,
            _ => !self.guesses() && fitting.clone().count() == 1,
        };
        fitting.clone().next().filter(is_sure)
    }

    /// Whether an option or an operand is code or a query.
    pub(crate) fn takes_code(&self) -> bool {
        self.roles().any(|role| matches!(role, Role::Code | Role::Query))
    }

    /// Whether its arguments say which database it works on.
    pub(crate) fn is_database_client(&self) -> bool {
        self.roles().any(|role| matches!(role, Role::Database | Role::DatabaseFile | Role::Server))
    }

    /// The roles of its operands, and of its options' values.
    fn roles(&self) -> impl Iterator<Item = Role> {
        let values = self.flags.iter().filter_map(|flag| match flag.takes {
            Takes::Value(role) => Some(role),
            _ => None,
        });
        values.chain(self.operands.iter().copied())
    }

    /// Whether arguments that the row does not explain may be files.
    pub(crate) fn guesses(&self) -> bool {
        self.repeated == Some(Role::Guess) || self.operands.contains(&Role::Sub)
    }
}

/// The names of the programs whose rows give them this behaviour.
pub fn programs_that(behaviour: Behaviour) -> Vec<&'static str> {
    let mut programs = Vec::new();
    let mut names = "";
    for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
        if !line.starts_with(' ') {
            names = line.split(':').next().unwrap_or_default();
        }
        let mut listed = line.split(' ').filter_map(|word| word.strip_prefix("does:"));
        if listed.any(|name| named(BEHAVIOURS, name) == Some(behaviour)) {
            programs.extend(names.split(' '));
        }
    }
    programs
}

fn flag(word: &'static str) -> Option<Flag> {
    let (names, rest) = word.split_at(word.find(['=', '~', '>']).unwrap_or(word.len()));
    let role = rest.trim_start_matches(['=', '~', '>']);
    let takes = match &rest[..rest.len() - role.len()] {
        "" => Takes::Nothing,
        "=" => Takes::Value(named(ROLES, role)?),
        "==" => Takes::NamedValue(named(ROLES, role)?),
        "~" => Takes::Attached(named(ROLES, role)?),
        _ => Takes::Switch(named(ROLES, role)?),
    };
    Some(Flag { names, takes })
}

fn named<T: Copy>(list: &[(&str, T)], name: &str) -> Option<T> {
    list.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::{Row, TABLE};
    use crate::programs::roles::handler;

    #[test]
    fn every_name_has_one_valid_row_and_every_subcommand_a_way_to_it() {
        let rows = TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with([' ', '#']));
        let mut seen = BTreeSet::new();
        for name in rows.flat_map(|row| row.split_once(':').unwrap().0.split(' ')) {
            assert!(seen.insert(name), "`{name}` has two rows");
            let row = Row::of(name).unwrap_or_else(|| panic!("the row of `{name}` is not valid"));
            assert!(
                row.handler.is_none_or(|name| handler(name).is_some()),
                "`{name}` has no handler"
            );
            if let Some((parent, _)) = name.rsplit_once('/').filter(|_| name != "*/*") {
                let roles = Row::of(parent).map(|row| row.operands);
                assert_eq!(roles, Some(vec![super::Role::Sub]), "`{name}` cannot be reached");
            }
        }
    }
}
