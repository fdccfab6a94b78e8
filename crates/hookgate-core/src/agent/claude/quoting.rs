//! Keeps a long here-document within the system's limit on its way through the shell prefix.
//!
//! Claude Code quotes a command once for `eval` and once more for the prefix, which makes 17 bytes
//! of each `'`, and hands the result to a shell as one argument.

use hookgate_sdk::Object;

use super::tools;
use crate::event::ToolCall;

/// Linux's limit on one argument, less what Claude Code puts around a command.
const MAX_ARGUMENT: usize = (128 - 16) << 10;

/// What a `'` grows by.
const GROWTH: usize = 16;

/// Stands for `'` in a command that would be too long for the shell prefix, which puts it back.
pub const QUOTE_STAND_IN: char = '\u{fdd0}';

/// The input of `call` with stand-ins in its here-documents, if it needs them.
pub(super) fn shortened(call: &ToolCall<'_>) -> Option<Object> {
    let command = call.command?;
    let quoted_length = command.len() + GROWTH * command.matches('\'').count();
    if call.tool != tools::SHELL || quoted_length <= MAX_ARGUMENT {
        return None;
    }
    let opening = command.find("<<")?;
    let (head, body) = command.split_at(opening + command[opening..].find('\n')?);
    let body = body.replace('\'', QUOTE_STAND_IN.encode_utf8(&mut [0; 4]));
    Some(call.input.with("command", format!("{head}{body}")))
}
