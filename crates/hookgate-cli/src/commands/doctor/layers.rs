//! The settings that are in force, as Claude Code itself reads them.

use std::path::Path;

use hookgate::Places;
use hookgate::testing::Project;
use serde_json::{Value, json};

use super::scratch::Claude;
use crate::agent::claude::prefix;
use crate::agent::claude::registration::program_of;
use crate::agent::claude::settings::{Scope, Settings};

/// Variables with which Claude Code runs no hook from a settings file.
pub(super) const OFF_SWITCHES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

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
    /// `None` for the settings that an organisation manages.
    pub(super) scope: Option<Scope>,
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
    pub(super) async fn read(places: &Places, claude: &Claude) -> anyhow::Result<Self> {
        let (scratch, mut files, mut ignored) = (Project::new()?, Vec::new(), Vec::new());
        for scope in Scope::BY_RANK {
            match Settings::read(&scope.file(places)) {
                Ok(file) => {
                    let mut copy = file.value();
                    disarm(&mut copy, &scratch.model().url());
                    scratch.write(scope.file(scratch.places()), copy.to_string())?;
                    files.push((scope, file));
                }
                Err(error) => ignored.push(format!("{error:#}")),
            }
        }
        let mut answer = claude.settings(&scratch).await?;
        let source = |name: &str| items(&answer["sources"]).find(|it| it["source"] == name);
        let mut loaded = Vec::from_iter(source("policySettings").map(|managed| Layer {
            scope: None,
            name: "the managed settings".into(),
            settings: managed["settings"].clone(),
        }));
        for (scope, file) in files {
            let (copy, name) = (scope.file(scratch.places()), format!("`{}`", file.path.display()));
            let is_here = |error: &&Value| error["file"].as_str().map(Path::new) == Some(&copy);
            let error = items(&answer["errors"]).find(is_here);
            match error.filter(|_| source(source_name(scope)).is_none()) {
                Some(error) => {
                    let [key, message] = ["path", "message"].map(|it| text(&error[it]));
                    ignored.push(format!("Claude Code ignores all of {name}: `{key}`: {message}"));
                }
                None => loaded.push(Layer { scope: Some(scope), name, settings: file.value() }),
            }
        }
        Ok(Self { loaded, ignored, understood: answer["effective"].take() })
    }

    /// The value at `pointer` that wins, and where it is set.
    pub(super) fn get(&self, pointer: &str) -> Option<(&Value, &Layer)> {
        self.loaded.iter().find_map(|layer| Some((layer.settings.pointer(pointer)?, layer)))
    }

    /// Why the scripted model cannot be used, if it cannot.
    pub(super) fn redirection(&self) -> Option<String> {
        let managed = self.loaded.iter().find(|layer| layer.scope.is_none())?;
        let name = REDIRECTIONS.iter().find(|&name| is_on(&managed.settings["env"][name]))?;
        Some(format!("the managed settings set `{name}`, so no check can use the scripted model"))
    }
}

impl Layer {
    /// hookgate's entries and what switches them off, and nothing else.
    pub(super) fn excerpt(&self) -> Value {
        let mut excerpt = json!({"hooks": {}, "env": {}});
        for event in self.settings["hooks"].as_object().into_iter().flat_map(|it| it.keys()) {
            let groups = our_hooks(&self.settings, event).map(|(group, hook)| {
                let mut group = group.clone();
                group["hooks"] = json!([hook]);
                group
            });
            excerpt["hooks"][event] = groups.collect();
        }
        for name in OFF_SWITCHES {
            self.settings["env"].get(name).inspect(|&it| excerpt["env"][name] = it.clone());
        }
        // Another prefix is not run, but it still hides one of lower rank.
        if let Some(program) = self.settings["env"][prefix::VARIABLE].as_str() {
            let ours = if prefix::is_hookgate(program) { program } else { "" };
            excerpt["env"][prefix::VARIABLE] = ours.into();
        }
        let switch = self.settings.get("disableAllHooks");
        switch.inspect(|&it| excerpt["disableAllHooks"] = it.clone());
        excerpt
    }
}

/// Each `hookgate hook` that `settings` has for `event`, after the group that it is in.
pub(super) fn our_hooks<'a>(
    settings: &'a Value,
    event: &str,
) -> impl Iterator<Item = (&'a Value, &'a Value)> + use<'a> {
    let groups = items(&settings["hooks"][event]);
    let hooks = groups.flat_map(|group| items(&group["hooks"]).map(move |hook| (group, hook)));
    hooks.filter(|(_, hook)| program_of(hook).is_some())
}

/// Whether Claude Code takes this value of a variable for a yes.
pub(super) fn is_on(value: &Value) -> bool {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_ascii_lowercase);
    !matches!(text.trim(), "" | "0" | "false" | "no" | "off" | "null")
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn source_name(scope: Scope) -> &'static str {
    match scope {
        Scope::User => "userSettings",
        Scope::Project => "projectSettings",
        Scope::Local => "localSettings",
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
