//! How programs spell bytes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

use super::noise::is_noise;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Plain,
    Base64,
    Hex,
    Octal,
}

impl Encoding {
    /// The fewest characters that stand for too much of a value to be there by chance.
    pub(super) fn min_run(self) -> usize {
        match self {
            Self::Plain => super::GRAM,
            Self::Base64 => 10,
            Self::Hex => 12,
            Self::Octal => 18,
        }
    }

    pub(super) fn is_digits(self) -> bool {
        matches!(self, Self::Hex | Self::Octal)
    }

    /// Each way in which `value` comes out, wherever it stood in what was encoded.
    pub(super) fn spellings(self, value: &[u8]) -> Vec<Vec<u8>> {
        let bytes = || value.iter().map(|&byte| u16::from(byte));
        // `od` and `hexdump` show two bytes at a time, the second first.
        let words = |skipped: usize| {
            value[skipped..].as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair))
        };
        match self {
            Self::Plain => vec![value.iter().copied().filter(|&byte| !is_noise(byte)).collect()],
            Self::Base64 => (0..3).flat_map(|shift| base64(value, shift)).collect(),
            Self::Hex => {
                vec![digits(bytes(), 4, 2), digits(words(0), 4, 4), digits(words(1), 4, 4)]
            }
            Self::Octal => {
                vec![digits(bytes(), 3, 3), digits(words(0), 3, 6), digits(words(1), 3, 6)]
            }
        }
    }
}

/// The characters that `value` alone decides, after `shift` other bytes, in both alphabets.
fn base64(value: &[u8], shift: usize) -> impl Iterator<Item = Vec<u8>> {
    let shifted = [&[0; 2][..shift], value].concat();
    let encoded = BASE64_STANDARD_NO_PAD.encode(&shifted);
    let own = &encoded[(shift * 8).div_ceil(6)..shifted.len() * 8 / 6];
    let for_urls = own.contains(['+', '/']).then(|| own.replace('+', "-").replace('/', "_"));
    [own.to_owned()].into_iter().chain(for_urls).map(String::into_bytes)
}

/// Each number as `width` digits of so many `bits`.
fn digits(numbers: impl Iterator<Item = u16>, bits: usize, width: usize) -> Vec<u8> {
    let digit = move |number: u16, place: usize| {
        b"0123456789abcdef"[usize::from(number) >> (place * bits) & ((1 << bits) - 1)]
    };
    numbers.flat_map(|number| (0..width).rev().map(move |place| digit(number, place))).collect()
}
