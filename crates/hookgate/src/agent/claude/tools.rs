//! Claude Code's tools, and what each does with its input.

#![allow(dead_code, reason = "the policy and the hooks do not use all of it yet")]

use crate::Object;
use crate::effect::{Access, Action, Search};

/// The built-in tools, with those of earlier versions and those behind a setting.
pub(crate) const NAMES: &str = "Agent Artifact AskUserQuestion Bash BashOutput CronCreate CronDelete CronList \
    Edit EnterPlanMode EnterWorktree ExitPlanMode ExitWorktree Glob Grep KillShell LS LSP \
    ListAgents ListMcpResourcesTool Monitor MultiEdit NotebookEdit NotebookRead PowerShell \
    PushNotification Read ReadMcpResourceTool RemoteTrigger ReportFindings ScheduleWakeup \
    SendMessage SendUserFile SendFeedback Projects ProposeGoal ProposeSkills RefreshMcpTools \
    ReadMcpResourceDirTool Skill SlashCommand StructuredOutput Task TaskCreate TaskGet TaskList TaskOutput \
    TaskStop TaskUpdate TodoWrite ToolSearch WebFetch WebSearch Workflow Write";

#[derive(Clone, Copy)]
enum Kind {
    File(Access),
    Shell,
    Fetch,
    Search,
}

/// Each tool, what it does, and the field that it does it with.
const TOOLS: [(&str, Kind, &str); 10] = [
    ("Bash", Kind::Shell, "command"),
    ("Monitor", Kind::Shell, "command"),
    ("Read", Kind::File(Access::Read), "file_path"),
    ("Write", Kind::File(Access::Write), "file_path"),
    ("Edit", Kind::File(Access::Write), "file_path"),
    ("MultiEdit", Kind::File(Access::Write), "file_path"),
    ("NotebookRead", Kind::File(Access::Read), "notebook_path"),
    ("NotebookEdit", Kind::File(Access::Write), "notebook_path"),
    ("WebFetch", Kind::Fetch, "url"),
    ("Grep", Kind::Search, "pattern"),
];

/// Tools that take a path and only list names.
const LISTERS: [&str; 2] = ["Glob", "LS"];
/// The fields in which any other tool is taken to be handed a file to read.
const PATH_FIELDS: [&str; 6] = ["file_path", "filePath", "path", "paths", "file", "filename"];

/// The further fields that decide what Grep reads and Monitor fetches.
const DETAILS: [(&str, &str); 6] = [
    ("Grep", "path"),
    ("Grep", "glob"),
    ("Grep", "type"),
    ("Grep", "-i"),
    ("Grep", "multiline"),
    ("Monitor", "ws"),
];

/// Bytes of an `@` mention that are looked at. No path is longer.
const MENTION_BYTES: usize = 4096;

/// Whether `tool` is known to change no file itself.
pub(crate) fn changes_nothing(tool: &str) -> bool {
    let tools = "Agent AskUserQuestion Glob Grep LS Read Task TodoWrite WebFetch WebSearch";
    tools.split(' ').any(|name| name == tool)
}

/// The tool whose rules hold for `tool` as well.
pub(crate) fn alias(tool: &str) -> Option<&'static str> {
    (tool == "Monitor").then_some("Bash")
}

/// Whether the effects of a call of `tool` depend on this field of its input.
pub(crate) fn uses_field(tool: &str, field: &str) -> bool {
    match TOOLS.iter().find(|(name, ..)| *name == tool) {
        Some((.., main)) => field == *main || DETAILS.contains(&(tool, field)),
        None => !LISTERS.contains(&tool) && PATH_FIELDS.contains(&field),
    }
}

/// What a call of `tool` does.
pub(crate) fn actions<'a>(tool: &str, input: &'a Object) -> Vec<Action<'a>> {
    let Some((_, kind, field)) = TOOLS.iter().find(|(name, ..)| *name == tool) else {
        return other_tool(tool, input);
    };
    let socket = || input.object("ws")?.text("url").filter(|_| tool == "Monitor");
    vec![match (input.text(field), kind) {
        (Some(path), Kind::File(access)) => Action::File(*access, path.into()),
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

fn other_tool<'a>(tool: &str, input: &Object) -> Vec<Action<'a>> {
    if tool == "PowerShell" {
        return vec![Action::Unknown("PowerShell commands are not analysed".into())];
    }
    let fields = PATH_FIELDS.iter().filter(|_| !LISTERS.contains(&tool));
    let paths = fields.flat_map(|field| texts(input, field));
    paths.map(|path| Action::File(Access::Read, path)).collect()
}

/// The string in `field`, or those of its list.
fn texts(input: &Object, field: &str) -> Vec<String> {
    input.text(field).map_or_else(|| input.get(field).unwrap_or_default(), |text| vec![text.into()])
}

fn grep<'a>(pattern: &'a str, input: &'a Object) -> Search<'a> {
    let globs = input.text("glob").unwrap_or_default().split_whitespace();
    Search {
        pattern,
        path: input.text("path").map(str::trim).filter(|path| !path.is_empty()).unwrap_or("."),
        globs: globs.flat_map(listed_globs).filter(|glob| !glob.is_empty()).collect(),
        file_type: input.text("type"),
        any_case: input.raw("-i").is_some_and(|value| value != "false"),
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
