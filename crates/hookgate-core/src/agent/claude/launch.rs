//! The directories and the variables that a session of Claude Code will have.

use std::ffi::{OsStr, OsString};
use std::io;

use hookgate_sdk::Object;
use hookgate_sdk::client::process::{Launch, Settings, vars_in};
use serde_json::Value;

use super::environment::SANDBOX_ADDED;
use crate::{Places, SettingsScope};

/// Variables that say where the user's policy and the trail are. No repository may move those.
const LOCATIONS: [&str; 5] =
    ["HOME", "XDG_", "HOOKGATE_", "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR"];

type Vars = Vec<(OsString, OsString)>;

pub(crate) struct Environment {
    pub(crate) places: Places,
    /// The process's variables, then those of each of the settings, from the lowest rank up.
    pub(crate) layers: Vec<Vars>,
    /// Those of the managed settings, which outrank all.
    pub(crate) managed: Vars,
    /// The value of `sandbox` in each settings file that is loaded, from the lowest rank up.
    pub(crate) sandboxes: Vec<Value>,
}

impl Environment {
    pub(crate) fn of(launch: &Launch, settings: &Settings) -> io::Result<Self> {
        // Claude Code's project is where it starts, whatever an outer session has left set.
        let process = launch.vars().into_iter().filter(|(name, _)| name != "CLAUDE_PROJECT_DIR");
        let (process, given) =
            (Vars::from_iter(process), Vars::from_iter(vars_in(&settings.merged)));
        let first = Places::in_environment(launch.directory(), process.clone())?;
        let is_restricted = launch.has("--restricted");
        let loads =
            |source| !is_restricted && launch.lists("--setting-sources", source) != Some(false);
        let (mut user, mut files, mut managed) = (Vars::new(), Vec::new(), Vars::new());
        let mut sandboxes = Vec::new();
        for file in first.claude_settings().iter() {
            let vars = Vars::from_iter(vars_in(&file.fields));
            let source = match file.scope {
                SettingsScope::User => {
                    user.clone_from(&vars);
                    "user"
                }
                SettingsScope::Project => "project",
                SettingsScope::Local => "local",
                SettingsScope::Managed => {
                    managed.extend(vars);
                    sandboxes.extend(file.fields.get::<Value>("sandbox"));
                    continue;
                }
            };
            if loads(source) {
                files.push(vars);
                sandboxes.extend(without_ours(&file.fields));
            }
        }

        let may_count = |var: &&(OsString, OsString)| !is_location(&var.0) || user.contains(var);
        let from_files = files.iter().flatten().filter(may_count);
        let vars = process.iter().chain(from_files).chain(&given).chain(&managed).cloned();
        let added: Option<Vec<String>> = settings
            .merged
            .object("permissions")
            .and_then(|table| table.get("additionalDirectories"));
        let places = Places::in_environment(launch.directory(), vars)?
            .with_added(launch.values("--add-dir").unwrap_or_default())
            .with_added(added.unwrap_or_default());
        let layers = [process].into_iter().chain(files).chain([given]).collect();
        Ok(Self { places, layers, managed, sandboxes })
    }

    /// Every value of every variable. One that is outranked can be a secret all the same.
    pub(crate) fn all_vars(&self) -> Vars {
        self.layers.iter().flatten().chain(&self.managed).cloned().collect()
    }
}

/// A file's `sandbox`, unless that is on only because `hookgate init` has switched it on.
fn without_ours(settings: &Object) -> Option<Value> {
    let added = settings.object("env").and_then(|env| env.text(SANDBOX_ADDED));
    let added = added.and_then(|json| json.parse::<Object>().ok());
    if added.is_some_and(|added| added.raw("enabled").is_some()) {
        return None;
    }
    settings.get("sandbox")
}

fn is_location(name: &OsStr) -> bool {
    LOCATIONS.iter().any(|location| name.as_encoded_bytes().starts_with(location.as_bytes()))
}
