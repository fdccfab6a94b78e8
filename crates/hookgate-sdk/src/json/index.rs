//! Finds where each member of an object lies in its text.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::de::{Error, IgnoredAny};
use serde_json::value::RawValue;

use super::scanner::Scanner;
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
        // An array would be indexed for nothing, and may have a million items.
        if !self.raw(source).starts_with('{') {
            return None;
        }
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

/// Indexes the object that fills `span`, but for white space after it.
pub(super) fn object(source: &Arc<String>, span: Range<usize>) -> serde_json::Result<Object> {
    let mut scanner = Scanner::new(source, span.clone());
    let object = index(&mut scanner, source, &EAGER, USUAL_MEMBERS);
    object.filter(|_| scanner.peek().is_none()).ok_or_else(|| {
        let fault = serde_json::from_str::<HashMap<String, IgnoredAny>>(&source[span]).err();
        fault.unwrap_or_else(|| Error::custom("expected a JSON object"))
    })
}

fn index(
    scanner: &mut Scanner<'_>,
    source: &Arc<String>,
    eager: &[(&str, usize)],
    capacity: usize,
) -> Option<Object> {
    let (start, mut members) = (scanner.take(b'{')?, Vec::with_capacity(capacity));
    while scanner.peek()? != b'}' {
        if !members.is_empty() {
            scanner.take(b',')?;
        }
        let (quoted, has_escapes) = scanner.string()?;
        let name = quoted.start + 1..quoted.end - 1;
        scanner.take(b':')?;
        let is_object = scanner.peek()? == b'{';
        let step = eager.iter().position(|(key, _)| is_object && **key == source[name.clone()]);
        let (value, inner) = match step {
            Some(step) => {
                let inner = index(scanner, source, &eager[step + 1..], eager[step].1)?;
                (inner.0.span.clone(), Some(inner))
            }
            None => (scanner.value()?, None),
        };
        let key = if has_escapes {
            Key::Unescaped(serde_json::from_str(&source[quoted]).ok()?)
        } else {
            Key::Plain(Span::new(name))
        };
        members.push(Member { key, value: Span::new(value), parsed: OnceLock::new() });
        if let Some(inner) = inner {
            members.last_mut()?.parsed = Parsed::Object(inner).into();
        }
    }
    let span = start..scanner.take(b'}')? + 1;
    Some(Object(Arc::new(Indexed { source: Arc::clone(source), span, members })))
}

fn span_of(raw: &RawValue, source: &str) -> Range<usize> {
    let start = raw.get().as_ptr().addr() - source.as_ptr().addr();
    start..start + raw.get().len()
}
