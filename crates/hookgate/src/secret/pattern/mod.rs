//! Secrets that are known by their form.
//!
//! Each pattern begins with a keyword and reads a bounded way on, never past the place where its
//! keyword could begin again. That keeps a scan linear on any input.

mod credential;
mod cursor;
mod key;
mod table;
mod token;

use std::ops::Range;

pub(super) use cursor::{Cursor, MAX_LOOK_BEHIND};
use table::PATTERNS;

use super::placeholder;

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

pub(super) fn beginning_with(byte: u8) -> impl Iterator<Item = &'static Pattern> {
    PATTERNS.iter().filter(move |it| it.keyword.as_bytes()[0].eq_ignore_ascii_case(&byte))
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
