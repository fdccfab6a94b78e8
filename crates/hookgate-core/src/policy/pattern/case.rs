//! When two spellings of a name are the same name.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// An accent is the same composed or decomposed in either case, as it is on macOS.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::policy) enum Case {
    Exact,
    /// On macOS `.ENV` opens `.env`.
    Any,
}

impl Case {
    /// The form that the other methods compare. They see to the case of ASCII letters themselves,
    /// so that the usual path needs no copy.
    pub(in crate::policy) fn fold(self, text: &str) -> Cow<'_, str> {
        match self {
            _ if text.is_ascii() => text.into(),
            Self::Exact => text.nfc().collect(),
            Self::Any => text.chars().flat_map(char::to_lowercase).nfc().collect(),
        }
    }

    /// Whether `text` matches a wildcard that was made from folded text.
    pub(in crate::policy) fn fits(self, wildcard: &glob::Pattern, text: &str) -> bool {
        let case_sensitive = self == Self::Exact;
        let options = glob::MatchOptions { case_sensitive, ..glob::MatchOptions::new() };
        wildcard.matches_with(&self.fold(text), options)
    }

    pub(super) fn equal(self, one: &str, other: &str) -> bool {
        if self == Self::Any { one.eq_ignore_ascii_case(other) } else { one == other }
    }

    pub(super) fn strip<'t>(self, text: &'t str, prefix: &str) -> Option<&'t str> {
        let (head, rest) = text.split_at_checked(prefix.len())?;
        self.equal(head, prefix).then_some(rest)
    }

    pub(super) fn ends_with(self, text: &str, suffix: &str) -> bool {
        let end = text.len().checked_sub(suffix.len()).and_then(|at| text.get(at..));
        end.is_some_and(|end| self.equal(end, suffix))
    }

    /// The part of the folded `path` beneath `directory`: empty, or starting with a slash.
    pub(super) fn beneath<'t>(self, path: &'t str, directory: &str) -> Option<&'t str> {
        let rest = self.strip(path, &self.fold(directory.trim_end_matches('/')));
        rest.filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}
