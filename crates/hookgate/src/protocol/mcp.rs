//! The messages of MCP servers that run in the host, which travel inside control requests.

use crate::json::strings;
use crate::{Gate, Object};

/// The key of a server's message in the reply to its control request.
pub(crate) const REPLY: &str = "mcp_response";
/// The keys whose values are a part of the protocol, and no text of the tool's.
const STRUCTURE: [&str; 7] = ["jsonrpc", "id", "type", "subtype", "request_id", "mimeType", "data"];

/// The request in `frame`, if it carries an MCP message.
pub(crate) fn request_in(frame: &Object) -> Option<&Object> {
    frame.object("request").filter(|request| request.text("subtype") == Some("mcp_message"))
}

/// Whether `body` tells of a failure. No hook can replace what the model is told of one.
pub(crate) fn is_failure(body: &Object) -> bool {
    body.object(REPLY).is_some_and(|message| {
        let failed = |result: &Object| result.get("isError") == Some(true);
        message.raw("error").is_some() || message.object("result").is_some_and(failed)
    })
}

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
