//! What programs make of the quotes, escapes and comments in a value.

use super::collector::MIN_PART;
use crate::grade::shape;

/// Word processors and chat programs turn the plain ones into the curly ones.
pub(super) const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

/// Each value that some program takes `text` for. `onward` is the same, with the lines that follow.
pub(super) fn readings(text: &str, onward: &str) -> Vec<String> {
    let mut readings = Vec::new();
    // A remark stands where the value is still missing.
    if text.starts_with("# ") {
        return readings;
    }
    if let Some((start, next)) = text.strip_suffix('\\').zip(onward.lines().nth(1)) {
        readings.push(format!("{start}{next}"));
    }
    let value = if let Some(inner) = quoted(onward) {
        readings.push(unescaped(inner));
        if inner.contains('\\') && !inner.contains("\\n-----") {
            readings.push(inner.into());
        }
        inner
    } else {
        add_unquoted_readings(text, &mut readings)
    };
    // Compose and make write a dollar sign twice.
    if value.contains("$$") {
        readings.push(value.replace("$$", "$"));
    }
    readings
}

/// Returns the likeliest reading, which is `text` without a comment.
fn add_unquoted_readings<'a>(text: &'a str, readings: &mut Vec<String>) -> &'a str {
    let before = |signs: &[&str]| {
        let comment = signs.iter().filter_map(|sign| text.find(sign)).min();
        text[..comment.unwrap_or(text.len())].trim_end()
    };
    let value = before(&[" #", "\t#", " ;", "; "]);
    readings.push(value.trim_matches(QUOTES).into());
    // What looks like a comment may be a part of the password, unless it has words.
    for longer in [before(&[" #", "\t#"]), before(&[])] {
        if longer != value && !longer[value.len()..].split(' ').any(shape::is_plain_word) {
            readings.push(longer.into());
        }
    }
    if value.contains(['\\', '"', '\'']) {
        // A shell joins quoted and unquoted pieces, and writes an apostrophe as `'\''`.
        let pieces = value.split("'\\''").map(|piece| unescaped(&piece.replace(QUOTES, "")));
        readings.push(pieces.collect::<Vec<_>>().join("'"));
    }
    if let Some((start, _)) = value.split_once(['#', ';', ','])
        && start.len() >= MIN_PART
    {
        readings.push(start.into());
    }
    value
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
    let close = match open {
        '“' => '”',
        '‘' => '’',
        plain => plain,
    };
    let inner = &text[open.len_utf8()..];
    let mut is_escaped = false;
    for (at, character) in inner.char_indices() {
        if character == close && !is_escaped {
            return Some((&inner[..at], &inner[at + close.len_utf8()..]));
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    None
}

pub(super) fn unescaped(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            plain.push(character);
            continue;
        }
        plain.push(match characters.next().unwrap_or('\\') {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        });
    }
    plain
}
