//! Splits a value into the parts that a program may print alone, and has each graded.

use std::collections::HashSet;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;

use super::nested;
use crate::grade::name::NameKind;
use crate::grade::random::is_generated;
use crate::grade::{self, sample, shape};
use crate::{Grade, Masker, Reason, Value, pattern};

static PATTERNS: LazyLock<Masker> = LazyLock::new(Masker::new);

/// The shortest value that is kept at all.
const MIN_VALUE: usize = 3;

/// The shortest part of a value, or line of one, that is kept by itself.
pub(super) const MIN_PART: usize = 6;

/// What it takes for a value to count as a secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    /// In the environment or in configuration, most values are harmless. The name has to say so.
    NamesOnly,
    /// In a secret file, the looks of a value can be enough.
    AnyValue,
}

pub(super) struct Collector {
    pub(super) trust: Trust,
    values: Vec<Value>,
}

impl Collector {
    pub(super) fn new(trust: Trust) -> Self {
        Self { trust, values: Vec::new() }
    }

    /// The values in the order in which they came, each once.
    pub(super) fn finish(self) -> Vec<Value> {
        let mut seen = HashSet::new();
        let is_first: Vec<bool> =
            self.values.iter().map(|it| seen.insert((&it.name, &it.text, it.grade()))).collect();
        self.values.into_iter().zip(is_first).filter(|(_, first)| *first).map(|it| it.0).collect()
    }

    /// Takes in `name=text`.
    pub(super) fn add(&mut self, name: &str, text: &str) {
        self.add_as(NameKind::of(name), name, text);
    }

    /// Takes in `text` as a value of this `kind`, whatever `name` says.
    pub(super) fn add_as(&mut self, kind: NameKind, name: &str, text: &str) {
        let text = text.trim();
        let text = default_of_variable(text).unwrap_or(text);
        if text.len() < MIN_VALUE {
            return;
        }
        if sample::is_ciphertext(text) {
            return self.push(kind, name, text, Reason::Blank);
        }
        let is_graded = self.trust == Trust::AnyValue || kind >= NameKind::Ambiguous;
        if is_graded && nested::read_json(name, text, self) {
            return;
        }
        let count = self.values.len();
        self.add_url_parts(kind, name, text, is_graded);
        self.add_fields(name, text);
        if !is_graded {
            if kind == NameKind::Public && self.values.len() == count && has_public_token(text) {
                self.push(kind, name, text, Reason::Public);
            }
        } else if text.contains('\n') {
            self.add_lines(kind, name, text);
        } else {
            self.add_login(kind, name, text);
            let has_own_parts = self.values.len() > count;
            self.add_tokens(kind, name, text);
            // A password may have what looks like a field in it, but a URL is no password.
            if !has_own_parts || (kind >= NameKind::Secret && !text.contains("://")) {
                self.add_whole(kind, name, text, self.values.len() > count);
            }
            if !text.contains("://") && !sample::is_blank(text) {
                self.add_items(kind, name, text);
            }
        }
    }

    /// Takes in a line of a private key.
    pub(super) fn add_key_line(&mut self, name: &str, line: &str) {
        if line.len() >= MIN_PART {
            self.push(NameKind::Secret, name, line, Reason::PrivateKey);
        }
    }

    fn add_whole(&mut self, kind: NameKind, name: &str, text: &str, has_secret_part: bool) {
        let reason = grade::stored(kind, text);
        if reason.grade() > Grade::Setting || !has_secret_part {
            self.push(kind, name, text, reason);
        }
        if reason.grade() == Grade::Secret && kind >= NameKind::Ambiguous {
            self.add_decoded(name, text);
        }
    }

    /// The services' tokens in `text`, which are secret under any name.
    fn add_tokens(&mut self, kind: NameKind, name: &str, text: &str) {
        for found in
            PATTERNS.find(text).filter(|found| found.pattern_reason == Some(Reason::ServiceToken))
        {
            if !(kind == NameKind::Public && pattern::can_be_public(found.name)) {
                self.push(NameKind::Secret, name, found.secret, Reason::ServiceToken);
            }
        }
    }

    /// The password in `BASIC_AUTH=user:password`. A key's name may have a colon too, as in Redis.
    fn add_login(&mut self, kind: NameKind, name: &str, text: &str) {
        let Some((user, password)) = text.split_once(':') else { return };
        let is_login = shape::is_plain_word(user)
            && password.len() >= MIN_PART
            && !password.contains([':', ' '])
            && !shape::is_place_or_amount(text)
            && !sample::is_blank(text);
        if is_login && kind >= NameKind::Ambiguous && !name.to_ascii_lowercase().ends_with("key") {
            self.push_if_secret(NameKind::Password, name, password);
        }
    }

    /// The items of `first,second`, `user:password` or `Bearer token`.
    fn add_items(&mut self, kind: NameKind, name: &str, text: &str) {
        const SEPARATORS: [char; 5] = [',', ':', ';', '|', ' '];
        let kind = kind.min(NameKind::Ambiguous);
        for item in text.split(SEPARATORS).filter(|item| item.len() < text.len()) {
            let item = item.trim_matches(['"', '\'', '[', ']']);
            let is_field = item.trim_end_matches('=').contains('=');
            if item.len() >= MIN_PART && !is_field && !shape::is_plain_word(item) {
                self.push_if_secret(kind, name, item);
            }
        }
        // Neo4j takes `user/password`.
        if let Some((user, password)) = text.split_once('/')
            && kind == NameKind::Ambiguous
            && shape::is_word_like(user)
        {
            self.push_if_secret(NameKind::Unknown, name, password);
        }
    }

    /// What Base64 hides in npm's `_auth`, Docker's `auth`, a `Basic` header or a Kubernetes secret.
    fn add_decoded(&mut self, name: &str, text: &str) {
        let encoded = text.rsplit(' ').next().unwrap_or(text);
        let Ok(bytes) = BASE64_STANDARD.decode(encoded) else { return };
        let Ok(decoded) = String::from_utf8(bytes) else { return };
        let password = decoded.split_once(':').map_or(&*decoded, |(_, rest)| rest).trim_end();
        if password.len() >= MIN_PART && !decoded.trim_end().contains(char::is_control) {
            self.push_if_secret(NameKind::Password, name, password);
        }
    }

    /// Each line counts by itself, since tools number, indent and pick lines.
    fn add_lines(&mut self, kind: NameKind, name: &str, text: &str) {
        let is_private_key = text.contains("PRIVATE KEY");
        if text.starts_with("-----BEGIN ") && !is_private_key {
            return;
        }
        let mut has_unmasked_line = false;
        for line in text.lines().map(str::trim) {
            if line.is_empty() || line.starts_with("-----") {
                continue;
            }
            if is_private_key && !line.contains(' ') {
                self.add_key_line(name, line);
            } else if line.len() < MIN_PART || !self.push_if_secret(kind, name, line) {
                has_unmasked_line = true;
            }
        }
        if has_unmasked_line && kind >= NameKind::Secret {
            self.push(kind, name, text, Reason::SecretName);
            self.push(kind, name, &text.replace('\n', "\r\n"), Reason::SecretName);
        }
    }

    /// The password of each URL in `text` and, if `with_tokens`, the generated parts of its path.
    fn add_url_parts(&mut self, kind: NameKind, name: &str, text: &str, with_tokens: bool) {
        // Go's MySQL driver takes an address with no scheme.
        if let Some((login, _)) = text.split_once("@tcp(").or(text.split_once("@unix(")) {
            self.add_url_password(name, login);
        }
        for url in text.split("://").skip(1) {
            let url = url.split(char::is_whitespace).next().unwrap_or(url);
            let (login, place) = url.rsplit_once('@').unwrap_or(("", url));
            self.add_url_password(name, login);
            let user = login.split(':').next().unwrap_or_default();
            if kind == NameKind::Public && is_generated(user) {
                // Such as Sentry's key for web pages, which a pattern would take for a token.
                self.push(kind, name, user, Reason::Public);
            }
            if !with_tokens || kind == NameKind::Public {
                continue;
            }
            // Elsewhere a UUID in a path names a tenant or a project.
            let is_hook = ["hook", "ping"].iter().any(|word| place.contains(word));
            for step in place.split(['/', '?', '&', '=']).skip(1).chain([user]) {
                if is_hook && shape::is_uuid(step) {
                    self.push(NameKind::Secret, name, step, Reason::Generated);
                } else {
                    self.push_if_secret(NameKind::Descriptive, name, step);
                }
            }
        }
    }

    fn add_url_password(&mut self, name: &str, login: &str) {
        let Some((user, password)) = login.split_once(':') else { return };
        // In `http://host:3000/@me` the sign belongs to the path.
        let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        if is_port || user.contains('/') || password.len() < MIN_VALUE {
            return;
        }
        let password = default_of_variable(password).unwrap_or(password);
        let decoded = percent_decode_str(password).decode_utf8_lossy();
        let reason = match grade::stored(NameKind::Password, &decoded) {
            Reason::SecretName => Reason::UrlPassword,
            other => other,
        };
        if reason.grade() > Grade::Setting {
            self.push(NameKind::Password, name, password, reason);
            self.push(NameKind::Password, name, &decoded, reason);
        }
    }

    /// The secret fields of a connection string, a query or a list of options.
    fn add_fields(&mut self, name: &str, text: &str) {
        // In a connection string only a semicolon ends a value.
        let separators: &[char] = if text.contains(';') { &[';'] } else { &['&', '?', ' ', ','] };
        for (field_name, field) in text.split(separators).filter_map(|it| it.split_once('=')) {
            let field = field.trim().trim_matches(['"', '\'']);
            if field.len() < MIN_VALUE {
                continue;
            }
            let kind = NameKind::of(field_name.rsplit(['/', '?', ' ']).next().unwrap_or_default());
            if kind >= NameKind::Ambiguous {
                let reason = grade::stored(kind, field);
                if reason.grade() > Grade::Setting {
                    self.push(kind, name, field, reason);
                }
            } else if kind == NameKind::Unknown && self.trust == Trust::AnyValue {
                self.push_if_secret(NameKind::Descriptive, name, field);
            }
        }
    }

    fn push_if_secret(&mut self, kind: NameKind, name: &str, text: &str) -> bool {
        let reason = grade::stored(kind, text);
        let is_secret = reason.grade() == Grade::Secret;
        if is_secret {
            self.push(kind, name, text, reason);
        }
        is_secret
    }

    fn push(&mut self, kind: NameKind, name: &str, text: &str, reason: Reason) {
        self.values.push(Value { name: name.into(), text: text.into(), reason, kind });
    }
}

/// What the patterns find in a file of configuration, where each is taken at its word.
pub(super) fn found_by_patterns(text: &str) -> impl Iterator<Item = Value> {
    PATTERNS.find(text).map(|found| {
        let kind = NameKind::Password;
        let reason = match found.pattern_reason {
            Some(reason) if found.grade == Grade::Secret => reason,
            _ => grade::stored(kind, found.secret),
        };
        Value { name: found.name.into(), text: found.secret.into(), reason, kind }
    })
}

/// Whether `text` is a token of a kind that is also issued for web pages.
fn has_public_token(text: &str) -> bool {
    PATTERNS.find(text).any(|found| found.secret == text && pattern::can_be_public(found.name))
}

/// The default in `${NAME:-default}`, `${NAME-default}`, `${NAME:=default}` or `${NAME:default}`.
fn default_of_variable(text: &str) -> Option<&str> {
    let inner = text.strip_prefix("${")?.strip_suffix('}')?;
    let (name, rest) = inner.split_at(inner.find([':', '-', '='])?);
    // Other templates have forms such as `${env:NAME}` and `${db-password}`.
    let is_shell_name = sample::is_variable_name(name) && !name.contains(char::is_lowercase);
    if rest.starts_with(":?") || !(is_shell_name || rest.starts_with(":-")) {
        return None;
    }
    [":-", ":=", ":", "-", "="].iter().find_map(|sign| rest.strip_prefix(sign))
}
