//! JSON that is edited as text, so that taking an addition out gives back the same bytes.
//!
//! The parser's own editor lays out again what it touches, so only its positions are used.

use std::ops::Range;

use anyhow::{Context, ensure};
use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

/// The keys and list positions that lead to a value.
pub(super) type KeyPath<'a> = &'a [&'a str];

#[derive(Clone, Debug)]
pub(super) struct JsonText(String);

/// Where a value stands, and each of its items. An object's items include their keys.
struct Span {
    whole: Range<usize>,
    items: Vec<Range<usize>>,
}

impl JsonText {
    pub(super) fn new(text: String) -> serde_json::Result<Self> {
        // The other parser would also take comments and stray commas, and Claude Code does not.
        serde_json::from_str::<Value>(&text).map(|_| Self(text))
    }

    /// The same for an agent that allows comments.
    pub(super) fn with_comments(text: String) -> anyhow::Result<Self> {
        jsonc_parser::parse_to_serde_value::<Value>(&text, &Default::default())?;
        Ok(Self(text))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn value(&self) -> Value {
        jsonc_parser::parse_to_serde_value(&self.0, &Default::default()).unwrap_or_default()
    }

    /// The value at `path` as it is written, if there is one.
    pub(super) fn get(&self, path: KeyPath<'_>) -> anyhow::Result<Option<&str>> {
        Ok(self.find(path)?.map(|span| &self.0[span.whole]))
    }

    /// Whether `path` leads to an object or a list with nothing in it.
    pub(super) fn is_empty(&self, path: KeyPath<'_>) -> anyhow::Result<bool> {
        let is_container = |span: &Span| self.0[span.whole.clone()].starts_with(['{', '[']);
        Ok(self.find(path)?.is_some_and(|span| span.items.is_empty() && is_container(&span)))
    }

    /// Gives `key` of the object at `path` a value that fits on one line.
    pub(super) fn set(
        &mut self,
        path: KeyPath<'_>,
        key: &str,
        value: &(impl Serialize + ?Sized),
    ) -> anyhow::Result<()> {
        match self.find(&[path, &[key]].concat())? {
            Some(old) => self.0.replace_range(old.whole, &serde_json::to_string(value)?),
            None => self.append(path, Some(key), value)?,
        }
        Ok(())
    }

    /// Sees to it that `path` leads to an object or a list, whichever `empty` is. Returns whether an
    /// empty one was there already.
    pub(super) fn open(&mut self, path: KeyPath<'_>, empty: &Value) -> anyhow::Result<bool> {
        let [parent @ .., key] = path else { return Ok(false) };
        let Some(present) = self.get(path)? else {
            self.set(parent, key, empty)?;
            return Ok(false);
        };
        let (bracket, kind) = if empty.is_array() { ('[', "a list") } else { ('{', "an object") };
        ensure!(present.starts_with(bracket), "`{}` is not {kind}", path.join("."));
        self.is_empty(path)
    }

    /// Adds a last item to the object or list at `path`, laid out like the one before it.
    pub(super) fn append(
        &mut self,
        path: KeyPath<'_>,
        key: Option<&str>,
        value: &(impl Serialize + ?Sized),
    ) -> anyhow::Result<()> {
        let Span { whole, items } = self.find(path)?.context("there is nothing to add to")?;
        let has_lines = path.is_empty() || self.0.trim().contains('\n');
        let (at, comma, lead, closing) = match items.last() {
            Some(last) => (last.end, ",", self.space_before(last.start).into(), String::new()),
            None if whole.len() == "{}".len() && has_lines => {
                let margin = format!("{}{}", self.newline(), self.margin_at(whole.start));
                (whole.start + 1, "", format!("{margin}{}", self.indent()), margin)
            }
            // With no space before the item, `remove` knows that the space after it is the user's.
            None => (whole.start + 1, "", String::new(), String::new()),
        };
        let value = match lead.rsplit_once('\n') {
            None => serde_json::to_string(value)?,
            Some((_, margin)) => {
                let (mut text, indent) = (Vec::new(), self.indent().as_bytes());
                let formatter = PrettyFormatter::with_indent(indent);
                value.serialize(&mut Serializer::with_formatter(&mut text, formatter))?;
                String::from_utf8(text)?.replace('\n', &format!("{}{margin}", self.newline()))
            }
        };
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        self.0.insert_str(at, &format!("{comma}{lead}{key}{value}{closing}"));
        Ok(())
    }

    /// Takes out the item at `path`, if there is one, with all that `append` would have added.
    pub(super) fn remove(&mut self, path: KeyPath<'_>) -> anyhow::Result<()> {
        let (Some(value), [parent @ .., _]) = (self.find(path)?, path) else { return Ok(()) };
        let Span { whole, items } = self.find(parent)?.context("an item has no container")?;
        let index = items.partition_point(|item| item.end < value.whole.end);
        let item = items[index].clone();
        let gone = match (items[..index].last(), items.get(index + 1)) {
            (Some(previous), _) => previous.end..item.end,
            (None, Some(next)) => item.start..next.start,
            (None, None) if item.start == whole.start + 1 => item,
            (None, None) => whole.start + 1..whole.end - 1,
        };
        self.0.replace_range(gone, "");
        Ok(())
    }

    /// A key that stands twice on the way is an error: an agent reads only the later one, and
    /// its author probably means both.
    fn find(&self, path: KeyPath<'_>) -> anyhow::Result<Option<Span>> {
        let tree = jsonc_parser::parse_to_ast(&self.0, &Default::default(), &Default::default())?;
        let mut found = tree.value.as_ref();
        for (depth, step) in path.iter().enumerate() {
            found = match found {
                Some(Node::Array(list)) => {
                    step.parse().ok().and_then(|index: usize| list.elements.get(index))
                }
                Some(Node::Object(object)) => {
                    let mut named =
                        object.properties.iter().filter(|field| field.name.as_str() == *step);
                    let (first, key) = (named.next(), path[..=depth].join("."));
                    ensure!(named.next().is_none(), "it has `{key}` twice; merge them into one");
                    first.map(|field| &field.value)
                }
                _ => None,
            };
        }
        let range = |node: &Node<'_>| node.start()..node.end();
        Ok(found.map(|node| {
            let items = match node {
                Node::Array(list) => list.elements.iter().map(range).collect(),
                Node::Object(object) => {
                    let fields = object.properties.iter();
                    fields.map(|field| field.name.start()..field.value.end()).collect()
                }
                _ => Vec::new(),
            };
            Span { whole: range(node), items }
        }))
    }

    fn space_before(&self, at: usize) -> &str {
        &self.0[self.0[..at].trim_end().len()..at]
    }

    /// The indentation of the line that holds `at`.
    fn margin_at(&self, at: usize) -> &str {
        margin(self.0[..at].rsplit('\n').next().unwrap_or_default())
    }

    /// One level of the file's indentation.
    fn indent(&self) -> &str {
        let lines = self.0.lines().skip(1).filter(|line| !line.trim().is_empty());
        lines.map(margin).find(|margin| !margin.is_empty()).unwrap_or("  ")
    }

    fn newline(&self) -> &'static str {
        if self.0.contains("\r\n") { "\r\n" } else { "\n" }
    }
}

fn margin(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
