//! What a shell knows at one point of a script.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::gap;
use crate::process::{Process, Shared, Variable};
use crate::syntax::List;

/// What copying or comparing one variable is counted as, in bytes. Copies share them.
const VARIABLE_COST: usize = 2;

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
    /// Whether it prints each command, as after `set -x`.
    pub(super) traces: bool,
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

impl Shell {
    pub(super) fn new(process: Process, mut args: Vec<String>) -> Self {
        if args.is_empty() {
            args.push("bash".into());
        }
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
            traces: false,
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
        Rc::make_mut(&mut ours.created).retain(|resource| theirs.created.contains(resource));
        (ours.loaded, ours.others) =
            (ours.loaded.or(theirs.loaded), ours.others.max(theirs.others));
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
        self.traces |= other.traces;
        self.globs_hidden |= other.globs_hidden;
        self.succeeded = None;
    }

    pub(super) fn weight(&self) -> usize {
        let entries = self.process.variables.len() + self.process.functions.len();
        let lists = self.directory_stack.len() + self.hidden.len() + self.traps.len();
        (entries + lists + self.consumers.len()) * VARIABLE_COST + self.output.len()
    }
}

/// What several outcomes printed. If they differ, every line that any of them printed.
pub(super) fn joint_output<'s>(outcomes: impl IntoIterator<Item = &'s Shell>) -> String {
    outcomes.into_iter().fold(String::new(), |joint, shell| merged(joint, &shell.output))
}

pub(super) fn merged(one: String, other: &str) -> String {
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
