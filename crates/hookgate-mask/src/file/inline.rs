//! Names and values inside a line that is no plain assignment.

use super::collector::Collector;
use super::quoting::{QUOTES, quoted_start, unescaped};
use crate::grade::name::NameKind;
use crate::grade::random::is_random;
use crate::grade::shape;

/// Takes in each `name = value` and `name: value` of an inline table, flow YAML or loose JSON.
pub(super) fn read_pairs(line: &str, collector: &mut Collector) {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let mut rest = line;
    while let Some(sign) = rest.find(['=', ':']) {
        let left = rest[..sign].trim_end().trim_end_matches(QUOTES);
        let name = left.rsplit(|c| !in_name(c)).next().unwrap_or_default();
        rest = rest[sign + 1..].trim_start_matches(['>', ' ', '\t']);
        if let Some((inner, after)) = quoted_start(rest) {
            collector.add(name, &unescaped(inner));
            rest = after;
        } else if !rest.starts_with(['{', '[']) && NameKind::of(name) >= NameKind::Ambiguous {
            let end = rest.find([',', ';', '}', ']', ' ', '\t', '@']).unwrap_or(rest.len());
            let (value, after) = rest.split_at(end);
            // A word with more words after it begins a sentence, and one before `@` is a user's.
            if !after.starts_with('@') && !after.trim_start().starts_with(char::is_alphanumeric) {
                collector.add(name, value);
            }
            rest = after;
        }
    }
}

/// Takes in a line in which a word may name the next: `password x`, `<token>x</token>`.
pub(super) fn read_words(file_name: &str, line: &str, collector: &mut Collector) {
    if let Some((_, rest)) = line.split_once("password ")
        && let Some((password, _)) = quoted_start(rest)
    {
        collector.add("password", &unescaped(password));
    }
    // A list of users has lines such as `shop:password`.
    if let Some((_, password)) = line.split_once(':')
        && !line.contains([' ', '"', '<'])
        && !shape::is_place_or_amount(line)
    {
        collector.add_as(NameKind::Password, file_name, password);
    }
    let mut previous = "";
    for word in words(line) {
        if NameKind::of(previous) >= NameKind::Secret && !previous.contains(['/', ':']) {
            collector.add(previous, word);
        } else if NameKind::of(word) < NameKind::Ambiguous || is_random(word) {
            collector.add_as(NameKind::Unknown, file_name, word);
        } else {
            collector.add_as(NameKind::Descriptive, file_name, word);
        }
        previous = word;
    }
}

/// Takes in a comment or a command, in which only a long generated word is a secret.
pub(super) fn read_prose(file_name: &str, line: &str, collector: &mut Collector) {
    const MIN_WORD: usize = 12;
    for word in words(line).filter(|word| word.len() >= MIN_WORD) {
        collector.add_as(NameKind::Descriptive, file_name, word);
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let is_markup = line.contains(['<', '"', '\'', '{']) && !line.contains("password ");
    let parts = move |c: char| c.is_whitespace() || (is_markup && "<>()[]{},=\"'`".contains(c));
    line.split(parts).map(|word| word.trim_matches(QUOTES)).filter(|word| !word.is_empty())
}
