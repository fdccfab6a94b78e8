//! Whether a run that a text shares with a value gives the value away, or is ordinary text.

use std::ops::Range;

use super::GRAM;
use super::encoding::Encoding;
use crate::grade::random::{continues_token, is_random, is_sequence, tokens};
use crate::grade::{sample, shape};
use crate::words::WordList;

static SHARED_BEGINNINGS: WordList = WordList::of_values("[shared beginnings]");

/// From this length on, a run of few symbols is no coincidence among hashes and numbers.
const BEYOND_CHANCE: usize = 12;

pub(super) struct Run<'a> {
    pub(super) text: &'a [u8],
    /// Where it stands in the text, noise included.
    pub(super) span: Range<usize>,
    pub(super) value: &'a [u8],
    pub(super) encoding: Encoding,
    /// The value in that encoding, without noise.
    pub(super) spelling: &'a [u8],
    /// Where it stands in the spelling.
    pub(super) part: Range<usize>,
}

impl Run<'_> {
    /// `public` is text that the reader has anyway.
    pub(super) fn gives_value_away(&self, public: &str) -> bool {
        let is_whole = self.part.len() == self.spelling.len();
        if self.encoding != Encoding::Plain {
            let in_value = |at: usize| at * self.value.len() / self.spelling.len();
            let source = &self.value[in_value(self.part.start)..in_value(self.part.end)];
            return is_whole
                || (self.part.len() >= self.encoding.min_run() && !is_sequence(source));
        }
        let part = String::from_utf8_lossy(&self.spelling[self.part.clone()]);
        if is_whole {
            // As it is, the value is found elsewhere, where a plain word's neighbours count too.
            let is_split_word = self.has_spaces() && shape::is_plain_word(&part);
            return self.text[self.span.clone()] != *self.value && !is_split_word;
        }
        if is_sequence(part.as_bytes())
            || public.contains(&*part)
            || SHARED_BEGINNINGS.words().iter().any(|beginning| beginning.contains(&*part))
        {
            return false;
        }
        let is_long = part.len() >= BEYOND_CHANCE;
        if self.has_spaces() {
            let is_phrase = self.value.contains(&b' ') && part.len() * 2 >= self.spelling.len();
            is_long && (is_phrase || is_random(&part))
        } else if part.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') {
            let (before, after) = self.neighbours();
            let is_number = !part.contains(char::is_alphabetic) && !self.is_cut(&self.part);
            is_long || !(is_number || before.is_ascii_hexdigit() || after.is_ascii_hexdigit())
        } else {
            is_random(&part) && !shape::is_type_name(&part) || self.has_rare_words()
        }
    }

    /// Whether it joins words of the text. A dump that spaces every character does not.
    fn has_spaces(&self) -> bool {
        let lines = self.text[self.span.clone()].split(|&byte| byte == b'\n');
        let signs =
            lines.flat_map(<[u8]>::trim_ascii).filter(|byte| b" \t:".contains(byte)).count();
        let is_own = memchr::memmem::find(self.value, &self.text[self.span.clone()]).is_some();
        (1..self.part.len() - 2).contains(&signs)
            && !(is_own && is_random(&String::from_utf8_lossy(self.value)))
    }

    fn neighbours(&self) -> (u8, u8) {
        let byte = |at: Option<usize>| {
            at.and_then(|at| self.text.get(at)).copied().filter(u8::is_ascii).unwrap_or(0)
        };
        (byte(self.span.start.checked_sub(1)), byte(Some(self.span.end)))
    }

    /// Whether `part` begins or ends in the middle of one of the value's words or numbers.
    fn is_cut(&self, part: &Range<usize>) -> bool {
        [part.start, part.end].iter().any(|&at| {
            let pair = at.checked_sub(1).and_then(|before| self.spelling.get(before..=at));
            pair.is_some_and(|pair| continues_token(pair[0], pair[1]))
        })
    }

    /// People make passwords of words, and any text may use one or two of those.
    fn has_rare_words(&self) -> bool {
        let (mut part, (before, after)) = (self.part.clone(), self.neighbours());
        let length = |token: Option<&[u8]>| token.map_or(0, <[u8]>::len);
        let whole = &self.spelling[part.clone()];
        // A word that goes on otherwise in the text is another word.
        if continues_token(before, whole[0])
            && !crate::pattern::ends_with_colour_code(
                &self.text[self.span.start.saturating_sub(32)..self.span.start],
            )
        {
            part.start += length(tokens(whole).next());
        }
        if continues_token(whole[whole.len() - 1], after) {
            part.end -= length(tokens(whole).last());
        }
        if part.len() < GRAM {
            return false;
        }
        let words: Vec<_> = tokens(&self.spelling[part.clone()]).collect();
        let is_common = |token: &&[u8]| match token {
            [b'2', b'0', _, _] | [b'0'..=b'9'] | [b'1', b'2', b'3'] | [b'2', b'5', b'6'] => true,
            word => sample::is_common_word(&String::from_utf8_lossy(word)),
        };
        let is_most = part.len() * 2 >= self.spelling.len();
        let has_number = words.iter().any(|token| token[0].is_ascii_digit() && !is_common(token));
        match words[..] {
            _ if words.iter().all(is_common) => false,
            [word] => {
                word.len() >= BEYOND_CHANCE + 4 || (self.is_cut(&part) && !is_pronounceable(word))
            }
            _ => is_most || has_number || words.len() > 3 || self.is_cut(&part),
        }
    }
}

fn is_pronounceable(word: &[u8]) -> bool {
    let mut consonants = word.split(|letter| b"aeiouy".contains(&letter.to_ascii_lowercase()));
    !word.is_ascii() || consonants.all(|run| run.len() <= 3)
}
