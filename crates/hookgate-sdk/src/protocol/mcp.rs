//! The messages of MCP servers that run in the host, which travel inside control requests.

use crate::Object;

/// The key of a server's message in the reply to its control request.
pub(crate) const REPLY: &str = "mcp_response";

/// The request in `frame`, if it carries an MCP message.
pub fn request_in(frame: &Object) -> Option<&Object> {
    frame.object("request").filter(|request| request.text("subtype") == Some("mcp_message"))
}

/// Whether `body` tells of a failure. No hook can replace what the model is told of one.
pub fn is_failure(body: &Object) -> bool {
    body.object(REPLY).is_some_and(|message| {
        let failed = |result: &Object| result.get("isError") == Some(true);
        message.raw("error").is_some() || message.object("result").is_some_and(failed)
    })
}
