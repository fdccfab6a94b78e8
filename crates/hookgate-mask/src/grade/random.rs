//! Whether a machine made a text up.
//!
//! People write words, and join them with a number or two. A generator changes between digits,
//! small letters and capitals all the time, and puts letters together that no word has.

use std::sync::LazyLock;

use crate::words::WordList;

static LETTER_PAIRS: WordList = WordList::of_values("[letter pairs]");

/// For each letter, a bit for each letter that follows it in words.
static FOLLOWERS: LazyLock<[u32; 26]> = LazyLock::new(|| {
    let mut followers = [0; 26];
    for pair in LETTER_PAIRS.words() {
        if let &[first, second] = pair.as_bytes() {
            followers[usize::from(first - b'a')] |= 1 << (second - b'a');
        }
    }
    followers
});

/// A random text has at least so many oddities, and one for every few characters.
const MIN_ODDITIES: usize = 3;
const CHARACTERS_PER_ODDITY: usize = 6;

/// So many hex digits are no word, whatever their order.
const MIN_HEX: usize = 16;

/// A random stretch of this length is more than an abbreviation in a name.
const MIN_STRETCH: usize = 12;

/// A random stretch of this length makes a value generated, whatever words stand around it.
const LONG_STRETCH: usize = 20;

/// Whether the letters and digits of `text` are in an order that no person would choose.
pub(crate) fn is_random(text: &str) -> bool {
    let (mut characters, mut in_words, mut oddities) = (0, 0, 0);
    for part in text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        characters += part.len();
        let mut previous_was_word = None;
        for piece in pieces(part) {
            let is_word = is_word(piece);
            if is_word {
                // Three letters make a word by chance quite often, so they count for less.
                in_words += if piece.len() > 3 { piece.len() } else { 2 };
            } else {
                oddities += odd_pairs(piece);
            }
            if previous_was_word.is_some_and(|previous| !(previous && is_word)) {
                oddities += 1;
            }
            previous_was_word = Some(is_word);
        }
    }
    let is_odd = oddities >= MIN_ODDITIES.max(characters.div_ceil(CHARACTERS_PER_ODDITY));
    // A long random text may be half made of what could be words.
    let is_very_odd = characters >= LONG_STRETCH && oddities * 5 >= characters * 2;
    (is_odd && in_words * 2 < characters) || is_very_odd || is_hex(text)
}

/// Whether `text` is a generated value, unlike a name with abbreviations or a short random suffix.
pub(crate) fn is_generated(text: &str) -> bool {
    let has_stretch = |length: usize| {
        let mut stretches = text.split(['-', '_', '.', '/', ':', ',', ' ', '=']);
        stretches.any(|stretch| stretch.len() >= length && is_random(stretch))
    };
    // Separators fall into generated values too, and can leave no long stretch.
    let is_jumble = || {
        // A service may put a word before a long one.
        let prefixes = usize::from(text.len() >= LONG_STRETCH);
        text.contains(|c: char| c.is_ascii_uppercase())
            && text.contains(|c: char| c.is_ascii_lowercase())
            && !text.contains(' ')
            && tokens(text.as_bytes())
                .skip(prefixes)
                .all(|token| token.len() <= 4 || !is_word(token))
    };
    if is_random(text) {
        is_hex(text) || has_stretch(MIN_STRETCH.min(text.len())) || is_jumble()
    } else {
        has_stretch(LONG_STRETCH)
    }
}

/// Whether it mostly repeats or counts up, as `00000000` and `abcdefgh` do.
pub(crate) fn is_sequence(text: &[u8]) -> bool {
    let steps = text.windows(2).filter(|pair| pair[1].wrapping_sub(pair[0]) <= 1).count();
    steps * 4 >= text.len().saturating_sub(1) * 3
}

/// The words and numbers in `text`, parted at punctuation and at a capital after a small letter.
pub(crate) fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.chunk_by(|&a, &b| continues_token(a, b)).filter(|token| is_in_token(token[0]))
}

/// Whether the byte `b` belongs to the same word or number as the byte `a` before it.
pub(crate) fn continues_token(a: u8, b: u8) -> bool {
    is_in_token(a)
        && is_in_token(b)
        && a.is_ascii_digit() == b.is_ascii_digit()
        && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
}

fn is_in_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

/// Like [`tokens`], but an acronym is parted from the word after it: `HTTP`, `Server`.
fn pieces(part: &[u8]) -> impl Iterator<Item = &[u8]> {
    let parted = tokens(part).flat_map(|token| {
        let first_small = token.iter().position(u8::is_ascii_lowercase).unwrap_or_default();
        let (acronym, word) = token.split_at(first_small.saturating_sub(1));
        [acronym, word]
    });
    parted.filter(|piece| !piece.is_empty())
}

fn is_word(piece: &[u8]) -> bool {
    let has_vowel = piece.iter().any(|letter| b"aeiouy".contains(&letter.to_ascii_lowercase()));
    // Two words that are written as one may meet in an odd pair.
    piece.len() >= 3 && has_vowel && odd_pairs(piece) <= (piece.len() - 1) / 6
}

fn odd_pairs(piece: &[u8]) -> usize {
    let is_odd = |pair: &&[u8]| match [pair[0].to_ascii_lowercase(), pair[1].to_ascii_lowercase()] {
        [first @ b'a'..=b'z', second @ b'a'..=b'z'] => {
            FOLLOWERS[usize::from(first - b'a')] & (1 << (second - b'a')) == 0
        }
        _ => false,
    };
    piece.windows(2).filter(is_odd).count()
}

/// Whether it is a long number in hex, perhaps in groups as a UUID is.
fn is_hex(text: &str) -> bool {
    let digits = || text.bytes().filter(|byte| !matches!(byte, b'-' | b':'));
    digits().all(|byte| byte.is_ascii_hexdigit())
        && digits().count() >= MIN_HEX
        && digits().any(|byte| byte.is_ascii_digit())
        && digits().any(|byte| byte.is_ascii_alphabetic())
}
