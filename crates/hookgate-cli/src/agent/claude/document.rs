//! JSON that can be edited without disturbing what is left alone.

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

/// A value stays the text that its author wrote until it is opened.
#[derive(Clone, Debug)]
pub(crate) enum Node {
    Text(Box<RawValue>),
    Object(Fields),
    Array(Vec<Node>),
}

pub(crate) type Fields = IndexMap<String, Node>;

impl Node {
    pub(crate) fn scalar(value: impl Into<Value>) -> Self {
        Self::Text(serde_json::value::to_raw_value(&value.into()).unwrap_or_default())
    }

    pub(crate) fn with_fields<'a>(fields: impl IntoIterator<Item = (&'a str, Node)>) -> Self {
        Self::Object(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// The fields, in their order, if this is an object.
    pub(crate) fn fields(&mut self) -> Option<&mut Fields> {
        if let Self::Text(text) = self {
            let fields: IndexMap<String, _> = serde_json::from_str(text.get()).ok()?;
            *self =
                Self::Object(fields.into_iter().map(|(key, it)| (key, Self::Text(it))).collect());
        }
        if let Self::Object(fields) = self { Some(fields) } else { None }
    }

    /// The items, if this is an array.
    pub(crate) fn items(&mut self) -> Option<&mut Vec<Node>> {
        if let Self::Text(text) = self {
            let items: Vec<_> = serde_json::from_str(text.get()).ok()?;
            *self = Self::Array(items.into_iter().map(Self::Text).collect());
        }
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub(crate) fn value(&self) -> Value {
        serde_json::from_str(&self.render("", 0)).unwrap_or_default()
    }

    /// The text of a value that stands `depth` levels in.
    pub(crate) fn render(&self, indent: &str, depth: usize) -> String {
        let inner = |node: &Node| node.render(indent, depth + 1);
        let field = |(key, node): (&String, _)| format!("{}: {}", Value::from(&**key), inner(node));
        let (open, parts, close): (_, Vec<_>, _) = match self {
            Self::Text(text) => return text.get().into(),
            Self::Object(fields) => ('{', fields.iter().map(field).collect(), '}'),
            Self::Array(items) => ('[', items.iter().map(inner).collect(), ']'),
        };
        if parts.is_empty() {
            return format!("{open}{close}");
        }
        let margin = format!("\n{}", indent.repeat(depth));
        format!(
            "{open}{margin}{indent}{}{margin}{close}",
            parts.join(&format!(",{margin}{indent}"))
        )
    }
}
