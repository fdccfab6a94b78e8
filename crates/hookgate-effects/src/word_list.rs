//! Lists of words that are kept in data files.

use std::sync::OnceLock;

/// The words under one heading of a data file. It is read when it is first used.
///
/// In such a file a line `[name]` starts a list, white space separates its words, and a line that
/// starts with `#` is a comment.
///
/// ```
/// use hookgate_effects::WordList;
///
/// const FILE: &str = "# Pets.\n[cats]\ntabby manx\n\n[dogs]\npug\n";
/// static CATS: WordList = WordList::new(FILE, "cats");
/// assert!(CATS.contains("manx") && !CATS.contains("pug"));
/// ```
#[derive(Debug)]
pub struct WordList {
    file: &'static str,
    heading: &'static str,
    sorted: OnceLock<Vec<&'static str>>,
}

impl WordList {
    /// The list under `[heading]` in the text of `file`.
    pub const fn new(file: &'static str, heading: &'static str) -> Self {
        Self { file, heading, sorted: OnceLock::new() }
    }

    /// Whether `word` is listed, in exactly this spelling.
    pub fn contains(&self, word: &str) -> bool {
        self.words().binary_search(&word).is_ok()
    }

    /// The words, in alphabetical order.
    pub fn words(&self) -> &[&'static str] {
        self.sorted.get_or_init(|| {
            let lines = section(self.file, self.heading);
            let mut words: Vec<_> = lines.flat_map(str::split_ascii_whitespace).collect();
            debug_assert!(!words.is_empty(), "there is no list [{}]", self.heading);
            words.sort_unstable();
            words
        })
    }
}

/// Each line of a data file that is neither blank nor a comment, after its heading.
pub(crate) fn entries(file: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut heading = "";
    file.lines().filter_map(move |line| {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            heading = name;
            return None;
        }
        let is_entry = !line.is_empty() && !line.starts_with('#');
        is_entry.then_some((heading, line))
    })
}

fn section(file: &'static str, heading: &str) -> impl Iterator<Item = &'static str> {
    entries(file).filter(move |(name, _)| *name == heading).map(|(_, line)| line)
}
