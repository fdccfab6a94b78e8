//! Secret files that are made of lines: `.env`, INI, TOML, YAML, netrc, PEM and their kin.
//!
//! Programs disagree on quotes, escapes and comments, so every reading of a line counts. Each line
//! is also read by itself, so that a stray quote hides nothing after it.

use std::collections::HashMap;

use super::entry::{self, Origin};
use super::name::{Secrecy, secrecy};
use super::{Sink, inline, shape};

/// Word processors and chat programs turn the plain ones into the curly ones.
pub(super) const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

/// What may stand before the name in an assignment.
const INTRODUCERS: &[&str] =
    &["export", "set", "setenv", "declare", "readonly", "local", "const", "env", "-", "-x", "-gx"];

/// The longest value that is put together from others.
const MAX_EXPANDED: usize = 4096;

pub(super) fn secrets(file: &str, text: &str, origin: Origin, sink: Sink) {
    let is_alone = !text.trim().contains(char::is_whitespace);
    let (mut end, mut armour, mut last_named) = (0, None, None);
    let mut earlier = HashMap::new();
    for line in text.split_inclusive('\n') {
        end += line.len();
        let trimmed = line.trim();
        let content = trimmed.trim_start_matches(['#', ';']).trim_start();
        let is_comment = content.len() < trimmed.len();
        if let Some((_, label)) = content.rsplit_once("-----BEGIN ") {
            armour = Some(if label.contains("PRIVATE") { Some(Secrecy::Certain) } else { None });
        }
        let assigned =
            assignment(content).filter(|(_, value)| !is_comment || !is_prose(content, value));
        if let Some((name, value)) = assigned {
            // Lists of variables give each a `name` and then a `value`.
            let named = std::mem::replace(&mut last_named, (name == "name").then_some(value));
            let name = named.filter(|_| name == "value").unwrap_or(name);
            let start = end - line.len() + line.trim_end().len() - value.len();
            let onward = if is_comment { value } else { &text[start..] };
            if is_table(value) {
                inline::secrets(value, origin, sink);
            } else {
                let expanded = expanded(value, &earlier);
                let mut reading = |value: &str| entry::secrets(name, value, origin, sink);
                readings(value, onward, &mut reading);
                expanded.inspect(|value| readings(value, value, &mut reading));
                earlier.insert(name, value.trim_matches(QUOTES));
            }
            if !is_comment && value.contains([',', ';']) {
                inline::secrets(content, origin, sink);
            }
        } else if origin == Origin::Environment {
            inline::secrets(content, origin, sink);
        } else if is_comment && let Some((_, remark)) = assignment(content) {
            word_secrets(file, remark, Secrecy::Unlikely, sink);
        } else if content.contains("-----") || is_comment || is_command(content) {
            word_secrets(file, content, Secrecy::Unlikely, sink);
        } else if let Some(of_block) = armour.filter(|_| !content.contains(' ')) {
            of_block.inspect(|&secrecy| entry::secrets_given(secrecy, file, content, origin, sink));
        } else if file.contains("pgpass") {
            let password = content.splitn(5, ':').last().unwrap_or(content);
            entry::secrets("password", &unescaped(password), origin, sink);
        } else {
            inline::secrets(content, origin, sink);
            if is_alone && !content.starts_with(['[', '{']) {
                entry::secrets_given(Secrecy::Certain, file, content, origin, sink);
            } else {
                word_secrets(file, content, Secrecy::Unknown, sink);
            }
        }
        armour = armour.filter(|_| !content.contains("-----END "));
    }
}

/// Whether what a comment seems to assign is a remark, and not a value that was switched off.
fn is_prose(comment: &str, value: &str) -> bool {
    let value = value.split(" #").next().unwrap_or(value).trim_end();
    let is_link = value.contains("://") && !value.contains('@');
    let is_remark =
        !comment.contains('=') && (is_link || shape::is_plain_word(value.trim_end_matches('.')));
    !value.starts_with(QUOTES) && (value.contains(' ') || is_remark)
}

/// Whether it has names and values of its own, as in `{ user = "shop", password = "..." }`.
fn is_table(value: &str) -> bool {
    value.starts_with(['{', '[']) && value.contains([':', '=']) && value.contains([' ', '"'])
}

/// Whether the line is an argument in a list, a section's heading or a command of an `.envrc`.
fn is_command(line: &str) -> bool {
    let starts = ["- ", "use ", "layout ", "source", "dotenv", "watch_file ", "PATH_add "];
    starts.iter().any(|start| line.starts_with(start) && !line.contains(['{', '=']))
        || (line.starts_with('[') && line.ends_with(']') && !line.contains(['"', '{']))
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
        words.all(|word| INTRODUCERS.iter().any(|known| known.eq_ignore_ascii_case(word)));
    let is_padded_base64 = matches!(value, "" | "=") && (shape::is_random(name) || value == "=");
    let is_name = is_introduced
        && !is_padded_base64
        && !name.contains("://")
        && !name.starts_with(['{', '[']);
    is_name.then(|| (name.rsplit([':', '/']).next().unwrap_or(name), value))
}

/// `value` with the file's earlier values in the place of each `${NAME}`, if it has any.
fn expanded(value: &str, earlier: &HashMap<&str, &str>) -> Option<String> {
    let (start, rest) = value.split_once("${")?;
    let mut whole = start.to_owned();
    for piece in rest.split("${") {
        let (name, after) = piece.split_once('}')?;
        whole += earlier.get(name).filter(|part| whole.len() + part.len() <= MAX_EXPANDED)?;
        whole += after;
    }
    Some(whole)
}

/// What programs may take `value` for. `onward` is the same, with the lines that follow.
fn readings(value: &str, onward: &str, reading: &mut dyn FnMut(&str)) {
    // A remark where the value is still missing.
    if value.starts_with("# ") {
        return;
    }
    if let Some((start, next)) = value.strip_suffix('\\').zip(onward.lines().nth(1)) {
        reading(&format!("{start}{next}"));
    }
    if let Some(inner) = quoted(onward) {
        reading(&unescaped(inner));
        if inner.contains("$$") {
            reading(&inner.replace("$$", "$"));
        }
        if inner.contains('\\') && !inner.contains("\\n-----") {
            reading(inner);
        }
        return;
    }
    let before = |signs: &[&str]| {
        let comment = signs.iter().filter_map(|sign| value.find(sign)).min();
        value[..comment.unwrap_or(value.len())].trim_end()
    };
    let (whole, value) = (before(&[" #", "\t#"]), before(&[" #", "\t#", " ;", "; "]));
    reading(value.trim_matches(QUOTES));
    // A sign of a comment may also be a part of the password.
    for longer in [whole, before(&[])] {
        if longer != value && !longer[value.len()..].split(' ').any(shape::is_plain_word) {
            reading(longer);
        }
    }
    // Compose and make write a dollar sign twice.
    if value.contains("$$") {
        reading(&value.replace("$$", "$"));
    }
    if value.contains(['\\', '"', '\'']) {
        reading(&unescaped(&value.replace("'\\''", "\\\0").replace(QUOTES, "")).replace('\0', "'"));
    }
    if let Some((before, _)) = value.split_once(['#', ';', ',']) {
        reading(before);
    }
}

/// What is between the quote with which `text` begins and the one that ends the value.
fn quoted(text: &str) -> Option<&str> {
    let (inner, after) = quoted_start(text)?;
    let ends_value = |next: char| next.is_whitespace() || "#;,".contains(next);
    after.chars().next().is_none_or(ends_value).then_some(inner)
}

/// The quoted text with which `text` begins, and what follows it.
pub(super) fn quoted_start(text: &str) -> Option<(&str, &str)> {
    let open = text.chars().next().filter(|first| QUOTES.contains(first))?;
    let quote = match open {
        '“' => '”',
        '‘' => '’',
        plain => plain,
    };
    let (inner, mut escaped) = (&text[open.len_utf8()..], false);
    let close = inner.find(|c| {
        let closes = c == quote && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    })?;
    Some((&inner[..close], &inner[close + quote.len_utf8()..]))
}

pub(super) fn unescaped(text: &str) -> String {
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
    if let Some((password, _)) =
        line.split_once("password ").and_then(|(_, rest)| quoted_start(rest))
    {
        entry::secrets("password", &unescaped(password), Origin::SecretFile, sink);
    }
    for word in words.map(|word| word.trim_matches(QUOTES)).filter(|word| !word.is_empty()) {
        // In a comment, the word after `password` is prose.
        if unnamed != Secrecy::Unlikely
            && secrecy(name) == Secrecy::Certain
            && !name.contains(['/', ':'])
        {
            entry::secrets(name, word, Origin::SecretFile, sink);
        } else if secrecy(word) < Secrecy::Likely || shape::is_random(word) {
            entry::secrets_given(unnamed, file, word, Origin::SecretFile, sink);
        } else {
            entry::secrets_given(Secrecy::Unlikely, file, word, Origin::SecretFile, sink);
        }
        name = word;
    }
}
