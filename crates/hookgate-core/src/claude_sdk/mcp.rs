//! Masks the errors of MCP servers that run in the host, which no hook can replace.

use hookgate_sdk::Object;
use hookgate_sdk::json::strings;

use crate::Gate;

/// The keys whose values are a part of the protocol, and no text of the tool's.
const STRUCTURE: [&str; 7] = ["jsonrpc", "id", "type", "subtype", "request_id", "mimeType", "data"];

/// `reply` with its secrets masked, if it has any. If they cannot be found, all its text is withheld.
pub(crate) fn mask(reply: &Object, gate: &Gate, session_id: &str) -> Option<Object> {
    let masker = gate.masker(session_id).transpose()?;
    let edited = strings::edit(reply.as_json(), |leaf| {
        if leaf.key.as_deref().is_some_and(|key| STRUCTURE.contains(&key)) {
            return None;
        }
        match &masker {
            Ok(masker) => {
                let masked = masker.mask(&leaf.text);
                (masked.count() > 0).then(|| masked.text().to_owned())
            }
            Err(cause) => Some(format!("[output withheld: hookgate: {cause}]")),
        }
    });
    Some(edited?.parse().unwrap_or_default())
}
