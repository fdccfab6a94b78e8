//! What a setting's name says about its value.

/// How sure a name makes it that the value is secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Secrecy {
    /// `DB_HOST`, `TOKEN_TTL`, `PUBLIC_KEY`.
    Unlikely,
    Unknown,
    /// `MAPS_KEY`, but also `SORT_KEY`.
    Likely,
    /// `DB_PASSWORD`.
    Certain,
}

/// Also at the end of a word, as in `PGPASSWORD`.
const CERTAIN_ENDINGS: &[&str] = &[
    "accesskey",
    "apikey",
    "credential",
    "credentials",
    "mnemonic",
    "passcode",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "secrets",
    "token",
];

const CERTAIN_WORDS: &[&str] = &["pass", "pat", "pin", "pw", "pwd"];

/// What makes a `key` certain.
const KEY_KINDS: &[&str] = &["access", "api", "encryption", "master", "private", "signing"];

const LIKELY_WORDS: &[&str] = &[
    "auth",
    "authorization",
    "bearer",
    "cookie",
    "creds",
    "hmac",
    "jwt",
    "key",
    "keys",
    "pepper",
    "salt",
    "signature",
    "tokens",
];

/// As a last word, these say that the value only describes or locates something.
const PUBLIC_ENDINGS: &[&str] = &[
    "account",
    "address",
    "algorithm",
    "ami",
    "arch",
    "audience",
    "backend",
    "branch",
    "bucket",
    "channel",
    "class",
    "cluster",
    "cmd",
    "command",
    "context",
    "count",
    "database",
    "days",
    "db",
    "description",
    "dir",
    "directory",
    "domain",
    "driver",
    "email",
    "enabled",
    "endpoint",
    "engine",
    "env",
    "environment",
    "expiration",
    "expires",
    "expiry",
    "file",
    "flags",
    "format",
    "group",
    "header",
    "helper",
    "host",
    "hostname",
    "id",
    "image",
    "issuer",
    "label",
    "lang",
    "length",
    "level",
    "lifetime",
    "limit",
    "locale",
    "login",
    "message",
    "method",
    "minutes",
    "mode",
    "model",
    "module",
    "ms",
    "name",
    "namespace",
    "path",
    "platform",
    "policy",
    "port",
    "prefix",
    "profile",
    "project",
    "provider",
    "queue",
    "region",
    "schema",
    "scope",
    "seconds",
    "size",
    "sock",
    "store",
    "strategy",
    "subnet",
    "table",
    "tag",
    "target",
    "theme",
    "timeout",
    "timezone",
    "title",
    "topic",
    "ttl",
    "type",
    "tz",
    "uri",
    "url",
    "user",
    "username",
    "version",
    "vpc",
    "zone",
];

const PUBLIC_BEGINNINGS: &[&str] = &["max", "min", "num", "public"];

pub(super) fn secrecy(name: &str) -> Secrecy {
    let spaced = spaced(name);
    let words: Vec<&str> = spaced.split_whitespace().collect();
    let has = |list: &[&str]| words.iter().any(|word| list.contains(word));
    let is_certain = |word: &&str| CERTAIN_ENDINGS.iter().any(|ending| word.ends_with(ending));
    let is_login = |word: &&str| matches!(*word, "password" | "secret");
    let is_public = words.last().is_some_and(|word| PUBLIC_ENDINGS.contains(word))
        || words.iter().take(2).any(|word| PUBLIC_BEGINNINGS.contains(word));
    if is_public {
        // `PASSWORD_DB` and `SECRET_ID` may well be the thing itself.
        if words.iter().any(is_login) { Secrecy::Likely } else { Secrecy::Unlikely }
    } else if words.iter().any(is_certain)
        || (has(CERTAIN_WORDS) && name != "PWD")
        || (has(&["key"]) && has(KEY_KINDS))
    {
        Secrecy::Certain
    } else if has(LIKELY_WORDS) {
        Secrecy::Likely
    } else {
        Secrecy::Unknown
    }
}

/// `name` in small letters, with spaces between its words.
fn spaced(name: &str) -> String {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut last = ' ';
    for c in name.chars() {
        if last.is_ascii_lowercase() && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        last = c;
    }
    spaced
}
