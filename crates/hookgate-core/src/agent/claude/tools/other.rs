//! MCP tools and Claude Code's rarer ones, which are known by their names and those of their fields.

use hookgate_effects::{Access, Action, WordList, words_of_name};
use hookgate_sdk::Object;

use super::{WORDS, services};

/// What a field holds.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    /// What the tool works on, in the way that its name says.
    Subject,
    Source,
    Destination,
    /// A directory into which it saves files.
    Directory,
    Url,
}

static FIELDS: [(Holds, WordList); 5] = [
    (Holds::Subject, WordList::new(WORDS, "subject-fields")),
    (Holds::Source, WordList::new(WORDS, "source-fields")),
    (Holds::Destination, WordList::new(WORDS, "destination-fields")),
    (Holds::Directory, WordList::new(WORDS, "directory-fields")),
    (Holds::Url, WordList::new(WORDS, "url-fields")),
];
static REMOTE_FIELDS: WordList = WordList::new(WORDS, "remote-fields");
static SHELL_WORDS: WordList = WordList::new(WORDS, "shell-words");
static SHELL_NAMES: WordList = WordList::new(WORDS, "shell-names");
static COMMAND_FIELDS: WordList = WordList::new(WORDS, "command-fields");

/// The tool by which the model gives its answer, whose fields are the application's to name.
const ANSWER: &str = "StructuredOutput";

/// What the tool does to its subject.
#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Read,
    List,
    Edit,
    Replace,
    Delete,
    Move,
}

/// The words in a tool's name that say so. The first that is listed counts.
static VERBS: [(Verb, WordList); 6] = [
    (Verb::Read, WordList::new(WORDS, "read-verbs")),
    (Verb::List, WordList::new(WORDS, "list-verbs")),
    (Verb::Edit, WordList::new(WORDS, "edit-verbs")),
    (Verb::Replace, WordList::new(WORDS, "replace-verbs")),
    (Verb::Delete, WordList::new(WORDS, "delete-verbs")),
    (Verb::Move, WordList::new(WORDS, "move-verbs")),
];

pub(super) fn uses_field(tool: &str, field: &str) -> bool {
    if tool == ANSWER {
        return false;
    }
    tool == "ExitWorktree"
        || holds_command(tool, field)
        || REMOTE_FIELDS.contains(&folded(field))
        || services::uses_field(tool, field)
        || holds(field).is_some_and(|holds| holds != Holds::Subject || verb(tool) != Verb::List)
}

pub(super) fn actions<'a>(tool: &str, input: &'a Object) -> Vec<Action<'a>> {
    match tool {
        ANSWER => return Vec::new(),
        "PowerShell" => {
            return vec![Action::Unknown("PowerShell commands are not analysed".into())];
        }
        "ExitWorktree"
            if input.text("action") == Some("remove")
                && input.get("discard_changes") == Some(true) =>
        {
            return vec![Action::DiscardWorktree];
        }
        _ => {}
    }
    let is_remote =
        tool == "Projects" || input.keys().any(|field| REMOTE_FIELDS.contains(&folded(field)));
    let verb = if is_remote { Verb::Read } else { verb(tool) };
    let given: Vec<_> = input
        .keys()
        .filter_map(|field| Some((holds(field)?, field)))
        .flat_map(|(holds, field)| texts(input, field).into_iter().map(move |text| (holds, text)))
        .collect();
    let first = |wanted: &[Holds]| {
        given.iter().find(|(holds, _)| wanted.contains(holds)).map(|(_, path)| path.clone())
    };
    if let (Verb::Move, Some(source), Some(target)) =
        (verb, first(&[Holds::Source, Holds::Subject]), first(&[Holds::Destination]))
    {
        return vec![Action::Move { source, target }];
    }
    let action = |(holds, text): (Holds, String)| {
        let path = text.strip_prefix("file://").map_or(text.clone(), Into::into);
        Some(match (holds, verb) {
            (Holds::Url, Verb::Edit | Verb::Replace) if path != text => {
                Action::File(Access::Write, path)
            }
            // Any other scheme names a resource of the server.
            (Holds::Url, _)
                if text.split_once("://").is_some_and(|(scheme, _)| !is_fetched(scheme)) =>
            {
                return None;
            }
            (Holds::Url, _) => Some(Action::Fetch(text.clone()))
                .filter(|_| text.contains(['.', ':']) || text == "localhost")?,
            (Holds::Subject, Verb::List) => return None,
            (Holds::Subject, Verb::Delete) => Action::Remove(path),
            (Holds::Subject, Verb::Replace) => {
                Action::Replace(path, input.text("content").unwrap_or("\n"))
            }
            (Holds::Subject, Verb::Edit | Verb::Move) => Action::File(Access::Write, path),
            (Holds::Subject | Holds::Source, _) => Action::File(Access::Read, path),
            (Holds::Destination, _) => Action::File(Access::Write, path),
            (Holds::Directory, _) => Action::WriteInto(path),
        })
    };
    let commands = input.keys().filter(|field| holds_command(tool, field));
    let commands = commands.filter_map(|field| input.text(field)).map(Action::Shell);
    let actions = given.into_iter().filter_map(action).chain(commands);
    actions.chain(services::actions(tool, input)).collect()
}

/// Whether `tool` is plainly named as a shell, and takes its command line in `field`.
fn holds_command(tool: &str, field: &str) -> bool {
    if !COMMAND_FIELDS.contains(&folded(field)) {
        return false;
    }
    let words = words_of_name(own_name(tool));
    let is_shell = words.iter().any(|word| SHELL_WORDS.contains(word))
        || SHELL_NAMES.contains(&words.join("_"));
    is_shell && !folded(tool).contains("powershell")
}

fn is_fetched(scheme: &str) -> bool {
    ["http", "https", "ws", "wss", "ftp", "file"]
        .iter()
        .any(|known| scheme.eq_ignore_ascii_case(known))
}

/// A field's name as the lists have it.
pub(super) fn folded(field: &str) -> String {
    field.to_lowercase().replace(['_', '-'], "")
}

/// The name of a tool without that of its MCP server.
pub(super) fn own_name(tool: &str) -> &str {
    tool.rsplit("__").next().unwrap_or(tool)
}

fn holds(field: &str) -> Option<Holds> {
    let field = folded(field);
    FIELDS.iter().find(|(_, names)| names.contains(&field)).map(|(holds, _)| *holds)
}

fn verb(tool: &str) -> Verb {
    let listed = |word: &String| VERBS.iter().find(|(_, words)| words.contains(word));
    words_of_name(own_name(tool)).iter().find_map(listed).map_or(Verb::Read, |(verb, _)| *verb)
}

/// The string in `field`, those of its list, or the `path` of each object in it.
pub(super) fn texts(input: &Object, field: &str) -> Vec<String> {
    let inner = input.objects(field).iter().filter_map(|item| item.text("path"));
    let single = input.text(field).into_iter().chain(inner).map(Into::into);
    single.chain(input.get::<Vec<String>>(field).unwrap_or_default()).collect()
}
