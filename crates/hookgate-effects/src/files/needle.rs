//! Whether a search's pattern could match in a file. Every doubt counts as a match.

use std::path::Path;

use hookgate_mask::credential;
use hookgate_mask::credential::{Origin, shape};
use regex::{Regex, RegexBuilder};

use crate::repository::is_settings_file;
use crate::syntax::name_length;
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
            RegexSyntax::Perl => format!("(?:{text})"),
            RegexSyntax::Basic | RegexSyntax::Extended => {
                format!("(?:{})", from_posix(text, syntax))
            }
        });
        let is_plain =
            |text: &&str| !text.replace("\\.", "").replace("\\|", "").contains(['\\', '[']);
        let is_exact = syntax == RegexSyntax::Fixed || patterns.iter().all(is_plain);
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

    /// What trying it on `text` is counted as, in bytes.
    pub(crate) fn cost(&self, text: &str) -> usize {
        self.regex.len() * (text.len() + COMPILING_COST)
    }

    pub(super) fn may_be_in_file(&self, path: &Path) -> bool {
        super::small_text(path).is_none_or(|text| self.is_in(&text) != Some(false))
    }

    /// Whether `path` is a `.env` file in which it matches only lines such as `PORT=3000`.
    pub(super) fn finds_only_settings(&self, path: &Path) -> bool {
        let text = is_settings_file(path).then(|| super::small_text(path)).flatten();
        text.zip(self.compiled()).is_some_and(|(text, regex)| {
            text.split('\n')
                .filter(|line| regex.is_match(line))
                .all(|line| is_plain_setting(path, line))
        })
    }
}

/// Whether `line` gives a short, plain value to a name that does not sound secret.
fn is_plain_setting(file: &Path, line: &str) -> bool {
    let line = line.strip_prefix("export ").unwrap_or(line);
    line.split_once('=').is_some_and(|(name, value)| {
        let value = value.trim().trim_matches(['"', '\'']);
        name_length(name) == name.len()
            && !credential::is_secret_name(name)
            && (shape::is_setting(value) || shape::is_plain_word(value))
            && credential::in_content(file, line.as_bytes(), Origin::SecretFile).is_empty()
    })
}

/// Rewrites a POSIX expression as one that matches at least as much.
pub(crate) fn from_posix(pattern: &str, syntax: RegexSyntax) -> String {
    let swapped = |c| syntax == RegexSyntax::Basic && "(){}|+?".contains(c);
    let mut regex = String::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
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
                let simple = !class.replace("[:", "").contains(['\\', '[', '&', '~']);
                regex += &if simple { format!("[{class}") } else { ".".into() };
                chars = rest.chars();
            }
            _ if swapped(c) => regex.extend(['\\', c]),
            '^' if syntax == RegexSyntax::Basic && !regex.is_empty() => regex += r"\^?",
            '$' if syntax == RegexSyntax::Basic && !chars.as_str().is_empty() => {
                regex += r"(?:\$|$)"
            }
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
