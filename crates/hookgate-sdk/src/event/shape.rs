//! The shape of a tool's output, which a replacement must keep.
//!
//! Claude Code checks a replacement against the tool's schema and, if it does not fit, sends the
//! original without telling anyone. The original is known to fit, so it serves as the schema here,
//! which also covers tools that this library has never heard of.

use serde_json::{Map, Value, json};

use super::{Input, Replacement};
use crate::json;

/// Fields of built-in tools whose value comes from a fixed set.
const TAGS: &[&str] = &[
    "type",
    "mode",
    "status",
    "kind",
    "action",
    "notText",
    "mediaType",
    "cell_type",
    "old_cell_type",
];
/// Fields of built-in tools that hold a handle or binary data, and no text.
const HANDLES: &[&str] = &[
    "filePath",
    "base64",
    "agentId",
    "taskId",
    "backgroundTaskId",
    "outputFile",
    "rawOutputPath",
    "persistedOutputPath",
];
/// Fields of an MCP content block that hold no text.
const BLOCK_FIELDS: &[&str] = &["type", "mimeType", "media_type", "data", "blob"];

/// A replaced output that Claude Code would ignore.
#[derive(Debug, thiserror::Error)]
#[error("the replaced output does not fit the shape of `{tool}` at `output{at}`")]
pub(crate) struct Misfit {
    tool: String,
    at: String,
}

fn is_mcp(tool: &str) -> bool {
    tool.starts_with("mcp__")
}

/// The smallest output that `tool` accepts, where that is known, with `text` as its content.
fn smallest(tool: &str, input: &Input, text: &str) -> Option<Value> {
    match tool {
        "Bash" => Some(json!({"stdout": text, "stderr": "", "interrupted": false})),
        "Read" => Some(json!({"type": "text", "file": {
            "filePath": input.file_path().unwrap_or("".as_ref()), "content": text,
            "numLines": 1, "startLine": 1, "totalLines": 1,
        }})),
        _ if is_mcp(tool) => Some(text.into()),
        _ => None,
    }
}

fn original(input: &Input) -> Option<Value> {
    json::decode(input.fields().raw("tool_response")?).ok()
}

pub(super) fn check(input: &Input, output: &Replacement) -> Result<(), Misfit> {
    let tool = input.tool_name().unwrap_or_default();
    // Claude Code is written in JavaScript, where an empty string can pass for "not given".
    let given = !matches!(output.json(), "null" | r#""""#);
    if given && (is_mcp(tool) || output.is_in_shape()) {
        return Ok(());
    }
    let output = output.value();
    let original = original(input).filter(|_| given);
    // Of the fields beyond the smallest output, any may be kept and any left out.
    let fits_smallest = |mut model: Value| {
        if let (Value::Object(model), Some(Value::Object(original))) = (&mut model, &original) {
            for (key, value) in original.iter().filter(|(key, _)| output.get(key).is_some()) {
                model.entry(key).or_insert_with(|| value.clone());
            }
        }
        misfit(&model, output).is_none()
    };
    if given && smallest(tool, input, "").is_some_and(fits_smallest) {
        return Ok(());
    }
    let at = original.map_or(Some(String::new()), |original| misfit(&original, output));
    at.map_or(Ok(()), |at| Err(Misfit { tool: tool.to_owned(), at }))
}

/// The path to the first place at which `value` has not the shape of `model`.
fn misfit(model: &Value, value: &Value) -> Option<String> {
    match (model, value) {
        (Value::Object(model), Value::Object(value)) => misfit_field(model, value),
        (Value::Array(models), Value::Array(items)) => {
            let fits = |model, item| misfit(model, item).is_none();
            let at = items.iter().enumerate().position(|(at, item)| {
                !models.get(at).into_iter().chain(models).any(|model| fits(model, item))
            })?;
            Some(format!("[{at}]"))
        }
        _ => (std::mem::discriminant(model) != std::mem::discriminant(value)).then(String::new),
    }
}

fn misfit_field(model: &Map<String, Value>, value: &Map<String, Value>) -> Option<String> {
    model.keys().chain(value.keys().filter(|key| !model.contains_key(*key))).find_map(|key| {
        let below = match (model.get(key), value.get(key)) {
            (Some(old), Some(new)) if !TAGS.contains(&key.as_str()) => misfit(old, new),
            (old, new) => (old != new).then(String::new),
        };
        Some(format!(".{key}{}", below?))
    })
}

/// An output for the call in `input` that holds `notice` and nothing of the original's text.
pub fn withheld(input: &Input, notice: &str) -> Option<Replacement> {
    let tool = input.tool_name()?;
    smallest(tool, input, notice).map(Replacement::from).or_else(|| {
        let original = input.fields().raw("tool_response")?;
        let mut notices = std::iter::once(notice).chain(std::iter::repeat("[withheld]"));
        let edited = edit_text(tool, original, &mut |_| notices.next().unwrap_or_default().into());
        edited.or_else(|| Some(Replacement::in_shape(original.into())))
    })
}

/// `output` with each piece of text put through `edit`, if that changes any.
pub fn edit_text(
    tool: &str,
    output: &str,
    edit: &mut dyn FnMut(&str) -> String,
) -> Option<Replacement> {
    let kept: &[&[&str]] = if !is_mcp(tool) {
        &[TAGS, HANDLES]
    } else if output.starts_with('[') {
        &[BLOCK_FIELDS]
    } else {
        &[]
    };
    let edited = json::strings::edit(output, |leaf| {
        let key = leaf.key.as_deref();
        let is_kept = key.is_some_and(|key| kept.iter().any(|keys| keys.contains(&key)));
        let text = (!is_kept && !leaf.text.is_empty()).then(|| edit(&leaf.text));
        text.filter(|text| *text != leaf.text)
    });
    edited.map(Replacement::in_shape)
}
