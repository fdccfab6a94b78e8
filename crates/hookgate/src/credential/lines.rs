//! Secret files that are made of lines: `.env`, INI, TOML, YAML, netrc, PEM and their kin.
//!
//! Programs disagree on quotes, escapes and comments, so every reading of a line counts. Each line
//! is also read by itself, so that a stray quote hides nothing after it.

use super::Sink;
use super::entry::{self, Origin::SecretFile};
use super::name::{Secrecy, secrecy};
use super::shape;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// What may stand before the name in an assignment.
const INTRODUCERS: &[&str] =
    &["export", "set", "setenv", "declare", "readonly", "local", "const", "env", "-", "-x", "-gx"];

pub(super) fn secrets(file: &str, text: &str, sink: Sink) {
    let is_alone = !text.trim().contains(char::is_whitespace);
    let (mut end, mut armour) = (0, None);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let trimmed = line.trim();
        let content = trimmed.trim_start_matches(['#', ';']).trim_start();
        let is_comment = content.len() < trimmed.len();
        if let Some((_, label)) = content.rsplit_once("-----BEGIN ") {
            armour = Some(if label.contains("PRIVATE") { Some(Secrecy::Certain) } else { None });
        }
        if let Some((name, value)) = assignment(content) {
            let start = end - line.len() + line.trim_end().len() - value.len();
            let onward = if is_comment { value } else { &text[start..] };
            readings(value, onward, &mut |value| entry::secrets(name, value, SecretFile, sink));
        } else if content.contains("-----") || is_comment {
            word_secrets(file, content, Secrecy::Unlikely, sink);
        } else if let Some(of_block) = armour.filter(|_| !content.contains(' ')) {
            of_block.inspect(|&it| entry::secrets_given(it, file, content, SecretFile, sink));
        } else if file.contains("pgpass") {
            let password = content.splitn(5, ':').last().unwrap_or(content);
            entry::secrets("password", &unescaped(password), SecretFile, sink);
        } else if is_alone && !content.starts_with('[') {
            entry::secrets_given(Secrecy::Certain, file, content, SecretFile, sink);
        } else {
            word_secrets(file, content, Secrecy::Unknown, sink);
        }
        armour = armour.filter(|_| !content.contains("-----END "));
    }
}

/// The name and the rest of the line, in `name=value` or `name: value`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let is_sign = |&(at, sign): &(usize, &str)| {
        sign == "=" || line[at + 1..].starts_with([' ', '\t', '"']) || at + 1 == line.len()
    };
    let (at, _) = line.match_indices(['=', ':']).find(is_sign)?;
    let (left, value) = (&line[..at], line[at + 1..].trim_start());
    let mut words = left.trim_end_matches([':', '?']).split_whitespace().rev();
    let name = words.next()?.trim_matches(QUOTES);
    let is_introduced =
        words.all(|word| INTRODUCERS.iter().any(|it| it.eq_ignore_ascii_case(word)));
    let is_padded_base64 = matches!(value, "" | "=") && (shape::is_random(name) || value == "=");
    let is_name = is_introduced && !is_padded_base64 && !name.contains("://");
    is_name.then(|| (name.rsplit([':', '/']).next().unwrap_or(name), value))
}

/// What programs may take `value` for. `onward` is the same, with the lines that follow.
fn readings(value: &str, onward: &str, reading: &mut dyn FnMut(&str)) {
    if let Some(inner) = quoted(onward) {
        reading(&unescaped(inner));
        if inner.contains('\\') && !inner.contains("\\n-----") {
            reading(inner);
        }
        return;
    }
    let comment = [" #", "\t#", " ;", "; "].iter().filter_map(|sign| value.find(sign)).min();
    let value = value[..comment.unwrap_or(value.len())].trim_end();
    reading(value.trim_matches(QUOTES));
    if value.contains(['\\', '"', '\'']) {
        reading(&unescaped(&value.replace("'\\''", "\\\0").replace(QUOTES, "")).replace('\0', "'"));
    }
    if let Some((before, _)) = value.split_once(['#', ';', ',']) {
        reading(before);
    }
}

/// What is between the quote with which `text` begins and the one that ends the value.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| QUOTES.contains(first))?;
    let inner = &text[1..];
    let ends_value = |at: usize| {
        let next = inner[at + 1..].chars().next();
        next.is_none_or(|next| next.is_whitespace() || "#;,".contains(next))
    };
    let mut escaped = false;
    let close = inner.find(|c| {
        let closes = c == quote && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    })?;
    ends_value(close).then(|| &inner[..close])
}

fn unescaped(text: &str) -> String {
    let mut chars = text.chars();
    let next = || match chars.next()? {
        '\\' => Some(match chars.next().unwrap_or('\\') {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }),
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}

/// A line with no assignment, where a word may name the next: `password x`, `<token>x</token>`.
fn word_secrets(file: &str, line: &str, unnamed: Secrecy, sink: Sink) {
    let in_markup = |c: char| c.is_whitespace() || "<>()[]{},=\"'`".contains(c);
    let is_markup = line.contains(['<', '"', '\'', '{']) && !line.contains("password ");
    let words = line.split(|c: char| if is_markup { in_markup(c) } else { c.is_whitespace() });
    let mut name = "";
    for word in words.map(|word| word.trim_matches(QUOTES)).filter(|word| !word.is_empty()) {
        // In a comment, the word after `password` is prose.
        if unnamed != Secrecy::Unlikely
            && secrecy(name) == Secrecy::Certain
            && !name.starts_with('/')
        {
            entry::secrets(name, word, SecretFile, sink);
        } else if secrecy(word) < Secrecy::Likely || shape::is_random(word) {
            entry::secrets_given(unnamed, file, word, SecretFile, sink);
        } else {
            entry::secrets_given(Secrecy::Unlikely, file, word, SecretFile, sink);
        }
        name = word;
    }
}
