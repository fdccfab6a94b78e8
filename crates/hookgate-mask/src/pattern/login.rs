//! Credentials in URLs, headers and addresses, which are known by what stands before them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode;

use super::assignment::is_token_byte;
use super::separator::{self, MAX_PADDING, is_quote};
use super::token::{Alphabet, MAX_TOKEN};
use super::{Cursor, Match};
use crate::grade::name::NameKind;
use crate::grade::random::is_generated;
use crate::grade::{Syntax, sample, shape};

/// The longest user name or password in a URL or an option.
pub(super) const MAX_LOGIN: usize = 512;

/// The shortest token that follows a service's own address or mark.
const MIN_TOKEN: usize = 20;

/// A shorter run of letters after `Authorization` is a word: a scheme's name, or prose.
const MAX_WORD: usize = 16;

const AUTHORIZATION_SCHEMES: &[&str] = &["bearer ", "basic ", "token ", "apikey ", "bot "];

/// After `://`: the password in `user:password@`, or a token that stands for the user.
pub(super) fn url(cursor: &mut Cursor) -> Option<Match> {
    let in_authority = |byte: u8| byte > b' ' && !b"/\"<>\\`".contains(&byte);
    cursor.mark();
    let user = cursor.run(MAX_LOGIN, |byte| in_authority(byte) && !b":[?#'".contains(&byte));
    if !cursor.eat(":") {
        let length = user.iter().position(|&byte| byte == b'@')?;
        return Match::graded(cursor, length, NameKind::Ambiguous, Syntax::Quoted);
    }
    cursor.mark();
    let rest = cursor.run(MAX_LOGIN, in_authority);
    let (password, host) = rest.split_at(rest.iter().rposition(|&byte| byte == b'@')?);
    let after_port = password.iter().position(|byte| !byte.is_ascii_digit());
    let is_port = after_port.is_some_and(|at| at > 0 && b"?#,;')]".contains(&password[at]));
    if is_port || is_sample(user, password, host) {
        return None;
    }
    Match::login(cursor, password.len())
}

/// Whether a manual or a test has made this login up, as in `shop:shop@db` or `jo:a%20secret@shop`.
fn is_sample(user: &[u8], password: &[u8], host: &[u8]) -> bool {
    let text = percent_decode(password).decode_utf8_lossy();
    let is_example_host = memchr::memmem::find(host, b"example.").is_some();
    !text.contains(char::is_alphanumeric)
        || sample::is_stand_in(&text)
        || (password == user && is_example_host)
}

/// What Django has generated after its warning.
pub(super) fn django_key(cursor: &mut Cursor) -> Option<Match> {
    cursor.mark();
    cursor.run(MAX_LOGIN, |byte| byte > b' ' && !is_quote(byte));
    generated_token(cursor)
}

/// The token after a mark that only its service uses.
pub(super) fn rest_of_token(cursor: &mut Cursor) -> Option<Match> {
    cursor.mark();
    cursor.run(MAX_TOKEN, |byte| Alphabet::Url.has(byte));
    generated_token(cursor)
}

/// After `:AA`, which follows the number of a Telegram bot. The number is public.
pub(super) fn telegram_token(cursor: &mut Cursor) -> Option<Match> {
    const MIN_DIGITS: usize = 8;
    let digits = cursor.before().iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    if digits < MIN_DIGITS || cursor.passed() != b":AA" {
        return None;
    }
    rest_of_token(cursor)
}

/// The path of a URL that is its own password.
pub(super) fn webhook(cursor: &mut Cursor) -> Option<Match> {
    // Slack has several kinds of them.
    ["services/", "workflows/", "triggers/"].iter().any(|kind| cursor.eat(kind));
    cursor.mark();
    let path = cursor.run(MAX_LOGIN, |byte| Alphabet::Url.has(byte) || byte == b'/');
    let path = String::from_utf8_lossy(path);
    let last_step = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let is_sample = sample::is_blank(last_step) || path.to_ascii_lowercase().contains("your");
    (path.len() >= MIN_TOKEN && !is_sample).then(|| Match::token(cursor.marked()))
}

fn generated_token(cursor: &Cursor) -> Option<Match> {
    let text = String::from_utf8_lossy(cursor.marked_text());
    (text.len() >= MIN_TOKEN && is_generated(&text)).then(|| Match::token(cursor.marked()))
}

/// After `Authorization`: the credentials of the header, in HTTP, JSON or code.
pub(super) fn authorization(cursor: &mut Cursor) -> Option<Match> {
    separator::sign(cursor)?;
    cursor.mark();
    let has_scheme = AUTHORIZATION_SCHEMES.iter().any(|scheme| cursor.eat_word(scheme));
    cursor.run(MAX_PADDING, |byte| byte == b' ');
    let mut found = credentials(cursor);
    // After any other scheme, or a name such as `key=`, the token has to look like one.
    let is_name = matches!(found, [name @ .., b'='] if name.iter().all(u8::is_ascii_lowercase));
    if is_name || (!has_scheme && found.len() < MAX_WORD && cursor.eat(" ")) {
        found = credentials(cursor);
    }
    let text = String::from_utf8_lossy(found);
    let is_variable = shape::is_code(&text) && !text.contains(char::is_numeric);
    let is_number = found.len() < MAX_WORD && found.iter().all(u8::is_ascii_digit);
    if shape::is_plain_word(&text) || is_variable || is_number || is_encoded_sample(found) {
        return None;
    }
    let syntax = if has_scheme { Syntax::Login } else { Syntax::Bare };
    Match::graded(cursor, found.len(), NameKind::Secret, syntax)
}

/// Whether it is a login such as `user:pass`, in Base64.
fn is_encoded_sample(credentials: &[u8]) -> bool {
    let login = BASE64_STANDARD.decode(credentials).unwrap_or_default();
    let login = str::from_utf8(&login).ok().and_then(|login| login.split_once(':'));
    login.is_some_and(|(_, password)| !password.is_empty() && sample::is_stand_in(password))
}

/// After `Bearer `, anywhere.
pub(super) fn bearer(cursor: &mut Cursor) -> Option<Match> {
    let length = credentials(cursor).len();
    Match::graded(cursor, length, NameKind::Secret, Syntax::Bare)
}

fn credentials<'a>(cursor: &mut Cursor<'a>) -> &'a [u8] {
    cursor.mark();
    if !cursor.run(1, is_token_byte).is_empty() {
        cursor.run(MAX_TOKEN, |byte| is_token_byte(byte) || b"%:|!*$".contains(&byte));
    }
    cursor.run(2, |byte| byte == b'=');
    cursor.marked_text()
}

/// After `session`, `remember` or `sid=` in a cookie. Anywhere else, a session's id is no key to it.
pub(super) fn cookie(cursor: &mut Cursor) -> Option<Match> {
    let line = cursor.before().rsplit(|&byte| byte == b'\n').next()?;
    let ends_name = |cursor: &mut Cursor| {
        cursor.run(MAX_PADDING, |byte| byte.is_ascii_alphabetic() || byte == b'_');
        cursor.eat("=")
    };
    if !(cursor.passed().ends_with(b"=") || ends_name(cursor)) {
        return None;
    }
    memchr::memmem::find(line, b"ookie:")?;
    url_encoded_token(cursor)
}

/// After `sig=` or `Signature=` in a URL that is signed in place of a login.
pub(super) fn signature(cursor: &mut Cursor) -> Option<Match> {
    cursor.before().last().filter(|last| b"?&-".contains(last))?;
    url_encoded_token(cursor)
}

/// After a field of a query in which some services take their key. Others put an id there.
pub(super) fn key_in_query(cursor: &mut Cursor) -> Option<Match> {
    let found = url_encoded_token(cursor)?;
    let is_id = shape::is_uuid(&String::from_utf8_lossy(cursor.marked_text()));
    if is_id { None } else { Some(found) }
}

/// After a word for a login: the second of two quoted arguments, as in `auth=("shop", "...")`.
pub(super) fn user_and_password(cursor: &mut Cursor) -> Option<Match> {
    if !cursor.passed().ends_with(b"(") {
        cursor.eat("s");
        cursor.run(3, |byte| b" =:".contains(&byte));
        if !cursor.eat("(") && !cursor.eat("[") {
            return None;
        }
    }
    quoted_argument(cursor)?;
    if !cursor.eat(",") {
        return None;
    }
    let password = quoted_argument(cursor)?;
    Match::graded(cursor, password.len(), NameKind::Password, Syntax::Quoted)
}

/// Passes a string in code with its quotes. Marks and returns its text.
fn quoted_argument<'a>(cursor: &mut Cursor<'a>) -> Option<&'a [u8]> {
    cursor.run(MAX_PADDING, |byte| byte.is_ascii_whitespace());
    cursor.run(2, is_quote).first()?;
    cursor.mark();
    let text = cursor.run(MAX_LOGIN, |byte| byte > b' ' && !is_quote(byte));
    cursor.run(2, is_quote).first()?;
    Some(text)
}

fn url_encoded_token(cursor: &mut Cursor) -> Option<Match> {
    cursor.mark();
    let length = cursor.run(MAX_TOKEN, |byte| is_token_byte(byte) || b"%=".contains(&byte)).len();
    Match::graded(cursor, length, NameKind::Secret, Syntax::Quoted)
}

/// After `IDENTIFIED BY `.
pub(super) fn quoted_password(cursor: &mut Cursor) -> Option<Match> {
    cursor.run(2, is_quote).first()?;
    cursor.mark();
    let length = cursor.run(MAX_LOGIN, |byte| byte > b' ' && !is_quote(byte)).len();
    Match::graded(cursor, length, NameKind::Password, Syntax::Shell)
}

/// After `thin:` in the address of an Oracle database: the password in `user/password@`.
pub(super) fn oracle_address(cursor: &mut Cursor) -> Option<Match> {
    cursor.run(MAX_LOGIN, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !cursor.eat("/") {
        return None;
    }
    cursor.mark();
    let password = cursor.run(MAX_LOGIN, |byte| byte > b' ' && byte != b'@' && !is_quote(byte));
    if cursor.peek() != Some(b'@') {
        return None;
    }
    Match::login(cursor, password.len())
}

/// After a word for a data source: the password in `user:password@tcp(`, as Go's driver takes it.
pub(super) fn mysql_address(cursor: &mut Cursor) -> Option<Match> {
    let gap = cursor.run(MAX_PADDING, |byte| is_quote(byte) || b" :=,".contains(&byte));
    let user = cursor.run(MAX_PADDING, |byte| Alphabet::Url.has(byte));
    if gap.is_empty() || user.is_empty() || !cursor.eat(":") {
        return None;
    }
    cursor.mark();
    let rest = cursor.run(MAX_LOGIN, |byte| byte > b' ' && byte != b'(' && !is_quote(byte));
    let password = rest.strip_suffix(b"@tcp").or(rest.strip_suffix(b"@unix"))?;
    Match::login(cursor, password.len())
}
