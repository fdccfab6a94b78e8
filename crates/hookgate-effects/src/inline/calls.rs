//! The functions of inline code that touch files, commands or the network, or that build paths.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::Language;
use crate::WordList;
use crate::word_list::entries;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operation {
    /// Reads or writes, as its mode says.
    Open,
    Read,
    /// Reads a file into the environment.
    Load,
    Write,
    /// Writes all of a file anew.
    Replace,
    Delete,
    DeleteTree,
    Mkdir,
    Copy,
    CopyTree,
    Move,
    Symlink,
    Chdir,
    Spawn,
    Eval,
    Fetch,
    /// Fetches its first argument into its second.
    Save,
    Join,
    /// Joins, and gives a path object.
    Path,
    /// Gives its argument, as far as paths go.
    Same,
    Parent,
    Home,
    Cwd,
    Temp,
    Variable,
    Glob,
    DeepGlob,
    Module,
}

pub(super) const CODE: &str = include_str!("../data/code.txt");
pub(super) static ENVIRONMENTS: WordList = WordList::new(CODE, "environments");
pub(super) static PRINTERS: WordList = WordList::new(CODE, "printers");
static READING_WORDS: WordList = WordList::new(CODE, "reading-words");

/// The headings of `data/calls.txt`.
const OPERATIONS: &[(&str, Operation)] = &[
    ("open", Operation::Open),
    ("read", Operation::Read),
    ("load", Operation::Load),
    ("replace", Operation::Replace),
    ("write", Operation::Write),
    ("delete", Operation::Delete),
    ("delete-tree", Operation::DeleteTree),
    ("mkdir", Operation::Mkdir),
    ("copy", Operation::Copy),
    ("copy-tree", Operation::CopyTree),
    ("move", Operation::Move),
    ("symlink", Operation::Symlink),
    ("chdir", Operation::Chdir),
    ("spawn", Operation::Spawn),
    ("eval", Operation::Eval),
    ("fetch", Operation::Fetch),
    ("save", Operation::Save),
    ("join", Operation::Join),
    ("path", Operation::Path),
    ("same", Operation::Same),
    ("parent", Operation::Parent),
    ("home", Operation::Home),
    ("cwd", Operation::Cwd),
    ("temp", Operation::Temp),
    ("variable", Operation::Variable),
    ("glob", Operation::Glob),
    ("deep-glob", Operation::DeepGlob),
    ("module", Operation::Module),
];

/// One entry of `data/calls.txt`.
struct Listed {
    /// `None` if it may be called on anything.
    owner: Option<&'static str>,
    operation: Operation,
}

/// The entries by their function's name, in the file's order.
static CALLS: LazyLock<BTreeMap<&str, Vec<Listed>>> = LazyLock::new(|| {
    let mut calls = BTreeMap::<_, Vec<_>>::new();
    for (heading, line) in entries(include_str!("../data/calls.txt")) {
        let operation = OPERATIONS.iter().find(|(name, _)| *name == heading);
        debug_assert!(operation.is_some(), "[{heading}] is no operation");
        let Some(&(_, operation)) = operation else { continue };
        for call in line.split_ascii_whitespace() {
            let (owner, name) = match call.split_once('.') {
                Some((owner, name)) => (Some(owner), name),
                None => (None, call),
            };
            calls.entry(name).or_default().push(Listed { owner, operation });
        }
    }
    calls
});

/// What calling `name` on `owner` does. The owner is empty for a plain function.
pub(super) fn operation(language: Language, owner: &str, name: &str) -> Option<Operation> {
    if name == "exec" && owner.is_empty() && language != Language::Python {
        return Some(Operation::Spawn);
    }
    let fits = |listed: &&Listed| listed.owner.is_none_or(|wanted| wanted == owner);
    CALLS.get(name)?.iter().find(fits).map(|listed| listed.operation)
}

pub(super) fn sounds_like_reading(name: &str) -> bool {
    let name = name.to_lowercase();
    READING_WORDS.words().iter().any(|part| name.contains(part))
}

/// Whether `name` is that of a listed function, or of an owner of one.
pub(super) fn is_listed(name: &str) -> bool {
    let owns = |listed: &Listed| listed.owner == Some(name);
    !name.is_empty() && (CALLS.contains_key(name) || CALLS.values().flatten().any(owns))
}
