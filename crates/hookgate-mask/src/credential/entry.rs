//! Which parts of one named value are secret.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::name::{Secrecy, secrecy};
use super::{Reach, Secret, Sink, shape};

/// The shortest value that is masked at all, and then only beside its name.
const MIN_BESIDE_NAME: usize = 3;

/// A shorter password is masked only beside its name: it would be found all over ordinary output.
const MIN_PASSWORD: usize = 6;

/// The shortest value that counts as secret by its looks, under a name that says nothing.
const MIN_UNNAMED: usize = 8;

/// The shortest value that counts as secret by its looks, under a name that says it is not.
const MIN_GENERATED: usize = 16;

/// The shortest run of plain words that is taken for a passphrase, under a name that says nothing.
const MIN_PHRASE: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Most variables are harmless, so the name must say otherwise.
    Environment,
    /// A value that could be a secret is taken for one.
    SecretFile,
}

pub(super) fn secrets(name: &str, value: &str, origin: Origin, sink: Sink) {
    let (secrecy, known, value) = (secrecy(name), sink.len(), value.trim());
    secrets_given(secrecy, name, value, origin, sink);
    let is_candidate = match secrecy {
        Secrecy::Certain => value.len() < MIN_PASSWORD && !shape::is_switch(value),
        Secrecy::Likely => {
            origin == Origin::SecretFile
                && value.chars().all(char::is_alphanumeric)
                && !shape::is_switch(value)
                && !shape::is_setting(value)
        }
        Secrecy::Unknown | Secrecy::Unlikely => false,
    };
    if is_candidate
        && sink.len() == known
        && value.len() >= MIN_BESIDE_NAME
        && !shape::is_blank(value)
    {
        sink.push(Secret { name: name.into(), value: value.into(), reach: Reach::BesideName });
    }
}

pub(super) fn secrets_given(secrecy: Secrecy, name: &str, value: &str, origin: Origin, sink: Sink) {
    let value = value.trim();
    let default =
        value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')?.split_once(":-"));
    let value = default.map_or(value, |(_, default)| default);
    let looked_into = origin == Origin::SecretFile || secrecy >= Secrecy::Likely;
    if value.len() < MIN_PASSWORD || (looked_into && json_secrets(name, value, origin, sink)) {
        return;
    }
    let mut has_parts = false;
    let mut part = |part: &str| {
        has_parts = true;
        emit(name, part, sink);
    };
    url_secrets(value, looked_into, &mut part);
    // Go's MySQL driver takes an address with no scheme.
    if let Some((login, _)) = value.split_once("@tcp(").or(value.split_once("@unix(")) {
        url_secrets(&format!("://{login}@"), false, &mut part);
    }
    field_secrets(value, &mut part);
    if !looked_into || (has_parts && (secrecy < Secrecy::Certain || value.contains("://"))) {
        return;
    }
    if value.contains('\n') {
        return lines_secrets(secrecy, name, value, sink);
    }
    let is_whole_secret = is_secret(secrecy, value);
    if is_whole_secret {
        emit(name, value, sink);
    }
    if !value.contains("://") && !shape::is_blank(value) {
        item_secrets(secrecy, name, value, sink);
    }
    if is_whole_secret && secrecy >= Secrecy::Likely {
        decoded_secrets(name, value, sink);
    }
}

/// The items of `first,second`, `user:password` or `Bearer token`, which get printed alone.
fn item_secrets(secrecy: Secrecy, name: &str, value: &str, sink: Sink) {
    const SEPARATORS: [char; 5] = [',', ':', ';', '|', ' '];
    let items = value.split(SEPARATORS).filter(|item| item.len() < value.len());
    for item in items.map(|item| item.trim_matches(['"', '\'', '[', ']'])) {
        if is_secret(secrecy.min(Secrecy::Likely), item) && !shape::is_plain_word(item) {
            emit(name, item, sink);
        }
    }
}

/// What Base64 hides in npm's `_auth`, Docker's `auth`, a `Basic` header or a Kubernetes secret.
fn decoded_secrets(name: &str, value: &str, sink: Sink) {
    let encoded = value.rsplit(' ').next().unwrap_or(value);
    let decoded =
        BASE64_STANDARD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let Some(text) = decoded.filter(|text| !text.trim_end().contains(char::is_control)) else {
        return;
    };
    let password = text.split_once(':').map_or(&*text, |(_, password)| password).trim_end();
    if is_secret(Secrecy::Certain, password) {
        emit(name, password, sink);
    }
}

/// Gives the secrets in `text` if it is a JSON object or array, and says whether it was.
pub(super) fn json_secrets(name: &str, text: &str, origin: Origin, sink: Sink) -> bool {
    fn walk(name: &str, value: &Value, origin: Origin, sink: Sink) {
        match value {
            Value::String(text) => secrets(name, text, origin, sink),
            Value::Number(number) => secrets(name, &number.to_string(), origin, sink),
            Value::Array(items) => items.iter().for_each(|item| walk(name, item, origin, sink)),
            Value::Object(fields) => {
                fields.iter().for_each(|(key, field)| walk(key, field, origin, sink))
            }
            Value::Null | Value::Bool(_) => {}
        }
    }
    let is_nested = text.trim_start().starts_with(['{', '[']);
    let value = is_nested.then(|| serde_json::from_str(text).ok()).flatten();
    value.inspect(|value| walk(name, value, origin, sink)).is_some()
}

fn is_secret(secrecy: Secrecy, value: &str) -> bool {
    let least = match secrecy {
        Secrecy::Certain => MIN_PASSWORD,
        Secrecy::Likely | Secrecy::Unknown => MIN_UNNAMED,
        Secrecy::Unlikely => MIN_GENERATED,
    };
    if value.len() < least || shape::is_blank(value) || shape::is_path(value) {
        return false;
    }
    let is_mixed = value.contains(char::is_numeric) && value.contains(char::is_alphabetic);
    match secrecy {
        Secrecy::Certain => true,
        _ if shape::is_setting(value) => false,
        Secrecy::Unlikely => shape::is_generated(value),
        Secrecy::Unknown if shape::is_slug(value) => false,
        _ if shape::is_random(value) => true,
        Secrecy::Likely => is_mixed || value.len() >= 12,
        Secrecy::Unknown if value.len() < 10 || value.contains(' ') => false,
        Secrecy::Unknown => {
            let small = value.to_lowercase();
            let says_so = ["secret", "passw", "token"].iter().any(|word| small.contains(word));
            is_mixed || says_so || (value.len() >= MIN_PHRASE && !value.contains(','))
        }
    }
}

/// Each line counts by itself, since tools number, indent and pick lines.
fn lines_secrets(secrecy: Secrecy, name: &str, value: &str, sink: Sink) {
    if ["-----BEGIN CERTIFICATE", "-----BEGIN PUBLIC"].iter().any(|label| value.starts_with(label))
        && !value.contains("PRIVATE")
    {
        return;
    }
    let mut all_masked = true;
    for line in
        value.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("-----"))
    {
        let masked = line.len() >= MIN_UNNAMED && is_secret(secrecy, line);
        all_masked &= masked;
        if masked {
            emit(name, line, sink);
        }
    }
    if !all_masked && secrecy == Secrecy::Certain {
        emit(name, value, sink);
        emit(name, &value.replace('\n', "\r\n"), sink);
    }
}

/// The password of each URL in `value` and, with `tokens`, the generated parts of its path.
fn url_secrets(value: &str, tokens: bool, part: &mut dyn FnMut(&str)) {
    for url in value.split("://").skip(1) {
        let url = url.split(char::is_whitespace).next().unwrap_or(url);
        let (login, place) = url.rsplit_once('@').unwrap_or(("", url));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        if !is_port && !user.contains('/') && is_secret(Secrecy::Certain, password) {
            part(password);
            part(&percent_decode_str(password).decode_utf8_lossy());
        }
        let path = place.split(['/', '?', '&', '=']).skip(1);
        let generated =
            path.chain([user]).filter(|step| tokens && is_secret(Secrecy::Unlikely, step));
        generated.for_each(&mut *part);
    }
}

/// The secret fields of a connection string, a query or a list of options.
fn field_secrets(value: &str, part: &mut dyn FnMut(&str)) {
    for (name, field) in value.split([';', '&', '?', ' ']).filter_map(|field| field.split_once('='))
    {
        let field = field.trim_matches(['"', '\'']);
        if is_secret(secrecy(name), field) && secrecy(name) >= Secrecy::Likely {
            part(field);
        }
    }
}

fn emit(name: &str, value: &str, sink: Sink) {
    let is_number = value.len() < MIN_GENERATED && value.bytes().all(|byte| byte.is_ascii_digit());
    let reach =
        if is_number || shape::is_plain_word(value) { Reach::AsWord } else { Reach::Anywhere };
    sink.push(Secret { name: name.into(), value: value.into(), reach });
}
