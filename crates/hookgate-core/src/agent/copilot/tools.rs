//! Copilot CLI's tools, and what each does with its input.

use std::path::Path;

use hookgate_effects::{Access, Action};
use hookgate_sdk::Object;
use serde_json::json;

use crate::agent::claude;
use crate::event::{FileUse, ToolCall};

/// The fields of its file tools, each with the name that rules use for it.
const FILE_FIELDS: [(&str, &str); 4] = [
    ("path", "file_path"),
    ("file_text", "content"),
    ("old_str", "old_string"),
    ("new_str", "new_string"),
];

/// The fields in which its tools carry what they write.
const WRITTEN: [&str; 3] = ["file_text", "new_str", "command"];

/// The field under which a patch is kept, since Copilot sends that as a bare string.
const PATCH: &str = "patch";

/// The field under which the paths of a search are kept, as objects with a `path`.
const SEARCHED: &str = "searched";

/// The most files that one call may name.
const MAX_FILES: usize = 2000;

/// The call that the event `fields` is about.
pub(super) fn call_in(fields: &Object) -> Option<ToolCall<'_>> {
    let tool = fields.text("tool_name")?;
    let mut call = ToolCall::new(tool, Object::default());
    call.changes_nothing = claude::tools::changes_nothing(tool);
    call.mcp_tool = tool.split_once('-').map(|(_server, name)| name);
    let result = fields.object("tool_result");
    call.output =
        result.and_then(|result| result.raw("text_result_for_llm")).or(fields.raw("error"));
    if let Some(patch) = fields.text("tool_input") {
        call.input = call.input.with(PATCH, patch);
        call.written.extend(fields.raw("tool_input"));
    }
    let Some(input) = fields.object("tool_input") else { return Some(call) };
    call.input = input.clone();
    call.written = WRITTEN.iter().filter_map(|key| input.raw(key)).collect();
    match tool {
        "Bash" => call.command = input.text("command"),
        "Read" | "Write" | "Edit" => {
            let file_use = if tool == "Read" { FileUse::Read } else { FileUse::Write };
            call.file = input.text("path").map(|path| (Path::new(path), file_use));
            call.input = with_rule_names(input);
        }
        "Grep" => call.input = with_searched_paths(input),
        _ => {}
    }
    Some(call)
}

/// Why `call` cannot be judged, if it cannot.
pub(super) fn fault(call: &ToolCall<'_>) -> Option<String> {
    let patched = call.input.text(PATCH).map(|patch| patch_actions(patch).len());
    if patched == Some(0) {
        return Some("the call's input is neither an object nor a patch".into());
    }
    if patched.unwrap_or(0).max(call.input.objects(SEARCHED).len()) > MAX_FILES {
        return Some(format!("the call names more than {MAX_FILES} files"));
    }
    None
}

pub(super) fn actions<'a>(tool: &str, input: &'a Object) -> Vec<Action<'a>> {
    if tool == "Edit"
        && let Some(patch) = input.text(PATCH)
    {
        return patch_actions(patch);
    }
    if tool == "Grep" && input.raw("paths").is_some_and(|paths| paths != "null") {
        let paths: Vec<_> =
            input.objects(SEARCHED).iter().filter_map(|item| item.text("path")).collect();
        if paths.is_empty() {
            return vec![Action::Unknown("the search's `paths` is no list of paths".into())];
        }
        return paths.into_iter().map(|path| claude::tools::search_in(path, input)).collect();
    }
    // Whichever hyphen ends the server's name, the tool's own name ends in the same words.
    let name = mcp_names(tool).into_iter().next();
    claude::tools::actions(name.as_deref().unwrap_or(tool), input)
}

/// The names that rules may have for an MCP tool. Copilot calls it `SERVER-TOOL`, and either part
/// may have hyphens of its own.
pub(super) fn mcp_names(tool: &str) -> Vec<String> {
    let name = |(at, _): (usize, &str)| format!("mcp__{}__{}", &tool[..at], &tool[at + 1..]);
    tool.match_indices('-').map(name).collect()
}

fn with_rule_names(input: &Object) -> Object {
    let rule_name =
        |key| FILE_FIELDS.iter().find(|(theirs, _)| *theirs == key).map_or(key, |(_, ours)| *ours);
    Object::from_raw(input.keys().filter_map(|key| Some((rule_name(key), input.raw(key)?))))
}

/// The input of a search, with its one path or its list of paths also under [`SEARCHED`].
fn with_searched_paths(input: &Object) -> Object {
    let paths: Vec<String> = match input.text("paths") {
        Some(path) => vec![path.into()],
        None => input.get("paths").unwrap_or_default(),
    };
    let items: Vec<_> =
        paths.iter().take(MAX_FILES + 1).map(|path| json!({"path": path})).collect();
    input.with(SEARCHED, items)
}

/// An action for each file that a patch adds, changes, moves or deletes.
fn patch_actions(patch: &str) -> Vec<Action<'_>> {
    let mut actions = Vec::new();
    let mut updated = "";
    for line in patch.lines() {
        let heading = line.trim().strip_prefix("*** ").and_then(|rest| rest.split_once(':'));
        let Some((verb, path)) = heading else { continue };
        let path = path.trim();
        match verb {
            // The text only tells that the file does not end up empty.
            "Add File" => actions.push(Action::Replace(path.into(), "\n")),
            "Update File" => {
                updated = path;
                actions.push(Action::File(Access::Write, path.into()));
            }
            "Move to" => actions.push(Action::Move { source: updated.into(), target: path.into() }),
            "Delete File" => actions.push(Action::Remove(path.into())),
            _ => {}
        }
    }
    actions
}
