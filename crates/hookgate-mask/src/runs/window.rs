//! A stretch of a text that is being read, noise left out, and the gram that it has come to.

use super::index::CORE;
use super::{GRAM, noise};

/// A run needs so many characters on its first line, so that a line need not wait for the next.
pub(super) const MIN_FIRST_LINE: usize = 4;

/// The most characters that are held.
const ROOM: usize = 256;

/// So many grams in a row have the core with which the first ends.
const STRIDE: usize = GRAM - CORE + 1;

pub(super) struct Window {
    characters: [u8; ROOM],
    /// Where each stands in the text.
    starts: [usize; ROOM],
    filled: usize,
    /// The character with which the next gram to be looked at begins.
    next: usize,
    /// The character after the current gram.
    current: usize,
    /// How far the text has been read.
    pub(super) end: usize,
}

impl Window {
    pub(super) fn at(end: usize) -> Self {
        Self { characters: [0; ROOM], starts: [0; ROOM], filled: 0, next: 0, current: 0, end }
    }

    /// Goes on to the next gram that `is_wanted` by its core, or else to the last characters of the
    /// text. Says whether there was one.
    #[inline]
    pub(super) fn advance(
        &mut self,
        text: &[u8],
        is_open: bool,
        is_wanted: impl Fn(u64) -> bool,
    ) -> bool {
        loop {
            let (characters, mut next) = (&self.characters[..self.filled], self.next);
            while let Some(gram) = characters.get(next..).and_then(<[u8]>::first_chunk) {
                if is_wanted(u64::from_le_bytes(*gram)) {
                    (self.next, self.current) = (next + 1, next + GRAM);
                    return true;
                }
                next += STRIDE;
            }
            let passed = self.filled.saturating_sub(GRAM - 1);
            self.characters.copy_within(passed..self.filled, 0);
            self.starts.copy_within(passed..self.filled, 0);
            (self.filled, self.next) = (self.filled - passed, next - passed);
            self.current = self.filled;
            if !self.read(text, is_open) {
                return false;
            }
        }
    }

    /// Takes in more of the text, and says whether there was any that is settled.
    fn read(&mut self, text: &[u8], is_open: bool) -> bool {
        let start = self.end;
        let limit = text.len().min(start + ROOM - self.filled);
        while self.end < limit {
            let plain = noise::before_sequence(text, self.end..limit);
            let mut filled = self.filled;
            // Every byte of output passes here, so noise is overwritten and takes no branch.
            for (at, &byte) in plain.clone().zip(&text[plain.clone()]) {
                (self.characters[filled % ROOM], self.starts[filled % ROOM]) = (byte, at);
                filled += noise::count(byte);
            }
            (self.end, self.filled) = (plain.end, filled);
            if self.end < limit {
                let Some(length) = noise::sequence(&text[self.end..], is_open) else { break };
                self.end += length;
            }
        }
        self.end > start
    }

    /// Has the next so many grams passed over.
    pub(super) fn skip(&mut self, grams: usize) {
        self.next += grams;
    }

    /// The current gram, or at the end of the text its last characters.
    pub(super) fn gram(&self) -> &[u8] {
        &self.characters[self.current.saturating_sub(GRAM)..self.current]
    }

    /// Where the last `length` characters of the gram begin.
    pub(super) fn start(&self, length: usize) -> usize {
        self.starts[self.current - length]
    }

    /// Whether a line ends too soon after the first of the last `length` characters.
    pub(super) fn breaks_early(&self, length: usize, text: &[u8]) -> bool {
        let fourth = (length >= MIN_FIRST_LINE).then(|| self.start(length + 1 - MIN_FIRST_LINE));
        text[self.start(length)..fourth.unwrap_or(text.len())].contains(&b'\n')
    }
}
