//! Values that are assigned to a secret name, in the syntax of any common file, language or table.

use super::separator::{self, MAX_PADDING, is_quote};
use super::token::MAX_TOKEN;
use super::{Cursor, Match, ends_with_colour_code};
use crate::grade::name::{self, NameKind};
use crate::grade::random::{is_generated, is_random, tokens};
use crate::grade::{MIN_IN_SHELL, Syntax, shape};

/// The most of a name after its secret word, as `_BASE` is in `SECRET_KEY_BASE`.
const MAX_NAME_ENDING: usize = 24;

/// What password generators use, and no syntax ends a bare value with.
const SYMBOLS: &[u8] = b"!#$%&*?@^";

/// The fields whose value is a name, as in `{"name": "API_KEY", "value": "..."}`.
const NAMING_FIELDS: [&[u8]; 2] = [b"name", b"key"];

/// The longest value that is read past brackets and stops.
const MAX_WITH_PUNCTUATION: usize = 64;

/// After a word that can make a name secret: the value of that name.
pub(super) fn after_secret_word(cursor: &mut Cursor) -> Option<Match> {
    // Most such words are in code or prose, so the quick tests come first.
    if is_in_other_word(cursor) {
        return None;
    }
    let (context, name_start) = split_name(cursor.before());
    let ending = cursor.run(MAX_NAME_ENDING, is_name_byte);
    let name_end = cursor.passed();
    let is_tight = cursor.peek() == Some(b'=');
    if cursor.peek() == Some(b' ') && name_end.eq_ignore_ascii_case(b"key") {
        skip_number(cursor);
    }
    let sign_start = cursor.position();
    let mut syntax = separator::up_to_value(cursor, is_field_value(context))?;
    let is_tight = is_tight && matches!(cursor.since(sign_start), b"=" | b"=\"" | b"='");
    let is_in_connection_string = is_tight && ends_with_field(context);
    skip_prefix(cursor);
    let is_encoded_key = cursor.passed().ends_with(b"base64:");
    let length =
        if is_in_connection_string { field(cursor, syntax) } else { value(cursor, syntax) };
    let is_too_short = length < MIN_IN_SHELL && !is_in_connection_string;
    if is_too_short || cursor.peek().is_some_and(|next| b"([{".contains(&next)) {
        return None;
    }

    // The last secret word of a name finds its value.
    if name::has_secret_word(&String::from_utf8_lossy(ending)) {
        return None;
    }
    let name = String::from_utf8_lossy(&[name_start, name_end].concat()).into_owned();
    let text = String::from_utf8_lossy(&cursor.marked_text()[..length]);
    let kind =
        if is_encoded_key { NameKind::Secret } else { kind_in_context(&name, context, &text) };
    let is_option = name.starts_with('-');
    let is_variable = !name.contains(char::is_lowercase);
    if is_in_connection_string && kind == NameKind::Password && !is_member(&text) {
        syntax = Syntax::Login;
    } else if (is_tight && (is_variable || is_option || is_in_list(context, cursor)))
        || (name.starts_with("--") && cursor.since(sign_start).starts_with(b" "))
    {
        syntax = Syntax::Shell;
    }
    Match::graded(cursor, length, kind, syntax)
}

/// Whether the keyword is three letters of a longer word, as `pat` is in `path` and `pin` in `ping`.
fn is_in_other_word(cursor: &mut Cursor) -> bool {
    cursor.passed().len() == 3
        && cursor.peek().is_some_and(|next| next.is_ascii_lowercase() && next != b's')
}

/// Whether `before` ends with a public name and its sign, as `NEXT_PUBLIC_KEY=` is.
pub(super) fn follows_public_name(before: &[u8]) -> bool {
    let is_between = |byte: &u8| is_quote(*byte) || b"=: ".contains(byte);
    let length = before.iter().rposition(|byte| !is_between(byte)).map_or(0, |last| last + 1);
    let name = String::from_utf8_lossy(split_name(&before[..length]).1);
    name::has_secret_word(&name) && NameKind::of(&name) == NameKind::Public
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// Parts `before` into what precedes a name and the start of that name.
fn split_name(before: &[u8]) -> (&[u8], &[u8]) {
    let in_name = |byte: u8| is_name_byte(byte) || byte == b'.';
    let mut start = before.iter().rposition(|&byte| !in_name(byte)).map_or(0, |last| last + 1);
    if before[..start].ends_with(b"\\") && start < before.len() {
        // The letter of an escape such as `\n`.
        start += 1;
    } else if let Some(end) = before[start..].iter().position(u8::is_ascii_alphabetic)
        && ends_with_colour_code(&before[..=start + end])
    {
        start += end + 1;
    }
    before.split_at(start)
}

/// Whether `context` ends with a field such as `"name": "`, perhaps with a path after it.
fn is_field_value(context: &[u8]) -> bool {
    if context.ends_with(b"<name>") {
        return true;
    }
    let mut field = context;
    if field.ends_with(b"/") {
        let in_path = |byte: &u8| is_name_byte(*byte) || *byte == b'/';
        field = &field[..field.iter().rposition(|byte| !in_path(byte)).map_or(0, |last| last + 1)];
    }
    let is_between = |byte: &u8| is_quote(*byte) || b"=: ".contains(byte);
    let length = field.iter().rposition(|byte| !is_between(byte)).map_or(0, |last| last + 1);
    let (field, between) = field.split_at(length);
    between.iter().any(|byte| b"=:".contains(byte))
        && NAMING_FIELDS
            .iter()
            .any(|word| field[field.len().saturating_sub(word.len())..].eq_ignore_ascii_case(word))
}

/// What `name` says about `value`, once the text around them is taken into account.
fn kind_in_context(name: &str, context: &[u8], value: &str) -> NameKind {
    // A part of a resource's name, as in `arn:aws:secretsmanager:...:secret:db-Ab3xY9`.
    if name == "secret" && context.ends_with(b":") {
        return NameKind::Descriptive;
    }
    let is_bare_key = name.eq_ignore_ascii_case("key");
    if is_bare_key && context.last().is_some_and(|last| b"?&".contains(last)) {
        return NameKind::Secret;
    }
    // In prose, the word before says which key it is: `API key: ...`.
    let kind = match context.strip_suffix(b" ").map(split_name) {
        Some((_, word)) if is_bare_key => {
            NameKind::of(&format!("{} key", String::from_utf8_lossy(word)))
        }
        _ => NameKind::of(name),
    };
    // Records have keys and salts that are hashes or UUIDs. A variable's is more likely a credential.
    let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let is_variable = !name.contains(char::is_lowercase);
    if kind == NameKind::Ambiguous && (is_bare_key || (is_hex && !is_variable)) {
        return NameKind::Unknown;
    }
    kind
}

/// Whether `context` ends with a field of a connection string, such as `User Id=shop;`.
fn ends_with_field(context: &[u8]) -> bool {
    let Some(fields) = context.strip_suffix(b";").or(context.strip_suffix(b"; ")) else {
        return false;
    };
    fields.iter().rev().take_while(|byte| !b";\n".contains(byte)).any(|&byte| byte == b'=')
}

/// Whether the name and its value are a field of a query or of a list with semicolons.
fn is_in_list(context: &[u8], cursor: &mut Cursor) -> bool {
    let mut onward = cursor.clone();
    let has_next_field = onward.eat(";") && onward.peek().is_some_and(|it| it.is_ascii_uppercase());
    cursor.depend_on(&onward);
    has_next_field || context.last().is_some_and(|last| b"?&".contains(last))
}

/// Whether it is a field of an object, as in minified code: `a=1;password=e.value;`.
fn is_member(text: &str) -> bool {
    text.contains('.') && shape::is_code(text) && !text.contains(char::is_numeric)
}

/// Passes the number in `Unseal Key 1:`.
fn skip_number(cursor: &mut Cursor) {
    let mut onward = cursor.clone();
    let is_numbered = onward.eat(" ")
        && !onward.run(1, |byte| byte.is_ascii_digit()).is_empty()
        && onward.peek() == Some(b':');
    cursor.depend_on(&onward);
    if is_numbered {
        *cursor = onward;
    }
}

/// Passes `base64:`, or the `&name ` by which YAML names a value.
fn skip_prefix(cursor: &mut Cursor) {
    let mut onward = cursor.clone();
    let in_name = |byte: u8| byte.is_ascii_alphabetic() || b"_-".contains(&byte);
    let has_prefix = onward.eat("base64:")
        || (onward.eat("&") && !onward.run(MAX_PADDING, in_name).is_empty() && onward.eat(" "));
    // If there is none, the value begins here, so nothing from here on is settled.
    cursor.mark();
    cursor.depend_on(&onward);
    if has_prefix {
        *cursor = onward;
    }
}

/// Like [`value`], in a connection string, where any character but the closing one may be in it.
fn field(cursor: &mut Cursor, syntax: Syntax) -> usize {
    cursor.mark();
    let mut onward = cursor.clone();
    let is_quoted = syntax == Syntax::Quoted;
    let text = onward.run(MAX_WITH_PUNCTUATION, |byte| {
        byte >= b' ' && !is_quote(byte) && (is_quoted || byte != b';')
    });
    let is_closed =
        onward.peek().is_some_and(|next| if is_quoted { is_quote(next) } else { next == b';' });
    cursor.depend_on(&onward);
    // Code has semicolons too.
    let is_call = text.ends_with(b")") && text.contains(&b'(');
    if !is_closed || is_call {
        return value(cursor, syntax);
    }
    *cursor = onward;
    text.len()
}

/// Marks and passes the value at the cursor, and returns its length.
fn value(cursor: &mut Cursor, syntax: Syntax) -> usize {
    cursor.mark();
    let in_bare = |byte| is_token_byte(byte) || SYMBOLS.contains(&byte);
    let bare = cursor.run(MAX_TOKEN, in_bare);
    // In `token=abc&page=2`, the next field of the query has been passed too.
    let next_field = bare.iter().rposition(|&byte| byte == b'&');
    if let Some(end) = next_field.filter(|_| cursor.peek() == Some(b'=')) {
        return end;
    }
    // Brackets and stops are a password's own where a quote or the line's end closes it.
    let mut onward = cursor.clone();
    let rest = onward.run(MAX_WITH_PUNCTUATION, |byte| byte > b' ' && !is_quote(byte));
    let is_quoted = syntax == Syntax::Quoted;
    let is_closed = match onward.peek() {
        Some(next) if is_quoted => is_quote(next),
        next => next.is_none_or(|next| b"\r\n".contains(&next)),
    };
    cursor.depend_on(&onward);
    let goes_on = rest.last().is_some_and(|&last| is_quoted || in_bare(last));
    if is_closed && goes_on && is_one_password(bare, onward.marked_text(), is_quoted) {
        *cursor = onward;
    }
    cursor.run(2, |byte| byte == b'=');
    cursor.marked_text().len()
}

/// Whether `whole` is one generated password, and not the value `start` with code or fields after it.
fn is_one_password(start: &[u8], whole: &[u8], is_quoted: bool) -> bool {
    let rest = &whole[start.len()..];
    let has_next_field = rest.starts_with(b";") || rest.starts_with(b",") || rest.starts_with(b"<");
    let has_word = tokens(rest).map(String::from_utf8_lossy).any(|token| {
        token.chars().count() > 4 && token.chars().all(char::is_alphabetic) && !is_random(&token)
    });
    let is_complete = has_next_field && is_generated(&String::from_utf8_lossy(start));
    // Between quotes, only a template has code.
    let could_be_code = !is_quoted || rest.starts_with(b"{");
    let is_other_text = is_complete || (could_be_code && (has_word || rest.contains(&b'.')));
    is_random(&String::from_utf8_lossy(whole)) && !is_other_text
}

pub(super) fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._~+/".contains(&byte)
}
