//! Marked strings: the form in which the analysis works on [`Text`](crate::Text).
//!
//! A script may build another script from unknown parts, so gaps have to pass through the parser,
//! variables, pipes and files like any other character. In a marked string each gap is therefore one
//! reserved character, its *mark*. Two rules keep marks and real text apart:
//!
//! 1. Text from outside (the call, a file, a file's name, an escape such as `$'\ufdd0'`) comes in
//!    through [`escape`], which spells a reserved character as its bytes. So it never holds a gap.
//! 2. A marked string goes out only as a `Text`, or through [`plain`], [`shown`] or [`on_disk`].

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::text::abridged;

/// Any text at all, perhaps none.
pub(crate) const UNKNOWN: char = '\u{fdd0}';
pub(crate) const UNKNOWN_TEXT: &str = "\u{fdd0}";
/// Text that came from the network.
pub(crate) const FETCHED: char = '\u{fdd1}';
/// Some harmless name that stays in its directory: a number, a date, a file of an archive.
pub(crate) const NAME: char = '\u{fdd2}';
pub(crate) const NAME_TEXT: &str = "\u{fdd2}";
/// The text of a file that was there before the command.
pub(crate) const STORED: char = '\u{fdd3}';
/// No gap, but what stands between the items of a list that inline code keeps as one string.
pub(crate) const BETWEEN_ITEMS: &str = "\u{fdd4}";

/// Two marks for each text that a pipe or a variable holds from files: one that is otherwise like
/// [`STORED`], and one like [`UNKNOWN`].
const HELD: Range<u32> = 0xf_8000..0xf_fe00;
/// This mark and the 255 after it each stand for one escaped byte.
const FIRST_BYTE: u32 = HELD.end;
/// This mark and those after it each stand for the files that one search would find.
const FIRST_SELECTION: u32 = 0x10_0000;

fn is_mark(c: char) -> bool {
    matches!(c, '\u{fdd0}'..='\u{fdd4}') || u32::from(c) >= HELD.start
}

pub(crate) fn has_mark(text: &str) -> bool {
    !text.is_ascii() && text.contains(is_mark)
}

/// Text from outside as a marked string. Reserved characters, and bytes that are not UTF-8, become
/// escaped bytes.
pub(crate) fn escape(text: &(impl AsRef<OsStr> + ?Sized)) -> Cow<'_, str> {
    let text = text.as_ref();
    if let Some(text) = text.to_str().filter(|text| !has_mark(text)) {
        return text.into();
    }
    let byte_mark = |byte: &u8| char::from_u32(FIRST_BYTE + u32::from(*byte));
    let mut marked = String::with_capacity(text.len());
    for chunk in text.as_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            if is_mark(c) {
                marked.extend(c.encode_utf8(&mut [0; 4]).as_bytes().iter().filter_map(byte_mark));
            } else {
                marked.push(c);
            }
        }
        marked.extend(chunk.invalid().iter().filter_map(byte_mark));
    }
    marked.into()
}

/// The path that `marked` was [escaped](escape) from, with an ellipsis for each gap.
pub(crate) fn on_disk(marked: &str) -> Cow<'_, Path> {
    if !has_mark(marked) {
        return Path::new(marked).into();
    }
    let mut bytes = Vec::with_capacity(marked.len());
    for c in marked.chars() {
        let escaped = u32::from(c).checked_sub(FIRST_BYTE).and_then(|byte| u8::try_from(byte).ok());
        match escaped {
            Some(byte) => bytes.push(byte),
            None if is_mark(c) => bytes.extend("…".as_bytes()),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Cow::Owned(OsString::from_vec(bytes).into())
}

/// The text that `marked` was [escaped](escape) from, with an ellipsis for each gap.
pub(crate) fn plain(marked: &str) -> Cow<'_, str> {
    if !has_mark(marked) {
        return marked.into();
    }
    on_disk(marked).to_string_lossy().into_owned().into()
}

/// The same as [`plain`], cut to a length that suits a message.
pub(crate) fn shown(marked: &str) -> String {
    abridged(&plain(marked)).into_owned()
}

pub(crate) fn is_gap(c: char) -> bool {
    c == NAME || is_open(c) || selection_index(c).is_some()
}

pub(crate) fn has_gap(text: &str) -> bool {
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
    if source.contains(FETCHED) {
        return FETCHED;
    }
    let held = source.chars().find_map(held_index);
    held.and_then(|index| held_mark(index, false)).unwrap_or(UNKNOWN)
}

/// What is known of text that a filter made from `input`. A script on disk stays one.
pub(crate) fn filtered(input: &str) -> char {
    if is_all_stored(input) { STORED } else { derived_from(input) }
}

/// The mark for the held text with this index. `None` if there are too many.
pub(crate) fn held_mark(index: usize, is_stored: bool) -> Option<char> {
    let code = HELD.start + u32::from(u16::try_from(index).ok()?) * 2 + u32::from(!is_stored);
    char::from_u32(code).filter(|_| HELD.contains(&code))
}

pub(crate) fn held_index(c: char) -> Option<usize> {
    HELD.contains(&c.into()).then(|| (u32::from(c) - HELD.start) as usize / 2)
}

/// The mark for the set of found files with this index, or [`UNKNOWN`] if there are too many.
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
