//! Finds parts and encodings of known values.
//!
//! A *run* is a stretch of text that is also in a value, or in its Base64, hex or octal spelling.
//! To find runs, the *noise* that programs put between characters is left out of the text: line
//! breaks, spaces, colour codes. Each eight characters of the rest, a *gram*, are looked up in an
//! index of the spellings. A hit is followed as far as it goes, and is then judged, since ordinary
//! text shares words with passwords.
//!
//! If `plum-walrus-7731` is a value, then `plum-walrus-77…` has a run that is masked. If
//! `my-production-secret` is one, then `production-server` has a run that is left alone.

mod encoding;
mod index;
mod judge;
mod noise;
mod window;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use encoding::Encoding;
use index::{CORE, Index, gram_at};
use judge::Run;
use noise::Characters;
pub use noise::without_colours;
use window::{MIN_FIRST_LINE, Window};

use crate::known::Label;

/// The shortest run.
pub(super) const GRAM: usize = 8;

/// The shortest value whose encodings are looked for.
const MIN_VALUE: usize = 6;

/// How many bytes of values are indexed, which take some 300 times that. Later ones count whole.
const MAX_INDEXED: usize = 256 << 10;

/// The longest line of a hex dump.
const MAX_DUMP_LINE: usize = 160;

/// Makes small letters of hex digits.
const SMALL: u8 = 0x20;

#[derive(Clone, Default)]
pub(super) struct Runs {
    values: Vec<(Arc<Label>, Box<[u8]>)>,
    size: usize,
    letters: OnceLock<Index>,
    /// Three times as large, and needed only by a text with eight hex digits in a row.
    digits: OnceLock<Index>,
}

/// What a search leaves for the next, when more text may follow.
pub(super) struct Rest {
    /// No run begins before this that has not been found.
    pub(super) settled: usize,
    pub(super) resume: usize,
}

impl Runs {
    pub(super) fn insert(&mut self, label: &Arc<Label>, value: &str) {
        if value.len() >= MIN_VALUE && self.size + value.len() <= MAX_INDEXED {
            self.values.push((Arc::clone(label), value.as_bytes().into()));
            self.size += value.len();
            (self.letters, self.digits) = Default::default();
        }
    }

    pub(super) fn remove(&mut self, value: &str) {
        let count = self.values.len();
        self.values.retain(|(_, known)| **known != *value.as_bytes());
        self.size -= (count - self.values.len()) * value.len();
        (self.letters, self.digits) = Default::default();
    }

    /// Gives each run in `text[from..]` that gives a value away to `found`, from left to right.
    pub(super) fn find<'a>(
        &'a self,
        text: &[u8],
        from: usize,
        is_open: bool,
        public: &str,
        found: &mut dyn FnMut(Range<usize>, &'a Label),
    ) -> Rest {
        if self.values.is_empty() || (!is_open && text.len() < from + GRAM) {
            return Rest { settled: text.len(), resume: text.len() };
        }
        let (mut window, letters) = (Window::at(from), self.letters());
        let advance = |window: &mut Window| match self.digits.get() {
            Some(digits) => {
                window.advance(text, is_open, |gram| letters.may_have(gram) | digits.may_have(gram))
            }
            None => window
                .advance(text, is_open, |gram| letters.may_have(gram) || hex_ending(gram) >= CORE),
        };
        while advance(&mut window) {
            let start = window.start(GRAM);
            match self.longest(&window, text, is_open) {
                Err(Unfinished) => return Rest { settled: start, resume: start },
                Ok(Some((run, label))) if run.gives_value_away(public) => {
                    let Ok(end) = end_of(&run, is_open) else {
                        return Rest { settled: start, resume: start };
                    };
                    found(start..end, label);
                    window = Window::at(end);
                }
                // No part of an ordinary run tells more than the whole.
                Ok(Some((run, _))) => window.skip(run.part.len() - GRAM),
                Ok(None) => {}
            }
        }
        let mut lengths = (1..=window.gram().len()).rev().filter(|_| is_open);
        let start = lengths
            .find(|&length| self.may_begin(&window, length, text))
            .map(|length| window.start(length));
        // What is unread begins with a byte of noise. The rest of it may yet turn out to be text.
        let unread = text.len().min(window.end + 1);
        Rest { settled: start.unwrap_or(unread), resume: start.unwrap_or(window.end) }
    }

    /// The longest run that begins with the gram in `window`.
    fn longest<'a: 'r, 'r>(
        &'a self,
        window: &Window,
        text: &'r [u8],
        is_open: bool,
    ) -> Result<Option<(Run<'r>, &'a Label)>, Unfinished> {
        let (start, mut best) = (window.start(GRAM), None::<(Run, &Label)>);
        if window.breaks_early(GRAM, text) {
            return Ok(None);
        }
        let gram = gram_at(window.gram(), 0);
        let digits = (hex_ending(gram) == GRAM).then(|| (self.digits(), folded(gram), SMALL));
        for (index, gram, fold) in [(self.letters(), gram, 0)].into_iter().chain(digits) {
            for (at, spelling) in index.places(gram) {
                let mut characters = Characters::new(text, start, is_open);
                let pairs = index.bytes[at..spelling.span.end].iter().zip(&mut characters);
                let same = pairs.take_while(|(wanted, (_, byte))| **wanted == byte | fold);
                let (length, end) =
                    same.fold((0, start), |(length, _), (_, (at, _))| (length + 1, at + 1));
                if is_open && (characters.hit_end || end == text.len()) {
                    return Err(Unfinished);
                }
                if length >= GRAM && best.as_ref().is_none_or(|(best, _)| length > best.part.len())
                {
                    let ((label, value), first) =
                        (&self.values[spelling.value], at - spelling.span.start);
                    let run = Run {
                        text,
                        span: start..end,
                        value,
                        encoding: spelling.encoding,
                        spelling: &index.bytes[spelling.span.clone()],
                        part: first..first + length,
                    };
                    best = Some((run, label));
                }
            }
        }
        Ok(best)
    }

    /// Whether the last `length` characters of `text` could begin a run.
    fn may_begin(&self, window: &Window, length: usize, text: &[u8]) -> bool {
        let mut characters = Characters::new(text, window.start(length), true);
        let tail: Vec<u8> = characters.by_ref().map(|(_, byte)| byte).collect();
        let in_digits =
            || length < MIN_FIRST_LINE || self.digits().contains(&tail.to_ascii_lowercase());
        characters.hit_end
            && !window.breaks_early(length, text)
            && (self.letters().contains(&tail)
                || (tail.iter().all(u8::is_ascii_hexdigit) && in_digits()))
    }

    fn letters(&self) -> &Index {
        self.letters.get_or_init(|| self.index([Encoding::Plain, Encoding::Base64]))
    }

    fn digits(&self) -> &Index {
        self.digits.get_or_init(|| self.index([Encoding::Hex, Encoding::Octal]))
    }

    fn index(&self, encodings: [Encoding; 2]) -> Index {
        Index::new(self.values.iter().enumerate().flat_map(|(number, (_, value))| {
            encodings.into_iter().flat_map(move |encoding| {
                encoding
                    .spellings(value)
                    .into_iter()
                    .map(move |spelling| (number, encoding, spelling))
            })
        }))
    }
}

/// `value` in Base64, wherever it stood in what was encoded, and in hex.
pub(super) fn encoded(value: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    Encoding::Base64.spellings(value).into_iter().chain([const_hex::encode(value).into_bytes()])
}

/// The text ends before the answer does.
struct Unfinished;

/// A dump shows its bytes again as text, so there the rest of the line goes too.
fn end_of(run: &Run, is_open: bool) -> Result<usize, Unfinished> {
    if !run.encoding.is_digits() || !run.text[run.span.clone()].contains(&b' ') {
        return Ok(run.span.end);
    }
    let rest = &run.text[run.span.end..];
    match rest.iter().take(MAX_DUMP_LINE).position(|&byte| byte == b'\n') {
        Some(length) => Ok(run.span.end + length),
        None if rest.len() >= MAX_DUMP_LINE => Ok(run.span.end),
        None if is_open => Err(Unfinished),
        None => Ok(run.text.len()),
    }
}

#[inline]
fn folded(gram: u64) -> u64 {
    gram | u64::from_ne_bytes([SMALL; GRAM])
}

/// How many hex digits `gram` ends with. Its characters are tested at once, each in its own byte.
#[inline]
fn hex_ending(gram: u64) -> usize {
    const EACH: u64 = u64::from_ne_bytes([1; GRAM]);
    const TOPS: u64 = EACH << 7;
    // Adding sets the top bit of each character that is at least `least`.
    let reaches = |gram: u64, least: u8| (gram & !TOPS) + EACH * u64::from(0x80 - least);
    let within = |gram, first, last: u8| reaches(gram, first) & !reaches(gram, last + 1);
    let digits = (within(gram, b'0', b'9') | within(folded(gram), b'a', b'f')) & !gram;
    (!digits & TOPS).leading_zeros() as usize / 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hex_digits_are_counted_back_to_any_other_byte() {
        for (at, byte) in (0..GRAM).flat_map(|at| (0..=u8::MAX).map(move |byte| (at, byte))) {
            let mut gram = *b"09afAF5c";
            gram[at] = byte;
            let expected = if byte.is_ascii_hexdigit() { GRAM } else { GRAM - 1 - at };
            assert_eq!(hex_ending(gram_at(&gram, 0)), expected, "{gram:?}");
        }
    }
}
