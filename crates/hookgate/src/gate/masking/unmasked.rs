//! Secrets on their way to the model in text that no hook can replace.

use std::borrow::Cow;

use super::MAX_SEARCHED;
use crate::Object;
use crate::event::Input;
use crate::json::strings;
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
        let counts = |found: &Found| {
            (found.origin.is_some() || tool.starts_with("mcp__"))
                && !texts(call, "tool_input").any(|sent| sent.contains(found.secret))
        };
        let name_in = |text: Cow<str>| Some(masker.find(&text).find(counts)?.name.to_owned());
        let name = texts(call, "tool_response").find_map(name_in)?;
        let id = call.text("tool_use_id").unwrap_or_default();
        Some(format!("the result of `{tool}` ({id}) holds the secret {name}, and cannot be masked"))
    })
}

/// A refusal of a prompt that would bring a value along. What users type is their own affair.
pub(super) fn in_prompt(input: &Input, judgement: &Judgement, masker: &Masker) -> Option<String> {
    let value_in =
        |text: &str| Some(masker.find(text).find(|found| found.origin.is_some())?.name.to_owned());
    let notice =
        input.fields().text("prompt").filter(|prompt| prompt.contains("<task-notification>"));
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

/// The strings in the field `key`, but for binary data.
pub(super) fn texts<'a>(
    call: &'a Object,
    key: &str,
) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
    let leaves = strings::leaves(call.raw(key).unwrap_or("null"));
    leaves
        .filter(|leaf| !leaf.key.as_deref().is_some_and(|key| BINARY.contains(&key)))
        .map(|leaf| leaf.text)
}
