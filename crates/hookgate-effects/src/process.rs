//! What a program inherits: its directory, its input and its variables.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use hookgate_mask::may_be_secret_name;

use super::gap::{self, NAME};
use super::run::{Environment, OtherVariables};
use super::scratch::Resource;
use super::syntax::Command;
use super::{Text, WordList, files, limits};
use crate::Site;

static HARMLESS_VARIABLES: WordList =
    WordList::new(include_str!("data/shell.txt"), "harmless-variables");

/// Variables that name a program by custom, and the program that each is taken to name.
const PROGRAMS: [(&str, &str); 11] = [
    ("SHELL", "sh"),
    ("BASH", "bash"),
    ("PYTHON", "python"),
    ("NODE", "node"),
    ("CC", "cc"),
    ("CXX", "c++"),
    ("MAKE", "make"),
    ("CARGO", "cargo"),
    ("EDITOR", "vi"),
    ("VISUAL", "vi"),
    ("PAGER", "less"),
];
/// What a program inherits from the one that starts it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Process {
    pub(crate) cwd: Rc<str>,
    pub(crate) stdin: Rc<str>,
    /// Whether the script has changed the environment.
    pub(crate) altered: bool,
    pub(crate) variables: Rc<BTreeMap<Rc<str>, Variable>>,
    /// The variables as they were at the start, or when a file last may have set them.
    settled: Rc<BTreeMap<Rc<str>, Variable>>,
    pub(crate) others: OtherVariables,
    /// The gap for a value from the files that were loaded as variables.
    pub(crate) loaded: Option<char>,
    /// Whether it is the user's own shell, or one started as zsh.
    pub(crate) may_be_zsh: bool,
    /// The databases and containers that the command has surely made by now.
    pub(crate) created: Rc<BTreeSet<Resource>>,
    /// The path of the script on disk that it runs.
    pub(crate) script: Option<Rc<str>>,
    pub(crate) functions: Rc<BTreeMap<Rc<str>, Shared<Command>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Variable {
    /// One item, or those of an array.
    pub(crate) items: Rc<[String]>,
    pub(crate) exported: bool,
}

/// A piece of the script, equal only to itself.
#[derive(Debug)]
pub(crate) struct Shared<T>(pub(super) Rc<T>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Rc::clone(&self.0))
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Process {
    pub(crate) fn initial(site: &Site<'_>, cwd: &str) -> Self {
        let temp = site.temp.first().map(|temp| ("TMPDIR", temp.as_path()));
        let known = site.variables.iter().map(|(name, path)| (*name, path.as_path()));
        let known = known.chain([("HOME", site.home)]);
        let user = site.home.file_name().map(Path::new);
        let users = ["USER", "LOGNAME"].into_iter().filter_map(|name| Some((name, user?)));
        let variables = known.chain(temp).chain(users).map(|(name, path)| {
            let items = [gap::escape(path).into_owned()].into();
            (name.into(), Variable { items, exported: true })
        });
        let variables: Rc<BTreeMap<_, _>> = Rc::new(variables.collect());
        Self {
            cwd: cwd.into(),
            stdin: "".into(),
            altered: false,
            settled: Rc::clone(&variables),
            variables,
            others: OtherVariables::Inherited,
            loaded: None,
            may_be_zsh: true,
            created: Rc::default(),
            script: None,
            functions: Rc::default(),
        }
    }

    pub(crate) fn exported(&self) -> Self {
        let mut child = self.clone();
        Rc::make_mut(&mut child.variables).retain(|_, variable| variable.exported);
        child
    }

    /// The items of a variable. `None` if it comes from an environment that is not known.
    pub(crate) fn items(&self, name: &str) -> Option<Rc<[String]>> {
        match self.variables.get(name) {
            Some(variable) => Some(Rc::clone(&variable.items)),
            None if name == "PWD" => Some([self.cwd.to_string()].into()),
            None if HARMLESS_VARIABLES.contains(name) => Some([NAME.to_string()].into()),
            None if self.loaded.is_some() && may_be_secret_name(name) => {
                Some([String::from_iter(self.loaded)].into())
            }
            None => PROGRAMS.iter().find(|it| it.0 == name).map(|it| [it.1.to_owned()].into()),
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        self.items(name).map(|items| items.first().cloned().unwrap_or_default())
    }

    pub(crate) fn set_items(&mut self, name: &str, items: Vec<String>, export: bool) {
        // A name in capitals may already be in the environment, as PATH is.
        self.altered |= export || name.starts_with(|c: char| c.is_ascii_uppercase());
        let exported = export || self.variables.get(name).is_some_and(|old| old.exported);
        let variable = Variable { items: items.into(), exported };
        Rc::make_mut(&mut self.variables).insert(name.into(), variable);
    }

    pub(crate) fn set(&mut self, name: &str, value: String) {
        self.set_items(name, vec![value], false);
    }

    pub(crate) fn export(&mut self, name: &str, value: &str) {
        self.set_items(name, vec![value.into()], true);
    }

    pub(crate) fn restore(&mut self, name: Rc<str>, old: Option<Variable>) {
        let variables = Rc::make_mut(&mut self.variables);
        match old {
            Some(old) => variables.insert(name, old),
            None => variables.remove(&name),
        };
    }

    /// Notes that a file may have set any variable. `value` is the gap for one of its values.
    pub(crate) fn load(&mut self, value: Option<char>) {
        (self.others, self.settled, self.altered) =
            (OtherVariables::Unknown, Rc::clone(&self.variables), true);
        self.loaded = value.or(self.loaded);
    }

    /// Empties the environment, as `env -i` does.
    pub(crate) fn clear(&mut self) {
        (self.others, self.settled, self.altered) =
            (OtherVariables::Cleared, Rc::clone(&self.variables), true);
        self.loaded = None;
    }

    /// What is known of a list of all the variables.
    pub(crate) fn listing(&self) -> String {
        let values = self.variables.values().flat_map(|variable| variable.items.iter());
        let held = values.flat_map(|value| value.chars()).filter(|c| gap::held_index(*c).is_some());
        [gap::UNKNOWN].into_iter().chain(self.loaded).chain(held).collect()
    }

    /// How the environment of a program differs from the session's.
    pub(crate) fn environment(&self) -> Environment {
        let changed = self.variables.iter().filter(|(name, variable)| {
            let is_settled =
                self.settled.get(*name).is_some_and(|old| Rc::ptr_eq(&old.items, &variable.items));
            !is_settled
                && &***name != "OLDPWD"
                && (variable.exported || !name.contains(char::is_lowercase))
        });
        // Without `export`, a program gets the value only if the session already has the variable.
        let value = |variable: &Variable| {
            let value = variable.items.first()?;
            Some(if variable.exported { Text::from_marked(value) } else { Text::unknown() })
        };
        let changed = changed.map(|(name, variable)| (name.to_string(), value(variable))).collect();
        Environment { changed, others: self.others }
    }

    /// The same process with other input.
    pub(crate) fn fed(&self, stdin: &str) -> Self {
        Self { stdin: stdin.into(), ..self.clone() }
    }

    /// The same process in `directory`, which may be relative.
    pub(crate) fn moved(&self, directory: &str) -> Self {
        let path = files::join(&self.cwd, &gap::without_selections(directory));
        let path = if path.len() > limits::PATH_BYTES { gap::UNKNOWN.into() } else { path };
        Self { cwd: files::normalize(&path).into(), ..self.clone() }
    }
}
