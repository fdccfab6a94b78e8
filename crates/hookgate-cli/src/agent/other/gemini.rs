//! Gemini CLI's settings. It runs a call when its hook fails, unless the exit code is 2.

use std::path::PathBuf;

use hookgate::Places;
use hookgate_core::HookEvent;
use serde_json::{Value, json};

use super::{
    AgentSetup, Change, Registration, TIMEOUT_SECONDS, directory, refusing_on_failure, report_line,
};
use crate::agent::claude::entry::items;
use crate::agent::program::NAME;
use crate::agent::settings::Settings;

pub(super) struct Gemini;

const SETTINGS: &str = ".gemini/settings.json";

impl AgentSetup for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn user_hooks(&self, places: &Places) -> PathBuf {
        directory(places, "GEMINI_CLI_HOME", "").join(SETTINGS)
    }

    fn project_hooks(&self) -> &'static str {
        SETTINGS
    }

    fn entry(&self, event: HookEvent, command: &str) -> Value {
        let command =
            if event.must_fail_closed { refusing_on_failure(command) } else { command.into() };
        let milliseconds = TIMEOUT_SECONDS * 1000;
        json!({"hooks": [{"name": NAME, "type": "command", "command": command, "timeout": milliseconds}]})
    }

    fn apply(&self, change: Change<'_>) -> anyhow::Result<Vec<String>> {
        Ok(vec![report_line(change.hooks.save()?, &change.hooks.path)])
    }

    fn obstacle(&self, registration: &Registration<'_>) -> anyhow::Result<Option<String>> {
        let places = registration.places;
        for path in [places.start().join(SETTINGS), self.user_hooks(places)] {
            let config = Settings::read_with_comments(&path)?.value()["hooksConfig"].take();
            if config["enabled"] == false || items(&config["disabled"]).any(|name| name == NAME) {
                return Ok(Some(format!(
                    "it skips the hooks, for `hooksConfig` in `{}`",
                    path.display()
                )));
            }
        }
        Ok(None)
    }

    fn gaps(&self) -> &'static [&'static str] {
        &[
            "No hook runs in a folder that you have marked untrusted. A project's hooks run only when Gemini starts at its root, and not with `--skip-trust`.",
            "It can ask you only at a terminal on Linux. Elsewhere an ask is a refusal, which `hookgate approve` lifts.",
            "Scripts are confined only when it is started in yolo mode.",
        ]
    }
}
