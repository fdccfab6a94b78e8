//! Secrets on their way to the model in text that no hook can replace.

use serde_json::Value;

use super::MAX_SEARCHED;
use crate::Object;
use crate::event::Input;
use crate::policy::Judgement;
use crate::secret::{Found, Masker};

/// Fields that hold images and other binary data.
const BINARY: &[&str] = &["base64", "blob", "data"];

/// What is wrong with the first result that holds a secret which the model has not sent itself.
///
/// Patterns count only for MCP tools, whose errors nothing has masked. Elsewhere a sample token in
/// Claude Code's own additions must not cost the user a conversation.
pub(super) fn in_results(calls: &[Object], masker: &Masker) -> Option<String> {
    calls.iter().find_map(|call| {
        let tool = call.text("tool_name").unwrap_or("a tool");
        let sent = texts(call, "tool_input");
        let counts = |found: &Found| {
            (found.is_value || tool.starts_with("mcp__"))
                && !sent.iter().any(|text| text.contains(found.secret))
        };
        let results = texts(call, "tool_response");
        let name = results.iter().flat_map(|text| masker.find(text)).find(counts)?.name;
        let id = call.text("tool_use_id").unwrap_or_default();
        Some(format!("the result of `{tool}` ({id}) holds the secret {name}, and cannot be masked"))
    })
}

/// A refusal of a prompt that would bring a value along. What users type is their own affair.
pub(super) fn in_prompt(input: &Input, judgement: &Judgement, masker: &Masker) -> Option<String> {
    let value_in = |text: &str| Some(masker.find(text).find(|it| it.is_value)?.name.to_owned());
    let notice = input.fields().text("prompt").filter(|it| it.contains("<task-notification>"));
    if let Some(name) = notice.and_then(value_in) {
        return Some(format!("hookgate: a background task's output holds the secret {name}"));
    }
    // A secret file is the policy's to refuse, with its own advice.
    let mut mentioned =
        judgement.files_read().filter(|_| judgement.decision() < Some(crate::Decision::Deny));
    mentioned.find_map(|path| {
        let trouble = match super::is_too_large(path) {
            true => {
                format!("is too large to search for secrets, at over {} MiB", MAX_SEARCHED >> 20)
            }
            false => format!("holds the secret {}", value_in(&super::content(path)?)?),
        };
        Some(format!(
            "hookgate: `{}` {trouble}, and a file that is mentioned with `@` cannot be masked. \
             Name it without the `@`, and it will be masked when it is read.",
            path.display()
        ))
    })
}

/// The strings in the field `key`. One too deeply nested to be read is searched as JSON text.
fn texts(call: &Object, key: &str) -> Vec<String> {
    let whole = call.get::<Value>(key).or_else(|| call.raw(key).map(Value::from));
    let (mut texts, mut left) = (Vec::new(), Vec::from_iter(whole));
    while let Some(value) = left.pop() {
        match value {
            Value::String(text) => texts.push(text),
            Value::Array(items) => left.extend(items),
            Value::Object(fields) => {
                let is_text =
                    |(key, it): &(String, Value)| !it.is_string() || !BINARY.contains(&&**key);
                left.extend(fields.into_iter().filter(is_text).map(|(_, value)| value));
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
    texts
}
