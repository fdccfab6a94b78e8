//! What can still be told of an event that is cut off or too large.

use hookgate_sdk::Object;
use memchr::memmem;

/// The longest name or id that is picked out.
const MAX_VALUE: usize = 256;

/// The fields that tell the sender, the event and its call.
const KEYS: [&str; 7] = [
    "hook_event_name",
    "session_id",
    "tool_name",
    "tool_use_id",
    "prompt_id",
    "turn_id",
    "timestamp",
];

/// The event's name and ids, found without parsing it. The name decides how a failure is answered:
/// to block the end of a turn would make the agent loop, and an output is withheld in its tool's shape.
pub(crate) fn outline(bytes: &[u8]) -> Object {
    let mut outline = Object::default();
    for key in KEYS {
        if let Some(value) = first_value(bytes, key) {
            outline = outline.with(key, value);
        }
    }
    outline
}

fn first_value(bytes: &[u8], key: &str) -> Option<String> {
    let quoted = format!("\"{key}\"");
    let rest = &bytes[memmem::find(bytes, quoted.as_bytes())? + quoted.len()..];
    let rest = rest[..rest.len().min(MAX_VALUE)].trim_ascii_start().strip_prefix(b":")?;
    let text: String = serde_json::Deserializer::from_slice(rest).into_iter().next()?.ok()?;
    Some(text).filter(|text| !text.is_empty())
}
