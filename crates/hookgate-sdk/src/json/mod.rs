//! JSON as Claude Code sends it: read in one pass, with each value left as text until asked for.

#[doc(hidden)]
pub mod index;
#[doc(hidden)]
pub mod scanner;
#[doc(hidden)]
pub mod strings;
mod surrogates;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use index::Member;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// The deepest nesting that is turned into Rust values. Deeper values can still be skipped.
const MAX_DEPTH: usize = 512;
/// The longest text that can be indexed.
const MAX_TEXT: usize = u32::MAX as usize;

/// A JSON object from Claude Code, with every field kept, known or not.
///
/// Clones share one buffer, and a large field costs nothing until it is read. Where a key is
/// repeated the last value counts, as it does in Claude Code.
///
/// ```
/// # use hookgate_sdk as hookgate;
/// let input: hookgate::Object = r#"{"file_path": "/app/main.rs", "limit": 20}"#.parse()?;
/// assert_eq!(input.text("file_path"), Some("/app/main.rs"));
/// assert_eq!(input.get::<u32>("limit"), Some(20));
/// # Ok::<(), hookgate::JsonError>(())
/// ```
#[derive(Clone)]
pub struct Object(Arc<Indexed>);

struct Indexed {
    source: Arc<String>,
    span: Range<usize>,
    members: Vec<Member>,
}

/// Why text could not be read as the JSON that was wanted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JsonError {
    /// It is not JSON, or not of the wanted shape.
    #[error("{0}")]
    Invalid(String),
    /// It is nested too deeply to be turned into Rust values.
    #[error("JSON is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
}

impl JsonError {
    fn invalid(error: serde_json::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl Object {
    /// Reads one object. Invalid UTF-8 and lone surrogate escapes become U+FFFD.
    pub fn from_bytes(mut bytes: Vec<u8>) -> Result<Self, JsonError> {
        surrogates::repair(&mut bytes);
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        if text.len() > MAX_TEXT {
            return Err(JsonError::Invalid("JSON is longer than 4 GiB".into()));
        }
        let start = text.len() - text.trim_start_matches('\u{feff}').trim_ascii_start().len();
        let span = start..text.len();
        index::object(&Arc::new(text), span).map_err(JsonError::invalid)
    }

    /// Builds an object from anything that serializes as one.
    pub fn new(value: &impl Serialize) -> Result<Self, JsonError> {
        Self::from_bytes(serde_json::to_vec(value).map_err(JsonError::invalid)?)
    }

    /// The field `key`, if it is a string.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.member(key)?.text(&self.0.source)
    }

    /// The field `key`, if it is an object.
    pub fn object(&self, key: &str) -> Option<&Object> {
        self.member(key)?.object(&self.0.source)
    }

    /// The objects in the array `key`. Other items, and a field that is no array, give nothing.
    pub fn objects(&self, key: &str) -> &[Object] {
        self.member(key).map_or(&[], |member| member.objects(&self.0.source))
    }

    /// The field `key` as a `T`, if it is one.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        decode(self.raw(key)?).ok()
    }

    /// The JSON text of the field `key`.
    pub fn raw(&self, key: &str) -> Option<&str> {
        Some(self.member(key)?.raw(&self.0.source))
    }

    /// The keys, in the order in which they were sent.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.members.iter().map(|member| member.key(&self.0.source))
    }

    /// The whole object as a `T`, such as a [`serde_json::Value`] or a struct of your own.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, JsonError> {
        decode(self.as_json())
    }

    /// A copy in which the field `key` is `value`.
    pub fn with(&self, key: &str, value: impl Into<Value>) -> Object {
        self.with_raw(key, &value.into().to_string())
    }

    /// The object's JSON text.
    pub fn as_json(&self) -> &str {
        &self.0.source[self.0.span.clone()]
    }

    /// Like [`with`](Self::with), for `json` that is known to be one valid value.
    #[doc(hidden)]
    pub fn with_raw(&self, key: &str, json: &str) -> Object {
        let Indexed { source, members, .. } = &*self.0;
        let members = members.iter().map(|member| (member.key(source), member.raw(source)));
        Self::from_raw(members.filter(|(name, _)| *name != key).chain([(key, json)]))
    }

    /// An object of keys and JSON texts that are known to be valid.
    #[doc(hidden)]
    pub fn from_raw<'a>(members: impl Iterator<Item = (&'a str, &'a str)>) -> Object {
        let mut text = String::from("{");
        for (key, json) in members {
            let comma = if text.len() > 1 { "," } else { "" };
            text.extend([comma, &Value::from(key).to_string(), ":", json]);
        }
        Self::from_bytes((text + "}").into_bytes()).unwrap_or_default()
    }

    fn member(&self, key: &str) -> Option<&Member> {
        self.0.members.iter().rev().find(|member| member.has_key(&self.0.source, key))
    }
}

/// Turns JSON text into a `T`, to a depth of [`MAX_DEPTH`].
pub(crate) fn decode<T: DeserializeOwned>(json: &str) -> Result<T, JsonError> {
    if nests_too_deeply(json) {
        return Err(JsonError::TooDeep);
    }
    let mut reader = serde_json::Deserializer::from_str(json);
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(JsonError::invalid)
}

fn nests_too_deeply(json: &str) -> bool {
    if memchr::memchr2_iter(b'[', b'{', json.as_bytes()).nth(MAX_DEPTH).is_none() {
        return false;
    }
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    json.bytes().any(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => quoted = !quoted,
            b'[' | b'{' if !quoted => depth += 1,
            b']' | b'}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_DEPTH
    })
}

impl Default for Object {
    fn default() -> Self {
        Self(Arc::new(Indexed { source: Arc::new("{}".into()), span: 0..2, members: Vec::new() }))
    }
}

impl std::str::FromStr for Object {
    type Err = JsonError;

    fn from_str(text: &str) -> Result<Self, JsonError> {
        Self::from_bytes(text.into())
    }
}

/// Objects are equal when they hold the same values, whatever their order and spacing.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.as_json() == other.as_json()
            || matches!(
                (self.deserialize::<Value>(), other.deserialize::<Value>()),
                (Ok(ours), Ok(theirs)) if ours == theirs
            )
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_json())
    }
}

impl Serialize for Object {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw: &RawValue =
            serde_json::from_str(self.as_json()).map_err(serde::ser::Error::custom)?;
        raw.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer)?.get().parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn nested(depth: usize) -> Object {
        let (open, close) = ("[".repeat(depth), "]".repeat(depth));
        format!(r#"{{"deep":{open}{close},"path":"a"}}"#).parse().unwrap()
    }

    #[test]
    fn spacing_escapes_and_a_byte_order_mark_do_not_change_what_is_read() {
        let text = "\u{feff} {\r\n \"\\u0061\" : { \"b\" : { } , \"c\" : \"x\\ny\" } }\r\n";
        let object: Object = text.parse().unwrap();
        let inner = object.object("a").unwrap();
        assert_eq!(inner.text("c"), Some("x\ny"));
        assert_eq!(inner.object("b").unwrap().as_json(), "{ }");
        assert_eq!(object.deserialize::<Value>().unwrap(), json!({"a": {"b": {}, "c": "x\ny"}}));
    }

    #[test]
    fn a_string_ends_at_its_quote_wherever_its_escapes_lie() {
        for (before, after) in (0..20).flat_map(|before| (0..20).map(move |after| (before, after)))
        {
            for middle in ["", "\"", "\\", "\\\"", "\u{1}", "#]", "¢ܢ"] {
                let text = ["a".repeat(before), middle.into(), "b".repeat(after)].concat();
                let object = Object::new(&json!({"first": text, "last": text})).unwrap();
                assert_eq!([object.text("first"), object.text("last")], [Some(&*text); 2]);
            }
        }
    }

    #[test]
    fn the_last_of_a_repeated_key_counts() {
        let object: Object = r#"{"path":"safe","path":".env"}"#.parse().unwrap();
        assert_eq!(object.text("path"), Some(".env"));
        assert_eq!(object.with("path", "new").as_json(), r#"{"path":"new"}"#);
    }

    #[test]
    fn a_lone_surrogate_is_replaced_and_a_pair_is_kept() {
        let object: Object = r#"{"a":"\ud800x\uDC00\ud83d\ude00\\ud800"}"#.parse().unwrap();
        assert_eq!(object.text("a"), Some("\u{fffd}x\u{fffd}😀\\ud800"));
    }

    #[test]
    fn deep_nesting_hides_no_other_field_and_is_refused_past_the_limit() {
        assert!(nested(MAX_DEPTH - 1).deserialize::<Value>().is_ok());
        assert_eq!(nested(100_000).text("path"), Some("a"));
        assert!(matches!(nested(MAX_DEPTH).deserialize::<Value>(), Err(JsonError::TooDeep)));
    }

    #[test]
    fn only_one_whole_object_is_accepted() {
        for text in ["", "[]", "null", "{", r#"{"a":}"#, "{} {}", r#"{"a":{"b":1}"#] {
            assert!(text.parse::<Object>().is_err(), "{text}");
        }
        for member in [
            r#""a":1,"#,
            r#","a":1"#,
            r#""a":1 "b":2"#,
            r#""a":"\x""#,
            r#""a":"\u12""#,
            "\"a\":\"\n\"",
            "a:1",
            r#""a":01"#,
        ] {
            assert!(format!("{{{member}}}").parse::<Object>().is_err(), "{member}");
        }
    }
}
