//! What Claude Code's variables tell a command hook about the session.

use crate::Places;

/// Whether a `defer` is sure to keep a call from running. An interactive session ignores it.
///
/// The entry point alone does not tell, since a terminal inherits that of whatever started it.
pub(crate) fn honours_defer(places: &Places) -> bool {
    let entry_point = places.var("CLAUDE_CODE_ENTRYPOINT").unwrap_or_default();
    entry_point.as_encoded_bytes().starts_with(b"sdk-")
        && places.var("CLAUDE_CODE_SESSION_ATTENDED").is_none_or(|attended| attended == "0")
        && places.var("COPILOT_CLI").is_none()
}
