//! Codex's settings. Without a word, it skips a hook that the user has not trusted, and the hooks
//! of a project that they have not trusted. So `init` records both kinds of trust.

mod config;
mod listing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use config::Config;
use hookgate::Places;
use hookgate_core::{HookEvent, wrapper_commands};
use listing::ListedHook;
use serde_json::{Value, json};

use super::{AgentSetup, Change, Registration, TIMEOUT_SECONDS, directory, notes, report_line};
use crate::agent::settings;

pub(super) struct Codex;

impl AgentSetup for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn user_hooks(&self, places: &Places) -> PathBuf {
        home(places).join("hooks.json")
    }

    fn project_hooks(&self) -> &'static str {
        ".codex/hooks.json"
    }

    fn entry(&self, event: HookEvent, command: &str) -> Value {
        let mut hook = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS});
        if event.must_fail_closed {
            hook["onFailure"] = "block".into();
        }
        json!({"hooks": [hook]})
    }

    fn apply(&self, change: Change<'_>) -> anyhow::Result<Vec<String>> {
        let Change { registration, hooks, hookgate, notes } = change;
        let (places, project) = (registration.places, registration.places.repository());
        let mut config = Config::read(&home(places).join("config.toml"))?;
        let mut trust = "hookgate's hooks";
        if hookgate.is_some() && !registration.is_users {
            let level = config.trust_level(project);
            ensure!(
                level.is_none_or(|level| level == "trusted"),
                "you have told Codex not to trust this project, so it would skip these hooks; use `--user`"
            );
            if level.is_none() {
                config.trust_project(project)?;
                notes.has_added_trust = true;
                trust = "this project and hookgate's hooks";
            }
        }
        // Codex lists a project's hooks only once it trusts the project.
        config.save()?;
        let before = listing::hooks_in(registration)?;
        let mut report = vec![report_line(hooks.save()?, &hooks.path)];
        follow_hooks(&mut config, &before, &listing::hooks_in(registration)?)?;
        if hookgate.is_none() && std::mem::take(&mut notes.has_added_trust) {
            config.forget_project(project);
        }
        config.save()?;
        if config.is_changed() {
            let line = report_line("updated", &config.path);
            report.push(match hookgate {
                Some(_) => format!("{line}, so that Codex trusts {trust}"),
                None => line,
            });
        }
        report.extend(update_rule(registration, hookgate)?);
        Ok(report)
    }

    fn obstacle(&self, registration: &Registration<'_>) -> anyhow::Result<Option<String>> {
        if registration.agent_program.is_none() {
            return Ok(Some(
                "`codex` is not on the PATH, so it could not be told to trust the hooks".into(),
            ));
        }
        let mut ours = listing::hooks_in(registration)?;
        ours.retain(ListedHook::is_ours);
        Ok(if ours.is_empty() {
            Some(
                "it skips the hooks: it does not trust this project, or has `hooks = false`".into(),
            )
        } else if ours.iter().any(|hook| !hook.runs()) {
            Some("it skips the hooks: they are switched off, or have changed since they were trusted".into())
        } else {
            None
        })
    }

    fn gaps(&self) -> &'static [&'static str] {
        &[
            "It cannot ask you. An ask is a refusal, which `hookgate approve` lifts.",
            "An MCP server's error reaches the model unmasked, and web searches are not judged: it has no hook for either.",
            "A secret that you paste into a prompt is sent.",
            "The model cannot type into a running command, and commands lack your shell's aliases and functions.",
            "If you edit hookgate's hooks, it skips them without a word. `hookgate doctor --agent codex` finds that out.",
        ]
    }
}

fn home(places: &Places) -> PathBuf {
    directory(places, "CODEX_HOME", ".codex")
}

/// Trusts our hooks among those that a file has `after` an edit. Codex keeps its trust by a hook's
/// position, so that of the user's own hooks has to move with them.
fn follow_hooks(
    config: &mut Config,
    before: &[ListedHook],
    after: &[ListedHook],
) -> anyhow::Result<()> {
    let is_in = |hooks: &[ListedHook], hook: &ListedHook| {
        hooks.iter().any(|it| it.key == hook.key && it.current_hash == hook.current_hash)
    };
    let mut moved = BTreeMap::new();
    for hook in before.iter().filter(|hook| !is_in(after, hook)) {
        moved.insert(&hook.current_hash, config.take_hook_state(&hook.key));
    }
    for hook in after {
        if hook.is_ours() {
            config.trust_hook(&hook.key, &hook.current_hash)?;
        } else if let Some(Some(state)) = moved.remove(&hook.current_hash) {
            config.put_hook_state(&hook.key, state)?;
        }
    }
    Ok(())
}

/// Writes or deletes the rules that allow hookgate's wrapper. Codex then judges a wrapped command by
/// the part after the wrapper alone, so the user's own rules hold as they did.
fn update_rule(
    registration: &Registration<'_>,
    hookgate: Option<&Path>,
) -> anyhow::Result<Option<String>> {
    let name = format!("rules/hookgate-{}.rules", notes::name_of(registration));
    let path = home(registration.places).join(name);
    let old = std::fs::read_to_string(&path).ok();
    let Some(hookgate) = hookgate else {
        if old.is_none() {
            return Ok(None);
        }
        settings::remove(&path)?;
        return Ok(Some(report_line("removed", &path)));
    };
    let mut text =
        "# From `hookgate init`. Your own rules still judge what follows these.\n".to_owned();
    for words in wrapper_commands(&hookgate.to_string_lossy()) {
        text += &format!("prefix_rule(pattern = {}, decision = \"allow\")\n", json!(words));
    }
    let verb = match old {
        Some(old) if old == text => return Ok(None),
        Some(_) => "updated",
        None => "created",
    };
    settings::replace(&path, text)?;
    Ok(Some(report_line(verb, &path)))
}
