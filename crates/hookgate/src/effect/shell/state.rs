//! What a shell knows at one point of a script.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use crate::Places;
use crate::effect::gap::{self, NAME};
use crate::effect::syntax::{Command, List};
use crate::effect::{Analysis, limits};

/// Variables that hold some harmless name, whatever it is.
const NAMES: [&str; 12] = [
    "$",
    "!",
    "?",
    "RANDOM",
    "SRANDOM",
    "BASHPID",
    "PPID",
    "UID",
    "EUID",
    "HOSTNAME",
    "SECONDS",
    "EPOCHSECONDS",
];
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
/// What copying or comparing one variable is counted as, in bytes.
const VARIABLE_COST: usize = 32;

/// What a program inherits from the one that starts it.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::effect) struct Process {
    pub(in crate::effect) cwd: Rc<str>,
    pub(in crate::effect) stdin: Rc<str>,
    /// Whether the script has changed the environment.
    pub(in crate::effect) altered: bool,
    pub(super) variables: Rc<BTreeMap<Rc<str>, Variable>>,
    pub(super) functions: Rc<BTreeMap<Rc<str>, Shared<Command>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Variable {
    /// One item, or those of an array.
    pub(super) items: Rc<[String]>,
    pub(super) exported: bool,
}

/// A piece of the script, equal only to itself.
#[derive(Debug)]
pub(super) struct Shared<T>(pub(super) Rc<T>);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Shell {
    pub(super) process: Process,
    /// `$0`, `$1` and so on.
    pub(super) args: Rc<[String]>,
    pub(super) directory_stack: Vec<Rc<str>>,
    /// What the running function's local variables hide.
    pub(super) hidden: Vec<(Rc<str>, Option<Variable>)>,
    pub(super) traps: Rc<Vec<String>>,
    /// Each `>( )` of the current command, with the path that stands for it.
    pub(super) consumers: Vec<(String, Shared<List>)>,
    /// How many loops a `break` could leave.
    pub(super) loops: usize,
    pub(super) in_function: bool,
    pub(super) exits_on_error: bool,
    pub(super) globs_hidden: bool,
    /// Whether anything reads the output. If not, it is dropped.
    pub(super) captures: bool,
    pub(super) output: String,
    pub(super) halt: Option<Halt>,
    /// How the last command ended, if that is known.
    pub(super) succeeded: Option<bool>,
}

/// Why commands are being skipped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Halt {
    Continue,
    /// Out of this many loops.
    Break(usize),
    Return,
    Exit,
}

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
    pub(super) fn initial(places: &Places, cwd: &str) -> Self {
        let temp = places.temp().first().map(|temp| ("TMPDIR", temp.as_path()));
        let known = [("HOME", places.home()), ("CLAUDE_PROJECT_DIR", places.project())];
        let user = places.home().file_name().map(Path::new);
        let users = ["USER", "LOGNAME"].into_iter().filter_map(|name| Some((name, user?)));
        let variables = known.into_iter().chain(temp).chain(users).map(|(name, path)| {
            let items = [path.to_string_lossy().into_owned()].into();
            (name.into(), Variable { items, exported: true })
        });
        Self {
            cwd: cwd.into(),
            stdin: "".into(),
            altered: false,
            variables: Rc::new(variables.collect()),
            functions: Rc::default(),
        }
    }

    pub(super) fn exported(&self) -> Self {
        let mut child = self.clone();
        Rc::make_mut(&mut child.variables).retain(|_, variable| variable.exported);
        child
    }

    /// The items of a variable. `None` if it comes from an environment that is not known.
    pub(super) fn items(&self, name: &str) -> Option<Rc<[String]>> {
        match self.variables.get(name) {
            Some(variable) => Some(Rc::clone(&variable.items)),
            None if name == "PWD" => Some([self.cwd.to_string()].into()),
            None if NAMES.contains(&name) => Some([NAME.to_string()].into()),
            None => PROGRAMS.iter().find(|it| it.0 == name).map(|it| [it.1.to_owned()].into()),
        }
    }

    pub(in crate::effect) fn variable(&self, name: &str) -> Option<String> {
        self.items(name).map(|items| items.first().cloned().unwrap_or_default())
    }

    pub(super) fn set_items(&mut self, name: &str, items: Vec<String>, export: bool) {
        // A name in capitals may already be in the environment, as PATH is.
        self.altered |= export || name.starts_with(|c: char| c.is_ascii_uppercase());
        let exported = export || self.variables.get(name).is_some_and(|old| old.exported);
        let variable = Variable { items: items.into(), exported };
        Rc::make_mut(&mut self.variables).insert(name.into(), variable);
    }

    pub(super) fn set(&mut self, name: &str, value: String) {
        self.set_items(name, vec![value], false);
    }

    pub(in crate::effect) fn export(&mut self, name: &str, value: &str) {
        self.set_items(name, vec![value.into()], true);
    }

    pub(super) fn restore(&mut self, name: Rc<str>, old: Option<Variable>) {
        let variables = Rc::make_mut(&mut self.variables);
        match old {
            Some(old) => variables.insert(name, old),
            None => variables.remove(&name),
        };
    }

    /// The same process with other input.
    pub(in crate::effect) fn fed(&self, stdin: &str) -> Self {
        Self { stdin: stdin.into(), ..self.clone() }
    }

    /// The same process in `directory`, which may be relative.
    pub(in crate::effect) fn moved(&self, directory: &str) -> Self {
        let path = crate::effect::files::join(&self.cwd, &gap::without_selections(directory));
        let path = if path.len() > limits::PATH_BYTES { gap::UNKNOWN.into() } else { path };
        Self { cwd: crate::effect::files::normalize(&path).into(), ..self.clone() }
    }
}

impl Shell {
    pub(super) fn new(process: Process, mut args: Vec<String>) -> Self {
        args.extend(args.is_empty().then(|| "bash".into()));
        Self {
            process,
            args: args.into(),
            directory_stack: Vec::new(),
            hidden: Vec::new(),
            traps: Rc::default(),
            consumers: Vec::new(),
            loops: 0,
            in_function: false,
            exits_on_error: false,
            globs_hidden: false,
            captures: false,
            output: String::new(),
            halt: None,
            succeeded: None,
        }
    }

    pub(super) fn print(&mut self, text: &str) {
        if self.captures {
            self.output += text;
        }
    }

    pub(super) fn positional(&self) -> &[String] {
        self.args.get(1..).unwrap_or_default()
    }

    pub(super) fn set_positional(&mut self, args: &[String]) {
        self.args = self.args.iter().take(1).chain(args).cloned().collect();
    }

    /// Makes this state stand for `other` too, by forgetting what the two disagree on.
    pub(super) fn absorb(&mut self, other: &Self) {
        let unknown = || Rc::from(gap::UNKNOWN.to_string());
        self.output = joint_output([&*self, other]);
        let (ours, theirs) = (&mut self.process, &other.process);
        let names: Vec<_> = ours.variables.keys().chain(theirs.variables.keys()).cloned().collect();
        for name in names {
            let values = [ours.items(&name), theirs.items(&name)];
            if values[0] != values[1] {
                let both: String =
                    values.iter().flatten().flat_map(|it| it.iter()).cloned().collect();
                ours.set(&name, gap::derived_from(&both).into());
            }
        }
        Rc::make_mut(&mut ours.functions).extend(BTreeMap::clone(&theirs.functions));
        ours.altered |= theirs.altered;
        if ours.cwd != theirs.cwd || self.directory_stack != other.directory_stack {
            ours.cwd = if ours.cwd == theirs.cwd { Rc::clone(&ours.cwd) } else { unknown() };
            self.directory_stack.fill_with(unknown);
        }
        if ours.stdin != theirs.stdin {
            ours.stdin =
                gap::derived_from(&[&*ours.stdin, &*theirs.stdin].concat()).to_string().into();
        }
        if self.args != other.args {
            self.set_positional(&[gap::UNKNOWN.into()]);
        }
        let missing: Vec<_> =
            other.traps.iter().filter(|it| !self.traps.contains(it)).cloned().collect();
        Rc::make_mut(&mut self.traps).extend(missing);
        self.halt = self.halt.filter(|_| self.halt == other.halt);
        self.exits_on_error &= other.exits_on_error;
        self.globs_hidden |= other.globs_hidden;
        self.succeeded = None;
    }

    fn weight(&self) -> usize {
        let entries = self.process.variables.len() + self.process.functions.len();
        let lists = self.directory_stack.len() + self.hidden.len() + self.traps.len();
        (entries + lists + self.consumers.len()) * VARIABLE_COST + self.output.len()
    }
}

/// What several outcomes printed. If they differ, every line that any of them printed.
pub(super) fn joint_output<'s>(outcomes: impl IntoIterator<Item = &'s Shell>) -> String {
    outcomes.into_iter().fold(String::new(), |joint, shell| merged(joint, &shell.output))
}

fn merged(one: String, other: &str) -> String {
    if one.starts_with(other) {
        return one;
    }
    if other.starts_with(&one) {
        return other.into();
    }
    let lines = one.split_inclusive('\n').zip(other.split_inclusive('\n'));
    let shared: usize = lines.take_while(|(a, b)| a == b).map(|(line, _)| line.len()).sum();
    one + &other[shared..]
}

impl Analysis<'_> {
    pub(super) fn fork(&mut self, shell: &Shell) -> Shell {
        self.spend(shell.weight());
        shell.clone()
    }

    /// Joins the outcomes that are alike, and those past the limit.
    pub(super) fn join(&mut self, outcomes: Vec<Shell>) -> Vec<Shell> {
        if outcomes.len() < 2 {
            return outcomes;
        }
        let mut joined: Vec<Shell> = Vec::new();
        for mut shell in outcomes {
            self.spend(shell.weight());
            // Outcomes that differ only in how they ended and what they printed are alike.
            let (succeeded, output) = (shell.succeeded, std::mem::take(&mut shell.output));
            let twin = joined.iter_mut().position(|known| {
                let printed = std::mem::take(&mut known.output);
                shell.succeeded = known.succeeded;
                let is_twin = *known == shell;
                known.output = printed;
                is_twin
            });
            (shell.succeeded, shell.output) = (succeeded, output);
            let full = joined.len() >= limits::OUTCOMES;
            // Of the many, the one that it has most in common with.
            let likeness =
                |it: &&mut Shell| (it.halt == shell.halt, it.process.cwd == shell.process.cwd);
            match twin {
                Some(at) => {
                    let twin = &mut joined[at];
                    twin.succeeded = succeeded.filter(|_| twin.succeeded == succeeded);
                    twin.output = merged(std::mem::take(&mut twin.output), &shell.output);
                }
                None if full => joined
                    .iter_mut()
                    .max_by_key(likeness)
                    .into_iter()
                    .for_each(|it| it.absorb(&shell)),
                None => joined.push(shell),
            }
        }
        joined
    }
}
