//! A parser for bash: one pass, no backtracking, and a bounded depth.
//!
//! A guard's parser has to end every quote, substitution and here-document exactly where bash
//! does, or a command can hide in the difference. The tests compare the two.

mod cursor;
mod escapes;
mod grammar;
mod parameter;
mod redirect;
mod word;

use std::cell::OnceCell;
use std::rc::Rc;

pub(crate) use cursor::Fault;
use cursor::Parser;
pub(super) use escapes::unescape;
pub(crate) use word::are_glob_qualifiers;

pub(super) type List = Vec<Statement>;
pub(super) type Word = Vec<Part>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug)]
pub(super) struct Statement {
    pub(super) first: Pipeline,
    /// Each later pipeline, and whether it runs on success rather than failure.
    pub(super) rest: Vec<(bool, Pipeline)>,
    pub(super) background: bool,
}

#[derive(Debug)]
pub(super) struct Pipeline {
    pub(super) negated: bool,
    pub(super) commands: Vec<Command>,
}

#[derive(Debug)]
pub(super) struct Command {
    pub(super) kind: CommandKind,
    pub(super) redirects: Vec<Redirect>,
}

#[derive(Debug)]
pub(super) enum CommandKind {
    /// Assignments, then a program and its arguments.
    Simple(Vec<Word>),
    Group(List),
    Subshell(List),
    /// Each condition with its body, then the `else` body.
    If(Vec<(List, List)>, List),
    /// `while`, `until` and the arithmetic `for`: a condition and a body.
    Loop(List, List),
    /// `for` and `select`. Without words, the loop is over the arguments.
    For(String, Option<Vec<Word>>, List),
    Case(Word, Vec<Arm>),
    Function(String, Rc<Command>),
    /// `[[ ]]` or `(( ))`, which matter only for the substitutions in their words.
    Test(Vec<Word>),
}

#[derive(Debug)]
pub(super) struct Arm {
    pub(super) patterns: Vec<Word>,
    pub(super) body: List,
    pub(super) falls_through: bool,
}

#[derive(Debug)]
pub(super) struct Redirect {
    /// Whether it is standard input or output that is redirected.
    pub(super) standard: bool,
    pub(super) direction: Direction,
    /// A here-document's text is filled in at the end of its line.
    pub(super) target: Rc<OnceCell<Word>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Direction {
    In,
    Out,
    Append,
    Both,
    /// `<&` or `>&`, whose target is a descriptor or a file to write.
    Duplicate,
    /// A here-document or here-string.
    Text,
}

#[derive(Clone, Debug)]
pub(super) enum Part {
    /// Unquoted text, open to braces, tildes and globs.
    Bare(String),
    Quoted(String),
    Parameter {
        parameter: Rc<Parameter>,
        quoted: bool,
    },
    Command {
        list: Rc<List>,
        quoted: bool,
    },
    /// `<( )`, or `>( )` if the command `consumes` what is written to it.
    Process {
        list: Rc<List>,
        consumes: bool,
    },
    Arithmetic(Rc<Word>),
    Array(Rc<Vec<Word>>),
}

/// `$name` or `${name[index] operator operands}`.
#[derive(Debug, Default)]
pub(super) struct Parameter {
    /// `#` for the length, `!` for indirection.
    pub(super) prefix: Option<char>,
    pub(super) name: String,
    pub(super) index: Option<Word>,
    pub(super) operator: &'static str,
    pub(super) operand: Word,
    pub(super) replacement: Word,
}

/// The statements of `script` as far as they parse, which bash would run, and the fault that
/// ends them, if any. `depth` levels of nesting are already in use.
pub(super) fn parse(script: &str, depth: usize) -> (List, Option<Fault>) {
    let mut list = List::new();
    let fault = Parser::new(script, depth).script(&mut list).err();
    (list, fault)
}

/// The length of the variable name that `text` starts with.
pub(super) fn name_length(text: &str) -> usize {
    let length = text.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count();
    if text.starts_with(|c: char| c.is_ascii_digit()) { 0 } else { length }
}
