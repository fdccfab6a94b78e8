//! What is kept of a tool's input.

use std::collections::BTreeMap;

use hookgate_sdk::{Object, display_as_serialized};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::scrub::{Digest, Scrubbed, Scrubber, Text, json_len};

/// The most that is kept of one input, shared evenly by its fields.
const MAX_INPUT: usize = 32 * 1024;
/// The most that is kept of one field.
const MAX_FIELD: usize = 8 * 1024;
/// The most fields that are kept.
pub(crate) const MAX_FIELDS: usize = 64;
/// The deepest nesting that is kept inside a field.
const MAX_DEPTH: usize = 16;
/// The longest list or object that is looked into. As a tree it takes up to 100 times its text.
const MAX_TREE: usize = 128 * 1024;
/// The longest name of a field.
const MAX_KEY: usize = 128;
/// What a value is charged besides its text: punctuation, or a digest in its place.
const NODE_COST: usize = 8;
const DIGEST_COST: usize = 80;

/// Fields that hold a file's content or a prompt, in any tool and at any depth. Names are
/// compared without case, `_` and `-`.
const CONTENT: &[&str] = &[
    "content",
    "contents",
    "diff",
    "filecontent",
    "filetext",
    "newsource",
    "newstr",
    "newstring",
    "newtext",
    "oldstr",
    "oldstring",
    "oldtext",
    "patch",
    "plan",
    "prompt",
];

/// A tool's input with secrets masked, content digested and long values cut.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Input {
    fields: Map<String, Value>,
    /// Of the whole input as it arrived, whatever the order of its keys.
    pub(crate) digest: Text,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) altered: BTreeMap<Text, Alteration>,
}

/// How a recorded field differs from the one that was sent. Of several, the last here is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Alteration {
    /// A file's content or a prompt was replaced by its [`Digest`].
    Digested,
    /// A secret was replaced by a placeholder.
    Masked,
    /// It was too long or too deep, and only its start is kept.
    Cut,
}

display_as_serialized!(Alteration);

impl Input {
    pub(crate) fn of(object: &Object, scrubber: &Scrubber) -> Self {
        let fields: BTreeMap<&str, Field<'_>> =
            object.keys().take(MAX_FIELDS).map(|key| (key, Field::of(object, key))).collect();
        let share = MAX_FIELD.min(MAX_INPUT / fields.len().max(1));
        let (mut input, mut digests) = (Self::default(), String::new());
        for (key, field) in fields {
            let digest = field.digest(scrubber);
            digests += &format!("{}:{},", Value::from(key), digest.digest);
            let mut walk = Walk { scrubber, budget: share, altered: None };
            let name = walk.key(key);
            let value = match field {
                _ if is_content(key) => walk.digested(digest),
                Field::Text(text) => walk.text(key, text).into(),
                Field::Value(value) => walk.value(key, value, 0),
                Field::TooLarge(_) => walk.cut(),
            };
            input.altered.extend(walk.altered.map(|how| (name.clone(), how)));
            input.fields.insert(name.into(), value);
        }
        if object.keys().nth(MAX_FIELDS).is_some() {
            input.altered.insert(Text::literal("…"), Alteration::Cut);
            digests = object.as_json().into();
        }
        input.digest = scrubber.digest(digests).digest;
        input
    }

    /// Drops every value, for where the secrets that they may hold are not known.
    pub(crate) fn withhold(&mut self) {
        self.fields.clear();
        self.altered = [(Text::literal("…"), Alteration::Cut)].into();
    }

    pub(crate) fn into_fields(self) -> Map<String, Value> {
        self.fields
    }
}

/// A field, decoded no further than it must be: a large one is mostly a string.
enum Field<'a> {
    Text(&'a str),
    Value(Value),
    TooLarge(&'a str),
}

impl<'a> Field<'a> {
    fn of(object: &'a Object, key: &str) -> Self {
        if let Some(text) = object.text(key) {
            return Self::Text(text);
        }
        let json = object.raw(key).unwrap_or_default();
        match (json.len() <= MAX_TREE).then(|| object.get::<Value>(key)).flatten() {
            Some(mut value) => {
                value.sort_all_objects();
                Self::Value(value)
            }
            None => Self::TooLarge(json),
        }
    }

    fn digest(&self, scrubber: &Scrubber) -> Digest {
        match self {
            Self::Text(text) | Self::TooLarge(text) => scrubber.digest(text),
            Self::Value(value) => scrubber.digest(value.to_string()),
        }
    }
}

fn is_content(key: &str) -> bool {
    let letters = key.bytes().filter(|byte| !b"_-".contains(byte)).map(|b| b.to_ascii_lowercase());
    CONTENT.iter().any(|name| letters.clone().eq(name.bytes()))
}

/// Scrubs one field within its share of the record.
struct Walk<'a> {
    scrubber: &'a Scrubber,
    budget: usize,
    altered: Option<Alteration>,
}

impl Walk<'_> {
    fn value(&mut self, key: &str, value: Value, depth: usize) -> Value {
        self.spend(NODE_COST);
        match value {
            Value::String(text) if is_content(key) => self.digested(self.scrubber.digest(text)),
            _ if is_content(key) => self.digested(self.scrubber.digest(value.to_string())),
            Value::Null | Value::Bool(_) => value,
            Value::Number(number) => match self.text(key, &number.to_string()) {
                same if same == number.to_string() => number.into(),
                masked => masked.into(),
            },
            Value::String(text) => self.text(key, &text).into(),
            _ if depth == MAX_DEPTH => self.cut(),
            Value::Array(items) => {
                let items = items
                    .into_iter()
                    .map_while(|item| self.has_room().then(|| self.value(key, item, depth + 1)));
                items.collect()
            }
            Value::Object(members) => {
                let members = members.into_iter().map_while(|(key, value)| {
                    let name = self.has_room().then(|| self.key(&key))?;
                    Some((name, self.value(&key, value, depth + 1)))
                });
                members.collect()
            }
        }
    }

    fn text(&mut self, key: &str, text: &str) -> String {
        self.keep(self.scrubber.field(key, text, self.budget)).into()
    }

    fn key(&mut self, key: &str) -> Text {
        self.keep(self.scrubber.within(key, MAX_KEY))
    }

    fn keep(&mut self, scrubbed: Scrubbed) -> Text {
        self.spend(scrubbed.text.chars().map(json_len).sum());
        self.note(scrubbed.masked.then_some(Alteration::Masked));
        self.note(scrubbed.cut.then_some(Alteration::Cut));
        scrubbed.text
    }

    fn digested(&mut self, digest: Digest) -> Value {
        self.spend(DIGEST_COST);
        self.note(Some(Alteration::Digested));
        json!(digest)
    }

    fn cut(&mut self) -> Value {
        self.note(Some(Alteration::Cut));
        "…".into()
    }

    fn has_room(&mut self) -> bool {
        self.note((self.budget == 0).then_some(Alteration::Cut));
        self.budget > 0
    }

    fn spend(&mut self, bytes: usize) {
        self.budget = self.budget.saturating_sub(bytes);
    }

    fn note(&mut self, how: Option<Alteration>) {
        self.altered = self.altered.max(how);
    }
}
