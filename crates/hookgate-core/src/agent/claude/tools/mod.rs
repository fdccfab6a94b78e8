//! Claude Code's tools, and what each does with its input.

mod other;

use hookgate_effects::{Access, Action, Search};
use hookgate_sdk::Object;
pub(crate) use hookgate_sdk::internal::alias;

const HARMLESS: &str = "Agent AskUserQuestion BashOutput CronList EnterPlanMode ExitPlanMode Glob Grep LS \
    LSP ListAgents ListMcpResourcesTool NotebookRead Read SendMessage Task TaskCreate TaskGet \
    TaskList TaskOutput TaskUpdate TodoWrite ToolSearch WebFetch WebSearch";

#[derive(Clone, Copy)]
enum Kind {
    File(Access),
    Replace,
    Shell,
    Fetch,
    Search,
}

/// Each tool, what it does, and the field that it does it with.
const TOOLS: [(&str, Kind, &str); 10] = [
    ("Bash", Kind::Shell, "command"),
    ("Monitor", Kind::Shell, "command"),
    ("Read", Kind::File(Access::Read), "file_path"),
    ("Write", Kind::Replace, "file_path"),
    ("Edit", Kind::File(Access::Write), "file_path"),
    ("MultiEdit", Kind::File(Access::Write), "file_path"),
    ("NotebookRead", Kind::File(Access::Read), "notebook_path"),
    ("NotebookEdit", Kind::File(Access::Write), "notebook_path"),
    ("WebFetch", Kind::Fetch, "url"),
    ("Grep", Kind::Search, "pattern"),
];

/// The further fields that decide what Grep reads and Monitor fetches.
const DETAILS: [(&str, &str); 7] = [
    ("Grep", "path"),
    ("Grep", "output_mode"),
    ("Grep", "glob"),
    ("Grep", "type"),
    ("Grep", "-i"),
    ("Grep", "multiline"),
    ("Monitor", "ws"),
];

/// Bytes of an `@` mention that are looked at. No path is longer.
const MENTION_BYTES: usize = 4096;

/// Whether `tool` is known to change no file by itself.
pub(crate) fn changes_nothing(tool: &str) -> bool {
    HARMLESS.split(' ').any(|name| name == tool)
}

/// Whether the effects of a call of `tool` depend on this field of its input.
pub(crate) fn uses_field(tool: &str, field: &str) -> bool {
    match TOOLS.iter().find(|(name, ..)| *name == tool) {
        Some((.., main)) => field == *main || DETAILS.contains(&(tool, field)),
        None => other::uses_field(tool, field),
    }
}

/// What a call of `tool` does.
pub(crate) fn actions<'a>(tool: &str, input: &'a Object) -> Vec<Action<'a>> {
    let Some((_, kind, field)) = TOOLS.iter().find(|(name, ..)| *name == tool) else {
        return other::actions(tool, input);
    };
    let socket = || input.object("ws")?.text("url").filter(|_| tool == "Monitor");
    vec![match (input.text(field), kind) {
        (Some(path), Kind::File(access)) => Action::File(*access, path.into()),
        (Some(path), Kind::Replace) => {
            Action::Replace(path.into(), input.text("content").unwrap_or("\n"))
        }
        (Some(command), Kind::Shell) => Action::Shell(command),
        (Some(url), Kind::Fetch) => Action::Fetch(url.into()),
        (Some(pattern), Kind::Search) => Action::Search(grep(pattern, input)),
        (None, _) => socket().map_or_else(
            || Action::Unknown(format!("the input of {tool} has no `{field}`")),
            |url| Action::Fetch(url.into()),
        ),
    }]
}

/// Claude Code sends the file of each `@path` or `@"a path"` along with the prompt.
pub(crate) fn mentions(prompt: &str) -> impl Iterator<Item = Action<'_>> {
    let starts_word = |(at, _): &(usize, &str)| {
        !prompt[..*at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '@')
    };
    prompt.match_indices('@').filter(starts_word).flat_map(|(at, _)| {
        let rest = &prompt[at + 1..];
        let rest = (MENTION_BYTES..rest.len()).find_map(|end| rest.get(..end)).unwrap_or(rest);
        let mention = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split(char::is_whitespace).next(),
        };
        let mention = mention.unwrap_or_default();
        let without_lines = mention.split('#').next().unwrap_or_default();
        let unpunctuated = without_lines.trim_end_matches(|c: char| !c.is_alphanumeric());
        [mention, unpunctuated].map(|path| Action::File(Access::Read, path.into()))
    })
}

fn grep<'a>(pattern: &'a str, input: &'a Object) -> Search<'a> {
    let globs = input.text("glob").unwrap_or_default().split_whitespace();
    Search {
        pattern,
        path: input.text("path").map(str::trim).filter(|path| !path.is_empty()).unwrap_or("."),
        globs: globs.flat_map(listed_globs).filter(|glob| !glob.is_empty()).collect(),
        file_type: input.text("type"),
        any_case: input.raw("-i").is_some_and(|value| value != "false"),
        shows_lines: !matches!(input.text("output_mode"), Some("files_with_matches" | "count")),
        spans_lines: input.get("multiline") == Some(true),
    }
}

/// The globs between the commas of `list` that stand outside braces.
fn listed_globs(list: &str) -> impl Iterator<Item = &str> {
    let mut open = 0_usize;
    list.split(move |c| {
        open = (open + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
        c == ',' && open == 0
    })
}
