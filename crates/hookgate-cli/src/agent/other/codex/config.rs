//! Edits the trust in Codex's `config.toml`, and keeps the rest as its owner saved it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Context;
use toml_edit::{DocumentMut, Item, Table, TableLike, value};

use crate::agent::settings;

const PROJECTS: &str = "projects";
const TRUST_LEVEL: &str = "trust_level";
const HOOK_STATES: [&str; 2] = ["hooks", "state"];

pub(super) struct Config {
    pub(super) path: PathBuf,
    document: DocumentMut,
    /// The file's text when it was read, and when it was last saved.
    original: String,
    saved: String,
}

impl Config {
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        let unreadable = || format!("cannot read the settings `{}`", path.display());
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            text => text.with_context(unreadable)?,
        };
        let document = text.trim_start_matches('\u{feff}').parse().with_context(unreadable)?;
        Ok(Self { path: path.into(), document, original: text.clone(), saved: text })
    }

    /// Writes the file if it has been edited, or removes it if nothing is left in it.
    pub(super) fn save(&mut self) -> anyhow::Result<()> {
        let text = self.text();
        if text == self.saved {
            return Ok(());
        }
        if text.is_empty() && !self.path.is_symlink() {
            settings::remove(&self.path)?;
        } else {
            settings::replace(&self.path, &text)?;
        }
        self.saved = text;
        Ok(())
    }

    pub(super) fn is_changed(&self) -> bool {
        self.saved != self.original
    }

    pub(super) fn trust_level(&self, project: &Path) -> Option<&str> {
        self.document.get(PROJECTS)?.get(&*project.to_string_lossy())?.get(TRUST_LEVEL)?.as_str()
    }

    pub(super) fn trust_project(&mut self, project: &Path) -> anyhow::Result<()> {
        self.table(&[PROJECTS, &project.to_string_lossy()])?.insert(TRUST_LEVEL, value("trusted"));
        Ok(())
    }

    pub(super) fn forget_project(&mut self, project: &Path) {
        let path = [PROJECTS, &project.to_string_lossy(), TRUST_LEVEL];
        take(self.document.as_table_mut(), &path);
    }

    pub(super) fn trust_hook(&mut self, key: &str, hash: &str) -> anyhow::Result<()> {
        let state = self.table(&[&HOOK_STATES[..], &[key]].concat())?;
        if state.get("trusted_hash").and_then(Item::as_str) != Some(hash) {
            state.insert("trusted_hash", value(hash));
        }
        Ok(())
    }

    pub(super) fn take_hook_state(&mut self, key: &str) -> Option<Item> {
        take(self.document.as_table_mut(), &[&HOOK_STATES[..], &[key]].concat())
    }

    pub(super) fn put_hook_state(&mut self, key: &str, state: Item) -> anyhow::Result<()> {
        self.table(&HOOK_STATES)?.insert(key, state);
        Ok(())
    }

    /// The table at `path`, made if need be. One that holds only tables gets no heading.
    fn table(&mut self, path: &[&str]) -> anyhow::Result<&mut dyn TableLike> {
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for key in path {
            if !table.contains_key(key) {
                let mut empty = Table::new();
                empty.set_implicit(true);
                table.insert(key, Item::Table(empty));
            }
            let inner = table.get_mut(key).and_then(Item::as_table_like_mut);
            table = inner.with_context(|| format!("`{key}` in Codex's settings is no table"))?;
        }
        Ok(table)
    }

    /// The document, with the mark, the line endings and the last line break of the original.
    fn text(&self) -> String {
        let mut text = self.document.to_string().replace("\r\n", "\n");
        if !self.original.is_empty() && !self.original.ends_with('\n') && text.ends_with('\n') {
            text.pop();
        }
        if self.original.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        if self.original.starts_with('\u{feff}') {
            text.insert(0, '\u{feff}');
        }
        text
    }
}

/// Takes out the item at `path`, and the table that held it if that is then empty.
fn take(table: &mut dyn TableLike, path: &[&str]) -> Option<Item> {
    let (key, rest) = path.split_first()?;
    if rest.is_empty() {
        return table.remove(key);
    }
    let inner = table.get_mut(key)?.as_table_like_mut()?;
    let item = take(inner, rest);
    if item.is_some() && rest == [TRUST_LEVEL] && inner.is_empty() {
        table.remove(key);
    }
    item
}
