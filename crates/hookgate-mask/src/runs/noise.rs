//! What programs put between a value's characters: line breaks, spaces, colours, a dump's offsets.

use std::ops::Range;

const ESCAPE: u8 = 0x1b;

/// The longest colour code.
const MAX_CODE: usize = 32;

/// The most noise between two characters of one run.
const MAX_GAP: usize = 64;

/// Whether `byte` is left out, of values and of text alike, before they are compared.
pub(super) const fn is_noise(byte: u8) -> bool {
    matches!(byte, 0..=b' ' | b':' | b'\\')
}

/// One for a character and zero for noise, by a single load.
#[inline]
pub(super) fn count(byte: u8) -> usize {
    static COUNTS: [usize; 256] = {
        let (mut counts, mut at) = ([0; 256], 0);
        while at < counts.len() {
            counts[at] = !is_noise(at as u8) as usize;
            at += 1;
        }
        counts
    };
    COUNTS[usize::from(byte)]
}

/// The start of `span`, up to where a piece of noise may begin that is longer than a byte.
pub(super) fn before_sequence(text: &[u8], span: Range<usize>) -> Range<usize> {
    // Most text has none, which a test of all pairs without a branch finds out soonest.
    let pairs = text[span.clone()].iter().zip(&text[span.start + 1..]);
    let has_sign = |(&byte, &next): (&u8, &u8)| (byte == ESCAPE) | (byte == b'\n') & (next == b'0');
    if span.end < text.len() && !pairs.fold(false, |any, pair| any | has_sign(pair)) {
        return span;
    }
    let begins = |&at: &usize| matches!(text[at..], [ESCAPE, b'[', ..] | [b'\n', b'0', ..] | [_]);
    let signs = memchr::memchr2_iter(ESCAPE, b'\n', &text[span.clone()]);
    span.start..signs.map(|offset| span.start + offset).find(begins).unwrap_or(span.end)
}

/// How much noise `text` begins with. `None` if it ends too soon to tell, and `is_open`.
pub(super) fn sequence(text: &[u8], is_open: bool) -> Option<usize> {
    // The length of a body of `class` after two bytes, and the byte after it.
    let body = |limit, class: fn(&u8) -> bool| {
        let length = text[2..].iter().take(limit).take_while(|byte| class(byte)).count();
        text.get(2 + length).map(|&last| (length, last))
    };
    let length = match text {
        [ESCAPE, b'[', ..] => body(MAX_CODE, |byte| (b' '..=b'?').contains(byte))
            .map(|(length, last)| if last.is_ascii_alphabetic() { length + 3 } else { 1 }),
        [b'\n', b'0', ..] => body(7, u8::is_ascii_hexdigit).map(|(length, last)| {
            if length >= 6 && b" :".contains(&last) { length + 2 } else { 1 }
        }),
        [ESCAPE | b'\n'] => None,
        _ => Some(1),
    };
    length.or((!is_open).then_some(1))
}

/// The characters of a text from some position on, with their positions, up to a long gap.
pub(super) struct Characters<'a> {
    text: &'a [u8],
    at: usize,
    is_open: bool,
    /// Whether it stopped because the text did.
    pub(super) hit_end: bool,
}

impl<'a> Characters<'a> {
    pub(super) fn new(text: &'a [u8], at: usize, is_open: bool) -> Self {
        Self { text, at, is_open, hit_end: false }
    }
}

impl Iterator for Characters<'_> {
    type Item = (usize, u8);

    fn next(&mut self) -> Option<(usize, u8)> {
        let limit = self.at + MAX_GAP;
        while self.at <= limit {
            let rest = &self.text[self.at..];
            let length = match rest.first() {
                Some(&byte) if !is_noise(byte) => {
                    self.at += 1;
                    return Some((self.at - 1, byte));
                }
                Some(_) => sequence(rest, self.is_open),
                None => None,
            };
            self.hit_end = length.is_none();
            self.at += length?;
        }
        None
    }
}

/// `line` as text, without its colour codes.
pub fn without_colours(mut line: &[u8]) -> String {
    let mut plain = Vec::with_capacity(line.len());
    while let Some(&byte) = line.first() {
        let code = (byte == ESCAPE).then(|| sequence(line, true)).flatten();
        if code.is_none() {
            plain.push(byte);
        }
        line = &line[code.unwrap_or(1)..];
    }
    String::from_utf8_lossy(&plain).into_owned()
}
