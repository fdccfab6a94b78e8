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

/// Words of which documentation makes its blanks, as in `your-api-key-here`.
const BLANK_WORDS: &[&str] = &[
    "access", "api", "app", "auth", "change", "client", "db", "goes", "here", "insert", "key",
    "me", "my", "new", "replace", "some", "the", "this", "value", "your",
];

/// Whether a machine made this up: it changes between digits, small letters and capitals more
/// often than words do.
pub(super) fn is_random(text: &str) -> bool {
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

/// Whether this only stands where a secret would: a variable, a template or a well-known default.
pub(super) fn is_stand_in(text: &str) -> bool {
    let is_known = |word: &str| {
        EVERYDAY.iter().chain(BLANK_WORDS).any(|known| known.eq_ignore_ascii_case(word))
    };
    let is_variable = |name: &str| {
        let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let one_case = name == name.to_ascii_uppercase() || !name.contains(char::is_numeric);
        is_name && one_case && !is_random(name)
    };
    let is_blank = |word: &str| word.bytes().all(|byte| b"xX*.".contains(&byte));
    let in_brackets = [("{", "}"), ("<", ">"), ("%", "%"), ("%(", ")s"), ("#{", "}"), ("[", "]")];
    in_brackets.iter().any(|(open, close)| text.starts_with(open) && text.ends_with(close))
        || ["${", "$(", "{{"].iter().any(|open| text.starts_with(open))
        || text.contains(placeholder::OPEN)
        || text.strip_prefix('$').is_some_and(is_variable)
        || text.split(['-', '_', ' ', '/']).all(|word| is_known(word) || is_blank(word))
        || (text.split_at_checked(5))
            .is_some_and(|(start, _)| ["your-", "your_"].contains(&&*start.to_ascii_lowercase()))
}

/// Whether this is a name in code, such as `oauth2_client.s3Token`.
pub(super) fn is_identifier(text: &str) -> bool {
    let mut parts = text.split(['_', '.']);
    text.contains(['_', '.']) && parts.all(|part| part.len() < 12 || !is_random(part))
}

pub(super) fn is_path(text: &str) -> bool {
    let Some((first, rest)) = text.trim_start_matches('/').split_once('/') else { return false };
    let has_extension = rest.rsplit_once('.').is_some_and(|(_, it)| (1..=5).contains(&it.len()));
    let is_rooted = text.starts_with('/') || matches!(first, "." | ".." | "~");
    let is_name = |c: char| c.is_alphanumeric() || "._-~".contains(c);
    (is_rooted || has_extension) && first.chars().all(is_name) && !is_random(first)
}

/// Whether this says where or how much: a path, URL, host, address, version or number.
pub(super) fn is_setting(text: &str) -> bool {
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
