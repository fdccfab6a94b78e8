//! Secrets that are known by their form.
//!
//! Each pattern begins with a keyword and reads a bounded way on, never past the place where its
//! keyword could begin again. That keeps a scan linear on any input.

mod assignment;
mod credential;
mod cursor;
mod key;
mod option;
mod table;
mod token;

use std::ops::Range;

pub(super) use cursor::{Cursor, MAX_LOOK_BEHIND};
use table::PATTERNS;
pub(super) use token::ends_with_colour_code;

use super::prefilter::WIDTH;
use crate::credential::placeholder;

/// A bit for each row of the table.
type Rows = u128;

/// For each of a keyword's leading bytes: the rows that have a given byte there, in either case.
static ROWS: [[Rows; 256]; WIDTH] = {
    let mut rows = [[0; 256]; WIDTH];
    let mut cell = 0;
    while cell < PATTERNS.len() * WIDTH {
        let (row, at) = (cell / WIDTH, cell % WIDTH);
        let byte = PATTERNS[row].keyword.as_bytes()[at];
        rows[at][byte.to_ascii_lowercase() as usize] |= 1 << row;
        rows[at][byte.to_ascii_uppercase() as usize] |= 1 << row;
        cell += 1;
    }
    rows
};

pub(super) struct Pattern {
    keyword: &'static str,
    pub(super) name: &'static str,
    form: Form,
}

#[derive(Clone, Copy)]
enum Form {
    /// The keyword and then at least so many bytes of an alphabet, all of it secret.
    Token(token::Alphabet, usize),
    Jwt,
    PrivateKey,
    /// A secret after the keyword, which may be in any letter case.
    After(fn(&mut Cursor) -> Option<Range<usize>>),
    Placeholder,
}

pub(super) fn keywords() -> impl Iterator<Item = &'static [u8]> {
    PATTERNS.iter().map(|pattern| pattern.keyword.as_bytes())
}

/// The patterns whose keyword may stand at the start of `text`, in the table's order.
pub(super) fn candidates(text: &[u8]) -> impl Iterator<Item = &'static Pattern> {
    let rows = |at: usize| text.get(at).map_or(Rows::MAX, |&byte| ROWS[at][usize::from(byte)]);
    let mut left = (0..WIDTH).map(rows).fold(Rows::MAX, |left, rows| left & rows);
    std::iter::from_fn(move || {
        let pattern = PATTERNS.get(left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(pattern)
    })
}

pub(super) fn has_name(name: &str) -> bool {
    PATTERNS.iter().any(|pattern| pattern.name == name)
}

impl Pattern {
    /// The spans that match at the cursor.
    pub(super) fn find(&self, cursor: &mut Cursor) -> Vec<Range<usize>> {
        let keyword = self.keyword;
        Vec::from_iter(match self.form {
            Form::Token(alphabet, least) => token::prefixed(cursor, keyword, alphabet, least),
            Form::Jwt => token::jwt(cursor, keyword),
            Form::PrivateKey if cursor.eat(keyword) => return key::body(cursor),
            Form::After(find) if cursor.eat_word(keyword) => find(cursor),
            Form::Placeholder => placeholder(cursor),
            Form::PrivateKey | Form::After(_) => None,
        })
    }

    /// The name in `matched`, if this is the pattern of our own placeholders.
    pub(super) fn name_in_placeholder<'a>(&self, matched: &'a [u8]) -> Option<&'a str> {
        let text = matches!(self.form, Form::Placeholder).then(|| str::from_utf8(matched))?.ok()?;
        text.strip_prefix(placeholder::OPEN)?.strip_suffix(placeholder::CLOSE)
    }
}

fn placeholder(cursor: &mut Cursor) -> Option<Range<usize>> {
    cursor.mark();
    cursor.eat(placeholder::OPEN).then_some(())?;
    cursor.run(placeholder::MAX_NAME, placeholder::is_name_byte);
    cursor.eat(placeholder::CLOSE).then(|| cursor.marked())
}
