//! MCP tools and Claude Code's rarer ones, which are known by their names and those of their fields.

use hookgate_effects::{Access, Action};
use hookgate_sdk::Object;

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

/// Fields, in lower case and without `_` or `-`.
const FIELDS: [(Holds, &str); 5] = [
    (
        Holds::Subject,
        "path paths file files filepath filepaths filename relativepath absolutepath pathinproject notebookpath directory dir",
    ),
    (
        Holds::Source,
        "source src sourcepath oldpath localpath scriptpath inputpath inputfile attachments",
    ),
    (
        Holds::Destination,
        "destination dest dst destinationpath targetpath newpath outputpath outputfile outfile savepath downloadpath",
    ),
    (Holds::Directory, "outdir outputdir downloadsdir"),
    (Holds::Url, "url urls uri uris href link endpoint baseurl"),
];
/// With one of these fields, the tool's `path` is one on a server.
const REMOTE_FIELDS: [&str; 6] =
    ["repo", "repository", "owner", "bucket", "project_id", "projectId"];

const DATABASES: &str = "sql postgres mariadb database duckdb clickhouse snowflake bigquery";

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
const VERBS: [(Verb, &str); 6] = [
    (Verb::Read, "read get view open cat upload"),
    (Verb::List, "list ls glob tree stat exists"),
    (
        Verb::Edit,
        "edit append insert replace patch update modify mkdir touch screenshot download export",
    ),
    (Verb::Replace, "write create save put overwrite"),
    (Verb::Delete, "delete remove rm rmdir unlink trash"),
    (Verb::Move, "move mv rename"),
];

pub(super) fn uses_field(tool: &str, field: &str) -> bool {
    let decides = tool == "ExitWorktree" || REMOTE_FIELDS.contains(&field);
    decides
        || is_sql(tool, field)
        || holds(field).is_some_and(|holds| holds != Holds::Subject || verb(tool) != Verb::List)
}

pub(super) fn actions<'a>(tool: &str, input: &'a Object) -> Vec<Action<'a>> {
    match tool {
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
        tool == "Projects" || REMOTE_FIELDS.iter().any(|field| input.raw(field).is_some());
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
    let scripts =
        input.keys().filter(|field| is_sql(tool, field)).filter_map(|field| input.text(field));
    given.into_iter().filter_map(action).chain(scripts.map(Action::Sql)).collect()
}

/// A `query` is one for a database only where the server's or the tool's name says so.
fn is_sql(tool: &str, field: &str) -> bool {
    let tool = || tool.to_lowercase();
    let is_databases =
        || DATABASES.split(' ').any(|word| tool().contains(word)) && !tool().contains("search");
    field == "sql" || (matches!(field, "query" | "statement") && is_databases())
}

fn is_fetched(scheme: &str) -> bool {
    ["http", "https", "ws", "wss", "ftp", "file"]
        .iter()
        .any(|known| scheme.eq_ignore_ascii_case(known))
}

fn holds(field: &str) -> Option<Holds> {
    let field = field.to_lowercase().replace(['_', '-'], "");
    FIELDS
        .iter()
        .find(|(_, names)| names.split(' ').any(|name| name == field))
        .map(|(holds, _)| *holds)
}

fn verb(tool: &str) -> Verb {
    let listed =
        |word: String| VERBS.iter().find(|(_, words)| words.split(' ').any(|known| known == word));
    names(tool).find_map(listed).map_or(Verb::Read, |(verb, _)| *verb)
}

/// The words of a tool's own name, as in `write_file`, `write-file` or `writeFile`, in lower case.
fn names(tool: &str) -> impl Iterator<Item = String> {
    let (mut words, mut after_lower) = (vec![String::new()], false);
    for c in tool.rsplit("__").next().unwrap_or(tool).chars() {
        if !c.is_alphanumeric() || (after_lower && c.is_uppercase()) {
            words.push(String::new());
        }
        words
            .last_mut()
            .into_iter()
            .for_each(|word| word.extend(c.to_lowercase().filter(|c| c.is_alphanumeric())));
        after_lower = c.is_lowercase();
    }
    words.into_iter()
}

/// The string in `field`, those of its list, or the `path` of each object in it.
fn texts(input: &Object, field: &str) -> Vec<String> {
    let inner = input.objects(field).iter().filter_map(|item| item.text("path"));
    let single = input.text(field).into_iter().chain(inner).map(Into::into);
    single.chain(input.get::<Vec<String>>(field).unwrap_or_default()).collect()
}
