//! Where each gram stands in the spellings of the values.
//!
//! It is built anew by each process, so it is hash chains over one array, as a compressor has.

use std::ops::Range;

use super::encoding::Encoding;
use super::{GRAM, folded};

/// How many characters of a gram the filter goes by. Neighbouring grams share them.
pub(super) const CORE: usize = 6;

/// The most places that are tried for one gram, which values with a common prefix share.
const MAX_CHAIN: usize = 32;

/// The golden ratio, by which a product spreads neighbouring numbers far apart.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Clone)]
pub(super) struct Spelling {
    /// Which value it spells.
    pub(super) value: usize,
    pub(super) encoding: Encoding,
    pub(super) span: Range<usize>,
}

#[derive(Clone)]
pub(super) struct Index {
    /// All spellings, each ended by a zero, which no character of a text equals.
    pub(super) bytes: Vec<u8>,
    spellings: Vec<Spelling>,
    /// Two bits for each core, which turn most of a text away with one load.
    filter: Vec<u64>,
    /// For each hash, one more than the first position that has it. Zero ends a chain.
    heads: Vec<u32>,
    next: Vec<u32>,
}

impl Index {
    pub(super) fn new(spelled: impl Iterator<Item = (usize, Encoding, Vec<u8>)>) -> Self {
        let (mut bytes, mut spellings) = (Vec::new(), Vec::new());
        for (value, encoding, spelling) in spelled.filter(|(.., spelling)| spelling.len() >= GRAM) {
            spellings.push(Spelling {
                value,
                encoding,
                span: bytes.len()..bytes.len() + spelling.len(),
            });
            bytes.extend(spelling);
            bytes.push(0);
        }
        let slots = (bytes.len() / 2).next_power_of_two();
        let (mut filter, mut heads, mut next) =
            (vec![0; slots], vec![0; slots], vec![0; bytes.len()]);
        for spelling in spellings.iter().rev() {
            let mut gram = 0;
            for (at, &byte) in bytes[spelling.span.clone()].iter().enumerate() {
                gram = gram >> 8 | u64::from(byte) << 56;
                let (slot, bits) = mark(gram, slots);
                filter[slot] |= if at + 1 < CORE { 0 } else { bits };
            }
            for at in (spelling.span.start..=spelling.span.end - GRAM).rev() {
                let slot = chain(gram_at(&bytes, at), slots);
                next[at] = std::mem::replace(&mut heads[slot], at as u32 + 1);
            }
        }
        Self { bytes, spellings, filter, heads, next }
    }

    /// Whether a spelling has the core of `gram`. It errs only towards "maybe".
    #[inline]
    pub(super) fn may_have(&self, gram: u64) -> bool {
        let (slot, bits) = mark(gram, self.filter.len());
        self.filter[slot] & bits == bits
    }

    /// The positions of `gram`, each with the spelling that it is in.
    pub(super) fn places(&self, gram: u64) -> impl Iterator<Item = (usize, &Spelling)> {
        let position = |link: u32| (link as usize).checked_sub(1);
        let first = position(self.heads[chain(gram, self.heads.len())]);
        std::iter::successors(first, move |&at| position(self.next[at]))
            .take(MAX_CHAIN)
            .filter(move |&at| gram_at(&self.bytes, at) == gram)
            .map(|at| {
                (
                    at,
                    &self.spellings
                        [self.spellings.partition_point(|spelling| spelling.span.end <= at)],
                )
            })
    }

    pub(super) fn contains(&self, text: &[u8]) -> bool {
        memchr::memmem::find(&self.bytes, text).is_some()
    }
}

pub(super) fn gram_at(bytes: &[u8], at: usize) -> u64 {
    bytes[at..].first_chunk().copied().map_or(0, u64::from_le_bytes)
}

/// The gram's last characters, in any letter case.
#[inline]
fn core_of(gram: u64) -> u64 {
    folded(gram) >> (8 * (GRAM - CORE))
}

/// The slot of the filter that stands for the gram's core, and two bits in it.
#[inline]
fn mark(gram: u64, slots: usize) -> (usize, u64) {
    let hash = core_of(gram).wrapping_mul(SPREAD);
    ((hash >> 32) as usize & (slots - 1), 1 << (hash >> 58) | 1 << (hash >> 52 & 63))
}

/// The fold lets every character of the gram reach the slot.
fn chain(gram: u64, slots: usize) -> usize {
    let product = u128::from(gram) * u128::from(SPREAD);
    (((product >> 64) as u64 ^ product as u64) >> 32) as usize & (slots - 1)
}
