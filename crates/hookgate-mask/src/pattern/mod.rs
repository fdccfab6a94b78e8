//! Secrets that are known by their form, or by what stands before them.
//!
//! Each pattern begins with a keyword: a token's prefix, a word that makes a name secret, or a piece
//! of syntax such as `://`. From there a [`Cursor`] reads a bounded way on, never past the place
//! where the keyword could begin again, which keeps a scan linear on any input. A pattern finds out
//! only where a value stands and how it is tied to its name. [`grade::printed`] says what it is.
//!
//! In `DB_PASSWORD=…` the keyword is `password`. Its pattern reads the whole name, the
//! sign and the value, and reports a password in the syntax of a shell. If that looks generated, it is a secret.

mod assignment;
mod cursor;
mod key;
mod login;
mod option;
mod separator;
mod table;
mod token;
mod value_first;

use std::ops::Range;

pub(crate) use cursor::{Cursor, MAX_LOOK_BEHIND};
pub(crate) use table::{can_be_public, candidates, has_name, keywords};
pub(crate) use token::ends_with_colour_code;

use crate::grade::name::NameKind;
use crate::grade::{self, Syntax};
use crate::{Grade, Reason, placeholder};

pub(crate) struct Pattern {
    keyword: &'static str,
    /// What its findings are called in a placeholder.
    pub(crate) name: &'static str,
    form: Form,
}

#[derive(Clone, Copy)]
enum Form {
    /// The keyword and the bytes after it, all of it secret.
    Token(token::Body),
    Jwt,
    Discord,
    PrivateKey,
    /// Base64 that begins with the keyword, and that may hide a secret.
    Encoded,
    /// A value somewhere after the keyword, which may be in any letter case.
    After(fn(&mut Cursor) -> Option<Match>),
    /// One of our own placeholders.
    Placeholder,
}

/// A place in the text that is masked, and why.
pub(crate) struct Match {
    pub(crate) span: Range<usize>,
    pub(crate) reason: Reason,
}

impl Match {
    /// The text from the cursor's mark on, `length` bytes of it, unless that is graded as a setting.
    fn graded(cursor: &Cursor, length: usize, name: NameKind, syntax: Syntax) -> Option<Self> {
        let value = String::from_utf8_lossy(&cursor.marked_text()[..length]);
        let reason = grade::printed(name, &value, syntax);
        let start = cursor.marked().start;
        (reason.grade() > Grade::Setting).then_some(Self { span: start..start + length, reason })
    }

    /// Like [`graded`](Self::graded), in a place where only a password stands.
    fn login(cursor: &Cursor, length: usize) -> Option<Self> {
        Self::graded(cursor, length, NameKind::Password, Syntax::Login)
    }

    fn token(span: Range<usize>) -> Self {
        Self { span, reason: Reason::ServiceToken }
    }
}

impl Pattern {
    /// What matches at the cursor. Only a private key gives more than one match: one for each line.
    pub(crate) fn find(&self, cursor: &mut Cursor) -> Vec<Match> {
        let keyword = self.keyword;
        let found = match self.form {
            Form::Token(body) => token::prefixed(cursor, keyword, body),
            Form::Jwt => token::jwt(cursor, keyword),
            Form::Discord => token::discord(cursor, keyword),
            Form::Encoded => token::encoded(cursor, keyword),
            Form::PrivateKey if cursor.eat(keyword) => return key::lines(cursor),
            Form::After(find) if cursor.eat_word(keyword) => find(cursor),
            Form::Placeholder => own_placeholder(cursor),
            Form::PrivateKey | Form::After(_) => None,
        };
        found.into_iter().collect()
    }

    /// The name in `matched`, if this is the pattern of our own placeholders.
    pub(crate) fn name_in_placeholder<'a>(&self, matched: &'a [u8]) -> Option<&'a str> {
        if !matches!(self.form, Form::Placeholder) {
            return None;
        }
        let text = str::from_utf8(matched).ok()?;
        text.strip_prefix(placeholder::OPEN)?.strip_suffix(placeholder::CLOSE)
    }
}

fn own_placeholder(cursor: &mut Cursor) -> Option<Match> {
    cursor.mark();
    if !cursor.eat(placeholder::OPEN) {
        return None;
    }
    cursor.run(placeholder::MAX_NAME, placeholder::is_name_byte);
    cursor.eat(placeholder::CLOSE).then(|| Match { span: cursor.marked(), reason: Reason::Blank })
}
