//! Finds where each member of an object lies in its text.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Indexed, Object};

/// The way from a frame to a tool's input, with about how many members each object on it has.
/// These are indexed in one pass, so that a large input is scanned once.
const EAGER: [(&str, usize); 3] = [("request", 4), ("input", 16), ("tool_input", 4)];
/// Room for the members of any other object.
const USUAL_MEMBERS: usize = 6;

/// Its small size keeps an object's index among the allocator's quick sizes.
pub(super) struct Member {
    key: Key,
    value: Span,
    parsed: OnceLock<Parsed>,
}

enum Key {
    Plain(Span),
    Unescaped(Box<str>),
}

/// A range within text of at most [`MAX_TEXT`](super::MAX_TEXT) bytes.
#[derive(Clone, Copy)]
struct Span(u32, u32);

impl Span {
    fn new(range: Range<usize>) -> Self {
        Self(range.start as u32, range.end as u32)
    }

    fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

enum Parsed {
    Text(Box<str>),
    Object(Object),
    Objects(Box<[Object]>),
    Other,
}

impl Member {
    pub(super) fn key<'a>(&'a self, source: &'a str) -> &'a str {
        match &self.key {
            Key::Plain(span) => &source[span.range()],
            Key::Unescaped(key) => key,
        }
    }

    pub(super) fn has_key(&self, source: &str, key: &str) -> bool {
        match &self.key {
            Key::Plain(span) => {
                span.range().len() == key.len()
                    && source.as_bytes()[span.range()] == *key.as_bytes()
            }
            Key::Unescaped(unescaped) => **unescaped == *key,
        }
    }

    pub(super) fn raw<'a>(&self, source: &'a str) -> &'a str {
        &source[self.value.range()]
    }

    pub(super) fn text<'a>(&'a self, source: &'a Arc<String>) -> Option<&'a str> {
        let inner = self.raw(source).strip_prefix('"')?.strip_suffix('"')?;
        if memchr::memchr(b'\\', inner.as_bytes()).is_none() {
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
                Some(b'{') => object(source, self.value.range()).map(Parsed::Object),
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
    let indexer = Indexer { source, start: span.start, eager: &EAGER, capacity: USUAL_MEMBERS };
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
    eager: &'static [(&'static str, usize)],
    capacity: usize,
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
        let Self { source, start, eager, capacity } = self;
        let mut members = Vec::with_capacity(capacity);
        let mut end = start + 1;
        while let Some(quoted) = map.next_key::<&RawValue>()? {
            let span = span_of(quoted, source);
            let name = &source[span.start + 1..span.end - 1];
            let key = if name.bytes().fold(false, |escaped, byte| escaped | (byte == b'\\')) {
                Key::Unescaped(serde_json::from_str(quoted.get()).map_err(Error::custom)?)
            } else {
                Key::Plain(Span::new(span.start + 1..span.end - 1))
            };
            let start = next_token(source, span.end);
            let is_object = source.as_bytes().get(start) == Some(&b'{');
            let step = eager.iter().position(|(eager, _)| is_object && *eager == name);
            let (value, parsed) = if let Some(step) = step {
                let (capacity, eager) = (eager[step].1, &eager[step + 1..]);
                let inner = map.next_value_seed(Indexer { source, start, eager, capacity })?;
                (inner.0.span.clone(), OnceLock::from(Parsed::Object(inner)))
            } else {
                (span_of(map.next_value()?, source), OnceLock::new())
            };
            end = value.end;
            members.push(Member { key, value: Span::new(value), parsed });
        }
        let span = start..next_token(source, end) + 1;
        Ok(Object(Arc::new(Indexed { source: Arc::clone(source), span, members })))
    }
}
