//! Puts the sandbox that a policy asks for into a settings file, and takes it out again.
//!
//! The file may have settings of its own for the sandbox. So a variable in it notes what was added.

use anyhow::{Context, bail};
use hookgate::Places;
use hookgate_core::SettingsScope;
use hookgate_core::guard::sandbox::{ADDED, Destination, Sandbox, VARIABLE};
use hookgate_core::policy::Policy;
use serde_json::{Value, json};

use super::entry::items;
use crate::agent::json_text::{JsonText, KeyPath};
use crate::agent::settings::Settings;

const KEY: &str = "sandbox";

/// Brings the sandbox in `file` up to date with `policy`. Returns a sentence for each rule that it
/// does not enforce.
pub(crate) fn update(
    file: &mut Settings,
    scope: SettingsScope,
    policy: &Policy,
    places: &Places,
) -> anyhow::Result<Vec<String>> {
    remove(file)?;
    let others = others(file, scope, places);
    let Some(sandbox) = Sandbox::new(policy, places, Destination::File(scope), &others) else {
        return Ok(Vec::new());
    };
    let added = add_value(&mut file.json, &[KEY], &sandbox.settings)
        .with_context(|| format!("cannot add the sandbox to `{}`", file.path.display()))?;
    file.json.set(&["env"], VARIABLE, &sandbox.marker)?;
    file.json.set(&["env"], ADDED, &added.to_string())?;
    Ok(sandbox.gaps)
}

/// Takes out what [`update`] has added.
pub(crate) fn remove(file: &mut Settings) -> anyhow::Result<()> {
    let added = file.variable(ADDED).and_then(|json| serde_json::from_str(&json).ok());
    remove_value(&mut file.json, &[KEY], &added.unwrap_or_default())?;
    file.json.remove(&["env", VARIABLE])?;
    file.json.remove(&["env", ADDED])
}

/// The sandbox's settings in `file` and in the files that are always loaded with it.
fn others(file: &Settings, scope: SettingsScope, places: &Places) -> Vec<Value> {
    let mut others = Vec::new();
    for other in SettingsScope::BY_RANK.into_iter().rev() {
        if other == scope {
            others.push(file.value()[KEY].take());
        } else if scope == SettingsScope::Local || other == SettingsScope::Managed {
            // Claude Code skips a file that is broken, too.
            let files = other.loaded_files(places).into_iter().flat_map(|it| Settings::read(&it));
            others.extend(files.map(|settings| settings.value()[KEY].take()));
        }
    }
    others
}

/// Makes the value at `path` include `wanted`. Returns the part that was missing, or null.
fn add_value(json: &mut JsonText, path: KeyPath<'_>, wanted: &Value) -> anyhow::Result<Value> {
    let present = value_at(json, path)?;
    let [parent @ .., key] = path else { return Ok(Value::Null) };
    match (&present, wanted) {
        (Value::Null, _) => {
            json.remove(path)?;
            json.append(parent, Some(key), wanted)?;
            Ok(wanted.clone())
        }
        (Value::Object(_), Value::Object(fields)) => {
            let mut added = Value::Null;
            for (key, wanted) in fields {
                let part = add_value(json, &[path, &[key]].concat(), wanted)?;
                if !part.is_null() {
                    added[key] = part;
                }
            }
            Ok(added)
        }
        (Value::Array(present), Value::Array(wanted)) => {
            let missing = Vec::from_iter(wanted.iter().filter(|item| !present.contains(item)));
            for item in &missing {
                json.append(path, None, item)?;
            }
            Ok(if missing.is_empty() { Value::Null } else { json!(missing) })
        }
        _ if present == *wanted => Ok(Value::Null),
        _ => bail!("`{}` is {present}, and `sandbox = true` needs {wanted}", path.join(".")),
    }
}

/// Takes the parts in `added` out of the value at `path`, and the value too if that empties it.
fn remove_value(json: &mut JsonText, path: KeyPath<'_>, added: &Value) -> anyhow::Result<()> {
    let present = value_at(json, path)?;
    match added {
        Value::Null => return Ok(()),
        Value::Object(fields) => {
            for (key, added) in fields {
                remove_value(json, &[path, &[key]].concat(), added)?;
            }
        }
        Value::Array(added) => {
            for (index, item) in Vec::from_iter(items(&present)).into_iter().enumerate().rev() {
                if added.contains(item) {
                    json.remove(&[path, &[&index.to_string()]].concat())?;
                }
            }
        }
        _ => {}
    }
    if present == *added || json.is_empty(path)? {
        json.remove(path)?;
    }
    Ok(())
}

fn value_at(json: &JsonText, path: KeyPath<'_>) -> anyhow::Result<Value> {
    Ok(json.get(path)?.map(serde_json::from_str).transpose()?.unwrap_or_default())
}
