//! Puts hookgate's own entries back into the personal settings, after a call has removed them.
//!
//! Git does not have that file. Without the entries, the next session would run unguarded.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{Places, SettingsScope};

const PROGRAM: &str = "hookgate";
const VARIABLE_START: &str = "HOOKGATE_";

/// The file that holds the entries.
pub(crate) fn file(places: &Places) -> PathBuf {
    SettingsScope::Local.file(places)
}

/// Whether `path` is such a file, of any project. A call that wipes a project also changes which
/// directory counts as the project.
pub(crate) fn is_file(path: &Path) -> bool {
    path.ends_with(".claude/settings.local.json")
}

/// What the file should hold, if `new` lacks entries of hookgate's that `old` had. Other settings in
/// `new` stay as they are.
pub(crate) fn restored(old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let before = parse(old)?;
    let events = before["hooks"].as_object()?;
    if !events.values().flat_map(groups).any(is_ours) {
        return None;
    }
    let Some(after) = parse(new) else { return Some(old.to_vec()) };
    let mut mended = after.clone();
    for (event, earlier) in events {
        let mut kept: Vec<_> = groups(&after["hooks"][event]).cloned().collect();
        let ours: Vec<_> = groups(earlier).filter(|group| is_ours(group)).cloned().collect();
        if !ours.is_empty() && !kept.iter().any(is_ours) {
            kept.extend(ours);
            set(&mut mended, "hooks", event, kept.into());
        }
    }
    for (name, value) in before["env"].as_object().into_iter().flatten() {
        let is_our_variable =
            name.starts_with(VARIABLE_START) || value.as_str().is_some_and(names_program);
        if is_our_variable && after["env"][name].is_null() {
            set(&mut mended, "env", name, value.clone());
        }
    }
    if mended == after { None } else { Some(format!("{mended:#}\n").into_bytes()) }
}

fn parse(text: &[u8]) -> Option<Value> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    serde_json::from_slice(text).ok().filter(Value::is_object)
}

fn groups(event: &Value) -> impl Iterator<Item = &Value> {
    event.as_array().into_iter().flatten()
}

fn is_ours(group: &Value) -> bool {
    groups(&group["hooks"]).any(|hook| hook["command"].as_str().is_some_and(names_program))
}

fn names_program(command: &str) -> bool {
    command.split(['/', ' ', '"', '\'']).any(|word| word == PROGRAM)
}

fn set(settings: &mut Value, section: &str, key: &str, value: Value) {
    if !settings[section].is_object() {
        settings[section] = json!({});
    }
    settings[section][key] = value;
}
