//! Skips the text in which no secret can begin.
//!
//! A masker is built anew for each hook and each command, so a set that costs nothing to build
//! serves better than an automaton: one bit for each hash of three leading bytes.

/// How many leading bytes of a value or a keyword are looked at.
pub(crate) const WIDTH: usize = 3;

/// So many positions are tried in one unrolled round.
const BLOCK: usize = 8;

/// The beginnings of values and keywords, in any letter case. It errs only towards "maybe".
#[derive(Clone)]
pub(crate) struct Prefilter<const WORDS: usize>(Box<[u64; WORDS]>);

impl<const WORDS: usize> Default for Prefilter<WORDS> {
    fn default() -> Self {
        Self(Box::new([0; WORDS]))
    }
}

impl<const WORDS: usize> Prefilter<WORDS> {
    pub(crate) fn insert(&mut self, text: &[u8]) {
        if let &[a, b, c, ..] = text {
            let (word, bit) = Self::slot([a, b, c, 0]);
            self.0[word] |= bit;
        }
    }

    /// Takes in a beginning of which only the [`code`](Self::code) is known.
    pub(crate) fn insert_code(&mut self, code: u16) {
        self.0[usize::from(code) / 64 % WORDS] |= 1 << (code % 64);
    }

    /// Sixteen bits that stand for how `text` begins. They are stored, so they must never change.
    pub(crate) fn code(text: &[u8]) -> Option<u16> {
        let &[a, b, c] = text.first_chunk()?;
        let (word, bit) = Self::slot([a, b, c, 0]);
        u16::try_from(word * 64 + bit.trailing_zeros() as usize).ok()
    }

    /// A text that is too short to tell always may.
    pub(crate) fn may_begin(&self, text: &[u8]) -> bool {
        text.first_chunk().is_none_or(|&window| {
            let (word, bit) = Self::slot(window);
            self.0[word] & bit != 0
        })
    }

    /// The first position from `from` on at which something may begin.
    pub(crate) fn next(&self, text: &[u8], from: usize) -> usize {
        let mut at = from;
        while let Some(block) = text[at..].first_chunk::<{ BLOCK + WIDTH }>() {
            if let Some(offset) = block.windows(WIDTH + 1).position(|window| self.may_begin(window))
            {
                return at + offset;
            }
            at += BLOCK;
        }
        (at..text.len()).find(|&at| self.may_begin(&text[at..])).unwrap_or(text.len())
    }

    /// Takes four bytes because that is one load, and multiplies the last away. The first byte
    /// picks the bit as it is, which spares a shift at every position of a text.
    fn slot(window: [u8; WIDTH + 1]) -> (usize, u64) {
        let folded = u32::from_le_bytes(window) | 0x20_2020;
        let word = folded.wrapping_mul(0x9e_3779 << u8::BITS) >> (u32::BITS - WORDS.ilog2());
        (word as usize, 1 << (folded % u64::BITS))
    }
}
