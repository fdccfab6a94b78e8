//! Tests of eight bytes at once, each in its own lane of a number.
//!
//! Every byte of output passes these. A test leaves the top bit set in each lane that passes.

const EACH: u64 = u64::from_ne_bytes([1; 8]);
pub(super) const ALL: u64 = EACH << 7;

/// `byte` in each lane.
pub(super) const fn repeated(byte: u8) -> u64 {
    EACH * byte as u64
}

/// `least` is an ASCII character, other than zero.
#[inline]
pub(super) fn at_least(bytes: u64, least: u8) -> u64 {
    (((bytes & !ALL) + repeated(0x80 - least)) | bytes) & ALL
}

#[inline]
pub(super) fn within(bytes: u64, first: u8, last: u8) -> u64 {
    at_least(bytes, first) & !at_least(bytes, last + 1)
}

#[inline]
pub(super) fn other_than(bytes: u64, byte: u8) -> u64 {
    at_least(bytes ^ repeated(byte), 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lane_is_tested_by_itself() {
        let pairs = (0..=u8::MAX).flat_map(|one| (0..=u8::MAX).map(move |other| [one, other]));
        for [one, other] in pairs {
            let bytes = [one, other, other, one, one, other, one, other];
            let lanes = u64::from_le_bytes(bytes);
            let passing = |test: fn(u8) -> bool| bytes.map(|byte| u8::from(test(byte)) << 7);
            assert_eq!(
                within(lanes, b'a', b'f').to_le_bytes(),
                passing(|it| matches!(it, b'a'..=b'f'))
            );
            assert_eq!(other_than(lanes, b':').to_le_bytes(), passing(|it| it != b':'));
        }
    }
}
