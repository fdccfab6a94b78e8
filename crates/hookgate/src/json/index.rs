//! Finds where each member of an object lies in its text.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Indexed, Object};

/// Objects this far below the outermost are indexed in the same pass. It reaches a hook request's
/// `tool_input`, so a large input is scanned once.
const EAGER_LEVELS: u8 = 3;
/// Room for the members of a typical hook input.
const USUAL_MEMBERS: usize = 12;

pub(super) struct Member {
    key: Key,
    value: Range<usize>,
    parsed: OnceLock<Parsed>,
}

enum Key {
    Plain(Range<usize>),
    Unescaped(Box<str>),
}

enum Parsed {
    Text(String),
    Object(Object),
    Objects(Vec<Object>),
    Other,
}

impl Member {
    pub(super) fn key<'a>(&'a self, source: &'a str) -> &'a str {
        match &self.key {
            Key::Plain(span) => &source[span.clone()],
            Key::Unescaped(key) => key,
        }
    }

    pub(super) fn raw<'a>(&self, source: &'a str) -> &'a str {
        &source[self.value.clone()]
    }

    pub(super) fn text<'a>(&'a self, source: &'a Arc<String>) -> Option<&'a str> {
        let inner = self.raw(source).strip_prefix('"')?.strip_suffix('"')?;
        if !inner.contains('\\') {
            return Some(inner);
        }
        if let Parsed::Text(text) = self.parsed(source) { Some(text) } else { None }
    }

    pub(super) fn object(&self, source: &Arc<String>) -> Option<&Object> {
        if let Parsed::Object(object) = self.parsed(source) { Some(object) } else { None }
    }

    pub(super) fn objects(&self, source: &Arc<String>) -> &[Object] {
        if let Parsed::Objects(objects) = self.parsed(source) { objects } else { &[] }
    }

    fn parsed(&self, source: &Arc<String>) -> &Parsed {
        self.parsed.get_or_init(|| {
            let raw = self.raw(source);
            let parsed = match raw.as_bytes().first() {
                Some(b'"') => serde_json::from_str(raw).map(Parsed::Text),
                Some(b'{') => object(source, self.value.clone()).map(Parsed::Object),
                Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(raw).map(|items| {
                    let spans = items.into_iter().map(|item| span_of(item, source));
                    Parsed::Objects(spans.filter_map(|span| object(source, span).ok()).collect())
                }),
                _ => Ok(Parsed::Other),
            };
            parsed.unwrap_or(Parsed::Other)
        })
    }
}

/// Indexes the object that starts at the first byte of `span`.
pub(super) fn object(source: &Arc<String>, span: Range<usize>) -> serde_json::Result<Object> {
    let mut reader = serde_json::Deserializer::from_str(&source[span.clone()]);
    let indexer = Indexer { source, start: span.start, levels: EAGER_LEVELS };
    let object = indexer.deserialize(&mut reader)?;
    reader.end()?;
    Ok(object)
}

fn span_of(raw: &RawValue, source: &str) -> Range<usize> {
    let start = raw.get().as_ptr().addr() - source.as_ptr().addr();
    start..start + raw.get().len()
}

/// The position of the next byte from `at` on that is neither white space nor a colon.
fn next_token(source: &str, at: usize) -> usize {
    let rest = source.as_bytes().iter().skip(at);
    at + rest.take_while(|byte| byte.is_ascii_whitespace() || **byte == b':').count()
}

struct Indexer<'a> {
    source: &'a Arc<String>,
    start: usize,
    levels: u8,
}

impl<'de> DeserializeSeed<'de> for Indexer<'_> {
    type Value = Object;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Object, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Indexer<'_> {
    type Value = Object;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Object, A::Error> {
        let Self { source, start, levels } = self;
        let mut members = Vec::with_capacity(USUAL_MEMBERS);
        let mut end = start + 1;
        while let Some(quoted) = map.next_key::<&RawValue>()? {
            let span = span_of(quoted, source);
            let key = if quoted.get().bytes().any(|byte| byte == b'\\') {
                Key::Unescaped(serde_json::from_str(quoted.get()).map_err(Error::custom)?)
            } else {
                Key::Plain(span.start + 1..span.end - 1)
            };
            let start = next_token(source, span.end);
            let (value, parsed) = if levels > 0 && source.as_bytes().get(start) == Some(&b'{') {
                let inner = map.next_value_seed(Indexer { source, start, levels: levels - 1 })?;
                (inner.0.span.clone(), OnceLock::from(Parsed::Object(inner)))
            } else {
                (span_of(map.next_value()?, source), OnceLock::new())
            };
            end = value.end;
            members.push(Member { key, value, parsed });
        }
        let span = start..next_token(source, end) + 1;
        Ok(Object(Arc::new(Indexed { source: Arc::clone(source), span, members })))
    }
}
