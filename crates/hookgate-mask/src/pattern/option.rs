//! Passwords on a command line, where the same letters mean other things to other programs.

use memchr::memmem;

use super::login::MAX_LOGIN;
use super::separator::{MAX_PADDING, is_quote};
use super::{Cursor, Match};
use crate::grade::name::NameKind;
use crate::grade::random::is_random;
use crate::grade::{Syntax, shape};

/// The programs that take a password after each option.
const PASSWORD_OPTIONS: [(&[u8], &[&str]); 4] = [
    (b" -p", &["mysql", "mariadb", "sshpass", "mongo", " login"]),
    (b" -a", &["redis-cli", "http"]),
    (b" -P", &["sqlcmd", "mosquitto"]),
    (b" -w", &["ldap"]),
];

/// After `-u` or `--user`: the password in `user:password`, or a key that stands for the user.
pub(super) fn user(cursor: &mut Cursor) -> Option<Match> {
    let before = cursor.before();
    if !(cursor.passed().starts_with(b" ") || before.ends_with(b"-") || before.ends_with(b"proxy"))
    {
        return None;
    }
    let is_spaced = !cursor.run(MAX_PADDING, |byte| matches!(byte, b' ' | b'=')).is_empty();
    let is_quoted = !cursor.run(2, is_quote).is_empty();
    cursor.mark();
    let user = cursor.run(MAX_LOGIN, |byte| {
        byte.is_ascii_alphanumeric() || b"._@$".contains(&byte) || (is_spaced && byte == b'-')
    });
    if user.is_empty() || !cursor.eat(":") {
        return None;
    }
    let command = command(cursor);
    let is_curl = has(command, "curl") || has(command, "://");
    let in_word =
        |byte: u8| byte > b' ' && !is_quote(byte) && (is_quoted || !b";|&)".contains(&byte));
    if cursor.peek().is_none_or(|next| !in_word(next)) {
        let key = Match::graded(cursor, user.len(), NameKind::Secret, Syntax::Quoted);
        return key.filter(|_| is_curl);
    }
    cursor.mark();
    let password = cursor.run(MAX_LOGIN, in_word);
    if is_other_pair(user, password) || !(is_curl || could_be_for_curl(command, password)) {
        return None;
    }
    Match::login(cursor, password.len())
}

/// Whether it is a user and a group, a remote or a time: `-u 1000:1000`, `-u git@host:app.git`.
fn is_other_pair(first: &[u8], second: &[u8]) -> bool {
    let is_group = second == first || second.iter().all(u8::is_ascii_digit);
    let is_place = second.starts_with(b"/") || second.ends_with(b".git") || first == b"git@";
    let is_time = second.contains(&b'%') && second.contains(&b':');
    is_group || is_place || is_time
}

/// Where the program is out of sight, the password has to look like one.
fn could_be_for_curl(command: &[u8], password: &[u8]) -> bool {
    let text = String::from_utf8_lossy(password);
    let begins_line = command.ends_with(b"  -") || command.ends_with(b" ");
    let is_mixed = text.contains(char::is_numeric) && text.contains(char::is_lowercase);
    (is_random(&text) || (begins_line && is_mixed))
        && !text.contains([',', '.', '/'])
        && !shape::is_type_name(&text)
}

/// After the first of several one-letter options that end in `u`, as in `curl -sSu`.
pub(super) fn user_after_flags(cursor: &mut Cursor) -> Option<Match> {
    const MAX_FLAGS: usize = 5;
    cursor.run(MAX_FLAGS, |byte| b"fikLsSv".contains(&byte));
    if cursor.eat("u") { user(cursor) } else { None }
}

/// After one of [`PASSWORD_OPTIONS`].
pub(super) fn password(cursor: &mut Cursor) -> Option<Match> {
    let (_, programs) = PASSWORD_OPTIONS.iter().find(|(option, _)| *option == cursor.passed())?;
    let command = command(cursor);
    let program = programs.iter().find(|program| has(command, program))?;
    // To MySQL's clients the word after a space is a database.
    if cursor.eat(" ") && matches!(*program, "mysql" | "mariadb") {
        return None;
    }
    cursor.run(1, is_quote);
    let in_word = |byte: u8| byte > b' ' && !is_quote(byte);
    // HTTPie takes `user:password`.
    if *program == "http" {
        cursor.run(MAX_LOGIN, |byte| in_word(byte) && byte != b':');
        if !cursor.eat(":") {
            return None;
        }
    }
    cursor.mark();
    let word = cursor.run(MAX_LOGIN, in_word);
    // `docker run mongo -p 27017:27017/tcp` publishes a port.
    let is_port = word.first().is_some_and(u8::is_ascii_digit) && word.contains(&b':');
    Match::graded(cursor, word.len(), NameKind::Password, Syntax::Shell).filter(|_| !is_port)
}

/// After `gh secret set `: the value that follows the secret's name and `--body`.
pub(super) fn secret_body(cursor: &mut Cursor) -> Option<Match> {
    let in_word = |byte: u8| byte > b' ' && !is_quote(byte);
    cursor.run(MAX_LOGIN, in_word);
    if !(cursor.eat(" --body") || cursor.eat(" -b")) {
        return None;
    }
    cursor.run(MAX_PADDING, |byte| matches!(byte, b' ' | b'=') || is_quote(byte));
    cursor.mark();
    let word = cursor.run(MAX_LOGIN, in_word);
    Match::graded(cursor, word.len(), NameKind::Secret, Syntax::Quoted)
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
