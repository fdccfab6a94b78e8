//! Tokens that say what they are by how they begin.

use std::ops::Range;

use super::Cursor;

/// The most of one token that is masked.
pub(super) const MAX_TOKEN: usize = 16 * 1024;

#[derive(Clone, Copy)]
pub(super) enum Alphabet {
    Hex,
    Capitals,
    Alphanumeric,
    Base64Url,
    /// [`Base64Url`](Self::Base64Url) in parts, with dots between them.
    Dotted,
}

impl Alphabet {
    fn has(self, byte: u8) -> bool {
        match self {
            Self::Hex => byte.is_ascii_hexdigit(),
            Self::Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Self::Alphanumeric => byte.is_ascii_alphanumeric(),
            Self::Base64Url => byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'),
            Self::Dotted => Self::Base64Url.has(byte) || byte == b'.',
        }
    }

    /// Whether a token can begin after `before`, rather than in the middle of a longer word.
    fn can_follow(self, before: &[u8]) -> bool {
        match before {
            [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'2' | b'3', _] => true,
            // A removed line of a diff, or a default as in `${TOKEN:-...}`.
            [.., other, b'-'] if !self.has(*other) => true,
            [.., last] if self.has(*last) || last.is_ascii_alphanumeric() => {
                before == b"-" || ends_with_colour_code(before)
            }
            _ => true,
        }
    }
}

pub(crate) fn ends_with_colour_code(text: &[u8]) -> bool {
    let [parameters @ .., b'm' | b'K'] = text else { return false };
    parameters.iter().rfind(|&&byte| !byte.is_ascii_digit() && byte != b';') == Some(&b'[')
}

pub(super) fn prefixed(
    cursor: &mut Cursor,
    prefix: &str,
    alphabet: Alphabet,
    least: usize,
) -> Option<Range<usize>> {
    cursor.mark();
    (alphabet.can_follow(cursor.before()) && cursor.eat(prefix)).then_some(())?;
    let body = cursor.run(MAX_TOKEN, |byte| alphabet.has(byte));
    let full_stops = body.iter().rev().take_while(|&&byte| byte == b'.').count();
    let body = &body[..body.len() - full_stops];
    let span = cursor.marked();
    (body.len() >= least && !is_prose(body)).then_some(span.start..span.end - full_stops)
}

/// Words, as in `sk-learn-pipeline-examples`, or a blank such as `xxxxxxxx`.
fn is_prose(body: &[u8]) -> bool {
    let is_word = |part: &[u8]| match part {
        [] => true,
        [_, rest @ ..] => {
            let short_number = part.len() <= 4 && rest.iter().all(u8::is_ascii_digit);
            short_number || (part.len() < 16 && rest.iter().all(u8::is_ascii_lowercase))
        }
    };
    body.split(|byte| !byte.is_ascii_alphanumeric()).all(is_word)
        || body.iter().all(|byte| matches!(byte, b'x' | b'X' | b'-' | b'_'))
}

/// A header, claims and a signature, where the first two are JSON objects in Base64.
pub(super) fn jwt(cursor: &mut Cursor, object: &str) -> Option<Range<usize>> {
    let part =
        |cursor: &mut Cursor| cursor.run(MAX_TOKEN, |byte| Alphabet::Base64Url.has(byte)).len();
    cursor.mark();
    let signed = Alphabet::Base64Url.can_follow(cursor.before())
        && (0..2).all(|_| cursor.eat(object) && part(cursor) >= 4 && cursor.eat("."))
        && part(cursor) >= 8;
    signed.then(|| cursor.marked())
}
