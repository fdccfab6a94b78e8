//! Strict access to the values of a TOML document. Each fault knows its place in the text.

use std::ops::Range;

use toml_spanner::{Item, Key};

use super::keys;
use crate::policy::error::Fault;

/// Levels of tables and lists in an input.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Node<'d>(pub(super) &'d Item<'d>);

/// A table that has only known keys.
#[derive(Clone, Copy)]
pub(super) struct Fields<'d>(Node<'d>, &'d [(Key<'d>, Item<'d>)]);

impl<'d> Node<'d> {
    pub(super) fn span(self) -> Range<usize> {
        self.0.span().range()
    }

    pub(super) fn fault(self, message: impl Into<String>) -> Fault {
        Fault::new(self.span(), message)
    }

    fn expected(self, wanted: &str) -> Fault {
        self.fault(format!("expected {wanted}, found {}", self.0.type_str()))
    }

    pub(super) fn text(self) -> Result<&'d str, Fault> {
        self.0.as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    pub(super) fn flag(self) -> Result<bool, Fault> {
        self.0.as_bool().ok_or_else(|| self.expected("`true` or `false`"))
    }

    /// A number of bytes, written with its unit.
    pub(super) fn size(self) -> Result<u64, Fault> {
        const WANTED: &str = r#"a size in quotes, such as "2GiB" or "500MB""#;
        let text = self.0.as_str().ok_or_else(|| self.expected(WANTED))?.trim();
        // A bare "2" would be two bytes, which nobody means.
        let has_unit = text == "0" || text.ends_with(char::is_alphabetic);
        match text.parse::<bytesize::ByteSize>() {
            Ok(size) if has_unit => Ok(size.as_u64()),
            _ => Err(self.fault(format!("expected {WANTED}"))),
        }
    }

    pub(super) fn number(self) -> Result<f64, Fault> {
        self.json(0)?.as_f64().ok_or_else(|| self.expected("a number"))
    }

    /// The value that its text names.
    pub(super) fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T, Fault> {
        let text = self.text()?;
        let chosen = choices
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(text))
            .map(|(_, value)| *value);
        chosen.ok_or_else(|| {
            self.fault(unknown("value", text, choices.iter().map(|(name, _)| *name)))
        })
    }

    /// The items of a list, which should look like `shape`.
    pub(super) fn items(
        self,
        shape: &str,
    ) -> Result<impl ExactSizeIterator<Item = Self> + use<'d>, Fault> {
        Ok(self.0.as_array().ok_or_else(|| self.expected(shape))?.iter().map(Self))
    }

    pub(super) fn entries(self) -> Result<&'d [(Key<'d>, Item<'d>)], Fault> {
        Ok(self.0.as_table().ok_or_else(|| self.expected("a table"))?.entries())
    }

    pub(super) fn fields(self, known: &[keys::Key]) -> Result<Fields<'d>, Fault> {
        let (entries, known) = (self.entries()?, known.iter().map(|key| key.name));
        match entries.iter().find(|(key, _)| known.clone().all(|name| name != key.name)) {
            Some((key, _)) => Err(Fault::new(key.span.range(), unknown("field", key.name, known))),
            None => Ok(Fields(self, entries)),
        }
    }

    /// The values in a table and the tables inside it, each under its dotted key.
    pub(super) fn leaves(self, depth: usize) -> Result<Vec<(String, Self)>, Fault> {
        self.check_depth(depth)?;
        let mut leaves = Vec::new();
        for (key, item) in self.entries()? {
            if item.as_table().is_none() {
                leaves.push((key.name.into(), Self(item)));
                continue;
            }
            let inner = Self(item).leaves(depth + 1)?.into_iter();
            leaves.extend(inner.map(|(inner, leaf)| (format!("{}.{inner}", key.name), leaf)));
        }
        Ok(leaves)
    }

    fn check_depth(self, depth: usize) -> Result<(), Fault> {
        let too_deep = || self.fault(format!("this nests more than {MAX_DEPTH} levels deep"));
        if depth < MAX_DEPTH { Ok(()) } else { Err(too_deep()) }
    }

    pub(super) fn json(self, depth: usize) -> Result<serde_json::Value, Fault> {
        use toml_spanner::Value;
        self.check_depth(depth)?;
        Ok(match self.0.value() {
            Value::String(text) => (*text).into(),
            Value::Integer(number) => {
                number.as_i64().ok_or_else(|| self.fault("this number is too large"))?.into()
            }
            Value::Float(number) => (*number).into(),
            Value::Boolean(flag) => (*flag).into(),
            Value::DateTime(_) => return Err(self.expected("a value that JSON can hold")),
            Value::Array(items) => {
                items.iter().map(|item| Self(item).json(depth + 1)).collect::<Result<_, _>>()?
            }
            Value::Table(table) => {
                let entries =
                    table.iter().map(|(key, item)| Ok((key.name, Self(item).json(depth + 1)?)));
                entries.collect::<Result<_, _>>()?
            }
        })
    }
}

impl<'d> Fields<'d> {
    pub(super) fn get(self, name: &str) -> Option<Node<'d>> {
        self.1.iter().find(|(key, _)| key.name == name).map(|(_, item)| Node(item))
    }

    pub(super) fn require(self, name: &str) -> Result<Node<'d>, Fault> {
        self.get(name).ok_or_else(|| self.0.fault(format!("missing field `{name}`")))
    }

    /// The value of an optional field, as `read` takes it.
    pub(super) fn read<T>(
        self,
        name: &str,
        read: impl FnOnce(Node<'d>) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        self.get(name).map(read).transpose()
    }
}

fn unknown<'k>(kind: &str, name: &str, known: impl Iterator<Item = &'k str>) -> String {
    let known: Vec<_> = known.map(|name| format!("`{name}`")).collect();
    format!(
        "unknown {kind} `{}`, expected one of {}",
        hookgate_effects::abridged(name),
        known.join(", ")
    )
}
