//! Tokens that say what they are by how they begin.

use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

use super::{Cursor, Match, assignment, login};
use crate::Reason;

/// The most of one token that is masked.
pub(super) const MAX_TOKEN: usize = 16 * 1024;

/// What follows a token's prefix.
#[derive(Clone, Copy)]
pub(super) struct Body {
    pub(super) alphabet: Alphabet,
    pub(super) least: usize,
    pub(super) can_be_public: bool,
}

/// `data/tokens.txt` says what each has.
#[derive(Clone, Copy)]
pub(super) enum Alphabet {
    Hex,
    Capitals,
    Alphanumeric,
    Url,
    Dotted,
    Base64,
}

impl FromStr for Alphabet {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        match name {
            "hex" => Ok(Self::Hex),
            "capitals" => Ok(Self::Capitals),
            "alphanumeric" => Ok(Self::Alphanumeric),
            "url" => Ok(Self::Url),
            "dotted" => Ok(Self::Dotted),
            "base64" => Ok(Self::Base64),
            _ => Err(()),
        }
    }
}

impl Alphabet {
    pub(super) fn has(self, byte: u8) -> bool {
        match self {
            Self::Hex => byte.is_ascii_hexdigit(),
            Self::Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Self::Alphanumeric => byte.is_ascii_alphanumeric(),
            Self::Url => byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'),
            Self::Dotted => Self::Url.has(byte) || byte == b'.',
            Self::Base64 => Self::Dotted.has(byte) || matches!(byte, b'+' | b'/' | b'='),
        }
    }

    /// Whether a token can begin after `before`, rather than in the middle of a longer word.
    fn can_follow(self, before: &[u8]) -> bool {
        match before {
            [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'2' | b'3', _] | [.., b'=' | b'/'] => {
                true
            }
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

pub(super) fn prefixed(cursor: &mut Cursor, prefix: &str, body: Body) -> Option<Match> {
    cursor.mark();
    if !(body.alphabet.can_follow(cursor.before()) && cursor.eat(prefix)) {
        return None;
    }
    let text = cursor.run(MAX_TOKEN, |byte| body.alphabet.has(byte));
    let full_stops = text.iter().rev().take_while(|&&byte| byte == b'.').count();
    let text = &text[..text.len() - full_stops];
    if text.len() < body.least || is_sample(text) {
        return None;
    }
    if body.can_be_public && assignment::follows_public_name(cursor.before()) {
        return None;
    }
    let span = cursor.marked();
    Some(Match::token(span.start..span.end - full_stops))
}

/// Whether it is words, as in `sk-learn-pipeline-examples`, crosses, or a manual's example.
fn is_sample(body: &[u8]) -> bool {
    let is_word = |part: &[u8]| {
        let digits = part.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let letters = &part[..part.len() - digits];
        let is_small_word =
            letters.len() < 16 && letters.iter().skip(1).all(u8::is_ascii_lowercase);
        let is_crossed_out = part.iter().all(|byte| matches!(byte, b'x' | b'X' | b'0'));
        (is_small_word && digits <= 5) || is_crossed_out
    };
    body.split(|byte| !byte.is_ascii_alphanumeric()).all(is_word) || body.ends_with(b"EXAMPLE")
}

/// A header, claims and a signature, where the first two are JSON objects in Base64.
pub(super) fn jwt(cursor: &mut Cursor, object: &str) -> Option<Match> {
    let part = |cursor: &mut Cursor| cursor.run(MAX_TOKEN, |byte| Alphabet::Url.has(byte)).len();
    cursor.mark();
    let is_signed = Alphabet::Url.can_follow(cursor.before())
        && (0..2).all(|_| cursor.eat(object) && part(cursor) >= 4 && cursor.eat("."))
        && part(cursor) >= 8;
    let is_secret = is_signed && !assignment::follows_public_name(cursor.before());
    is_secret.then(|| Match::token(cursor.marked()))
}

/// A bot's number in Base64, a time and a signature, with a full stop between each two.
pub(super) fn discord(cursor: &mut Cursor, start: &str) -> Option<Match> {
    let part = |cursor: &mut Cursor| cursor.run(MAX_TOKEN, |byte| Alphabet::Url.has(byte)).len();
    cursor.mark();
    let is_token = Alphabet::Url.can_follow(cursor.before())
        && cursor.eat(start)
        && (20..=25).contains(&part(cursor))
        && cursor.eat(".")
        && part(cursor) == 6
        && cursor.eat(".")
        && part(cursor) >= 27;
    is_token.then(|| Match::token(cursor.marked()))
}

/// A private key or a URL with a password, in Base64, as Kubernetes prints its secrets.
pub(super) fn encoded(cursor: &mut Cursor, start: &str) -> Option<Match> {
    cursor.mark();
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let before = cursor.before();
    let is_inside = before.last().is_some_and(|&last| is_base64(last));
    if (is_inside && !ends_with_colour_code(before)) || !cursor.eat(start) {
        return None;
    }
    cursor.run(MAX_TOKEN, is_base64);
    let text = cursor.marked_text();
    let decoded = BASE64_STANDARD_NO_PAD.decode(&text[..text.len() / 4 * 4]).ok()?;
    cursor.run(2, |byte| byte == b'=');
    let reason = if memchr::memmem::find(&decoded, b"PRIVATE KEY").is_some() {
        Reason::PrivateKey
    } else {
        let login = memchr::memmem::find(&decoded, b"://")? + "://".len();
        login::url(&mut Cursor::new(&decoded, login))?.reason
    };
    Some(Match { span: cursor.marked(), reason })
}
