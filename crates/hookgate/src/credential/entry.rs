//! Which parts of one named value are secret.

use serde_json::Value;

use super::Sink;
use super::name::{Secrecy, secrecy};
use super::shape;

/// A shorter password is not masked by value: it would be found all over ordinary output.
const MIN_PASSWORD: usize = 6;

/// The shortest value that counts as secret by its looks, under a name that says nothing.
const MIN_UNNAMED: usize = 8;

/// The shortest value that counts as secret by its looks, under a name that says it is not.
const MIN_GENERATED: usize = 16;

/// The shortest run of plain words that is taken for a passphrase, under a name that says nothing.
const MIN_PHRASE: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// Most variables are harmless, so the name must say otherwise.
    Environment,
    /// A value that could be a secret is taken for one.
    SecretFile,
}

pub(super) fn secrets(name: &str, value: &str, origin: Origin, sink: Sink) {
    secrets_given(secrecy(name), name, value, origin, sink);
}

pub(super) fn secrets_given(secrecy: Secrecy, name: &str, value: &str, origin: Origin, sink: Sink) {
    let value = value.trim();
    let default = value.strip_prefix("${").and_then(|it| it.strip_suffix('}')?.split_once(":-"));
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
    field_secrets(value, &mut part);
    if !looked_into || (has_parts && (secrecy < Secrecy::Certain || value.contains("://"))) {
        return;
    }
    if value.contains('\n') {
        return lines_secrets(secrecy, name, value, sink);
    }
    if is_secret(secrecy, value) {
        emit(name, value, sink);
        // `Bearer abc` is as often printed without its first word.
        let last = value.rsplit_once(' ').map(|(_, last)| last);
        last.filter(|last| is_secret(Secrecy::Unlikely, last))
            .inspect(|last| emit(name, last, sink));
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
                fields.iter().for_each(|(key, it)| walk(key, it, origin, sink))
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
        _ if shape::is_random(value) => true,
        Secrecy::Likely => is_mixed || value.len() >= 12,
        Secrecy::Unknown if value.len() < 10 || value.contains(' ') => false,
        Secrecy::Unknown => {
            let small = value.to_lowercase();
            let says_so = ["secret", "passw", "token"].iter().any(|word| small.contains(word));
            is_mixed || says_so || (value.len() >= MIN_PHRASE && !value.contains(','))
        }
        Secrecy::Unlikely => false,
    }
}

/// Each line counts by itself, since tools number, indent and pick lines.
fn lines_secrets(secrecy: Secrecy, name: &str, value: &str, sink: Sink) {
    if ["-----BEGIN CERTIFICATE", "-----BEGIN PUBLIC"].iter().any(|it| value.starts_with(it))
        && !value.contains("PRIVATE")
    {
        return;
    }
    let mut all_masked = true;
    for line in value.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with("-----"))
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
        let is_port = password.split_once('/').is_some_and(|it| it.0.parse::<u16>().is_ok());
        if !is_port && !user.contains('/') && is_secret(Secrecy::Certain, password) {
            part(password);
            part(&percent_decoded(password));
        }
        let path = place.split(['/', '?', '&', '=']).skip(1);
        let generated = path.chain([user]).filter(|it| tokens && is_secret(Secrecy::Unlikely, it));
        generated.for_each(&mut *part);
    }
}

/// The secret fields of a connection string, a query or a list of options.
fn field_secrets(value: &str, part: &mut dyn FnMut(&str)) {
    for (name, field) in value.split([';', '&', '?', ' ']).filter_map(|it| it.split_once('=')) {
        let field = field.trim_matches(['"', '\'']);
        if is_secret(secrecy(name), field) && secrecy(name) >= Secrecy::Likely {
            part(field);
        }
    }
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let code = piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok());
        bytes.push(code.unwrap_or(b'%'));
        bytes.extend(piece.bytes().skip(if code.is_some() { 2 } else { 0 }));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Bytes that were not UTF-8 are lost by now, so what stands between them is masked as well.
fn emit(name: &str, value: &str, sink: Sink) {
    sink(name, value);
    if value.contains('\u{fffd}') {
        let pieces = value.split('\u{fffd}').filter(|piece| piece.len() >= MIN_PASSWORD);
        pieces.for_each(|piece| sink(name, piece));
    }
}
