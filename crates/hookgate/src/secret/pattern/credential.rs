//! Secrets that are known by what stands before them.

use std::ops::Range;

use super::Cursor;
use super::token::MAX_TOKEN;
use crate::credential::shape;

/// The longest user name or password in a URL or an option.
const MAX_LOGIN: usize = 512;

/// The most quotes and spaces between a name and its value.
const MAX_PADDING: usize = 24;

/// What makes a `key` a credential, rather than that of a map or a cache.
const KEY_KINDS: &[&str] = &[
    "access",
    "account",
    "api",
    "app",
    "auth",
    "encryption",
    "license",
    "master",
    "private",
    "secret",
    "signing",
];

/// What makes a `token` a place in a list or a version, which the agent needs in order to go on.
const HANDLE_KINDS: &[&str] = &[
    "backward",
    "change",
    "continuation",
    "creation",
    "forward",
    "idempotency",
    "lock",
    "next",
    "page",
    "pagination",
    "request",
    "starting",
    "sync",
];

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
    let token = token(cursor);
    let is_word = token.len() < 16 && token.iter().skip(1).all(u8::is_ascii_lowercase);
    let secret = if has_scheme { !is_word && is_chosen(token) } else { is_generated(token) };
    secret.then(|| cursor.marked())
}

pub(super) fn bearer(cursor: &mut Cursor) -> Option<Range<usize>> {
    is_generated(token(cursor)).then(|| cursor.marked())
}

/// After `-u` or `--user`: the password in `user:password`.
pub(super) fn user_option(cursor: &mut Cursor) -> Option<Range<usize>> {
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
    (!is_group && !is_place && !is_time && is_chosen(password)).then(|| cursor.marked())
}

/// After a name that ends in `key`.
pub(super) fn key_assignment(cursor: &mut Cursor) -> Option<Range<usize>> {
    is_of_kind(cursor, KEY_KINDS).then(|| assignment(cursor))?
}

/// After a name that ends in `token`.
pub(super) fn token_assignment(cursor: &mut Cursor) -> Option<Range<usize>> {
    (!is_of_kind(cursor, HANDLE_KINDS)).then(|| assignment(cursor))?
}

/// Whether the word before the keyword is one of `kinds`.
fn is_of_kind(cursor: &Cursor, kinds: &[&str]) -> bool {
    let before = cursor.before();
    let before = before.strip_suffix(b"_").or(before.strip_suffix(b"-")).unwrap_or(before);
    let ends_with = |kind: &&str| {
        let start = before.len().checked_sub(kind.len());
        start.is_some_and(|start| before[start..].eq_ignore_ascii_case(kind.as_bytes()))
    };
    kinds.iter().any(ends_with)
}

/// After a name that ends in `password`, `secret` or `token`: a value that is not code.
///
/// In source code the value must look generated. A shell variable or an option is taken at its
/// word sooner, since what follows it is hardly ever an expression.
pub(super) fn assignment(cursor: &mut Cursor) -> Option<Range<usize>> {
    let is_capitals = cursor.passed().iter().all(u8::is_ascii_uppercase);
    let word = cursor.before().rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'-').next();
    let is_option = word.is_some_and(|word| word.starts_with(b"--"));
    let in_shell = match cursor.peek()? {
        // A part of a resource's name, as in `arn:aws:secretsmanager:...:secret:db-Ab3xY9`.
        b':' if cursor.before().ends_with(b":") && cursor.passed() == b"secret" => return None,
        b'=' => is_capitals || is_option,
        b' ' => is_option,
        _ => false,
    };
    let between = separator(cursor).or(in_shell.then_some(b" "))?;
    let is_quoted = between.last().is_some_and(|&byte| is_quote(byte));
    cursor.mark();
    let punctuation: &[u8] = if is_quoted { b"!#%&*?@^$" } else { b"!#%*@^" };
    let value = cursor.run(MAX_TOKEN, |byte| is_token_byte(byte) || punctuation.contains(&byte));
    cursor.run(2, |byte| byte == b'=');
    let is_code = cursor.peek().is_some_and(|next| b"([{<".contains(&next))
        || (!is_quoted && !in_shell && shape::is_identifier(&String::from_utf8_lossy(value)));
    let is_mixed =
        value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
    let secret = is_generated(value) || (in_shell && is_mixed && value.len() >= 7);
    let is_literal = !shape::is_path(&String::from_utf8_lossy(value)) && is_chosen(value);
    (secret && !is_code && is_literal).then(|| cursor.marked())
}

/// Passes the `=` or `:` after a name, with the quotes and spaces around it.
fn separator<'a>(cursor: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let is_padding = |byte| is_quote(byte) || matches!(byte, b' ' | b'\t');
    cursor.run(MAX_PADDING, is_padding);
    let found = ["=>", ":=", "=", ":"].iter().any(|sign| cursor.eat(sign));
    found.then(|| cursor.run(MAX_PADDING, is_padding))
}

fn token<'a>(cursor: &mut Cursor<'a>) -> &'a [u8] {
    cursor.mark();
    let token = cursor.run(MAX_TOKEN, is_token_byte);
    cursor.run(2, |byte| byte == b'=');
    token
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._~+/".contains(&byte)
}

/// A backslash counts, for quotes inside a JSON string.
fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`' | b'\\')
}

fn is_random(text: &[u8]) -> bool {
    shape::is_random(&String::from_utf8_lossy(text))
}

fn is_generated(text: &[u8]) -> bool {
    text.len() >= 16 && text.iter().any(u8::is_ascii_digit) && is_random(text)
}

/// Whether someone chose this as a password, as opposed to leaving a blank for one.
fn is_chosen(text: &[u8]) -> bool {
    text.len() >= 4 && !shape::is_stand_in(&String::from_utf8_lossy(text))
}
