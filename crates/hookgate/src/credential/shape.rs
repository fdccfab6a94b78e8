//! What a value looks like: generated, a setting, or a blank left for a secret.

use super::placeholder;

/// Values that guard nothing, and that turn up all over ordinary output.
const EVERYDAY: &[&str] = &[
    "admin",
    "administrator",
    "bearer",
    "changeit",
    "changeme",
    "database",
    "debug",
    "default",
    "development",
    "disabled",
    "docker",
    "dummy",
    "elastic",
    "enabled",
    "example",
    "false",
    "guest",
    "hidden",
    "invalid",
    "local",
    "localhost",
    "mariadb",
    "masked",
    "minioadmin",
    "mongodb",
    "mysql",
    "nogroup",
    "none",
    "null",
    "optional",
    "pass",
    "passwd",
    "password",
    "placeholder",
    "postgres",
    "postgresql",
    "production",
    "rabbitmq",
    "redacted",
    "redis",
    "required",
    "root",
    "secret",
    "staff",
    "staging",
    "string",
    "test",
    "testing",
    "todo",
    "token",
    "true",
    "undefined",
    "unset",
    "user",
    "username",
    "users",
];

/// Words of which documentation makes its samples, as in `my-api-key`.
const SAMPLE_WORDS: &[&str] = &[
    "access", "api", "app", "auth", "client", "db", "key", "me", "my", "new", "some", "the",
    "this", "value",
];

/// Words that ask the reader to fill something in, as in `api-key-goes-here`.
const ASKING_WORDS: &[&str] = &["change", "goes", "here", "insert", "replace", "your"];

/// Whether a machine made this up: it changes between digits, small letters and capitals more
/// often than words do.
pub(crate) fn is_random(text: &str) -> bool {
    let changes = text.as_bytes().windows(2).filter(|pair| {
        let (a, b) = (pair[0], pair[1]);
        let both = a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric();
        both && (a.is_ascii_digit() != b.is_ascii_digit()
            || (a.is_ascii_lowercase() && b.is_ascii_uppercase()))
    });
    let per_change = if text.contains(|c: char| c.is_ascii_digit()) { 6 } else { 4 };
    let letters = text.bytes().filter(u8::is_ascii_alphanumeric).count();
    changes.count() >= letters.div_ceil(per_change).max(3)
}

/// Whether this only stands where a secret would: a blank, a variable or a sample.
pub(crate) fn is_stand_in(text: &str) -> bool {
    let is_variable = |name: &str| is_variable(&name.to_ascii_uppercase()) && !is_mixed(name);
    is_blank(text) || is_phrase(text) || text.strip_prefix('$').is_some_and(is_variable)
}

/// Whether this cannot be anyone's secret: a template, a well-known default or a request for one.
pub(crate) fn is_blank(text: &str) -> bool {
    let brackets = [("{", "}"), ("<", ">"), ("%", "%"), ("%(", ")s"), ("#{", "}"), ("[", "]")];
    let is_bracketed =
        |(open, close): &(&str, &str)| text.starts_with(open) && text.ends_with(close);
    let asks = |word| is_among(ASKING_WORDS, word) || (word.len() > 2 && is_crossed_out(word));
    (brackets.iter().any(is_bracketed) && !is_mixed(text))
        || ["${", "$(", "{{"].iter().any(|open| text.starts_with(open))
        || text.contains(placeholder::OPEN)
        || text.strip_prefix('$').is_some_and(is_variable)
        || (is_phrase(text) && (words(text).nth(1).is_none() || words(text).any(asks)))
        || (text.split_at_checked(5))
            .is_some_and(|(start, _)| ["your-", "your_"].contains(&&*start.to_ascii_lowercase()))
}

/// Whether it has both digits and small letters.
fn is_mixed(text: &str) -> bool {
    text.contains(char::is_numeric) && text.contains(char::is_lowercase)
}

fn is_variable(name: &str) -> bool {
    let in_name = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
    name.bytes().all(in_name) && !is_random(name)
}

/// Whether it is made of nothing but the words of samples.
fn is_phrase(text: &str) -> bool {
    let lists = [EVERYDAY, SAMPLE_WORDS, ASKING_WORDS];
    words(text).all(|word| is_crossed_out(word) || lists.iter().any(|list| is_among(list, word)))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(['-', '_', ' ', '/'])
}

fn is_among(list: &[&str], word: &str) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn is_crossed_out(word: &str) -> bool {
    word.bytes().all(|byte| b"xX*.".contains(&byte))
}

/// Whether this is a name in code, such as `oauth2_client.s3Token`.
pub(crate) fn is_identifier(text: &str) -> bool {
    let mut parts = text.split(['_', '.']);
    text.contains(['_', '.']) && parts.all(|part| part.len() < 12 || !is_random(part))
}

pub(crate) fn is_path(text: &str) -> bool {
    let Some((first, rest)) = text.trim_start_matches('/').split_once('/') else { return false };
    let has_extension = rest.rsplit_once('.').is_some_and(|(_, it)| (1..=5).contains(&it.len()));
    let is_rooted = text.starts_with('/') || matches!(first, "." | ".." | "~");
    let is_name = |c: char| c.is_alphanumeric() || "._-~".contains(c);
    // One in 64 keys in Base64 begins with a slash.
    let is_key = !has_extension && is_random(text);
    (is_rooted || has_extension) && first.chars().all(is_name) && !is_random(first) && !is_key
}

/// Whether this says where or how much: a path, URL, host, address, version or number.
pub(crate) fn is_setting(text: &str) -> bool {
    let is_dotted = |text: &str| {
        let in_name = |c: char| c.is_ascii_alphanumeric() || "._-:@".contains(c);
        let ending = text.rsplit_once('.').map(|(_, ending)| ending);
        text.chars().all(in_name) && ending.is_some_and(|it| it.len() < 16 && !is_random(it))
    };
    let is_number = |text: &str| text.len() < 16 && !text.contains(char::is_alphabetic);
    let has_port = |text: &str| text.rsplit_once(':').is_some_and(|it| it.1.parse::<u16>().is_ok());
    text.split(',').map(str::trim).all(|item| {
        item.contains("://")
            || is_path(item)
            || is_dotted(item)
            || is_number(item)
            || has_port(item)
    })
}
