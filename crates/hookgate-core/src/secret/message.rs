//! Masking a JSON message from a hook or an MCP server, which has to stay valid.

use hookgate_mask::Masker;
use hookgate_sdk::Object;
use hookgate_sdk::json::strings;

/// Fields that Claude Code hands back to a server, and never to the model.
const HANDLES: [&str; 3] = ["id", "nextCursor", "progressToken"];

/// `json` with the secrets in its strings replaced, if it is a JSON object.
///
/// A hook's `updatedInput` stays as it is: a tool runs with it, and the model never sees it.
pub fn mask_message(masker: &Masker, json: &[u8]) -> Option<String> {
    let message = Object::from_bytes(json.into()).ok()?;
    let edited = strings::edit(message.as_json(), |leaf| {
        let is_handle = leaf.key.as_deref().is_some_and(|key| HANDLES.contains(&key));
        let masked = (!is_handle).then(|| masker.mask(&leaf.text))?;
        (masked.count() > 0).then(|| masked.text().into())
    });
    let Some(edited) = edited else { return Some(message.as_json().into()) };
    let Some(input) = updated_input(&message) else { return Some(edited) };
    let masked: Object = edited.parse().ok()?;
    Some(edited.replacen(updated_input(&masked)?, input, 1))
}

/// Whether `json` is an MCP server's result for a call that succeeded. A hook masks that once more.
pub fn is_tool_result(json: &[u8]) -> bool {
    let Ok(message) = Object::from_bytes(json.into()) else { return false };
    let Some(result) = message.object("result") else { return false };
    result.raw("content").is_some() && result.get("isError") != Some(true)
}

fn updated_input(message: &Object) -> Option<&str> {
    let output = message.object("hookSpecificOutput")?;
    output.object("decision").unwrap_or(output).object("updatedInput").map(Object::as_json)
}
