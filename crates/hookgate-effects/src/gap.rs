//! Text with gaps. What cannot be known before a command runs is written as one reserved
//! character, so that it travels through variables, pipes and files like any other text.

use std::borrow::Cow;
use std::ops::Range;

/// Any text at all, perhaps none.
pub(crate) const UNKNOWN: char = '\u{fdd0}';
pub const UNKNOWN_TEXT: &str = "\u{fdd0}";
/// Text that came from the network.
pub(crate) const FETCHED: char = '\u{fdd1}';
/// Some harmless name that stays in its directory: a number, a date, a file of an archive.
pub const NAME: char = '\u{fdd2}';
/// The text of a file that was there before the command.
pub(crate) const STORED: char = '\u{fdd3}';
/// From here on, two characters stand for each text that is held from files: one that is
/// otherwise like [`STORED`], and one like [`UNKNOWN`].
const HELD: Range<u32> = 0xf_8000..0xf_fe00;
/// This character and those after it each stand for the files that one search would find.
const FIRST_SELECTION: u32 = 0x10_0000;

/// The longest text that is shown in full.
const SHOWN_CHARS: usize = 300;

pub(crate) fn is_gap(c: char) -> bool {
    c == NAME || is_open(c) || selection_index(c).is_some()
}

pub fn has_gap(text: &str) -> bool {
    !text.is_ascii() && text.contains(is_gap)
}

/// Whether the gap could hold a slash, or nothing.
pub(crate) fn is_open(c: char) -> bool {
    matches!(c, UNKNOWN | FETCHED | STORED) || held_index(c).is_some()
}

/// Whether the gap is the text of a file.
pub(crate) fn is_stored(c: char) -> bool {
    c == STORED || (held_index(c).is_some() && u32::from(c).is_multiple_of(2))
}

/// Whether `text` is a file's, and nothing else.
pub(crate) fn is_all_stored(text: &str) -> bool {
    text.contains(is_stored) && text.chars().all(|c| is_stored(c) || c == '\n')
}

/// What is known of text that was computed from `source`.
pub(crate) fn derived_from(source: &str) -> char {
    let held = || held_mark(source.chars().find_map(held_index)?, false);
    if source.contains(FETCHED) { FETCHED } else { held().unwrap_or(UNKNOWN) }
}

/// What is known of text that a filter made from `input`. A script on disk stays one.
pub(crate) fn filtered(input: &str) -> char {
    if is_all_stored(input) { STORED } else { derived_from(input) }
}

pub(crate) fn held_mark(index: usize, is_stored: bool) -> Option<char> {
    let code = HELD.start + u32::from(u16::try_from(index).ok()?) * 2 + u32::from(!is_stored);
    char::from_u32(code).filter(|_| HELD.contains(&code))
}

pub(crate) fn held_index(c: char) -> Option<usize> {
    HELD.contains(&c.into()).then(|| (u32::from(c) - HELD.start) as usize / 2)
}

pub(crate) fn selection_mark(index: usize) -> char {
    let code = u32::try_from(index).ok().and_then(|index| index.checked_add(FIRST_SELECTION));
    code.and_then(char::from_u32).unwrap_or(UNKNOWN)
}

pub(crate) fn selection_index(c: char) -> Option<usize> {
    u32::from(c).checked_sub(FIRST_SELECTION).map(|index| index as usize)
}

/// `text` with each set of found files reduced to "some name".
pub(crate) fn without_selections(text: &str) -> String {
    text.chars().map(|c| if selection_index(c).is_some() { NAME } else { c }).collect()
}

/// `text` for people: cut to a bounded length, with an ellipsis for each gap.
pub fn shown(text: &str) -> Cow<'_, str> {
    if text.len() <= SHOWN_CHARS && !has_gap(text) {
        return Cow::Borrowed(text);
    }
    let cut = text.chars().nth(SHOWN_CHARS).map(|_| '…');
    text.chars().take(SHOWN_CHARS).map(|c| if is_gap(c) { '…' } else { c }).chain(cut).collect()
}
