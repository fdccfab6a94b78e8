//! Values of which only the text after them tells that they are secret.

use super::assignment::is_token_byte;
use super::login::MAX_LOGIN;
use super::separator::{self, MAX_BETWEEN_FIELDS, is_quote};
use super::{Cursor, Match};
use crate::grade::Syntax;
use crate::grade::name::NameKind;
use crate::grade::random::is_generated;

/// The fields of a JSON object that say what its `value` is.
const NAMING_FIELDS: [&str; 2] = ["\"name\"", "\"key\""];

/// The options with which a program takes a password or a token from its input.
const LOGIN_OPTIONS: [&str; 2] = ["--password-stdin", "--with-token"];

/// After `"value"`: the secret in `{"value": "...", "name": "API_KEY"}`.
pub(super) fn before_name_field(cursor: &mut Cursor) -> Option<Match> {
    if separator::sign(cursor)? != Syntax::Quoted {
        return None;
    }
    let length = generated_value(cursor)?;
    skip_to(cursor, &NAMING_FIELDS, b"{}")?;
    separator::sign(cursor)?;
    let name = cursor.run(MAX_LOGIN, |byte| byte > b' ' && !is_quote(byte));
    Match::graded(cursor, length, NameKind::of(&String::from_utf8_lossy(name)), Syntax::Quoted)
}

/// After `echo `: the secret in `echo ... | docker login --password-stdin`.
pub(super) fn piped_to_login(cursor: &mut Cursor) -> Option<Match> {
    cursor.eat("-n ");
    cursor.run(1, is_quote);
    let length = generated_value(cursor)?;
    separator::padding(cursor);
    if !cursor.eat("|") {
        return None;
    }
    skip_to(cursor, &LOGIN_OPTIONS, b"\n;&|")?;
    Match::graded(cursor, length, NameKind::Password, Syntax::Quoted)
}

/// Marks and passes a value that looks generated, and returns its length. A stream is held back
/// until the text after such a value has come, so no other is worth it.
fn generated_value(cursor: &mut Cursor) -> Option<usize> {
    cursor.mark();
    let value = cursor.run(MAX_LOGIN, |byte| is_token_byte(byte) || byte == b'=');
    if is_generated(&String::from_utf8_lossy(value)) { Some(value.len()) } else { None }
}

/// Passes all up to and including one of `wanted`, unless one of the `ends` comes first.
fn skip_to(cursor: &mut Cursor, wanted: &[&str], ends: &[u8]) -> Option<()> {
    for _ in 0..MAX_BETWEEN_FIELDS {
        if wanted.iter().any(|text| cursor.eat_word(text)) {
            return Some(());
        }
        if cursor.run(1, |byte| !ends.contains(&byte)).is_empty() {
            break;
        }
    }
    None
}
