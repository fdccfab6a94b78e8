//! Whether a search's pattern could match in a file. Every doubt counts as a match.

use std::path::Path;

use regex::{Regex, RegexBuilder};

use crate::{gap, limits};

/// A pattern that compiles to more bytes than this is taken to match.
const COMPILED_BYTES: usize = 4 << 20;
/// What compiling one byte of a pattern is counted as, in bytes.
const COMPILING_COST: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RegexSyntax {
    Fixed,
    Basic,
    Extended,
    Perl,
}

/// The patterns of one search, as one regular expression.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Needle {
    regex: String,
    any_case: bool,
    is_exact: bool,
}

impl Needle {
    /// `None` if the patterns are not known.
    pub(crate) fn new(patterns: &[&str], syntax: RegexSyntax, any_case: bool) -> Option<Self> {
        let unknown = |text: &&str| gap::has_gap(text) || text.len() > limits::PATH_BYTES;
        if patterns.is_empty() || patterns.iter().any(unknown) {
            return None;
        }
        let branches = patterns.iter().flat_map(|text| text.split('\n')).map(|text| match syntax {
            RegexSyntax::Fixed => regex::escape(text),
            RegexSyntax::Perl => format!("(?:{})", without_look_behind(text)),
            RegexSyntax::Basic | RegexSyntax::Extended => {
                format!("(?:{})", from_posix(text, syntax))
            }
        });
        let is_exact = patterns.iter().all(|text| match syntax {
            RegexSyntax::Fixed => true,
            RegexSyntax::Perl => without_look_behind(text) == *text,
            RegexSyntax::Basic | RegexSyntax::Extended => is_translated_exactly(text),
        });
        let regex = gap::plain(&branches.collect::<Vec<_>>().join("|")).into_owned();
        Some(Self { regex, any_case, is_exact })
    }

    /// `None` if the pattern is of a kind that cannot be tried.
    pub(crate) fn compiled(&self) -> Option<Regex> {
        let mut builder = RegexBuilder::new(&self.regex);
        builder
            .case_insensitive(self.any_case)
            .multi_line(true)
            .size_limit(COMPILED_BYTES)
            .build()
            .ok()
    }

    pub(crate) fn is_in(&self, text: &str) -> Option<bool> {
        Some(self.compiled()?.is_match(text))
    }

    /// Whether it matches no more than the patterns that it was made from.
    pub(crate) fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// Whether each of its branches is the name of a setting, such as `PORT` or `^DB_HOST=`.
    pub(crate) fn is_names(&self) -> bool {
        let is_name = |branch: &str| {
            let name = branch.trim_start_matches('^').trim_end_matches('=');
            name.len() > 1
                && name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        self.regex.replace("(?:", "").replace(['(', ')'], "").split('|').all(is_name)
    }

    /// What trying it on `text` is counted as, in bytes.
    pub(crate) fn cost(&self, text: &str) -> usize {
        self.regex.len() * (text.len() + COMPILING_COST)
    }

    pub(super) fn may_be_in_file(&self, path: &Path) -> bool {
        super::small_text(path).is_none_or(|text| self.is_in(&text) != Some(false))
    }
}

/// `(?<=PORT=).*` and `PORT=\K.*` match in the same lines as `PORT=.*`, which can be tried.
fn without_look_behind(pattern: &str) -> String {
    let pattern =
        if pattern.contains("\\\\") { pattern.into() } else { pattern.replace("\\K", "") };
    match pattern.strip_prefix("(?<=") {
        Some(rest) => format!("(?:{rest}"),
        None => pattern,
    }
}

/// Whether [`from_posix`] makes of `pattern` one that matches no more.
fn is_translated_exactly(pattern: &str) -> bool {
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        if c == '\\' && chars.next().is_none_or(|next| "123456789dDt<>`'".contains(next)) {
            return false;
        }
        if c == '[' {
            let (class, rest) = split_class(chars.as_str());
            if !is_simple_class(class) {
                return false;
            }
            chars = rest.chars();
        }
    }
    true
}

/// Whether the text after a `[` means the same to POSIX and to the regex crate.
fn is_simple_class(class: &str) -> bool {
    !class.replace("[:", "").contains(['\\', '[', '&', '~'])
}

/// Rewrites a POSIX expression as one that matches at least as much.
pub(crate) fn from_posix(pattern: &str, syntax: RegexSyntax) -> String {
    let swapped = |c| syntax == RegexSyntax::Basic && "(){}|+?".contains(c);
    let mut regex = String::new();
    let mut chars = pattern.chars();
    let starts_branch =
        |before: &str| before.is_empty() || before.ends_with(r"\|") || before.ends_with(r"\(");
    let ends_branch =
        |after: &str| after.is_empty() || after.starts_with(r"\|") || after.starts_with(r"\)");
    while let Some(c) = chars.next() {
        let before = &pattern[..pattern.len() - chars.as_str().len() - c.len_utf8()];
        match c {
            '\\' => match chars.next().unwrap_or(c) {
                next if swapped(next) => regex.push(next),
                '<' | '>' => regex += r"\b",
                '`' | '\'' => {}
                '1'..='9' => regex += ".*",
                next @ ('b' | 'B' | 's' | 'S' | 'w' | 'W') => regex.extend([c, next]),
                // GNU grep reads these as a letter, and BSD grep as a class.
                next @ ('d' | 'D' | 't') => regex += &format!("[\\{next}{next}]"),
                next => regex += &regex::escape(next.encode_utf8(&mut [0; 4])),
            },
            '[' => {
                let (class, rest) = split_class(chars.as_str());
                regex += &if is_simple_class(class) { format!("[{class}") } else { ".".into() };
                chars = rest.chars();
            }
            _ if swapped(c) => regex.extend(['\\', c]),
            // In a basic expression, these are anchors only at the ends of a branch.
            '^' if syntax == RegexSyntax::Basic && !starts_branch(before) => regex += r"\^",
            '$' if syntax == RegexSyntax::Basic && !ends_branch(chars.as_str()) => regex += r"\$",
            _ => regex.push(c),
        }
    }
    regex
}

/// Splits the text after a `[` behind the bracket that closes it.
fn split_class(text: &str) -> (&str, &str) {
    let first = usize::from(text.starts_with('^'));
    let closes = |&(at, _): &(usize, &str)| at > first && !text[..at].ends_with(':');
    text.split_at(text.match_indices(']').find(closes).map_or(text.len(), |(at, _)| at + 1))
}
