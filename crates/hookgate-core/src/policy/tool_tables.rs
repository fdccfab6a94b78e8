//! The `[tool."NAME"]` tables, in which a policy says what an application's own tools do.
//!
//! Without a table, a tool's effects are guessed from its name and those of its fields. A table that
//! names a field adds an effect, which can only tighten a verdict, so that counts from any file.
//! `local = false` and `mask = false` loosen, and so count only from a file that may loosen.

use std::collections::BTreeSet;

use glob::Pattern;
use hookgate_effects::{Access, Action};
use hookgate_sdk::Object;

use super::Policy;
use super::circumstances::field;
use super::rulebook::Rulebook;
use crate::agent::claude::tools;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct ToolTable {
    pub(super) name: Pattern,
    /// The dotted keys of fields of the input, each with what the tool does with that field.
    pub(super) fields: Vec<(FieldUse, String)>,
    pub(super) is_local: Option<bool>,
    pub(super) masks: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum FieldUse {
    Command,
    Read,
    Write,
    Delete,
    Fetch,
}

/// What all the tables that match one tool say about it.
#[derive(Debug, Default)]
pub(super) struct Description<'p> {
    tables: Vec<&'p ToolTable>,
    /// `None` if no table says, so that each path is judged on its evidence.
    pub(super) is_local: Option<bool>,
}

impl Policy {
    pub(super) fn describe(&self, tool: &str) -> Description<'_> {
        Description::of(self.books(), tool)
    }

    /// Whether tokens that only a pattern finds are masked in the results of `tool`.
    pub(crate) fn masks_patterns_of(&self, tool: &str) -> bool {
        self.books().any(|book| setting(book, tool, |table| table.masks) != Some(false))
    }

    /// The names, with their wildcards, of the tools that the policy's tables describe.
    #[doc(hidden)]
    pub fn described_tools(&self) -> BTreeSet<&str> {
        self.current.assembly.settings.tools.iter().map(|table| table.name.as_str()).collect()
    }

    /// Whether any tool's results are spared that.
    #[doc(hidden)]
    pub fn spares_some_tool(&self) -> bool {
        self.current.assembly.settings.tools.iter().any(|table| table.masks == Some(false))
    }
}

impl<'p> Description<'p> {
    /// Of the rulebooks that are in force together, all must agree that a tool is not local.
    pub(super) fn of(books: impl Iterator<Item = &'p Rulebook>, tool: &str) -> Self {
        let mut description = Self::default();
        let mut all_say_remote = true;
        for book in books {
            description.tables.extend(tables_for(book, tool));
            let is_local = setting(book, tool, |table| table.is_local);
            all_say_remote &= is_local == Some(false);
            if is_local == Some(true) {
                description.is_local = is_local;
            }
        }
        if all_say_remote {
            description.is_local = Some(false);
        }
        description
    }

    /// Whether a table names the top-level field `name`.
    pub(super) fn uses_field(&self, name: &str) -> bool {
        let mut keys = self.tables.iter().flat_map(|table| &table.fields).map(|(_, key)| key);
        keys.any(|key| key == name || key.split('.').next() == Some(name))
    }

    /// What the fields that the tables name make a call of `tool` do.
    pub(super) fn actions<'a>(&self, tool: &str, input: &'a Object) -> Vec<Action<'a>> {
        let mut actions = Vec::new();
        for table in &self.tables {
            let before = actions.len();
            for (usage, key) in &table.fields {
                actions.extend(usage.actions(input, key));
            }
            // A misspelt field must not leave the tool unjudged. Under a wildcard, though, some
            // tools have no such field.
            if let Some((_, key)) = table.fields.first()
                && actions.len() == before
                && table.name.as_str() == tool
            {
                actions.push(Action::Unknown(format!("the input of {tool} has no `{key}`")));
            }
        }
        actions
    }
}

impl FieldUse {
    fn actions<'a>(self, input: &'a Object, key: &str) -> Vec<Action<'a>> {
        if input.raw(key) == Some("null") {
            return Vec::new();
        }
        let values = field(input, key);
        let action: fn(String) -> Action<'a> = match self {
            Self::Command if values.is_empty() => return Vec::new(),
            Self::Command => {
                let unknown = || Action::Unknown(format!("`{key}` is not one command line"));
                return vec![text_at(input, key).map_or_else(unknown, Action::Shell)];
            }
            Self::Read => |path| Action::File(Access::Read, path),
            Self::Write => |path| Action::File(Access::Write, path),
            Self::Delete => Action::Remove,
            Self::Fetch => Action::Fetch,
        };
        values.into_iter().map(action).collect()
    }
}

fn text_at<'a>(input: &'a Object, key: &str) -> Option<&'a str> {
    input.text(key).or_else(|| {
        let (outer, inner) = key.split_once('.')?;
        text_at(input.object(outer)?, inner)
    })
}

/// No wildcard reaches a built-in tool, whose effects are known.
fn tables_for<'p>(book: &'p Rulebook, tool: &str) -> Vec<&'p ToolTable> {
    if tool.is_empty() || tools::known(tool).is_some() {
        return Vec::new();
    }
    book.assembly.settings.tools.iter().filter(|table| table.name.matches(tool)).collect()
}

/// Where tables disagree, `true` is the stricter and wins.
fn setting(book: &Rulebook, tool: &str, key: fn(&ToolTable) -> Option<bool>) -> Option<bool> {
    tables_for(book, tool).into_iter().filter_map(key).max()
}
