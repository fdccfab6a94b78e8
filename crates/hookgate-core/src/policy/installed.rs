//! The files that `hookgate init` puts into a project.
//!
//! Until they are committed, `git clean` removes them. That is no loss of the user's, and the guard
//! puts its entries back afterwards, so such a call is judged by the user's own files alone.

use std::path::Path;

use hookgate_effects::{InstalledFile, small_text};
use serde_json::Value;

use super::is_unedited_starter;
use crate::places::{LOCAL_FILE, POLICY_FILE, PROJECT_FILE};

/// What `file` is to the guard. An edited policy is not among its files: without that, the user's
/// own rules would be gone.
pub(super) fn installed_file(file: &Path) -> Option<InstalledFile> {
    if file.ends_with(POLICY_FILE) {
        let is_unedited = is_unedited_starter(&small_text(file)?);
        return if is_unedited { Some(InstalledFile::Unedited) } else { None };
    }
    if !file.ends_with(PROJECT_FILE) && !file.ends_with(LOCAL_FILE) {
        return None;
    }
    let settings: Value = serde_json::from_str(&small_text(file)?).ok()?;
    let is_all_ours = settings.as_object()?.iter().all(|(key, value)| is_ours(key, value));
    Some(if is_all_ours { InstalledFile::Unedited } else { InstalledFile::Shared })
}

/// Whether `init` wrote all of this top-level setting.
fn is_ours(key: &str, value: &Value) -> bool {
    let names_us = |value: &Value| value.as_str().is_some_and(|text| text.contains("hookgate"));
    match key {
        "hooks" => {
            let mut hooks = members(value).flat_map(members).flat_map(|it| members(&it["hooks"]));
            hooks.all(|hook| names_us(&hook["command"]))
        }
        "env" => members(value).all(names_us),
        "claudeMdExcludes" => {
            members(value).all(|it| it.as_str().is_some_and(|glob| glob.starts_with("**/.env")))
        }
        _ => false,
    }
}

/// The items of a list, or the values of an object.
fn members(value: &Value) -> impl Iterator<Item = &Value> {
    let values = value.as_object().into_iter().flat_map(|object| object.values());
    value.as_array().into_iter().flatten().chain(values)
}
