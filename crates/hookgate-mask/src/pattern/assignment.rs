//! Values that are assigned to a secret name, in the syntax of any common file or language.

use std::ops::Range;

use super::Cursor;
use super::credential::{
    MAX_PADDING, is_chosen, is_generated, is_quote, is_random, is_token_byte, separator,
};
use super::token::MAX_TOKEN;
use crate::credential::shape;

/// The shortest value that counts as generated, if it has symbols in it or is called a password.
const MIN_PASSWORD: usize = 12;

/// What password generators use, and no syntax ends a bare value with.
const SYMBOLS: &[u8] = b"!#$%&*?@^";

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
    "subscription",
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

/// After `pass` or `pwd`, which also end words such as `bypass`.
pub(super) fn short_name_assignment(cursor: &mut Cursor) -> Option<Range<usize>> {
    let last = cursor.before().last().copied().unwrap_or_default();
    let is_own_word = !shape::continues_token(last, cursor.passed()[0]);
    (is_own_word || is_of_kind(cursor, &["require"])).then(|| assignment(cursor))?
}

/// After `session` in the name of a cookie. Anywhere else, a session's id is no key to it.
pub(super) fn cookie(cursor: &mut Cursor) -> Option<Range<usize>> {
    let line = cursor.before().rsplit(|&byte| byte == b'\n').next()?;
    memchr::memmem::find(line, b"ookie:")?;
    cursor.run(MAX_PADDING, |byte| byte.is_ascii_alphabetic() || byte == b'_');
    assignment(cursor)
}

/// After `sig=` in a URL that is signed in place of a login.
pub(super) fn signature(cursor: &mut Cursor) -> Option<Range<usize>> {
    cursor.before().last().filter(|last| b"?&".contains(last))?;
    cursor.mark();
    is_generated(cursor.run(MAX_TOKEN, |byte| is_token_byte(byte) || byte == b'%'))
        .then(|| cursor.marked())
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
    let is_token = cursor.passed().eq_ignore_ascii_case(b"token");
    let is_password = cursor.passed().eq_ignore_ascii_case(b"password");
    let is_quoted = opening(cursor, in_shell)?;
    let value = value(cursor, is_quoted);
    let text = String::from_utf8_lossy(value);
    // `$db2_password`, or a part of a language model's vocabulary, such as `extra_id_0`.
    let is_snake_case =
        text.contains('_') && !text.contains(char::is_uppercase) && !is_random(value);
    let is_code = cursor.peek().is_some_and(|next| b"([{".contains(&next))
        || (!is_quoted && !in_shell && shape::is_identifier(&text) && !has_symbols(value))
        || (!is_quoted && !in_shell && shape::is_type_name(text.trim_start_matches(['&', '*'])))
        || (is_snake_case && (is_token || text.starts_with('$')));
    let is_mixed =
        value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
    let secret = is_generated(value)
        || (is_mixed
            && value.len() >= MIN_PASSWORD
            && (is_password || has_symbols(value))
            && is_random(value))
        || (is_mixed && in_shell && value.len() >= 7);
    let is_literal = !shape::is_path(&text) && !text.contains("://") && is_chosen(value);
    let start = cursor.marked().start;
    (secret && !is_code && is_literal).then_some(start..start + value.len())
}

/// Passes what stands between a name and its value, and says whether that is quoted or in a tag.
fn opening(cursor: &mut Cursor, in_shell: bool) -> Option<bool> {
    let is_password = cursor.passed().len() > 3 && b"pPiI".contains(&cursor.passed()[0]);
    let start = cursor.position();
    // In a tag; as in `setPassword("...")`; and in the braces of an ODBC connection string.
    let signs = [">", "</key><string>", "(\"", "('", "={"];
    if signs[..if is_password { signs.len() } else { 2 }].iter().any(|sign| cursor.eat(sign)) {
        return Some(true);
    }
    let has_sign = separator(cursor).is_some();
    let passed = cursor.since(start);
    let is_open = |text: &[u8]| text.last().is_some_and(|&byte| is_quote(byte));
    if has_sign || in_shell {
        skip_anchor(cursor);
        return Some(is_open(passed));
    }
    // `define('DB_PASSWORD', '...')`
    if is_open(passed) && cursor.eat(",") {
        return is_open(cursor.run(MAX_PADDING, |byte| byte == b' ' || is_quote(byte)))
            .then_some(true);
    }
    // `key="Password" value="..."`, also on the next line, as Kubernetes lists variables.
    let is_broken = !cursor.run(MAX_PADDING, |byte| byte.is_ascii_whitespace()).is_empty();
    if cursor.eat("value") {
        return separator(cursor).map(is_open);
    }
    // `PASSWORD '...'` in SQL, and `password ...` in files of words.
    (is_password && !is_broken && passed.first().is_some_and(u8::is_ascii_whitespace))
        .then(|| is_open(passed))
}

/// Passes `&name `, by which YAML names a value.
fn skip_anchor(cursor: &mut Cursor) {
    let mut onward = cursor.clone();
    let in_name = |byte: u8| byte.is_ascii_alphabetic() || b"_-".contains(&byte);
    let is_anchor =
        onward.eat("&") && !onward.run(MAX_PADDING, in_name).is_empty() && onward.eat(" ");
    // If it is none, the value begins here, so nothing from here on is settled.
    cursor.mark();
    cursor.depend_on(&onward);
    if is_anchor {
        *cursor = onward;
    }
}

/// The value at the cursor, without the next field of a query.
fn value<'a>(cursor: &mut Cursor<'a>, is_quoted: bool) -> &'a [u8] {
    cursor.mark();
    let in_bare = |byte| is_token_byte(byte) || SYMBOLS.contains(&byte);
    let bare = cursor.run(MAX_TOKEN, in_bare);
    let next_field = bare.iter().rposition(|&byte| byte == b'&');
    if let Some(end) = next_field.filter(|_| cursor.peek() == Some(b'=')) {
        return &bare[..end];
    }
    // Brackets and stops are a password's own where a quote or the line's end closes it.
    let mut onward = cursor.clone();
    let rest = onward.run(MAX_PADDING * 2, |byte| byte > b' ' && !is_quote(byte));
    let is_closed = match onward.peek() {
        Some(next) if is_quoted => is_quote(next),
        next => next.is_none_or(|next| b"\r\n".contains(&next)),
    };
    cursor.depend_on(&onward);
    let is_dense = |part: &[u8]| {
        shape::tokens(part).all(|token| String::from_utf8_lossy(token).chars().count() <= 4)
    };
    let goes_on = rest.last().is_some_and(|&last| is_quoted || in_bare(last));
    if is_closed
        && goes_on
        && is_random(onward.marked_text())
        && is_dense(onward.marked_text())
        && !rest.contains(&b'.')
        && !(is_generated(bare) && rest.starts_with(b";"))
    {
        *cursor = onward;
    }
    cursor.run(2, |byte| byte == b'=');
    cursor.marked_text()
}

fn has_symbols(value: &[u8]) -> bool {
    let inner = value.get(1..value.len().saturating_sub(1)).unwrap_or_default();
    inner.iter().any(|byte| b"!#$%&*@^".contains(byte))
}
