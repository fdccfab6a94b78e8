//! Secrets that are known by what stands before them.

use std::ops::Range;

use super::Cursor;
use super::token::MAX_TOKEN;
use crate::credential::shape;

/// The longest user name or password in a URL or an option.
pub(super) const MAX_LOGIN: usize = 512;

/// The most quotes and spaces between a name and its value.
pub(super) const MAX_PADDING: usize = 24;

/// The shortest value that counts as secret because it looks generated.
const MIN_GENERATED: usize = 16;

const AUTHORIZATION_SCHEMES: &[&str] = &["bearer ", "basic ", "token ", "apikey ", "bot "];

/// After `://`: the password in `user:password@`, or a token that stands for the user.
pub(super) fn url(cursor: &mut Cursor) -> Option<Range<usize>> {
    let in_authority =
        |byte: u8| byte > b' ' && !matches!(byte, b'/' | b'"' | b'<' | b'>' | b'\\' | b'`');
    cursor.mark();
    let user = cursor.run(MAX_LOGIN, |byte| {
        in_authority(byte) && !matches!(byte, b':' | b'[' | b'?' | b'#' | b'\'')
    });
    if !cursor.eat(":") {
        let token = &user[..user.iter().position(|&byte| byte == b'@')?];
        let start = cursor.marked().start;
        return (token.len() >= 20 && is_random(token)).then_some(start..start + token.len());
    }
    cursor.mark();
    let rest = cursor.run(MAX_LOGIN, in_authority);
    let password = &rest[..rest.iter().rposition(|&byte| byte == b'@')?];
    let after_port = password.iter().position(|byte| !byte.is_ascii_digit());
    let is_port = after_port.is_some_and(|at| at > 0 && b"?#,;')]".contains(&password[at]));
    let start = cursor.marked().start;
    let is_secret =
        !is_port && is_chosen(password) && !is_sample(user, password, &rest[password.len()..]);
    is_secret.then_some(start..start + password.len())
}

/// Whether a manual has made this login up, as in `rms:secret123@example.com`.
fn is_sample(user: &[u8], password: &[u8], host: &[u8]) -> bool {
    let text = percent_encoding::percent_decode(password).decode_utf8_lossy();
    let is_examples = memchr::memmem::find(host, b"example.").is_some() && !shape::is_random(&text);
    !text.contains(char::is_alphanumeric)
        || shape::is_stand_in(&text)
        || (is_examples
            && (password == user || text.starts_with("secre") || text.starts_with("pass")))
}

/// What Django has generated after its warning.
pub(super) fn django_key(cursor: &mut Cursor) -> Option<Range<usize>> {
    cursor.mark();
    let key = cursor.run(MAX_LOGIN, |byte| byte > b' ' && !is_quote(byte));
    (key.len() >= 2 * MIN_GENERATED && is_random(key)).then(|| cursor.marked())
}

/// The path of a URL that is its own password.
pub(super) fn webhook(cursor: &mut Cursor) -> Option<Range<usize>> {
    cursor.mark();
    let path = cursor.run(MAX_LOGIN, |byte| byte.is_ascii_alphanumeric() || b"/-_".contains(&byte));
    (path.len() >= 20 && is_chosen(path)).then(|| cursor.marked())
}

/// After `Authorization`: the credentials of the header, in HTTP, JSON or code.
pub(super) fn authorization(cursor: &mut Cursor) -> Option<Range<usize>> {
    separator(cursor)?;
    cursor.mark();
    let has_scheme = AUTHORIZATION_SCHEMES.iter().any(|scheme| cursor.eat_word(scheme));
    cursor.run(MAX_PADDING, |byte| byte == b' ');
    let mut found = token(cursor);
    // After any other scheme, or a name such as `key=`, the token has to look like one.
    let is_name = matches!(found, [name @ .., b'='] if name.iter().all(u8::is_ascii_lowercase));
    if is_name || (!has_scheme && found.len() < MIN_GENERATED && cursor.eat(" ")) {
        found = token(cursor);
    }
    let is_word = found.len() < MIN_GENERATED && found.iter().skip(1).all(u8::is_ascii_lowercase);
    let is_type = shape::is_type_name(&String::from_utf8_lossy(found));
    let secret =
        if has_scheme { !is_word && is_chosen(found) } else { is_generated(found) && !is_type };
    secret.then(|| cursor.marked())
}

pub(super) fn bearer(cursor: &mut Cursor) -> Option<Range<usize>> {
    is_generated(token(cursor)).then(|| cursor.marked())
}

/// After `thin:` in the address of an Oracle database: the password in `user/password@`.
pub(super) fn oracle_login(cursor: &mut Cursor) -> Option<Range<usize>> {
    cursor.run(MAX_LOGIN, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    cursor.eat("/").then_some(())?;
    cursor.mark();
    let password = cursor.run(MAX_LOGIN, |byte| byte > b' ' && byte != b'@' && !is_quote(byte));
    (cursor.peek() == Some(b'@') && is_chosen(password)).then(|| cursor.marked())
}

/// After a word for a data source: the password in `user:password@tcp(`, as Go's driver takes it.
pub(super) fn mysql_login(cursor: &mut Cursor) -> Option<Range<usize>> {
    let in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    let gap = cursor.run(MAX_PADDING, |byte| is_quote(byte) || b" :=,".contains(&byte));
    (!gap.is_empty() && !cursor.run(MAX_PADDING, in_name).is_empty() && cursor.eat(":"))
        .then_some(())?;
    cursor.mark();
    let rest = cursor.run(MAX_LOGIN, |byte| byte > b' ' && byte != b'(' && !is_quote(byte));
    let password = rest.strip_suffix(b"@tcp").or(rest.strip_suffix(b"@unix"))?;
    let start = cursor.marked().start;
    is_chosen(password).then_some(start..start + password.len())
}

/// Passes the `=` or `:` after a name, with the quotes and spaces around it.
pub(super) fn separator<'a>(cursor: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let is_padding = |byte| is_quote(byte) || matches!(byte, b' ' | b'\t');
    // The name may be a subscript, as in `$db['password']`.
    if cursor.run(MAX_PADDING, is_padding).last().is_some_and(|&last| is_quote(last))
        && cursor.eat("]")
    {
        cursor.run(MAX_PADDING, is_padding);
    }
    let found = ["=>", ":=", "=", ":"].iter().any(|sign| cursor.eat(sign));
    found.then(|| cursor.run(MAX_PADDING, is_padding))
}

fn token<'a>(cursor: &mut Cursor<'a>) -> &'a [u8] {
    cursor.mark();
    let first = cursor.run(1, is_token_byte).len();
    cursor.run(first * MAX_TOKEN, |byte| is_token_byte(byte) || b"%:|!*$".contains(&byte));
    cursor.run(2, |byte| byte == b'=');
    cursor.marked_text()
}

pub(super) fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._~+/".contains(&byte)
}

/// A backslash counts, for quotes inside a JSON string.
pub(super) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`' | b'\\')
}

pub(super) fn is_random(text: &[u8]) -> bool {
    shape::is_random(&String::from_utf8_lossy(text))
}

pub(super) fn is_generated(text: &[u8]) -> bool {
    text.len() >= MIN_GENERATED && text.iter().any(u8::is_ascii_digit) && is_random(text)
}

/// Whether someone chose this as a password, as opposed to leaving a blank for one.
pub(super) fn is_chosen(text: &[u8]) -> bool {
    text.len() >= 4 && !shape::is_stand_in(&String::from_utf8_lossy(text))
}
