//! All patterns, and which of them may begin at a place in a text.
//!
//! The tokens come from `data/tokens.txt` and the secret words from `data/names.txt`.

use std::sync::LazyLock;

use super::token::Body;
use super::{Form, Pattern, assignment, login, option, value_first};
use crate::grade::name::{self, NameKind};
use crate::placeholder;
use crate::prefilter::WIDTH;

const TOKENS: &str = include_str!("../../data/tokens.txt");

const JWT: &str = "jwt";
const PEM: &str = "private-key";

/// The patterns that need code of their own: a name, a keyword and a form.
const SPECIAL: &[(&str, &str, Form)] = &[
    (JWT, "eyJ", Form::Jwt),
    (PEM, "-----BEGIN ", Form::PrivateKey),
    // `-----BEGIN`, `postgres`, `mysql:`, `mongodb`, `redis`, `amqp` and `http`, in Base64.
    (PEM, "LS0tLS1CRUdJT", Form::Encoded),
    ("encoded-url", "cG9zdGdyZX", Form::Encoded),
    ("encoded-url", "bXlzcWw", Form::Encoded),
    ("encoded-url", "bW9uZ29kY", Form::Encoded),
    ("encoded-url", "cmVkaX", Form::Encoded),
    ("encoded-url", "YW1xc", Form::Encoded),
    ("encoded-url", "aHR0c", Form::Encoded),
    ("django-key", "django-insecure-", Form::After(login::django_key)),
    ("terraform-token", ".atlasv1.", Form::After(login::rest_of_token)),
    // `10` to `15` in Base64, with which the numbers of today's bots begin.
    ("discord-token", "MTA", Form::Discord),
    ("discord-token", "MTE", Form::Discord),
    ("discord-token", "MTI", Form::Discord),
    ("discord-token", "MTM", Form::Discord),
    ("discord-token", "MTQ", Form::Discord),
    ("discord-token", "MTU", Form::Discord),
    ("telegram-token", ":AA", Form::After(login::telegram_token)),
    ("url-password", "://", Form::After(login::url)),
    ("webhook", "hooks.slack.com/", Form::After(login::webhook)),
    ("webhook", "discord.com/api/webhooks/", Form::After(login::webhook)),
    ("webhook", "discordapp.com/api/webhooks/", Form::After(login::webhook)),
    ("webhook", "hooks.zapier.com/hooks/", Form::After(login::webhook)),
    ("webhook", "/IncomingWebhook/", Form::After(login::rest_of_token)),
    ("api-key", "alchemy.com/v2/", Form::After(login::rest_of_token)),
    ("api-key", "infura.io/v3/", Form::After(login::rest_of_token)),
    ("api-key", "honeycomb-team=", Form::After(login::rest_of_token)),
    ("secret", "\"value\"", Form::After(value_first::before_name_field)),
    ("secret", "echo ", Form::After(value_first::piped_to_login)),
    ("secret", "gh secret set ", Form::After(option::secret_body)),
    ("authorization", "authorization", Form::After(login::authorization)),
    ("authorization", "bearer ", Form::After(login::bearer)),
    ("password", " -u", Form::After(option::user)),
    ("password", "-user", Form::After(option::user)),
    ("password", " -f", Form::After(option::user_after_flags)),
    ("password", " -k", Form::After(option::user_after_flags)),
    ("password", " -s", Form::After(option::user_after_flags)),
    ("password", " -p", Form::After(option::password)),
    ("password", " -a", Form::After(option::password)),
    ("password", " -w", Form::After(option::password)),
    ("password", "auth", Form::After(login::user_and_password)),
    ("password", "credential", Form::After(login::user_and_password)),
    ("password", "login(", Form::After(login::user_and_password)),
    ("password", "identified by ", Form::After(login::quoted_password)),
    ("password", "dsn", Form::After(login::mysql_address)),
    ("password", "mysql", Form::After(login::mysql_address)),
    ("password", "thin:", Form::After(login::oracle_address)),
    ("session", "session", Form::After(login::cookie)),
    ("session", "remember", Form::After(login::cookie)),
    ("session", "sid=", Form::After(login::cookie)),
    ("signature", "sig=", Form::After(login::signature)),
    ("signature", "signature=", Form::After(login::signature)),
    ("api-key", "?code=", Form::After(login::key_in_query)),
    ("api-key", "&code=", Form::After(login::key_in_query)),
    ("api-key", "?appid=", Form::After(login::key_in_query)),
    ("api-key", "&appid=", Form::After(login::key_in_query)),
    ("secret", placeholder::OPEN, Form::Placeholder),
];

/// A bit for each pattern.
type Rows = [u64; 4];

struct Table {
    patterns: Vec<Pattern>,
    /// For each of a keyword's leading bytes: the patterns that have a given byte there, in either case.
    rows: Box<[[Rows; 256]; WIDTH]>,
    /// All patterns, for a text that ends before a byte.
    all_rows: Rows,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let special = SPECIAL.iter().map(|&(name, keyword, form)| Pattern { keyword, name, form });
    let patterns: Vec<Pattern> = tokens().chain(special).chain(assignments()).collect();
    let mut rows = Box::new([[Rows::default(); 256]; WIDTH]);
    let mut all_rows = Rows::default();
    for (row, pattern) in patterns.iter().enumerate() {
        let (word, bit) = (row / 64, 1 << (row % 64));
        all_rows[word] |= bit;
        for (at, byte) in pattern.keyword.bytes().take(WIDTH).enumerate() {
            rows[at][usize::from(byte.to_ascii_lowercase())][word] |= bit;
            rows[at][usize::from(byte.to_ascii_uppercase())][word] |= bit;
        }
    }
    Table { patterns, rows, all_rows }
});

#[expect(clippy::expect_used, reason = "the text is a constant, and every test reads it")]
fn tokens() -> impl Iterator<Item = Pattern> {
    let parse = |line: &'static str| {
        let mut columns = line.split_ascii_whitespace();
        let (name, keyword) = (columns.next()?, columns.next()?);
        let body = Body {
            alphabet: columns.next()?.parse().ok()?,
            least: columns.next()?.parse().ok()?,
            can_be_public: columns.next() == Some("public"),
        };
        Some(Pattern { keyword, name, form: Form::Token(body) })
    };
    let rows = TOKENS.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    rows.map(move |line| parse(line).expect("each row of tokens.txt has four columns"))
}

fn assignments() -> impl Iterator<Item = Pattern> {
    let words: Vec<_> = name::secret_words().filter(|(word, _)| word.len() >= WIDTH).collect();
    // `key` finds `apikey` too, and each keyword that is left out makes every scan quicker.
    let is_needed =
        |word: &str| words.iter().all(|(other, _)| *other == word || !word.contains(other));
    let needed: Vec<_> = words.iter().copied().filter(|(word, _)| is_needed(word)).collect();
    needed.into_iter().map(|(keyword, kind)| {
        let name = if kind == NameKind::Password { "password" } else { keyword };
        Pattern { keyword, name, form: Form::After(assignment::after_secret_word) }
    })
}

pub(crate) fn keywords() -> impl Iterator<Item = &'static [u8]> {
    TABLE.patterns.iter().map(|pattern| pattern.keyword.as_bytes())
}

/// The patterns whose keyword may stand at the start of `text`, in the table's order.
pub(crate) fn candidates(text: &[u8]) -> impl Iterator<Item = &'static Pattern> {
    let table = &*TABLE;
    let mut left = table.all_rows;
    for (rows, &byte) in table.rows.iter().zip(text) {
        for (left, row) in left.iter_mut().zip(rows[usize::from(byte)]) {
            *left &= row;
        }
    }
    let rows = std::iter::from_fn(move || {
        let (word, bits) = left.iter_mut().enumerate().find(|(_, bits)| **bits != 0)?;
        let row = word * 64 + bits.trailing_zeros() as usize;
        *bits &= *bits - 1;
        table.patterns.get(row)
    });
    // Common words begin like keywords, as `version` and `config` do, and one more byte tells.
    let next = text.get(WIDTH).copied();
    rows.filter(move |pattern| match (pattern.keyword.as_bytes().get(WIDTH), next) {
        (Some(wanted), Some(next)) => wanted.eq_ignore_ascii_case(&next),
        _ => true,
    })
}

pub(crate) fn has_name(name: &str) -> bool {
    TABLE.patterns.iter().any(|pattern| pattern.name == name)
}

/// Whether the tokens that are called `name` are also issued for web pages.
pub(crate) fn can_be_public(name: &str) -> bool {
    let is_public = |pattern: &Pattern| matches!(pattern.form, Form::Token(it) if it.can_be_public);
    name == JWT || TABLE.patterns.iter().any(|pattern| pattern.name == name && is_public(pattern))
}
