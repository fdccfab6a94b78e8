//! The secrets that are known by value.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::Arc;

use super::prefilter::Prefilter;

/// Values in byte order, which finds the ones that begin like a text without an index.
#[derive(Clone, Default)]
pub(super) struct Values {
    names_by_value: BTreeMap<Box<[u8]>, Arc<str>>,
    names: BTreeSet<Arc<str>>,
    /// Spares the search where only a keyword begins.
    beginnings: Prefilter<32>,
}

impl Values {
    /// A value that is already known keeps its first name.
    pub(super) fn insert(&mut self, name: &Arc<str>, value: &[u8]) {
        self.names_by_value.entry(value.into()).or_insert_with(|| Arc::clone(name));
        self.names.insert(Arc::clone(name));
        self.beginnings.insert(value);
    }

    pub(super) fn may_begin(&self, text: &[u8]) -> bool {
        self.beginnings.may_begin(text)
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// The length and name of the longest value with which `text` begins.
    pub(super) fn longest(&self, mut text: &[u8]) -> Option<(usize, &str)> {
        loop {
            let mut below = self.names_by_value.range::<[u8], _>((Unbounded, Included(text)));
            let (value, name) = below.next_back()?;
            let shared = value.iter().zip(text).take_while(|(a, b)| a == b).count();
            if shared == value.len() {
                return Some((shared, name));
            }
            text = &text[..shared];
        }
    }

    /// Whether `text` is a value cut short.
    pub(super) fn continues(&self, text: &[u8]) -> bool {
        let mut above = self.names_by_value.range::<[u8], _>((Excluded(text), Unbounded));
        above.next().is_some_and(|(value, _)| value.starts_with(text))
    }
}

/// `value` as it is, and as JSON, a shell and a URL would write it.
pub(super) fn spellings(value: &str) -> Vec<String> {
    if value.bytes().all(is_unreserved) {
        return vec![value.into()];
    }
    let quoted = serde_json::Value::from(value).to_string();
    let json = &quoted[1..quoted.len() - 1];
    let (mut ascii_json, mut url) = (String::new(), String::new());
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii_json.push(byte.into()),
            _ => ascii_json += &format!("\\u{unit:04x}"),
        }
    }
    for byte in value.bytes() {
        if is_unreserved(byte) { url.push(byte.into()) } else { url += &format!("%{byte:02X}") }
    }
    vec![
        value.into(),
        json.into(),
        json.replace('/', "\\/"),
        json.replace('$', "\\$").replace('`', "\\`"),
        value.replace('\'', "'\\''"),
        ascii_json,
        url,
    ]
}

fn is_unreserved(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'~')
}
