//! Secrets on their way to the model in text that no hook can replace.

use std::borrow::Cow;

use hookgate_mask::{Found, Masker};
use hookgate_sdk::json::strings;

use crate::agent::{Attachment, Content};
use crate::event::ToolCall;
use crate::policy::Policy;
use crate::text_file;

/// Fields that hold images and other binary data.
const BINARY: &[&str] = &["base64", "blob", "data"];

/// The first call whose result holds a secret that the model has not sent, and what is wrong.
///
/// Patterns count only for MCP tools, whose errors nothing may have masked. Elsewhere a sample
/// token in the agent's own additions must not cost the user a conversation.
pub(super) fn in_results<'a>(
    calls: &[ToolCall<'a>],
    masker: &Masker,
    policy: &Policy,
) -> Option<(&'a str, String)> {
    calls.iter().find_map(|call| {
        let patterns_count = call.mcp_tool.is_some() && policy.masks_patterns_of(call.tool);
        let counts = |found: &Found| {
            (found.origin.is_some() || patterns_count)
                && !texts(call.input.as_json()).any(|sent| sent.contains(found.secret))
        };
        let secret_in =
            |text: Cow<str>| masker.find_secrets(&text).find(counts).map(|found| described(&found));
        let secret = texts(call.output?).find_map(secret_in)?;
        let id = call.id.unwrap_or_default();
        Some((
            id,
            format!("the result of `{}` ({id}) holds {secret}, and cannot be masked", call.tool),
        ))
    })
}

/// Why the first of `attachments` that holds a secret must not be sent, and what to do about it.
pub(super) fn in_attachments(attachments: &[Attachment], masker: &Masker) -> Option<String> {
    attachments.iter().find_map(|Attachment { content, subject, advice, is_mentioned }| {
        let secret_in = |text: &str| {
            let mut secrets = masker.find_secrets(text);
            secrets.find(|found| *is_mentioned || found.origin.is_some()).map(|it| described(&it))
        };
        let secret = match content {
            Content::File(path) if text_file::is_too_large(path) => {
                let limit = text_file::MAX_BYTES >> 20;
                return Some(format!(
                    "{subject} is too large to search for secrets, at over {limit} MiB{advice}"
                ));
            }
            Content::File(path) => secret_in(&text_file::read(path)?)?,
            Content::Text(text) => secret_in(text)?,
            Content::CommitSubject(text) => {
                let mut found = masker.find_secrets(text);
                described(&found.find(|it| it.origin.is_some() && !it.is_word_like())?)
            }
        };
        Some(format!("{subject} holds {secret}{advice}"))
    })
}

pub(super) fn described(found: &Found) -> String {
    let origin = found.origin.map(|origin| format!(" from `{origin}`")).unwrap_or_default();
    format!("the secret {}{origin}", found.name)
}

/// For a value that may well be a word of the project's own: how to have it left alone.
pub(super) fn exemption(found: &Found) -> String {
    if !found.is_word_like() {
        return String::new();
    }
    format!(
        " If it is no secret, the user can put `not_secret = [\"{}\"]` in hookgate.toml.",
        found.name
    )
}

/// The strings in the JSON value `json`, but for binary data.
pub(super) fn texts(json: &str) -> impl Iterator<Item = Cow<'_, str>> {
    strings::leaves(json)
        .filter(|leaf| !leaf.key.as_deref().is_some_and(|key| BINARY.contains(&key)))
        .map(|leaf| leaf.text)
}
