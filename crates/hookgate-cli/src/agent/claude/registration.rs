//! Puts hookgate's hooks, shell prefix and exclusions into a settings file, and takes them out again.

use std::collections::BTreeSet;

use anyhow::{Context, ensure};
use hookgate::Gate;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::entry::{self, Form, HookEntry, items};
use super::prefix::{INHERITED, REPLACED, VARIABLE};
use crate::agent::json_text::{JsonText, KeyPath};
use crate::agent::program::is_hookgate;
use crate::agent::settings::{Emptiness, Settings};

const ENV: KeyPath<'_> = &["env"];

/// With these, Claude Code skips `@.env` in a `CLAUDE.md`, which would else stop the conversation.
const EXCLUDES: &str = "claudeMdExcludes";
const EXCLUDED: [&str; 4] = ["**/.env", "**/.env.local", "**/.env.*.local", "**/.env.production"];

/// The variable that lists what looks like ours but was there before, so that `remove` leaves it:
/// an empty object or list, or one of those patterns.
const FOUND: &str = "HOOKGATE_FOUND";
/// Its words for the file itself.
const BLANK_FILE: &str = "file";
const EMPTY_ROOT: &str = "root";

/// What one file is to say.
pub(crate) struct Registration<'a> {
    pub(crate) form: Form<'a>,
    pub(crate) prefix: &'a str,
    /// A prefix from elsewhere that ours hides, and must run.
    pub(crate) inherited: Option<String>,
}

#[derive(Serialize)]
struct Group {
    hooks: [HookEntry; 1],
}

/// Adds the entries, in place of any older ones.
pub(crate) fn add(settings: &mut Settings, registration: &Registration<'_>) -> anyhow::Result<()> {
    let mut editor = Editor::new(settings);
    let added = editor.add(registration);
    added.with_context(|| format!("cannot add to `{}`", settings.path.display()))
}

/// Takes the entries out, and whatever was made to hold them.
pub(crate) fn remove(settings: &mut Settings) -> anyhow::Result<()> {
    let mut editor = Editor::new(settings);
    let removed = editor.remove();
    removed.with_context(|| format!("cannot remove hookgate from `{}`", settings.path.display()))
}

struct Editor<'a> {
    json: &'a mut JsonText,
    emptiness: &'a mut Emptiness,
    /// The settings before any edit.
    before: Value,
    found: BTreeSet<String>,
}

impl<'a> Editor<'a> {
    fn new(settings: &'a mut Settings) -> Self {
        let before = settings.value();
        let noted = before["env"][FOUND].as_str().unwrap_or_default();
        let found = noted.split_whitespace().map(Into::into).collect();
        Self { json: &mut settings.json, emptiness: &mut settings.emptiness, before, found }
    }

    fn add(&mut self, registration: &Registration<'_>) -> anyhow::Result<()> {
        if self.json.is_empty(&[])? {
            self.found.extend(match self.emptiness {
                Emptiness::Missing => None,
                Emptiness::Blank => Some(BLANK_FILE.into()),
                Emptiness::Braces => Some(EMPTY_ROOT.into()),
            });
        }
        self.add_hooks(registration.form)?;
        self.add_prefix(registration)?;
        self.add_excludes()?;
        if self.found.is_empty() {
            return Ok(());
        }
        let words = Vec::from_iter(self.found.iter().map(String::as_str));
        self.json.set(ENV, FOUND, &words.join(" "))
    }

    fn add_hooks(&mut self, form: Form<'_>) -> anyhow::Result<()> {
        self.open(&["hooks"], json!({}))?;
        for (event, on_failure) in Gate::registrations() {
            self.open(&["hooks", event], json!([]))?;
            let group = Group { hooks: [HookEntry::new(form, event, on_failure)] };
            let present = entry::ours(&self.before, event).map(|(group, _)| group);
            if !present.eq([&serde_json::to_value(&group)?]) {
                self.remove_hooks(event)?;
                self.json.append(&["hooks", event], None, &group)?;
            }
        }
        Ok(())
    }

    /// The file's own prefix moves to another variable, as it is written.
    fn add_prefix(&mut self, registration: &Registration<'_>) -> anyhow::Result<()> {
        self.open(ENV, json!({}))?;
        if let Some(own) = self.variable(VARIABLE)?.filter(|_| !self.has_our_prefix()) {
            ensure!(own.get().starts_with('"'), "`env.{VARIABLE}` is not a string");
            self.json.set(ENV, REPLACED, &own)?;
        }
        self.json.set(ENV, VARIABLE, registration.prefix)?;
        match &registration.inherited {
            Some(inherited) => self.json.set(ENV, INHERITED, inherited),
            None => self.json.remove(&["env", INHERITED]),
        }
    }

    fn add_excludes(&mut self) -> anyhow::Result<()> {
        self.open(&[EXCLUDES], json!([]))?;
        for pattern in EXCLUDED {
            if !items(&self.before[EXCLUDES]).any(|present| present == pattern) {
                self.json.append(&[EXCLUDES], None, pattern)?;
            } else if !self.has_our_excludes() {
                self.found.insert(pattern.into());
            }
        }
        Ok(())
    }

    fn remove_excludes(&mut self) -> anyhow::Result<()> {
        let is_ours = |pattern: &str| EXCLUDED.contains(&pattern) && !self.found.contains(pattern);
        for (index, pattern) in
            Vec::from_iter(items(&self.before[EXCLUDES])).iter().enumerate().rev()
        {
            if pattern.as_str().is_some_and(is_ours) {
                self.json.remove(&[EXCLUDES, &index.to_string()])?;
            }
        }
        self.close(&[EXCLUDES])
    }

    fn remove(&mut self) -> anyhow::Result<()> {
        if self.has_our_excludes() {
            self.remove_excludes()?;
        }
        let events = self.before["hooks"].as_object().into_iter().flat_map(|events| events.keys());
        let has_ours = |event: &&String| entry::ours(&self.before, event).next().is_some();
        for event in Vec::from_iter(events.filter(has_ours).cloned()) {
            self.remove_hooks(&event)?;
            self.close(&["hooks", &event])?;
            self.close(&["hooks"])?;
        }
        if self.has_our_prefix() {
            match self.variable(REPLACED)? {
                Some(own) => self.json.set(ENV, VARIABLE, &own)?,
                None => self.json.remove(&["env", VARIABLE])?,
            }
        }
        for name in [REPLACED, INHERITED, FOUND] {
            self.json.remove(&["env", name])?;
        }
        if self.json.value()["env"] != self.before["env"] {
            self.close(ENV)?;
        }
        if self.json.value() != self.before && !self.found.contains(EMPTY_ROOT) {
            let was_blank = self.found.contains(BLANK_FILE);
            *self.emptiness = if was_blank { Emptiness::Blank } else { Emptiness::Missing };
        }
        Ok(())
    }

    /// Takes our hooks out of `event`, and the groups that had no other. It works from the end, so
    /// that the positions of the rest stay right.
    fn remove_hooks(&mut self, event: &str) -> anyhow::Result<()> {
        let groups = Vec::from_iter(items(&self.before["hooks"][event]));
        for (index, group) in groups.into_iter().enumerate().rev() {
            let group_path = ["hooks", event, &index.to_string()];
            let hooks_path = [&group_path[..], &["hooks"]].concat();
            for (index, hook) in Vec::from_iter(items(&group["hooks"])).iter().enumerate().rev() {
                if entry::program_of(hook).is_some() {
                    self.json.remove(&[&hooks_path[..], &[&index.to_string()]].concat())?;
                    if self.json.is_empty(&hooks_path)? {
                        self.json.remove(&group_path)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Sees to it that `path` leads to an object or a list, whichever `empty` is.
    fn open(&mut self, path: KeyPath<'_>, empty: Value) -> anyhow::Result<()> {
        if self.json.open(path, &empty)? {
            self.found.insert(path.join("."));
        }
        Ok(())
    }

    /// Removes what `open` made, once it is empty again.
    fn close(&mut self, path: KeyPath<'_>) -> anyhow::Result<()> {
        if self.json.is_empty(path)? && !self.found.contains(&path.join(".")) {
            self.json.remove(path)?;
        }
        Ok(())
    }

    fn variable(&self, name: &str) -> anyhow::Result<Option<Box<RawValue>>> {
        Ok(self.json.get(&["env", name])?.map(serde_json::from_str).transpose()?)
    }

    /// Version 0.1.0 wrote neither those nor this hook.
    fn has_our_excludes(&self) -> bool {
        entry::ours(&self.before, "ConfigChange").next().is_some()
    }

    fn has_our_prefix(&self) -> bool {
        self.before["env"][VARIABLE].as_str().is_some_and(is_hookgate)
    }
}
