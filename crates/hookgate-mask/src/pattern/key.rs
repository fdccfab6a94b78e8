//! Private keys in PEM armour.

use std::ops::Range;

use super::token::MAX_TOKEN;
use super::{Cursor, Match};
use crate::Reason;

/// The longest label after `BEGIN`.
const MAX_LABEL: usize = 40;

/// The most text between two lines of a key: headers, indentation, a file name and line number.
const MAX_GAP: usize = 256;

/// A run of Base64 this long is a line of the key.
const FULL_LINE: usize = 32;

/// The lines of the key whose label is at the cursor, so that line numbers stay right.
///
/// The key may be indented, numbered, in a diff, in a JSON string or cut short.
pub(super) fn lines(cursor: &mut Cursor) -> Vec<Match> {
    spans(cursor).into_iter().map(|span| Match { span, reason: Reason::PrivateKey }).collect()
}

fn spans(cursor: &mut Cursor) -> Vec<Range<usize>> {
    let label = cursor.run(MAX_LABEL, |byte| byte.is_ascii_uppercase() || byte == b' ');
    let mut lines = Vec::new();
    if memchr::memmem::find(label, b"PRIVATE KEY").is_none() || !cursor.eat("-----") {
        return lines;
    }
    cursor.mark();
    let start = cursor.position();
    let (mut gap, mut short_line) = (start, None);
    while cursor.position() - gap < MAX_GAP && cursor.position() - start < MAX_TOKEN {
        if cursor.eat("-----") {
            lines.extend(short_line.filter(|_| !lines.is_empty()));
            break;
        }
        let from = cursor.position();
        let length = cursor.run(MAX_TOKEN, is_base64).len();
        let Some(next) = cursor.peek().or((length > 0).then_some(b'\n')) else { break };
        if length >= FULL_LINE {
            lines.push(from..from + length);
            (gap, short_line) = (cursor.position(), None);
        } else if length >= 4 && b"\r\n\\\"' ".contains(&next) {
            short_line = Some(from..from + length);
        } else if length == 0 && !["\\n", "\\r"].iter().any(|escape| cursor.eat(escape)) {
            cursor.run(1, |_| true);
        }
    }
    lines
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
