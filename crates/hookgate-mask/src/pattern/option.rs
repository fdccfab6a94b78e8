//! Passwords on a command line, where the same letters mean other things to other programs.

use std::ops::Range;

use memchr::memmem;

use super::Cursor;
use super::credential::{MAX_LOGIN, MAX_PADDING, is_chosen, is_generated, is_quote, is_random};
use crate::credential::shape;

/// The programs that take a password after each option.
const PASSWORD_OPTIONS: [(&[u8], &[&str]); 2] = [
    (b" -p", &["mysql", "mariadb", "sshpass", "mongo", " login"]),
    (b" -a", &["redis-cli", "http"]),
];

/// After `-u` or `--user`: the password in `user:password`, or a key that stands for the user.
pub(super) fn user(cursor: &mut Cursor) -> Option<Range<usize>> {
    let (before, command) = (cursor.before(), command(cursor));
    (cursor.passed().starts_with(b" ") || before.ends_with(b"-") || before.ends_with(b"proxy"))
        .then_some(())?;
    let spaced = !cursor.run(MAX_PADDING, |byte| matches!(byte, b' ' | b'=')).is_empty();
    let quoted = !cursor.run(2, is_quote).is_empty();
    let in_word = |byte: u8| byte > b' ' && !is_quote(byte) && (quoted || !b";|&)".contains(&byte));
    let is_curl = has(command, "curl") || has(command, "://");
    cursor.mark();
    let user = cursor.run(MAX_LOGIN, |byte| {
        byte.is_ascii_alphanumeric() || b"._@$".contains(&byte) || (spaced && byte == b'-')
    });
    let user_span = cursor.marked();
    (!user.is_empty() && cursor.eat(":")).then_some(())?;
    if cursor.peek().is_none_or(|next| !in_word(next)) {
        return (is_curl && is_generated(user)).then_some(user_span);
    }
    cursor.mark();
    let password = cursor.run(MAX_LOGIN, in_word);
    // `docker run -u 1000:1000`, `-u node:node` and `git push -u https://...` hold no password.
    let is_group = password == user || password.iter().all(u8::is_ascii_digit);
    let is_place = password.starts_with(b"/") || password.ends_with(b".git") || user == b"git@";
    let is_time = user.starts_with(b"%") || password.contains(&b'%') && password.contains(&b':');
    // Where the program is out of sight, the password has to look like one.
    let text = String::from_utf8_lossy(password);
    let begins_line = command.ends_with(b"  -") || command.ends_with(b" ");
    let looks_like_one = (is_random(password) || (begins_line && shape::is_mixed(&text)))
        && !text.contains([',', '.', '/'])
        && !shape::is_type_name(&text);
    let is_login = is_curl || looks_like_one;
    (is_login && !is_group && !is_place && !is_time && is_chosen(password)).then(|| cursor.marked())
}

/// After the first of several one-letter options that end in `u`, as in `curl -sSu`.
pub(super) fn user_after_flags(cursor: &mut Cursor) -> Option<Range<usize>> {
    const MAX_FLAGS: usize = 5;
    cursor.run(MAX_FLAGS, |byte| b"fikLsSv".contains(&byte));
    cursor.eat("u").then(|| user(cursor))?
}

/// After one of [`PASSWORD_OPTIONS`].
pub(super) fn password(cursor: &mut Cursor) -> Option<Range<usize>> {
    let (_, programs) = PASSWORD_OPTIONS.iter().find(|(option, _)| *option == cursor.passed())?;
    let program = programs.iter().find(|program| has(command(cursor), program))?;
    // To MySQL's clients the word after a space is a database.
    (!cursor.eat(" ") || !matches!(*program, "mysql" | "mariadb")).then_some(())?;
    cursor.run(1, is_quote);
    cursor.mark();
    let word = cursor.run(MAX_LOGIN, |byte| byte > b' ' && !is_quote(byte));
    let user = word.iter().position(|&byte| byte == b':').filter(|_| program.starts_with("http"));
    let (span, skipped) = (cursor.marked(), user.map_or(0, |end| end + 1));
    let password = &word[skipped..];
    (is_random(password) && is_chosen(password)).then_some(span.start + skipped..span.end)
}

/// What can be seen of the command that the option belongs to.
fn command<'a>(cursor: &Cursor<'a>) -> &'a [u8] {
    let before = cursor.before();
    let ends_command = |at: &usize| {
        b";|&".contains(&before[*at]) || (before[*at] == b'\n' && !before[..*at].ends_with(b"\\"))
    };
    &before[(0..before.len()).rfind(ends_command).map_or(0, |end| end + 1)..]
}

fn has(command: &[u8], word: &str) -> bool {
    memmem::find(command, word.as_bytes()).is_some()
}
