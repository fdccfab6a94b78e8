//! Has an event judged and recorded once, when Claude Code starts several entries for it.

use std::env;

use hookgate::Places;
use hookgate_core::store;

/// Whether another entry answers `event`. If not, or if that cannot be told, this one must.
pub(crate) fn is_taken(event: &[u8], places: &Places) -> bool {
    if env::var_os("CLAUDE_CODE_ENTRYPOINT").is_none() {
        return false;
    }
    let entry = Vec::from_iter(env::args_os()).join(" ".as_ref());
    store::is_claimed_by_another(event, entry.as_encoded_bytes(), places).unwrap_or(false)
}
