//! Claude Code's tools, and what each does with its input.

mod locality;
mod other;
mod services;

use std::path::Path;

use hookgate_effects::{Access, Action, Search, WordList};
use hookgate_sdk::Object;
use hookgate_sdk::internal::alias;
pub(crate) use locality::is_elsewhere;

use super::attachments::mentions;
use crate::event::{FileUse, ToolCall};

/// The tool that runs shell commands. Rules and the trail know any agent's by this name.
pub(crate) const SHELL: &str = "Bash";

/// The lists of tools' names, and of the words in them.
const WORDS: &str = include_str!("words.txt");
static HARMLESS: WordList = WordList::new(WORDS, "harmless-tools");

#[derive(Clone, Copy)]
enum Job {
    File(Access),
    Replace,
    Shell,
    Fetch,
    Search,
}

/// Each tool, what it does, and the field that it does it with.
const TOOLS: [(&str, Job, &str); 10] = [
    (SHELL, Job::Shell, "command"),
    ("Monitor", Job::Shell, "command"),
    ("Read", Job::File(Access::Read), "file_path"),
    ("Write", Job::Replace, "file_path"),
    ("Edit", Job::File(Access::Write), "file_path"),
    ("MultiEdit", Job::File(Access::Write), "file_path"),
    ("NotebookRead", Job::File(Access::Read), "notebook_path"),
    ("NotebookEdit", Job::File(Access::Write), "notebook_path"),
    ("WebFetch", Job::Fetch, "url"),
    ("Grep", Job::Search, "pattern"),
];

/// The further fields that decide what Read and Grep show and Monitor fetches.
const DETAILS: [(&str, &str); 13] = [
    ("Read", "offset"),
    ("Read", "limit"),
    ("Grep", "-A"),
    ("Grep", "-B"),
    ("Grep", "-C"),
    ("Grep", "context"),
    ("Grep", "path"),
    ("Grep", "output_mode"),
    ("Grep", "glob"),
    ("Grep", "type"),
    ("Grep", "-i"),
    ("Grep", "multiline"),
    ("Monitor", "ws"),
];

/// The fields in which the built-in tools carry what they write.
const WRITTEN: [&str; 5] = ["content", "new_string", "new_source", "edits", "command"];

/// The call that `holder` describes, which is an event or one of the results in it.
pub(in crate::agent) fn call_in(holder: &Object) -> Option<ToolCall<'_>> {
    let id = holder.text("tool_use_id");
    let tool = holder.text("tool_name");
    if tool.is_none() && id.is_none() {
        return None;
    }
    let tool = tool.unwrap_or_default();
    let input = holder.object("tool_input");
    let mut call = ToolCall::new(tool, input.cloned().unwrap_or_default());
    call.id = id;
    call.mcp_tool = tool.strip_prefix("mcp__").and_then(|name| name.rsplit("__").next());
    call.changes_nothing = changes_nothing(tool);
    call.output = holder.raw("tool_response").or(holder.raw("error"));
    let Some(input) = input else { return Some(call) };
    call.written = WRITTEN.iter().filter_map(|key| input.raw(key)).collect();
    if let Some((_, job, field)) = TOOLS.iter().find(|(name, ..)| *name == tool) {
        let text = input.text(field);
        let file = text.map(Path::new);
        match job {
            Job::Shell => call.command = text,
            Job::File(Access::Read) => call.file = file.map(|file| (file, FileUse::Read)),
            Job::File(_) | Job::Replace => call.file = file.map(|file| (file, FileUse::Write)),
            Job::Fetch | Job::Search => {}
        }
    }
    if call.command.is_some()
        && let Some(response) = holder.object("tool_response")
    {
        call.goes_on = response.text("backgroundTaskId").or(response.text("taskId")).is_some();
    }
    Some(call)
}

/// Whether `tool` is known to change no file by itself.
pub(crate) fn changes_nothing(tool: &str) -> bool {
    HARMLESS.contains(tool)
}

/// The name of `tool`, if it is a built-in tool whose effects are known and not guessed.
pub(crate) fn known(tool: &str) -> Option<&'static str> {
    TOOLS.iter().map(|(name, ..)| *name).find(|name| *name == tool)
}

/// Whether the point of `tool` is to put a question to the user, who answers by changing its input.
pub(crate) fn asks_the_user(tool: &str) -> bool {
    matches!(tool, "AskUserQuestion" | "ExitPlanMode")
}

/// The names under which a rule may know `tool`.
pub(crate) fn names(tool: &str) -> Vec<String> {
    let mut names = vec![tool.to_owned()];
    if let Some(alias) = alias(tool) {
        names.push(alias.into());
    }
    // Claude Code lists its tool for subagents under this name, and tells hooks the other.
    if tool == "Agent" {
        names.push("Task".into());
    }
    names
}

/// The key of a rule that does the job of a permission rule for `tool`, such as `Read(.env)`.
pub(crate) fn policy_key(tool: &str) -> Option<&'static str> {
    match TOOLS.iter().find(|(name, ..)| *name == tool).map(|(_, job, _)| job) {
        Some(Job::Shell) => Some("run"),
        Some(Job::Fetch) => Some("fetch"),
        Some(Job::File(Access::Read) | Job::Search) => Some("read"),
        Some(Job::File(_) | Job::Replace) => Some("write"),
        None if tool == "Glob" => Some("read"),
        None => None,
    }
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
    let Some((_, job, field)) = TOOLS.iter().find(|(name, ..)| *name == tool) else {
        return other::actions(tool, input);
    };
    let socket = || input.object("ws")?.text("url").filter(|_| tool == "Monitor");
    vec![match (input.text(field), job) {
        (Some(path), Job::File(Access::Read)) if tool == "Read" => read(path, input),
        (Some(path), Job::File(access)) => Action::File(*access, path.into()),
        (Some(path), Job::Replace) => {
            Action::Replace(path.into(), input.text("content").unwrap_or("\n"))
        }
        (Some(command), Job::Shell) => Action::Shell(command),
        (Some(url), Job::Fetch) => Action::Fetch(url.into()),
        (Some(pattern), Job::Search) => Action::Search(grep(pattern, input)),
        (None, _) => socket().map_or_else(
            || Action::Unknown(format!("the input of {tool} has no `{field}`")),
            |url| Action::Fetch(url.into()),
        ),
    }]
}

/// Claude Code sends the file of each `@path` along with the prompt.
pub(crate) fn mentioned_reads(prompt: &str) -> impl Iterator<Item = Action<'_>> {
    mentions(prompt).into_iter().map(|path| Action::File(Access::Read, path))
}

/// What the search that `input` describes does in `path`.
pub(crate) fn search_in<'a>(path: &'a str, input: &'a Object) -> Action<'a> {
    match input.text("pattern") {
        Some(pattern) => Action::Search(Search { path, ..grep(pattern, input) }),
        None => Action::Unknown("the search has no `pattern`".into()),
    }
}

fn read<'a>(path: &str, input: &Object) -> Action<'a> {
    let (Some(offset), Some(limit)) = (count(input, "offset"), count(input, "limit")) else {
        return Action::File(Access::Read, path.into());
    };
    if offset <= 1 && limit == 0 {
        return Action::File(Access::Read, path.into());
    }
    let first = offset.max(1);
    let last = if limit == 0 { usize::MAX } else { first.saturating_add(limit - 1) };
    Action::ReadLines { path: path.into(), lines: first..=last }
}

/// The number in `field`, which may be written as text, or 0 if there is no such field. `None` if it
/// is something else.
fn count(input: &Object, field: &str) -> Option<usize> {
    input.raw(field).map_or(Some(0), |value| value.trim_matches('"').parse().ok())
}

fn grep<'a>(pattern: &'a str, input: &'a Object) -> Search<'a> {
    let globs = input.text("glob").unwrap_or_default().split_whitespace();
    let lines = |field| count(input, field).unwrap_or(usize::MAX);
    let around = lines("-C").max(lines("context"));
    Search {
        pattern,
        context: (around.max(lines("-B")), around.max(lines("-A"))),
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
