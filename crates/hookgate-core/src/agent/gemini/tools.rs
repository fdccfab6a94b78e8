//! Gemini CLI's tools and their fields, and the names that rules use for them.

use std::path::Path;

use hookgate_effects::Action;
use hookgate_sdk::Object;

use crate::agent::claude::tools;

/// Each tool, and its name in rules.
const TOOLS: [(&str, &str); 12] = [
    ("run_shell_command", tools::SHELL),
    ("read_file", "Read"),
    ("write_file", "Write"),
    ("replace", "Edit"),
    ("grep_search", "Grep"),
    ("glob", "Glob"),
    ("list_directory", "LS"),
    ("web_fetch", "WebFetch"),
    ("google_web_search", "WebSearch"),
    ("invoke_agent", "Agent"),
    ("read_background_output", "BashOutput"),
    ("write_todos", "TodoWrite"),
];

/// How many lines a search that finds little shows around each match, without being asked to.
const SEARCH_CONTEXT: u64 = 50;

/// The event `fields`, with its tool and its input as rules know them.
pub(super) fn with_rule_names(fields: Object) -> Object {
    let (Some(own_name), Some(input)) = (fields.text("tool_name"), fields.object("tool_input"))
    else {
        return fields;
    };
    let server = fields.object("mcp_context");
    let tool = match server.and_then(|it| it.text("server_name").zip(it.text("tool_name"))) {
        Some((server, tool)) => format!("mcp__{server}__{tool}"),
        None => TOOLS.iter().find(|(own, _)| *own == own_name).map_or(own_name, |it| it.1).into(),
    };
    let translated = match tool.as_str() {
        "Read" => read_input(input),
        "Grep" => search_input(input),
        "WebFetch" => {
            urls(input).next().map_or_else(|| input.clone(), |url| input.with("url", url))
        }
        _ => input.clone(),
    };
    let mut translated = fields.with_raw("tool_input", translated.as_json());
    // The event's own directory stays that of the project.
    if tool == tools::SHELL
        && let Some((cwd, directory)) = fields.text("cwd").zip(input.text("dir_path"))
    {
        translated = translated.with("cwd", Path::new(cwd).join(directory).to_string_lossy());
    }
    translated.with("tool_name", tool)
}

pub(super) fn actions<'a>(tool: &str, input: &'a Object) -> Vec<Action<'a>> {
    let mut actions = tools::actions(tool, input);
    if tool == "WebFetch" {
        actions.extend(urls(input).skip(1).map(|url| Action::Fetch(url.into())));
    }
    actions
}

pub(super) fn names(tool: &str) -> Vec<String> {
    let mut names = tools::names(tool);
    names.extend(TOOLS.iter().filter(|(_, ours)| *ours == tool).map(|(own, _)| (*own).into()));
    names
}

fn read_input(input: &Object) -> Object {
    let first = input.get::<u64>("start_line").unwrap_or(1);
    match input.get::<u64>("end_line").and_then(|last| last.checked_sub(first)) {
        Some(further) => input.with("offset", first).with("limit", further.saturating_add(1)),
        None if first > 1 => input.with("offset", first),
        None => input.clone(),
    }
}

fn search_input(input: &Object) -> Object {
    let asked = ["context", "before", "after"].map(|field| input.get::<u64>(field));
    let mut translated = input
        .with("-C", asked.into_iter().flatten().max().unwrap_or(SEARCH_CONTEXT))
        .with("-i", input.get("case_sensitive") != Some(true));
    for (own, ours) in [("dir_path", "path"), ("include_pattern", "glob")] {
        if let Some(text) = input.text(own) {
            translated = translated.with(ours, text);
        }
    }
    if input.get("names_only") == Some(true) {
        translated = translated.with("output_mode", "files_with_matches");
    }
    translated
}

/// The addresses that a fetch asks for. They stand among the words of its prompt.
fn urls(input: &Object) -> impl Iterator<Item = &str> {
    let words = input.text("prompt").unwrap_or_default().split_whitespace();
    input.text("url").into_iter().chain(words.filter(|word| word.contains("://")))
}
