//! Sorts a program's arguments into options and operands, as its row describes them.

use std::collections::BTreeSet;

use super::profile::Profile;
use super::role::Role;
use super::row::{Flag, Row, Takes};
use crate::exposure::Checkpoint;
use crate::process::Process;

pub(crate) struct Invocation<'a> {
    /// The name of its row, such as `git/push`.
    pub(crate) name: String,
    /// The arguments after the program or subcommand.
    pub(crate) args: &'a [String],
    pub(crate) options: Vec<GivenOption<'a>>,
    /// The options that stood before the subcommand.
    pub(crate) globals: Vec<GivenOption<'a>>,
    pub(crate) operands: Vec<&'a str>,
    /// The role of each operand, if the row gives it one.
    operand_roles: Vec<Option<Role>>,
    /// The arguments from the first that ends the options, and what they are.
    pub(crate) rest: Vec<String>,
    pub(crate) rest_role: Role,
    /// The arguments that the row does not explain.
    pub(crate) loose: Vec<&'a str>,
    /// The options as they are written, and every other spelling of them.
    pub(crate) spellings: BTreeSet<String>,
    /// The text of the files that it reads, or else of its standard input.
    pub(crate) input: String,
    pub(crate) process: Process,
    /// What its rows say of it as a whole.
    pub(crate) profile: Profile,
    pub(crate) is_database_client: bool,
    /// When it started.
    pub(crate) since: Checkpoint,
    /// For each value that stands alone, how many arguments follow it.
    pub(crate) values_from_end: Vec<usize>,
    /// Where among the operands one follows an option that the row lacks, and so may be its value.
    /// The position after the last operand stands for the start of `rest`.
    doubtful: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct GivenOption<'a> {
    pub(crate) flag: Flag,
    pub(crate) role: Role,
    pub(crate) value: &'a str,
    /// How many operands stand before it.
    position: usize,
}

type Args<'a> = std::slice::Iter<'a, String>;

impl<'a> Invocation<'a> {
    /// Parses `args` down to the row of their subcommand, and gives that with its position.
    pub(crate) fn resolve(&mut self, args: &'a [String]) -> (Row, usize) {
        let unversioned = || self.name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let known = [&self.name, unversioned(), "*"]
            .into_iter()
            .find_map(|it| Some((Row::of(it)?, it.into())));
        let mut row;
        (row, self.name) = known.unwrap_or_default();
        self.parse(&row, args);
        self.add_to_profile(&row);
        let subcommand = if self.rest_role == Role::Sub { args.len() - self.rest.len() } else { 0 };
        while self.rest_role == Role::Sub {
            let rest = &args[args.len() - self.rest.len()..];
            let own =
                (!rest[0].contains(['/', '*'])).then(|| (format!("{}/{}", self.name, rest[0]), 1));
            let mut rows =
                own.into_iter().chain([(format!("{}/*", self.name), 0), ("*/*".into(), 0)]);
            let found = rows.find_map(|(name, skip)| Some((Row::of(&name)?, name, skip)));
            let skip;
            (row, self.name, skip) = found.unwrap_or_default();
            self.parse(&row, &rest[skip..]);
            self.add_to_profile(&row);
        }
        (row, subcommand)
    }

    pub(crate) fn new(name: &str, process: &Process, since: Checkpoint) -> Self {
        Self {
            name: name.into(),
            args: &[],
            options: Vec::new(),
            globals: Vec::new(),
            operands: Vec::new(),
            operand_roles: Vec::new(),
            is_database_client: false,
            rest: Vec::new(),
            rest_role: Role::Text,
            loose: Vec::new(),
            spellings: BTreeSet::new(),
            input: String::new(),
            process: process.clone(),
            profile: Profile::default(),
            since,
            values_from_end: Vec::new(),
            doubtful: Vec::new(),
        }
    }

    pub(crate) fn parse(&mut self, row: &Row, args: &'a [String]) {
        self.globals.append(&mut self.options);
        self.doubtful.clear();
        (self.args, self.rest, self.rest_role) = (args, Vec::new(), Role::Text);
        let (mut args, mut options_ended, mut may_be_value) = (args.iter(), false, false);
        while let Some(arg) = args.next() {
            let role = row.operands.get(self.operands.len()).copied().or(row.repeated);
            let is_doubtful = std::mem::take(&mut may_be_value);
            if arg == "--" && !options_ended {
                options_ended = true;
            } else if arg.len() > 1 && arg.starts_with('-') && !options_ended {
                let known = self.options.len();
                self.option(row, arg, &mut args);
                may_be_value = self.options.len() == known && !arg.contains('=');
            } else if is_doubtful && role == Some(Role::Sub) && self.hides_subcommand(arg, &args) {
                self.loose.push(arg);
            } else {
                if is_doubtful {
                    self.doubtful.push(self.operands.len());
                }
                match role {
                    Some(role) if role.takes_the_rest() => self.end_with(role, arg, &mut args),
                    _ => {
                        self.operands.push(arg);
                        self.operand_roles.push(role);
                        if matches!(role, Some(Role::Guess | Role::DatabaseFile)) {
                            self.loose.push(arg);
                        }
                    }
                }
            }
        }
    }

    /// Takes over what a row says, once the options that belong to it are parsed.
    fn add_to_profile(&mut self, row: &Row) {
        let mut profile = std::mem::take(&mut self.profile);
        profile.add(row, |option| self.has(option));
        self.profile = profile;
        self.is_database_client = row.is_database_client();
    }

    /// Whether `word` is no subcommand with a row, and the next word is one.
    fn hides_subcommand(&self, word: &str, following: &Args<'a>) -> bool {
        let has_row = |word: &str| Row::of(&format!("{}/{word}", self.name)).is_some();
        let next = following.clone().find(|arg| !arg.starts_with('-'));
        self.name != "git" && !has_row(word) && next.is_some_and(|next| has_row(next))
    }

    /// The operands that cannot be the value of an option.
    pub(crate) fn sure_operands(&self) -> Vec<&'a str> {
        let sure = self.operands.iter().enumerate().filter(|(at, _)| !self.doubtful.contains(at));
        sure.map(|(_, operand)| *operand).collect()
    }

    /// The command in `rest`, if its first word was the value of an option that the row lacks.
    pub(crate) fn later_command(&self) -> Option<&[String]> {
        let first = self.rest.first().filter(|_| !self.doubtful.is_empty())?;
        let start = self.rest.iter().skip(1).position(|arg| !arg.starts_with('-'))? + 1;
        (Row::of(first).is_none() && Row::of(&self.rest[start]).is_some())
            .then(|| &self.rest[start..])
    }

    /// The values of an option that stand before the operand at `index`.
    pub(crate) fn values_before(
        &self,
        name: &'static str,
        index: usize,
    ) -> impl Iterator<Item = &'a str> {
        let named = self
            .options
            .iter()
            .filter(move |given| given.flag.spellings().any(|spelling| spelling == name));
        named.filter(move |given| given.position <= index).map(|given| given.value)
    }

    /// The operands before `--`, and those after it.
    pub(crate) fn split_operands(&self) -> (&[&'a str], &[&'a str]) {
        let after =
            self.args.iter().position(|arg| arg == "--").map_or(0, |at| self.args.len() - at - 1);
        self.operands.split_at(self.operands.len().saturating_sub(after))
    }

    fn end_with(&mut self, role: Role, first: &str, args: &mut Args<'a>) {
        self.rest = std::iter::once(first.to_owned()).chain(args.cloned()).collect();
        self.rest_role = role;
    }

    fn option(&mut self, row: &Row, arg: &'a str, args: &mut Args<'a>) {
        self.spellings.insert(arg.into());
        let (name, value) = arg.split_once('=').map_or((arg, None), |(name, it)| (name, Some(it)));
        let is_long = arg.starts_with("--");
        let whole = row.flag(name).filter(|_| is_long || name.len() > 2 || value.is_none());
        if let Some(flag) = whole.or_else(|| row.abbreviated(name).filter(|_| is_long)) {
            self.take(flag, value, args);
        } else if let Some(undone) =
            name.strip_prefix("--no-").and_then(|it| row.flag(&format!("--{it}")))
        {
            undone.spellings().for_each(|it| _ = self.spellings.remove(it));
        } else if row.guesses() && arg.get(..2).and_then(|it| row.flag(it)).is_none() {
            self.loose.push(arg);
        } else if !is_long {
            for (at, letter) in arg.char_indices().skip(1) {
                let Some(flag) = row.flag(&format!("-{letter}")) else { continue };
                let attached = Some(&arg[at + letter.len_utf8()..]).filter(|it| !it.is_empty());
                self.take(flag, attached, args);
                if !matches!(flag.takes, Takes::Nothing | Takes::Switch(_)) {
                    break;
                }
            }
        }
    }

    fn take(&mut self, flag: Flag, attached: Option<&'a str>, args: &mut Args<'a>) {
        let before = args.len();
        let (role, value) = match flag.takes {
            Takes::Nothing | Takes::Switch(_) => (Role::Text, None),
            Takes::Attached(role) => (role, attached),
            Takes::Value(role) => (role, attached.or_else(|| args.next().map(String::as_str))),
            Takes::NamedValue(role) => (role, args.nth(1).map(String::as_str)),
        };
        self.values_from_end.extend(args.len()..before);
        let value = value.unwrap_or_default();
        self.spellings.extend(flag.spellings().map(str::to_owned));
        if role.takes_the_rest() {
            self.end_with(role, value, args);
        } else if role == Role::Dir {
            self.process = self.process.moved(value);
        }
        self.options.push(GivenOption { flag, role, value, position: self.operands.len() });
    }

    /// The values of an option, by any one of its spellings.
    pub(crate) fn values(&self, name: &'static str) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        self.values_before(name, usize::MAX)
    }

    pub(crate) fn value(&self, name: &'static str) -> Option<&'a str> {
        self.values(name).last()
    }

    pub(crate) fn has(&self, name: &'static str) -> bool {
        self.spellings.contains(name) && self.values(name).next().is_some()
    }

    pub(crate) fn has_any(&self, names: &[&'static str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// The values of options, and then the operands, that have this role.
    pub(crate) fn with_role(&self, role: Role) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        let options = self.globals.iter().chain(&self.options);
        let values = options.filter(move |given| given.role == role).map(|given| given.value);
        let operands = self.operands.iter().zip(&self.operand_roles);
        values.chain(operands.filter(move |(_, own)| **own == Some(role)).map(|(word, _)| *word))
    }

    /// The name of its row without the subcommands: `git` for `git/push`.
    pub(crate) fn program(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    /// Each option's value and each operand, with its role.
    pub(crate) fn roles(&self, row: &Row) -> Vec<(Role, &'a str)> {
        let switched =
            self.globals.iter().chain(&self.options).filter_map(|given| match given.flag.takes {
                Takes::Switch(role) => Some(role),
                _ => None,
            });
        // An option that makes the operands harmless, such as a dry run, wins.
        let repeated = switched.min_by_key(|role| *role != Role::Text).or(row.repeated);
        let roles = row.operands.iter().copied().chain(repeated.into_iter().cycle());
        let options =
            self.globals.iter().chain(&self.options).map(|given| (given.role, given.value));
        options.chain(roles.zip(self.operands.iter().copied())).collect()
    }

    pub(crate) fn cwd(&self) -> &str {
        &self.process.cwd
    }
}
