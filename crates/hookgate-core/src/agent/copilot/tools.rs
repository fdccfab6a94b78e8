//! Copilot CLI's tools, and what each does with its input.

use hookgate_effects::Action;
use hookgate_sdk::Object;
use serde_json::json;

use crate::agent::claude;
use crate::agent::patch::{self, MAX_FILES};
use crate::event::ToolCall;

/// The fields of its file tools, each with the name that rules use for it.
const FILE_FIELDS: [(&str, &str); 4] = [
    ("path", "file_path"),
    ("file_text", "content"),
    ("old_str", "old_string"),
    ("new_str", "new_string"),
];

/// The field under which a patch is kept, since Copilot sends that as a bare string.
const PATCH: &str = "patch";

/// The field under which the paths of a search are kept, as objects with a `path`.
const SEARCHED: &str = "searched";

/// The event `fields`, with its tool's input as rules know it.
pub(super) fn with_rule_names(fields: Object) -> Object {
    let input = match (fields.text("tool_name"), fields.object("tool_input")) {
        (Some("Read" | "Write" | "Edit"), Some(input)) => with_renamed_fields(input),
        (Some("Grep"), Some(input)) => with_searched_paths(input),
        _ => match fields.text("tool_input") {
            Some(patch) => Object::default().with(PATCH, patch),
            None => return fields,
        },
    };
    fields.with_raw("tool_input", input.as_json())
}

/// Adds to `call` what the event `fields` has in places of Copilot's own.
pub(super) fn complete<'a>(call: &mut ToolCall<'a>, fields: &'a Object) {
    call.mcp_tool = call.tool.split_once('-').map(|(_server, name)| name);
    if let Some(result) = fields.object("tool_result") {
        call.output = result.raw("text_result_for_llm");
    }
    call.written.extend(fields.object("tool_input").and_then(|input| input.raw(PATCH)));
}

/// Why `call` cannot be judged, if it cannot.
pub(super) fn fault(call: &ToolCall<'_>) -> Option<String> {
    if call.input.objects(SEARCHED).len() > MAX_FILES {
        return Some(format!("the call names more than {MAX_FILES} files"));
    }
    call.input.text(PATCH).filter(|_| call.tool == "Edit").and_then(patch::fault)
}

pub(super) fn actions<'a>(tool: &str, input: &'a Object) -> Vec<Action<'a>> {
    if tool == "Edit"
        && let Some(text) = input.text(PATCH)
    {
        return patch::actions(text);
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

fn with_renamed_fields(input: &Object) -> Object {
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
