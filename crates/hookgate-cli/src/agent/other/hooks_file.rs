//! Puts hookgate's entries into an agent's file of hooks, and takes them out again.

use anyhow::Context;
use hookgate_core::HookEvent;
use serde_json::{Value, json};

use super::{Notes, Registration};
use crate::agent::claude::entry::items;
use crate::agent::json_text::KeyPath;
use crate::agent::program::is_hookgate;
use crate::agent::settings::{Emptiness, Settings};

/// The words in [`Notes`] for a file that was blank, and for one that held `{}`.
const BLANK_FILE: &str = "file";
const EMPTY_ROOT: &str = "root";

/// The entry for each event, for a hookgate that is started as `program`.
pub(crate) fn entries(
    registration: &Registration<'_>,
    program: &str,
) -> anyhow::Result<Vec<(&'static str, Value)>> {
    let agent = registration.agent;
    let scope = if registration.is_users { " --user" } else { "" };
    let command = format!("{} hook --agent {}{scope}", shlex::try_quote(program)?, agent.name());
    let events = HookEvent::all_of(agent.name()).into_iter();
    Ok(events.map(|event| (event.name, agent.entry(event, &command))).collect())
}

/// The hookgate that the entries in `settings` start, if it has any.
pub(crate) fn program_in(settings: &Value) -> Option<String> {
    let lists = settings["hooks"].as_object().into_iter().flat_map(|events| events.values());
    let entries = lists.flat_map(items);
    entries.flat_map(|entry| items(&entry["hooks"]).chain([entry])).find_map(program_of)
}

/// The program of `hook`, if it is a `hookgate hook --agent`.
pub(super) fn program_of(hook: &Value) -> Option<String> {
    let words = shlex::split(hook["command"].as_str()?)?;
    let call = words.windows(3).find(|words| words[1..] == ["hook", "--agent"])?;
    Some(call[0].clone()).filter(|program| is_hookgate(program))
}

/// Adds the entries, in place of any older ones.
pub(crate) fn add(
    file: &mut Settings,
    registration: &Registration<'_>,
    program: &str,
    notes: &mut Notes,
) -> anyhow::Result<()> {
    let mut edit = || {
        if file.json.is_empty(&[])? {
            notes.found_empty.extend(match file.emptiness {
                Emptiness::Missing => None,
                Emptiness::Blank => Some(BLANK_FILE.into()),
                Emptiness::Braces => Some(EMPTY_ROOT.into()),
            });
        }
        if let Some(version) = registration.agent.file_version() {
            file.json.set(&[], "version", &version)?;
        }
        open(file, &["hooks"], json!({}), notes)?;
        for (event, entry) in entries(registration, program)? {
            open(file, &["hooks", event], json!([]), notes)?;
            if !items(&file.value()["hooks"][event]).any(|present| *present == entry) {
                remove_from_list(file, &["hooks", event])?;
                file.json.append(&["hooks", event], None, &entry)?;
            }
        }
        anyhow::Ok(())
    };
    edit().with_context(|| format!("cannot add to `{}`", registration.file().display()))
}

/// Takes the entries out, and whatever was made to hold them.
pub(crate) fn remove(
    file: &mut Settings,
    registration: &Registration<'_>,
    notes: &mut Notes,
) -> anyhow::Result<()> {
    let before = file.value();
    let found_empty = std::mem::take(&mut notes.found_empty);
    let close = |file: &mut Settings, path: KeyPath<'_>| {
        if file.json.is_empty(path)? && !found_empty.contains(&path.join(".")) {
            file.json.remove(path)?;
        }
        anyhow::Ok(())
    };
    for event in before["hooks"].as_object().into_iter().flat_map(|events| events.keys()) {
        if remove_from_list(file, &["hooks", event])? {
            close(file, &["hooks", event])?;
            close(file, &["hooks"])?;
        }
    }
    if file.value() == before {
        return Ok(());
    }
    if registration.agent.file_version().is_some_and(|it| file.value() == json!({"version": it})) {
        file.json.remove(&["version"])?;
    }
    if found_empty.contains(BLANK_FILE) {
        file.emptiness = Emptiness::Blank;
    } else if !found_empty.contains(EMPTY_ROOT) {
        file.emptiness = Emptiness::Missing;
    }
    Ok(())
}

/// Takes our hooks out of the list at `path`, and out of the groups in it. Says whether it had any.
fn remove_from_list(file: &mut Settings, path: KeyPath<'_>) -> anyhow::Result<bool> {
    let list = file.value().pointer(&format!("/{}", path.join("/"))).cloned().unwrap_or_default();
    let mut had_ours = false;
    // From the end, so that the positions of the rest stay right.
    for (index, item) in Vec::from_iter(items(&list)).into_iter().enumerate().rev() {
        let index = index.to_string();
        let item_path = [path, &[&index]].concat();
        let group_path = [&item_path[..], &["hooks"]].concat();
        let was_in_group = remove_from_list(file, &group_path)?;
        let is_ours = program_of(item).is_some();
        if is_ours || (was_in_group && file.json.is_empty(&group_path)?) {
            file.json.remove(&item_path)?;
        }
        had_ours |= is_ours || was_in_group;
    }
    Ok(had_ours)
}

/// Sees to it that `path` leads to an object or a list, whichever `empty` is.
fn open(
    file: &mut Settings,
    path: KeyPath<'_>,
    empty: Value,
    notes: &mut Notes,
) -> anyhow::Result<()> {
    if file.json.open(path, &empty)? {
        notes.found_empty.insert(path.join("."));
    }
    Ok(())
}
