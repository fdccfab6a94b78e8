//! The policy file that `init` writes.

use sha2::{Digest, Sha256};

use super::file::with_line_feeds;

/// The text of the file that `hookgate init` writes: comments, and no rule.
pub const STARTER: &str = include_str!("starter.toml");

/// The SHA-256 of the file that version 0.1.0 wrote, a copy of its built-in rules.
const COPIED_RULES: &str = "bdd2c59d361330c55d43e5100a0d9c30e86f8a8612367eeb5dea67c1516d2c1f";

/// Whether `text` is what some version of `hookgate init` wrote, so that nothing of the user's is
/// lost with it.
pub fn is_unedited_starter(text: &str) -> bool {
    let text = format!("{}\n", with_line_feeds(text).trim_end());
    text == STARTER || const_hex::encode(Sha256::digest(text)) == COPIED_RULES
}
