//! Secrets that are known by what stands before them.

use std::ops::Range;

use memchr::memmem;

use super::Cursor;
use super::token::MAX_TOKEN;
use crate::credential::shape;

/// The longest user name or password in a URL or an option.
const MAX_LOGIN: usize = 512;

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
    (!is_port && is_chosen(password)).then_some(start..start + password.len())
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
    // Any other scheme is a word like these, but its token has to look like one.
    if !has_scheme && found.len() < MIN_GENERATED && cursor.eat(" ") {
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

/// After `-u` or `--user`: the password in `user:password`.
pub(super) fn user_option(cursor: &mut Cursor) -> Option<Range<usize>> {
    let (before, option) = (cursor.before(), cursor.passed());
    (option == b" -u" || before.ends_with(b"-")).then_some(())?;
    let spaced = !cursor.run(MAX_PADDING, |byte| matches!(byte, b' ' | b'=')).is_empty();
    let quoted = !cursor.run(2, is_quote).is_empty();
    let in_word = |byte: u8| byte > b' ' && !is_quote(byte) && (quoted || !b";|&)".contains(&byte));
    let user = cursor.run(MAX_LOGIN, |byte| {
        byte.is_ascii_alphanumeric() || b"._@$".contains(&byte) || (spaced && byte == b'-')
    });
    (!user.is_empty() && cursor.eat(":")).then_some(())?;
    cursor.mark();
    let password = cursor.run(MAX_LOGIN, in_word);
    // `docker run -u 1000:1000`, `-u node:node` and `git push -u https://...` hold no password.
    let is_group = password == user || password.iter().all(u8::is_ascii_digit);
    let is_place = password.starts_with(b"/") || password.ends_with(b".git") || user == b"git@";
    let is_time = user.starts_with(b"%") || password.contains(&b'%') && password.contains(&b':');
    // Other programs take a group, a branch or an address there.
    let command = before.rsplit(|byte| b";|&".contains(byte)).next().unwrap_or(before);
    let is_login = [&b"curl"[..], b"://"].iter().any(|sign| memmem::find(command, sign).is_some())
        || (is_random(password) && !password.iter().any(|byte| b",./".contains(byte)));
    (is_login && !is_group && !is_place && !is_time && is_chosen(password)).then(|| cursor.marked())
}

/// After `-p`, to which the clients of MySQL and `sshpass` take a password.
pub(super) fn password_option(cursor: &mut Cursor) -> Option<Range<usize>> {
    let command = cursor.before().rsplit(|byte| b";|&\n".contains(byte)).next()?;
    let is_run = |program: &str| memmem::find(command, program.as_bytes()).is_some();
    (is_run("mysql") || is_run("mariadb") || (command.ends_with(b"sshpass") && cursor.eat(" ")))
        .then_some(())?;
    cursor.run(1, is_quote);
    cursor.mark();
    let password = cursor.run(MAX_LOGIN, |byte| byte > b' ' && !is_quote(byte));
    (is_random(password) && is_chosen(password)).then(|| cursor.marked())
}

/// Passes the `=` or `:` after a name, with the quotes and spaces around it.
pub(super) fn separator<'a>(cursor: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let is_padding = |byte| is_quote(byte) || matches!(byte, b' ' | b'\t');
    cursor.run(MAX_PADDING, is_padding);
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
