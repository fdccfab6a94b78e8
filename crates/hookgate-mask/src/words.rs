//! The word lists in `data/`.
//!
//! A file has several lists, each under a `[heading]`, with spaces or line breaks between the
//! words. A list is read when it is first needed, since most runs of a hook need only a few.

use std::sync::OnceLock;

const NAMES: &str = include_str!("../data/names.txt");
const VALUES: &str = include_str!("../data/values.txt");

pub(crate) struct WordList {
    file: &'static str,
    heading: &'static str,
    sorted: OnceLock<Vec<&'static str>>,
}

impl WordList {
    /// The list under `heading` in `data/names.txt`.
    pub(crate) const fn of_names(heading: &'static str) -> Self {
        Self { file: NAMES, heading, sorted: OnceLock::new() }
    }

    /// The list under `heading` in `data/values.txt`.
    pub(crate) const fn of_values(heading: &'static str) -> Self {
        Self { file: VALUES, heading, sorted: OnceLock::new() }
    }

    pub(crate) fn words(&self) -> &[&'static str] {
        self.sorted.get_or_init(|| {
            let start = self.file.find(self.heading);
            debug_assert!(start.is_some(), "no list is called {}", self.heading);
            let lines = self.file[start.unwrap_or_default()..].lines().skip(1);
            let list = lines.take_while(|line| !line.is_empty());
            let mut words: Vec<_> = list.flat_map(str::split_ascii_whitespace).collect();
            words.sort_unstable();
            words
        })
    }

    /// Whether the list has `word`, in any letter case.
    pub(crate) fn contains(&self, word: &str) -> bool {
        let small = || word.bytes().map(|byte| byte.to_ascii_lowercase());
        self.words().binary_search_by(|listed| listed.bytes().cmp(small())).is_ok()
    }

    /// Whether `word` ends with a word of the list, in any letter case.
    pub(crate) fn has_ending_of(&self, word: &str) -> bool {
        self.words().iter().any(|ending| {
            let start = word.len().saturating_sub(ending.len());
            word.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes())
        })
    }

    /// Whether `text` begins with a word of the list, exactly as it is written there.
    pub(crate) fn has_prefix_of(&self, text: &str) -> bool {
        self.words().iter().any(|prefix| text.starts_with(prefix))
    }
}
