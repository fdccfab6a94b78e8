//! What is known of the value of an expression.

use crate::gap::{BETWEEN_ITEMS, UNKNOWN};
use crate::{gap, limits};

/// The longest text that is kept. A longer one is unknown.
const TEXT_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ValueKind {
    /// Any one of the texts.
    Text,
    /// The same, as an object with methods that work on the file.
    Path,
    /// All of them, in order.
    List,
}

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub(super) kind: ValueKind,
    pub(super) texts: Vec<String>,
    /// The name that it was last reached by: `path` for `os.path`.
    pub(super) name: String,
}

impl Value {
    pub(super) fn new(kind: ValueKind, texts: impl IntoIterator<Item = String>) -> Self {
        let bounded = |text: String| {
            if text.len() > TEXT_BYTES { gap::derived_from(&text).into() } else { text }
        };
        Self {
            kind,
            // One more than the limit shows the reader that it was passed.
            texts: texts.into_iter().take(limits::LIST_ITEMS + 1).map(bounded).collect(),
            name: String::new(),
        }
    }

    pub(super) fn text(text: impl Into<String>) -> Self {
        Self::new(ValueKind::Text, [text.into()])
    }

    pub(super) fn unknown() -> Self {
        Self::text(UNKNOWN)
    }

    /// Some value that was computed from `sources`.
    pub(super) fn derived<'v>(sources: impl IntoIterator<Item = &'v Self>) -> Self {
        let mut texts = sources.into_iter().flat_map(|source| &source.texts);
        Self::text(texts.find(|text| text.contains(gap::FETCHED)).map_or(UNKNOWN, |_| gap::FETCHED))
    }

    pub(super) fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub(super) fn of_kind(self, kind: ValueKind) -> Self {
        Self { kind, ..self }
    }

    /// The list of `items`. If all are lists, each stays whole; else they are spread.
    pub(super) fn list(items: Vec<Self>) -> Self {
        if items.len() > 1 && items.iter().all(|item| item.kind == ValueKind::List) {
            return Self::new(
                ValueKind::List,
                items.iter().map(|item| item.texts.join(BETWEEN_ITEMS)),
            );
        }
        Self::new(ValueKind::List, items.into_iter().flat_map(|item| item.texts))
    }

    /// What `+` gives.
    pub(super) fn plus(self, more: Self) -> Self {
        match self.kind {
            ValueKind::List => Self::new(ValueKind::List, self.texts.into_iter().chain(more.texts)),
            _ => self.combine(&more, |left, right| [left, right].concat()),
        }
    }

    /// One item of a list. Any other value stands for its items too.
    pub(super) fn item(self) -> Self {
        if self.kind == ValueKind::List { self.of_kind(ValueKind::Text) } else { self }
    }

    pub(super) fn is_known(&self) -> bool {
        self.texts.iter().any(|text| text.contains(|c| c != UNKNOWN))
    }

    pub(super) fn first(&self) -> &str {
        self.texts.first().map_or("", String::as_str)
    }

    pub(super) fn map(&self, edit: impl FnMut(&String) -> String) -> Self {
        Self::new(self.kind, self.texts.iter().map(edit))
    }

    /// Each text of this value put together with each of `other`.
    pub(super) fn combine(&self, other: &Self, join: impl Fn(&str, &str) -> String) -> Self {
        if self.weight() * other.texts.len() + other.weight() * self.texts.len() > 2 * TEXT_BYTES {
            return Self::derived([self, other]);
        }
        let join = &join;
        Self::new(
            self.kind,
            self.texts
                .iter()
                .flat_map(|left| other.texts.iter().map(move |right| join(left, right))),
        )
    }

    pub(super) fn weight(&self) -> usize {
        self.texts.iter().map(|text| text.len() + size_of::<String>()).sum()
    }
}
