//! Copilot CLI's settings. It runs a call when its hook hangs, and sends the output when its hook
//! fails in any way. It skips a project's hooks without a word until the folder is trusted.

use std::path::PathBuf;

use hookgate::Places;
use hookgate_core::{HookEvent, PROJECT_FILE};
use serde_json::{Value, json};

use super::{
    AgentSetup, Change, FAILURE, Registration, TIMEOUT_SECONDS, directory, refusing_on_failure,
    report_line, within_time,
};
use crate::agent::claude::entry::{self, items};
use crate::agent::program::{NAME, find, search_path};
use crate::agent::settings::{Emptiness, Settings};

pub(super) struct Copilot;

const TRUSTED: &str = "trustedFolders";

impl AgentSetup for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn user_hooks(&self, places: &Places) -> PathBuf {
        home(places).join("hooks/hookgate.json")
    }

    fn project_hooks(&self) -> &'static str {
        ".github/hooks/hookgate.json"
    }

    fn file_version(&self) -> Option<u32> {
        Some(1)
    }

    fn entry(&self, event: HookEvent, command: &str) -> Value {
        let withheld =
            json!({"decision": "block", "reason": format!("[output withheld] {FAILURE}")});
        let command = if event.has_output {
            format!("{} || echo '{withheld}'", within_time(command))
        } else if event.must_fail_closed {
            refusing_on_failure(command)
        } else {
            command.into()
        };
        json!({"type": "command", "command": command, "timeoutSec": TIMEOUT_SECONDS})
    }

    fn apply(&self, change: Change<'_>) -> anyhow::Result<Vec<String>> {
        let places = change.registration.places;
        let mut config = config(places)?;
        let project = json!(places.project().to_string_lossy());
        let mut trust_verb = None;
        if change.hookgate.is_some()
            && !change.registration.is_users
            && !is_trusted(&config, places)
        {
            config.json.open(&[TRUSTED], &json!([]))?;
            config.json.append(&[TRUSTED], None, &project)?;
            change.notes.has_added_trust = true;
            trust_verb = Some("trusts");
        } else if change.hookgate.is_none() && std::mem::take(&mut change.notes.has_added_trust) {
            if let Some(index) = items(&config.value()[TRUSTED]).position(|it| *it == project) {
                config.json.remove(&[TRUSTED, &index.to_string()])?;
            }
            if config.json.is_empty(&[TRUSTED])? {
                config.json.remove(&[TRUSTED])?;
            }
            config.emptiness = Emptiness::Missing;
            trust_verb = Some("no longer trusts");
        }
        let mut report = vec![report_line(change.hooks.save()?, &change.hooks.path)];
        if let Some(verb) = trust_verb {
            let line = report_line(config.save()?, &config.path);
            report.push(format!("{line}, so that Copilot CLI {verb} this project"));
        }
        Ok(report)
    }

    fn obstacle(&self, registration: &Registration<'_>) -> anyhow::Result<Option<String>> {
        let places = registration.places;
        if !registration.is_users && !is_trusted(&config(places)?, places) {
            return Ok(Some("it skips the hooks, since it does not trust this project".into()));
        }
        let of_project = ["settings.json", "settings.local.json"]
            .map(|name| places.project().join(".github/copilot").join(name));
        for path in of_project.into_iter().chain([home(places).join("settings.json")]) {
            if Settings::read_with_comments(&path)?.value()["disableAllHooks"] == true {
                return Ok(Some(format!(
                    "it skips the hooks, for `disableAllHooks` in `{}`",
                    path.display()
                )));
            }
        }
        let of_claude = Settings::read_with_comments(&places.project().join(PROJECT_FILE))?.value();
        let needs_path = entry::ours(&of_claude, "PreToolUse").next().is_some();
        if needs_path && find(NAME.as_ref(), &search_path()).is_none() {
            let cause = "it refuses every call until hookgate is on the PATH, since it also runs this \
                         project's hooks for Claude Code";
            return Ok(Some(cause.into()));
        }
        Ok(None)
    }

    fn gaps(&self) -> &'static [&'static str] {
        &[
            "An MCP server's error reaches the model unmasked, since no hook can replace it.",
            "It can ask you only at a terminal on Linux. Elsewhere an ask is a refusal, which `hookgate approve` lifts.",
            "Scripts are confined only with `--allow-all`, or with `--allow-all-tools` and hookgate on the PATH.",
        ]
    }
}

fn home(places: &Places) -> PathBuf {
    directory(places, "COPILOT_HOME", ".copilot")
}

fn config(places: &Places) -> anyhow::Result<Settings> {
    Settings::read_with_comments(&home(places).join("config.json"))
}

fn is_trusted(config: &Settings, places: &Places) -> bool {
    let config = config.value();
    let mut folders = items(&config[TRUSTED]).filter_map(Value::as_str);
    folders.any(|folder| places.project().starts_with(folder))
}
