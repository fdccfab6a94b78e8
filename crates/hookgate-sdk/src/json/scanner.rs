//! Steps over JSON values without decoding them.
//!
//! Frames are nearly all strings, and stepping over those here takes half the time that
//! serde_json does. Every other value is left to serde_json, which the fuzz target `frames` also
//! compares this with.

use std::ops::Range;

use serde::de::IgnoredAny;

pub(super) struct Scanner<'a> {
    text: &'a str,
    at: usize,
    /// Without any, as in every frame, no string needs to be searched for one.
    has_controls: bool,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(source: &'a str, span: Range<usize>) -> Self {
        let has_controls = has_controls(source[span.clone()].trim_ascii_end().as_bytes());
        Self { text: &source[..span.end], at: span.start, has_controls }
    }

    /// Moves to the next byte that is not white space, and gives it.
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Steps over `token`, and gives its position.
    pub(super) fn take(&mut self, token: u8) -> Option<usize> {
        (self.peek()? == token).then(|| {
            self.at += 1;
            self.at - 1
        })
    }

    /// Steps over a string, and gives its span, quotes included, and whether it has escapes.
    pub(super) fn string(&mut self) -> Option<(Range<usize>, bool)> {
        let (bytes, start) = (self.text.as_bytes(), self.take(b'"')?);
        let (mut rest, mut has_escapes) = (&bytes[self.at..], false);
        loop {
            rest = match from_quote_or_backslash(rest) {
                [b'"', after @ ..] => {
                    self.at = bytes.len() - after.len();
                    let is_valid = !(self.has_controls && has_controls(&bytes[start..self.at]));
                    return is_valid.then_some((start..self.at, has_escapes));
                }
                [_, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', after @ ..] => after,
                [_, b'u', after @ ..] if after.get(..4)?.iter().all(u8::is_ascii_hexdigit) => after,
                _ => return None,
            };
            has_escapes = true;
        }
    }

    /// Moves to the next string, and says whether only white space lay before it.
    pub(super) fn seek_string(&mut self) -> Option<bool> {
        let is_there = self.peek()? == b'"';
        self.at += memchr::memchr(b'"', &self.text.as_bytes()[self.at..])?;
        Some(is_there)
    }

    /// Steps over any value, and gives its span.
    pub(super) fn value(&mut self) -> Option<Range<usize>> {
        if self.peek()? == b'"' {
            return Some(self.string()?.0);
        }
        let start = self.at;
        let mut rest = serde_json::Deserializer::from_str(&self.text[start..]).into_iter();
        let IgnoredAny = rest.next()?.ok()?;
        self.at += rest.byte_offset();
        Some(start..self.at)
    }
}

/// `bytes` from the first quote or backslash on. These come too close together for `memchr`, whose
/// call costs more than the search, so eight bytes are compared at a time in one integer.
fn from_quote_or_backslash(mut bytes: &[u8]) -> &[u8] {
    let every = |byte| u64::from_le_bytes([byte; 8]);
    // The lowest bit that is set lies in the first byte that is zero.
    let zeros = |word: u64| word.wrapping_sub(every(1)) & !word & every(0x80);
    while let Some((word, after)) = bytes.split_first_chunk() {
        let word = u64::from_le_bytes(*word);
        match zeros(word ^ every(b'"')) | zeros(word ^ every(b'\\')) {
            0 => bytes = after,
            found => return &bytes[found.trailing_zeros() as usize / 8..],
        }
    }
    &bytes[bytes.iter().take_while(|byte| !b"\"\\".contains(byte)).count()..]
}

/// Written without an early exit, so that it compiles to vector instructions.
fn has_controls(bytes: &[u8]) -> bool {
    bytes.iter().copied().fold(u8::MAX, u8::min) < b' '
}
