//! Sorts a program's arguments into options and operands, as its row describes them.

use std::collections::BTreeSet;

use super::usage::{Flag, Role, Takes, Usage};
use crate::effect::process::Process;

pub(in crate::effect) struct Invocation<'a> {
    /// The name of its row, such as `git/push`.
    pub(in crate::effect) name: String,
    /// The arguments after the program or subcommand.
    pub(in crate::effect) args: &'a [String],
    pub(in crate::effect) options: Vec<Given<'a>>,
    /// The options that stood before the subcommand.
    pub(in crate::effect) globals: Vec<Given<'a>>,
    pub(in crate::effect) operands: Vec<&'a str>,
    /// The arguments from the first that ends the options, and what they are.
    pub(in crate::effect) rest: Vec<String>,
    pub(in crate::effect) rest_role: Role,
    /// The arguments that the row does not explain.
    pub(in crate::effect) loose: Vec<&'a str>,
    /// The options as they are written, and every other spelling of them.
    pub(in crate::effect) spellings: BTreeSet<String>,
    /// The text of the files that it reads, or else of its standard input.
    pub(in crate::effect) input: String,
    pub(in crate::effect) process: Process,
}

#[derive(Clone, Copy)]
pub(in crate::effect) struct Given<'a> {
    pub(in crate::effect) flag: Flag,
    pub(in crate::effect) role: Role,
    pub(in crate::effect) value: &'a str,
}

type Args<'a> = std::slice::Iter<'a, String>;

impl<'a> Invocation<'a> {
    /// Parses `args` down to the row of their subcommand, and gives that with its position.
    pub(in crate::effect) fn resolve(&mut self, args: &'a [String]) -> (Usage, usize) {
        let unversioned = || self.name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let known = [&self.name, unversioned(), "*"]
            .into_iter()
            .find_map(|it| Some((Usage::of(it)?, it.into())));
        let mut usage;
        (usage, self.name) = known.unwrap_or_default();
        self.parse(&usage, args);
        let subcommand = if self.rest_role == Role::Sub { args.len() - self.rest.len() } else { 0 };
        while self.rest_role == Role::Sub {
            let rest = &args[args.len() - self.rest.len()..];
            let own =
                (!rest[0].contains(['/', '*'])).then(|| (format!("{}/{}", self.name, rest[0]), 1));
            let mut rows =
                own.into_iter().chain([(format!("{}/*", self.name), 0), ("*/*".into(), 0)]);
            let found = rows.find_map(|(name, skip)| Some((Usage::of(&name)?, name, skip)));
            let skip;
            (usage, self.name, skip) = found.unwrap_or_default();
            self.parse(&usage, &rest[skip..]);
        }
        (usage, subcommand)
    }

    pub(in crate::effect) fn new(name: &str, process: &Process) -> Self {
        Self {
            name: name.into(),
            args: &[],
            options: Vec::new(),
            globals: Vec::new(),
            operands: Vec::new(),
            rest: Vec::new(),
            rest_role: Role::Text,
            loose: Vec::new(),
            spellings: BTreeSet::new(),
            input: String::new(),
            process: process.clone(),
        }
    }

    pub(in crate::effect) fn parse(&mut self, usage: &Usage, args: &'a [String]) {
        self.globals.append(&mut self.options);
        (self.args, self.rest, self.rest_role) = (args, Vec::new(), Role::Text);
        let (mut args, mut options_ended) = (args.iter(), false);
        while let Some(arg) = args.next() {
            let role = usage.operands.get(self.operands.len()).copied().or(usage.repeated);
            if arg == "--" && !options_ended {
                options_ended = true;
            } else if arg.len() > 1 && arg.starts_with('-') && !options_ended {
                self.option(usage, arg, &mut args);
            } else if let Some(role) = role.filter(|role| role.takes_the_rest()) {
                self.end_with(role, arg, &mut args);
            } else {
                self.operands.push(arg);
                self.loose.extend((role == Some(Role::Guess)).then_some(arg.as_str()));
            }
        }
    }

    fn end_with(&mut self, role: Role, first: &str, args: &mut Args<'a>) {
        self.rest = std::iter::once(first.to_owned()).chain(args.cloned()).collect();
        self.rest_role = role;
    }

    fn option(&mut self, usage: &Usage, arg: &'a str, args: &mut Args<'a>) {
        self.spellings.insert(arg.into());
        let (name, value) = arg.split_once('=').map_or((arg, None), |(name, it)| (name, Some(it)));
        let is_long = arg.starts_with("--");
        let whole = usage.flag(name).filter(|_| is_long || name.len() > 2 || value.is_none());
        if let Some(flag) = whole.or_else(|| usage.abbreviated(name).filter(|_| is_long)) {
            self.take(flag, value, args);
        } else if let Some(undone) =
            name.strip_prefix("--no-").and_then(|it| usage.flag(&format!("--{it}")))
        {
            undone.spellings().for_each(|it| _ = self.spellings.remove(it));
        } else if usage.guesses() && arg.get(..2).and_then(|it| usage.flag(it)).is_none() {
            self.loose.push(arg);
        } else if !is_long {
            for (at, letter) in arg.char_indices().skip(1) {
                let Some(flag) = usage.flag(&format!("-{letter}")) else { continue };
                let attached = Some(&arg[at + letter.len_utf8()..]).filter(|it| !it.is_empty());
                self.take(flag, attached, args);
                if !matches!(flag.takes, Takes::Nothing | Takes::Switch(_)) {
                    break;
                }
            }
        }
    }

    fn take(&mut self, flag: Flag, attached: Option<&'a str>, args: &mut Args<'a>) {
        let (role, value) = match flag.takes {
            Takes::Nothing | Takes::Switch(_) => (Role::Text, None),
            Takes::Attached(role) => (role, attached),
            Takes::Value(role) => (role, attached.or_else(|| args.next().map(String::as_str))),
            Takes::NamedValue(role) => (role, args.nth(1).map(String::as_str)),
        };
        let value = value.unwrap_or_default();
        self.spellings.extend(flag.spellings().map(str::to_owned));
        if role.takes_the_rest() {
            self.end_with(role, value, args);
        } else if role == Role::Dir {
            self.process = self.process.moved(value);
        }
        self.options.push(Given { flag, role, value });
    }

    /// The values of an option, by any one of its spellings.
    pub(in crate::effect) fn values(
        &self,
        name: &'static str,
    ) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        let named =
            self.options.iter().filter(move |given| given.flag.spellings().any(|it| it == name));
        named.map(|given| given.value)
    }

    pub(in crate::effect) fn value(&self, name: &'static str) -> Option<&'a str> {
        self.values(name).last()
    }

    pub(in crate::effect) fn has(&self, name: &'static str) -> bool {
        self.spellings.contains(name) && self.values(name).next().is_some()
    }

    pub(in crate::effect) fn has_any(&self, names: &[&'static str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// Each option's value and each operand, with its role.
    pub(in crate::effect) fn roles(&self, usage: &Usage) -> Vec<(Role, &'a str)> {
        let switched = self.options.iter().filter_map(|given| match given.flag.takes {
            Takes::Switch(role) => Some(role),
            _ => None,
        });
        // An option that makes the operands harmless, such as a dry run, wins.
        let repeated = switched.min_by_key(|role| *role != Role::Text).or(usage.repeated);
        let roles = usage.operands.iter().copied().chain(repeated.into_iter().cycle());
        let options =
            self.globals.iter().chain(&self.options).map(|given| (given.role, given.value));
        options.chain(roles.zip(self.operands.iter().copied())).collect()
    }

    pub(in crate::effect) fn cwd(&self) -> &str {
        &self.process.cwd
    }
}
