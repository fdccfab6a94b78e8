//! The settings that are in force, as Claude Code itself reads them.

use std::path::{Path, PathBuf};

use hookgate::Places;
use hookgate::testing::Project;
use hookgate_core::{LOCAL_FILE, PROJECT_FILE, SettingsScope};
use serde_json::Value;

use super::scratch::Claude;
use crate::agent::claude::entry::{self, items, program_of};
use crate::agent::settings::Settings;

/// Where Claude Code keeps the managed settings that a server has delivered.
const DELIVERED: &str = "remote-settings.json";

/// How the name of a setting ends if its value is a command.
const COMMAND_ENDINGS: [&str; 5] = ["command", "Command", "Helper", "Refresh", "Export"];

/// Variables that would send the checks to a real model.
const REDIRECTIONS: [&str; 8] = [
    "ANTHROPIC_BASE_URL",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_GATEWAY",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
];

pub(super) struct Layer {
    pub(super) scope: SettingsScope,
    pub(super) name: String,
    pub(super) settings: Value,
}

pub(super) struct Layers {
    /// Highest rank first.
    pub(super) loaded: Vec<Layer>,
    /// Why each other file counts for nothing.
    pub(super) ignored: Vec<String>,
    /// What Claude Code has made of them all. It drops what it does not know.
    pub(super) understood: Value,
}

impl Layers {
    /// The settings of a Claude Code that starts where this process did, if it accepts them all.
    pub(super) fn on_disk(places: &Places) -> Self {
        let (mut loaded, mut ignored) = (Vec::from_iter(delivered(places)), Vec::new());
        for (scope, path) in files(places) {
            match Settings::read(&path) {
                Ok(file) => loaded.push(Layer::new(scope, &file)),
                Err(error) => ignored.push(format!("{error:#}")),
            }
        }
        Self { loaded, ignored, understood: Value::Null }
    }

    /// The same, as `claude` takes them. It alone knows all of an organisation's sources.
    pub(super) async fn read(places: &Places, claude: &Claude) -> anyhow::Result<Self> {
        let Self { loaded: mut files, mut ignored, .. } = Self::on_disk(places);
        files.retain(|layer| layer.scope != SettingsScope::Managed);
        let scratch = Project::new()?;
        // Two files may have one scope. Claude Code is then shown the one that ranks higher.
        for layer in files.iter().rev() {
            let mut copy = layer.settings.clone();
            disarm(&mut copy, &scratch.model().url());
            scratch.write(layer.scope.file(scratch.places()), copy.to_string())?;
        }
        let mut answer = claude.settings(&scratch).await?;
        let source =
            |scope| items(&answer["sources"]).find(|source| source["source"] == source_name(scope));
        let installed = source(SettingsScope::Managed).map(|managed| Layer {
            scope: SettingsScope::Managed,
            name: "the managed settings".into(),
            settings: managed["settings"].clone(),
        });
        let mut loaded = Vec::from_iter(delivered(places).into_iter().chain(installed));
        for layer in files {
            let copy = layer.scope.file(scratch.places());
            let is_here = |error: &&Value| error["file"].as_str().map(Path::new) == Some(&copy);
            match items(&answer["errors"]).find(is_here).filter(|_| source(layer.scope).is_none()) {
                Some(error) => {
                    let [key, message] = ["path", "message"].map(|key| text(&error[key]));
                    let name = layer.name;
                    ignored.push(format!("Claude Code ignores all of {name}: `{key}`: {message}"));
                }
                None => loaded.push(layer),
            }
        }
        Ok(Self { loaded, ignored, understood: answer["effective"].take() })
    }

    /// The value at `pointer` that wins, and where it is set.
    pub(super) fn get(&self, pointer: &str) -> Option<(&Value, &Layer)> {
        self.loaded.iter().find_map(|layer| Some((layer.settings.pointer(pointer)?, layer)))
    }

    /// The value that the settings give a variable, and where.
    pub(super) fn variable(&self, name: &str) -> Option<(&str, &Layer)> {
        self.get(&format!("/env/{name}")).and_then(|(value, layer)| Some((value.as_str()?, layer)))
    }

    /// The organisation's settings. Of several sources, Claude Code uses only the first.
    pub(super) fn managed(&self) -> Option<&Layer> {
        self.loaded.first().filter(|layer| layer.scope == SettingsScope::Managed)
    }

    /// Why the scripted model cannot be used, if it cannot.
    pub(super) fn redirection(&self) -> Option<String> {
        let installed = self.loaded.iter().rfind(|layer| layer.scope == SettingsScope::Managed)?;
        let name = REDIRECTIONS.iter().find(|&name| is_on(&installed.settings["env"][name]))?;
        Some(format!("the managed settings set `{name}`, so no check can use the scripted model"))
    }
}

impl Layer {
    fn new(scope: SettingsScope, file: &Settings) -> Self {
        Self { scope, name: format!("`{}`", file.path.display()), settings: file.value() }
    }

    pub(super) fn has_our_hooks(&self) -> bool {
        entry::ours(&self.settings, "PreToolUse").next().is_some()
    }
}

/// Highest rank first.
fn files(places: &Places) -> Vec<(SettingsScope, PathBuf)> {
    let mut files = vec![
        (SettingsScope::Managed, SettingsScope::Managed.file(places)),
        (SettingsScope::Local, SettingsScope::Local.file(places)),
        (SettingsScope::Local, places.start().join(LOCAL_FILE)),
        (SettingsScope::Project, places.start().join(PROJECT_FILE)),
        (SettingsScope::User, SettingsScope::User.file(places)),
    ];
    files.dedup();
    files.retain(|(_, path)| path.exists());
    files
}

/// A scratch home has no account, so these are read from where Claude Code last stored them.
fn delivered(places: &Places) -> Option<Layer> {
    let file = Settings::read(&places.claude_config().join(DELIVERED)).ok()?;
    let layer = Layer::new(SettingsScope::Managed, &file);
    layer.settings.as_object().is_some_and(|settings| !settings.is_empty()).then_some(layer)
}

/// Whether Claude Code takes this value of a variable for a yes.
pub(super) fn is_on(value: &Value) -> bool {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_ascii_lowercase);
    !matches!(text.trim(), "" | "0" | "false" | "no" | "off" | "null")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn source_name(scope: SettingsScope) -> &'static str {
    match scope {
        SettingsScope::User => "userSettings",
        SettingsScope::Project => "projectSettings",
        SettingsScope::Local => "localSettings",
        SettingsScope::Managed => "policySettings",
    }
}

/// Leaves the settings as valid or invalid as they were, with nothing to run, fetch or give away.
fn disarm(value: &mut Value, harmless_url: &str) {
    let is_ours = program_of(value).is_some();
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| disarm(item, harmless_url)),
        Value::Object(fields) if !is_ours => {
            for (key, value) in fields {
                match (key.as_str(), &mut *value) {
                    ("env" | "headers" | "enabledPlugins", Value::Object(all)) => all.clear(),
                    ("url", Value::String(url)) => *url = harmless_url.into(),
                    (key, Value::String(command))
                        if COMMAND_ENDINGS.iter().any(|ending| key.ends_with(ending)) =>
                    {
                        *command = "true".into();
                    }
                    _ => disarm(value, harmless_url),
                }
            }
        }
        _ => {}
    }
}
