//! The values that a masker knows, and the ways in which programs spell them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::Range;
use std::sync::Arc;

use encoding_rs::WINDOWS_1252;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::pattern::{MAX_LOOK_BEHIND, ends_with_colour_code};
use crate::prefilter::{self, Prefilter};
use crate::value::Reach;
use crate::{placeholder, without_colours};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What is known of a value besides its text. It is stored with digests, so its fields stay.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(crate) struct Label {
    pub(crate) name: String,
    /// The file that it came from, or `environment`.
    pub(crate) origin: String,
    pub(crate) reach: Reach,
}

impl Label {
    pub(crate) fn new(origin: &str, name: &str, text: &str, reach: Reach) -> Self {
        // The name is shown, so a secret must not be in it. `DB_password=password` hides nothing.
        let name = if reach == Reach::BesideName { name.into() } else { name.replace(text, "") };
        Self { name: placeholder::clean_name(&name), origin: origin.into(), reach }
    }

    /// Whether the value's text at `span` is the value. `None` if what follows is needed to tell.
    pub(crate) fn applies(&self, text: &[u8], span: Range<usize>, is_open: bool) -> Option<bool> {
        if self.reach == Reach::Anywhere {
            return Some(true);
        }
        let before = &text[span.start.saturating_sub(MAX_LOOK_BEHIND)..span.start];
        let goes_on = match text[span.end..] {
            [] | [b'-' | b'_'] if is_open => return None,
            [b'-' | b'_', next, ..] | [next, ..] => next.is_ascii_alphanumeric(),
            [] => false,
        };
        let is_word = !goes_on && !ends_in_word(before);
        let is_in_url = text.get(span.end) == Some(&b'@') && ends_with_user(before);
        Some(
            is_word
                && (self.reach == Reach::AsWord || is_in_url || ends_with_name(before, &self.name)),
        )
    }
}

/// Whether `before` ends with `name` and then only signs, quotes and spaces.
pub(crate) fn ends_with_name(before: &[u8], name: &str) -> bool {
    let line = without_colours(before.rsplit(|&byte| byte == b'\n').next().unwrap_or(before));
    let is_sign = |c: char| !c.is_alphanumeric();
    let (text, name) = (line.trim_end_matches(is_sign), name.trim_end_matches(is_sign));
    // With one space between them they may be words of a sentence.
    let is_prose = &line[text.len()..] == " " && !name.contains('_');
    let start = text.len().saturating_sub(name.len());
    text.as_bytes()[start..].eq_ignore_ascii_case(name.as_bytes()) && !is_prose
}

/// Whether `text` ends with `://user:`, after which a URL has its password.
fn ends_with_user(text: &[u8]) -> bool {
    let Some(text) = text.strip_suffix(b":") else { return false };
    let start = text.iter().rposition(|&byte| byte <= b' ' || byte == b'/');
    start.is_some_and(|start| text[..=start].ends_with(b"//"))
}

/// Whether a word after `text` would go on with its last. Escapes, colours and `-p` are no words.
fn ends_in_word(text: &[u8]) -> bool {
    match text {
        [.., b'\\', _] | [.., b' ', b'-', _] | [.., b'%', b'2' | b'3', _] => false,
        [.., last, b'-' | b'_'] | [.., last] => {
            last.is_ascii_alphanumeric() && !ends_with_colour_code(text)
        }
        [] => false,
    }
}

/// Values in byte order, which finds the ones that begin like a text without an index.
#[derive(Clone, Default)]
pub(crate) struct Values {
    labels_by_value: BTreeMap<Box<[u8]>, Vec<Arc<Label>>>,
    labels: BTreeSet<Arc<Label>>,
    /// Spares the search where only a keyword begins.
    beginnings: Prefilter<256>,
    longest: usize,
}

impl Values {
    pub(crate) fn has(&self, label: &Label, value: &[u8]) -> bool {
        let labels = self.labels_by_value.get(value);
        labels.is_some_and(|labels| labels.iter().any(|known| **known == *label))
    }

    /// A value that is already known keeps its first name.
    pub(crate) fn insert(&mut self, label: &Arc<Label>, value: &[u8]) {
        self.labels_by_value.entry(value.into()).or_default().push(Arc::clone(label));
        self.insert_label(label);
        self.beginnings.insert(value);
        self.longest = self.longest.max(value.len());
    }

    pub(crate) fn remove(&mut self, value: &[u8]) {
        self.labels_by_value.remove(value);
    }

    pub(crate) fn insert_label(&mut self, label: &Arc<Label>) {
        self.labels.insert(Arc::clone(label));
    }

    pub(crate) fn may_begin(&self, text: &[u8]) -> bool {
        self.beginnings.may_begin(text)
    }

    pub(crate) fn labels_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Label> {
        let first = Label { name: name.into(), origin: String::new(), reach: Reach::BesideName };
        self.labels.range(first..).map(Arc::as_ref).take_while(move |label| label.name == name)
    }

    /// The lengths and labels of the values with which `text` begins, the longest first.
    pub(crate) fn beginning<'a>(
        &'a self,
        mut text: &[u8],
    ) -> impl Iterator<Item = (usize, &'a Label)> {
        let next = move || loop {
            let mut below = self.labels_by_value.range::<[u8], _>((Unbounded, Included(text)));
            let (value, labels) = below.next_back()?;
            let shared = value.iter().zip(text).take_while(|(a, b)| a == b).count();
            text = &text[..shared.min(value.len() - 1)];
            if shared == value.len() {
                return Some(labels.iter().map(move |label| (shared, &**label)));
            }
        };
        std::iter::from_fn(next).flatten()
    }

    /// Whether `text` is a value cut short.
    pub(crate) fn continues(&self, text: &[u8]) -> bool {
        let above = || self.labels_by_value.range::<[u8], _>((Excluded(text), Unbounded)).next();
        text.len() < self.longest && above().is_some_and(|(value, _)| value.starts_with(text))
    }
}

/// `value` as it is, as JSON, a shell and a URL would write it, and in other character sets.
pub(crate) fn spellings(value: &str) -> Vec<Vec<u8>> {
    let mut spellings = vec![value.as_bytes().to_vec()];
    // A longer value in ASCII is found by its runs, whatever zero bytes stand in it.
    if value.len() < crate::runs::GRAM || !value.is_ascii() {
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            let wide: Vec<u8> = value.encode_utf16().flat_map(unit).collect();
            let wide = wide.strip_prefix(&[0]).or(wide.strip_suffix(&[0])).unwrap_or(&wide);
            spellings.extend([wide.to_vec(), String::from_utf8_lossy(wide).as_bytes().to_vec()]);
        }
    }
    if let (latin, _, false) = WINDOWS_1252.encode(value)
        && !value.is_ascii()
    {
        // Claude Code hands a hook such bytes as replacement characters.
        spellings.extend([String::from_utf8_lossy(&latin).as_bytes().to_vec(), latin.into_owned()]);
    }
    if let std::borrow::Cow::Owned(url) = utf8_percent_encode(value, RESERVED).into() {
        spellings.extend(escaped(value).into_iter().chain([url]).map(String::into_bytes));
    }
    // Two bytes of another character set occur everywhere, and the prefilter cannot find them.
    spellings.retain(|spelling| spelling.len() >= prefilter::WIDTH);
    spellings.sort_unstable();
    spellings.dedup();
    spellings
}

fn escaped(value: &str) -> [String; 5] {
    let quoted = serde_json::Value::from(value).to_string();
    let json = &quoted[1..quoted.len() - 1];
    let ascii_json = json.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).into(),
        _ => format!("\\u{unit:04x}"),
    });
    [
        json.into(),
        json.replace('/', "\\/"),
        json.replace('$', "\\$").replace('`', "\\`"),
        value.replace('\'', "'\\''"),
        ascii_json.collect::<Vec<String>>().concat(),
    ]
}
