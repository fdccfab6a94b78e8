//! Secrets on their way to the model in text that no hook can replace.

use std::borrow::Cow;
use std::path::Path;

use hookgate_mask::credential::shape;
use hookgate_mask::{Found, Masker};
use hookgate_sdk::Object;
use hookgate_sdk::event::Input;
use hookgate_sdk::json::strings;

use super::MAX_SEARCHED;
use crate::policy::Judgement;

/// Fields that hold images and other binary data.
const BINARY: &[&str] = &["base64", "blob", "data"];

/// The first call whose result holds a secret that the model has not sent, and what is wrong.
///
/// Patterns count only for MCP tools, whose errors nothing may have masked. Elsewhere a sample
/// token in Claude Code's own additions must not cost the user a conversation.
pub(super) fn in_results<'a>(calls: &'a [Object], masker: &Masker) -> Option<(&'a str, String)> {
    calls.iter().find_map(|call| {
        let tool = call.text("tool_name").unwrap_or("a tool");
        let counts = |found: &Found| {
            (found.origin.is_some() || tool.starts_with("mcp__"))
                && !texts(call, "tool_input").any(|sent| sent.contains(found.secret))
        };
        let name_in =
            |text: Cow<str>| masker.find(&text).find(counts).map(|found| described(&found));
        let secret = texts(call, "tool_response").find_map(name_in)?;
        let id = call.text("tool_use_id").unwrap_or_default();
        Some((id, format!("the result of `{tool}` ({id}) holds {secret}, and cannot be masked")))
    })
}

/// A refusal of a prompt that would bring a value along. What users type is their own affair.
pub(super) fn in_prompt(input: &Input, judgement: &Judgement, masker: &Masker) -> Option<String> {
    let notice =
        input.fields().text("prompt").filter(|prompt| prompt.contains("<task-notification>"));
    if let Some(secret) = notice.and_then(|notice| value_in(notice, masker)) {
        return Some(format!("a background task's output holds {secret}"));
    }
    // A secret file is the policy's to refuse, with its own advice.
    let mut mentioned = judgement
        .files_read()
        .filter(|_| judgement.decision() < Some(hookgate_sdk::Decision::Deny));
    mentioned.find_map(|path| {
        Some(format!(
            "`{}` {}, and a file that is mentioned with `@` cannot be masked. Name it without the \
             `@`, and it will be masked when it is read.",
            path.display(),
            in_file(path, masker)?
        ))
    })
}

/// Why the file must not be attached, if it must not.
pub(super) fn in_file(path: &Path, masker: &Masker) -> Option<String> {
    if super::is_too_large(path) {
        return Some(format!(
            "is too large to search for secrets, at over {} MiB",
            MAX_SEARCHED >> 20
        ));
    }
    Some(format!("holds {}", value_in(&super::content(path)?, masker)?))
}

fn value_in(text: &str, masker: &Masker) -> Option<String> {
    masker.find(text).find(|found| found.origin.is_some()).map(|found| described(&found))
}

pub(super) fn described(found: &Found) -> String {
    let origin = found.origin.map(|origin| format!(" from `{origin}`")).unwrap_or_default();
    format!("the secret {}{origin}", found.name)
}

/// For a value that may well be a word of the project's own: how to have it left alone.
pub(super) fn exemption(found: &Found) -> String {
    match shape::is_random(found.secret) {
        true => String::new(),
        false => format!(
            " If it is no secret, the user can put `not_secret = [\"{}\"]` in hookgate.toml.",
            found.name
        ),
    }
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
