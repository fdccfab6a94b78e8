//! Skips the text in which no secret can begin.
//!
//! A masker is built anew for each hook and each command, so a set that costs nothing to build
//! serves better than an automaton: one bit for each hash of three leading bytes.

/// How many leading bytes of a value or a keyword are looked at.
pub(super) const WIDTH: usize = 3;

const WORDS: usize = 1 << (u16::BITS - u64::BITS.ilog2());

/// The beginnings of values and keywords, in any letter case. It errs only towards "maybe".
#[derive(Clone)]
pub(super) struct Anchors([u64; WORDS]);

impl Anchors {
    pub(super) fn new() -> Self {
        Self([0; WORDS])
    }

    pub(super) fn insert(&mut self, text: &[u8]) {
        if let &[a, b, c, ..] = text {
            let (word, bit) = slot([a, b, c, 0]);
            self.0[word] |= bit;
        }
    }

    /// The first position from `from` on at which something may begin. The last few always may.
    pub(super) fn next(&self, text: &[u8], from: usize) -> usize {
        let hit = text[from..].windows(WIDTH + 1).position(|window| {
            let (word, bit) = slot(window.try_into().unwrap_or_default());
            self.0[word] & bit != 0
        });
        hit.map_or(text.len().saturating_sub(WIDTH).max(from), |offset| from + offset)
    }
}

/// Takes four bytes because that is one load, and drops the last.
fn slot(window: [u8; WIDTH + 1]) -> (usize, u64) {
    let folded = (u32::from_le_bytes(window) | 0x20_2020) << u8::BITS;
    let hash = folded.wrapping_mul(0x9e37_79b1) >> u16::BITS;
    ((hash / u64::BITS) as usize, 1 << (hash % u64::BITS))
}
