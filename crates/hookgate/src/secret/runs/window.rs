//! The last eight characters of a text that is being read, noise left out.

use super::{GRAM, noise};

/// A run needs so many characters on its first line, so that a line need not wait for the next.
pub(super) const MIN_FIRST_LINE: usize = 4;

/// What a byte does to the window. Every byte of output passes there, so it takes no branch.
#[derive(Clone, Copy)]
struct Step {
    /// The byte, or zero for noise.
    character: u8,
    /// One, or zero for noise.
    count: u8,
    is_hex: bool,
    begins_sequence: bool,
}

static STEPS: [Step; 256] = {
    let mut steps = [Step { character: 0, count: 0, is_hex: false, begins_sequence: false }; 256];
    let mut at = 0;
    while at < steps.len() {
        let byte = at as u8;
        let count = !noise::is_noise(byte) as u8;
        let (is_hex, begins_sequence) = (byte.is_ascii_hexdigit(), noise::begins_sequence(byte));
        steps[at] = Step { character: byte * count, count, is_hex, begins_sequence };
        at += 1;
    }
    steps
};

pub(super) struct Window {
    pub(super) gram: u64,
    /// How far the text has been read.
    pub(super) end: usize,
    /// How many characters have been read.
    count: usize,
    /// A bit for each character of the gram that is a hex digit.
    hex: u8,
    /// Where the last characters stand, in a ring with room for noise to be overwritten.
    starts: [usize; 2 * GRAM],
    /// The count from which grams are looked up.
    due: usize,
}

impl Window {
    pub(super) fn at(position: usize) -> Self {
        Self { gram: 0, end: position, count: 0, hex: 0, starts: [0; 2 * GRAM], due: GRAM }
    }

    /// Reads on until `is_wanted` takes a gram, and says whether it did.
    #[inline]
    pub(super) fn advance(
        &mut self,
        text: &[u8],
        is_open: bool,
        is_wanted: impl Fn(u64, bool) -> bool,
    ) -> bool {
        let Self { mut gram, mut end, mut count, mut hex, due, .. } = *self;
        let is_found = loop {
            let Some(&byte) = text.get(end) else { break false };
            let step = STEPS[usize::from(byte)];
            if step.begins_sequence {
                let Some(length) = noise::sequence(&text[end..], is_open) else { break false };
                end += length;
                continue;
            }
            self.starts[count % (2 * GRAM)] = end;
            gram = gram << (step.count * 8) | u64::from(step.character);
            hex = hex << step.count | u8::from(step.is_hex);
            count += usize::from(step.count);
            end += 1;
            if is_wanted(gram, hex == u8::MAX) && step.count > 0 && count >= due {
                break true;
            }
        };
        (self.gram, self.end, self.count, self.hex) = (gram, end, count, hex);
        is_found
    }

    /// Has the next so many grams passed over.
    pub(super) fn skip(&mut self, grams: usize) {
        self.due = self.count + grams + 1;
    }

    pub(super) fn len(&self) -> usize {
        self.count.min(GRAM)
    }

    pub(super) fn is_hex(&self) -> bool {
        self.hex == u8::MAX
    }

    /// Where the last `length` characters begin.
    pub(super) fn start(&self, length: usize) -> usize {
        self.starts[(self.count - length) % (2 * GRAM)]
    }

    /// Whether a line ends too soon after the first of the last `length` characters.
    pub(super) fn breaks_early(&self, length: usize, text: &[u8]) -> bool {
        let fourth = (length >= MIN_FIRST_LINE).then(|| self.start(length + 1 - MIN_FIRST_LINE));
        text[self.start(length)..fourth.unwrap_or(text.len())].contains(&b'\n')
    }
}
