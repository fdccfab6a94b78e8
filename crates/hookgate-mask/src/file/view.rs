//! A secret file as the model may see it.
//!
//! Masking hides what is known to be secret. This view hides all that is not known to be harmless,
//! since it shows a whole file that is there to hold secrets.

use std::collections::HashSet;

use super::lines::{assignment, is_table};
use super::quoting::{QUOTES, readings};
use crate::grade::name::NameKind;
use crate::grade::random::is_generated;
use crate::grade::{sample, shape};
use crate::{Reason, Value, placeholder};

/// A shorter word with digits in it is an abbreviation, such as `utf8` or `v2`.
const MIN_DOUBTFUL_WORD: usize = 6;

/// `masked` is the file's text with its known `values` masked.
pub(super) fn hide_doubtful_values(masked: &str, values: &[Value]) -> String {
    let is_cleared = |value: &&Value| {
        matches!(value.reason, Reason::Public | Reason::Committed | Reason::Exempt)
    };
    let cleared: HashSet<&str> = values.iter().filter(is_cleared).map(Value::text).collect();
    let mut view = String::with_capacity(masked.len());
    for line in masked.split_inclusive('\n') {
        let text = line.trim_end();
        view += &hide_in_line(text, &cleared);
        view += &line[text.len()..];
    }
    view
}

fn hide_in_line(line: &str, cleared: &HashSet<&str>) -> String {
    let content = line.trim_start().trim_start_matches(['#', ';']).trim_start();
    let is_comment = content.len() < line.trim_start().len();
    let Some((name, written)) = assignment(content).filter(|(_, value)| !is_table(value)) else {
        return hide_in_words(line, cleared);
    };
    let start = &line[..line.len() - written.len()];
    let kind = NameKind::of(name);
    let value = readings(written, written).into_iter().next().unwrap_or_default();
    let is_remark = is_comment && kind < NameKind::Secret && !content.contains('=');
    if cleared.contains(&*value) || is_plainly_a_setting(kind, &value) {
        // A comment may follow it.
        let end = written.find(&value).map_or(0, |at| at + value.len());
        format!("{start}{}{}", &written[..end], hide_in_words(&written[end..], cleared))
    } else if is_remark || value.contains("://") {
        format!("{start}{}", hide_in_words(written, cleared))
    } else {
        format!("{start}{}", placeholder::for_name(name))
    }
}

fn is_plainly_a_setting(kind: NameKind, value: &str) -> bool {
    if value.contains(placeholder::OPEN) {
        return placeholder::spans(value.as_bytes()).next() == Some(0..value.len());
    }
    // These open a mapping, a list or a block of YAML, whose lines are judged one by one.
    if sample::is_blank(value) || matches!(value, "{" | "[" | "|" | ">" | "|-" | ">-") {
        return true;
    }
    match kind {
        NameKind::Public | NameKind::Descriptive => true,
        NameKind::Secret | NameKind::Password => shape::is_surely_path(value),
        NameKind::Unknown | NameKind::Ambiguous => {
            shape::is_place_or_amount(value) || sample::is_common_word(value)
        }
    }
}

/// Hides each word that could be a password, and the one after `password:` or `password is`.
fn hide_in_words(text: &str, cleared: &HashSet<&str>) -> String {
    let parts = |c: char| c.is_whitespace() || QUOTES.contains(&c) || "<>(){},=:;/@".contains(c);
    let mut hidden = String::with_capacity(text.len());
    // The secret name that was seen last, and whether something has tied the next word to it.
    let mut name = None;
    let mut is_tied = false;
    for piece in text.split_inclusive(parts) {
        let word = piece.trim_end_matches(parts);
        let separator = &piece[word.len()..];
        let is_placeholder = word.contains(placeholder::OPEN.trim_end_matches(':'))
            || hidden.ends_with(placeholder::OPEN);
        let follows_name = name.is_some() && is_tied && !sample::is_blank(word);
        if !is_placeholder && !cleared.contains(word) && (follows_name || is_doubtful(word)) {
            hidden += &placeholder::for_name(name.filter(|_| is_tied).unwrap_or_default());
        } else {
            hidden += word;
        }
        hidden += separator;
        if word == "is" {
            is_tied = true;
        } else if !word.is_empty() {
            name = Some(word).filter(|_| !is_placeholder && NameKind::of(word) >= NameKind::Secret);
            is_tied = false;
        }
        is_tied |= matches!(separator, ":" | "=");
    }
    hidden
}

fn is_doubtful(word: &str) -> bool {
    let is_mixed = word.contains(char::is_numeric) && word.contains(char::is_alphabetic);
    let is_name = shape::is_place_or_amount(word) || shape::is_slug(word) || word.contains('[');
    word.len() >= MIN_DOUBTFUL_WORD && (is_mixed || is_generated(word)) && !is_name
}
