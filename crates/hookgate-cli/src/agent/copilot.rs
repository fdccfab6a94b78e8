//! Copilot CLI, which runs the hooks in a project's settings for Claude Code.
//!
//! Its events have Claude Code's names and tools, but fields of its own. They are put into Claude
//! Code's terms here, so that ordinary work goes on and what the policy denies stays denied.

use hookgate::event::{Answer, Input};
use hookgate::{Decision, JsonError, Object};
use serde_json::{Value, json};

/// The fields of its file tools, each with Claude Code's name for it.
const FILE_FIELDS: [(&str, &str); 4] = [
    ("path", "file_path"),
    ("file_text", "content"),
    ("old_str", "old_string"),
    ("new_str", "new_string"),
];

/// The most calls that one of Copilot's is judged as.
const MAX_CALLS: usize = 2000;

/// Whether Copilot sent `event`. Its variables do not tell: a Claude Code may have inherited them.
pub(crate) fn is_sender(event: &Object) -> bool {
    event.raw("timestamp").is_some() && event.raw("tool_use_id").is_none()
}

/// The events of Claude Code that together say what `event` does. There are none for a permission
/// request, whose call has been judged already.
pub(crate) fn events(event: &Object) -> anyhow::Result<Vec<Input>> {
    let mut event = event.clone();
    let output = event.object("tool_result").and_then(|result| result.text("text_result_for_llm"));
    if let Some(output) = output {
        event = event.with("tool_response", output);
    }
    match event.text("hook_event_name") {
        None if event.text("hookName") == Some("permissionRequest") => Ok(Vec::new()),
        Some("PreToolUse") => {
            let calls = calls(&event)?;
            anyhow::ensure!(calls.len() <= MAX_CALLS, "it names more than {MAX_CALLS} files");
            let event = event.with("tool_input", Value::Null);
            let with = |(tool, input)| event.with("tool_name", tool).with("tool_input", input);
            Ok(calls.into_iter().map(with).map(Input::new).collect())
        }
        _ => Ok(vec![Input::new(event)]),
    }
}

/// The strictest of the `answers` to those events, in the form that Copilot honours.
pub(crate) fn reply(answers: impl Iterator<Item = Answer>) -> serde_json::Result<Option<String>> {
    // An allow of one part says nothing of the others.
    let rank = |answer: &Answer| (answer.decision() != Some(Decision::Allow), answer.decision());
    let Some(answer) = answers.max_by_key(rank) else { return Ok(None) };
    let Some(output) = answer.updated_output() else {
        return serde_json::to_string(&answer).map(Some);
    };
    let text = output.as_str().or(answer.reason());
    let result = json!({"resultType": "success", "textResultForLlm": text});
    Ok(Some(json!({"modifiedResult": result}).to_string()))
}

fn calls(event: &Object) -> Result<Vec<(String, Value)>, JsonError> {
    let tool = event.text("tool_name").unwrap_or_default();
    let input = event.object("tool_input").map(Object::deserialize).transpose()?;
    let mut input: Value = input.unwrap_or_default();
    let calls = match tool {
        "Edit" if input.is_null() => patch(event.text("tool_input").unwrap_or_default()),
        "Read" | "Write" | "Edit" => {
            for (theirs, ours) in FILE_FIELDS {
                if let Some(value) = input.as_object_mut().and_then(|input| input.remove(theirs)) {
                    input[ours] = value;
                }
            }
            Vec::new()
        }
        "Grep" => searches(&input),
        // An MCP tool is `SERVER-TOOL`, and either part may have hyphens of its own.
        _ => {
            Vec::from_iter(tool.match_indices('-').map(|(at, _)| {
                (format!("mcp__{}__{}", &tool[..at], &tool[at + 1..]), input.clone())
            }))
        }
    };
    Ok(if calls.is_empty() { vec![(tool.into(), input)] } else { calls })
}

/// A search for each of `paths`.
fn searches(input: &Value) -> Vec<(String, Value)> {
    let Some(paths) = input.get("paths").filter(|paths| !paths.is_null()) else {
        return Vec::new();
    };
    let mut rest = input.clone();
    rest["paths"].take();
    let search = |path: &Value| {
        let mut search = rest.clone();
        search["path"] = path.clone();
        ("Grep".to_owned(), search)
    };
    let paths = paths.as_array().map_or(std::slice::from_ref(paths), Vec::as_slice);
    paths.iter().take(MAX_CALLS + 1).map(search).collect()
}

/// A call for each file that a patch adds, changes, moves or deletes.
fn patch(text: &str) -> Vec<(String, Value)> {
    let shell = |words: &[&str]| {
        ("Bash".to_owned(), json!({"command": shlex::try_join(words.iter().copied()).ok()}))
    };
    let (mut calls, mut file) = (Vec::<(String, Value)>::new(), "");
    for line in text.lines() {
        let heading = line.trim().strip_prefix("*** ").and_then(|rest| rest.split_once(':'));
        match heading.map(|(action, path)| (action, path.trim())) {
            Some(("Add File", path)) => {
                calls.push(("Write".into(), json!({"file_path": path, "content": ""})));
            }
            Some(("Update File", path)) => {
                file = path;
                calls.push(("Edit".into(), json!({"file_path": path, "content": ""})));
            }
            Some(("Move to", path)) => calls.push(shell(&["mv", "--", file, path])),
            Some(("Delete File", path)) => calls.push(shell(&["rm", "--", path])),
            _ => {
                let content =
                    calls.iter_mut().rev().find_map(|(_, input)| input.get_mut("content"));
                if let (Some(Value::String(content)), Some(added)) =
                    (content, line.strip_prefix('+'))
                {
                    content.extend([added, "\n"]);
                }
            }
        }
    }
    calls
}
