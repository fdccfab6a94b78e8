//! The settings and variables with which Claude Code runs no hooks, or only an organisation's.

use std::env;

use hookgate::Places;
use hookgate_core::SettingsScope;

use super::layers::{Layer, Layers, is_on};
use super::report::Outcome;
use crate::agent::claude::entry::items;
use crate::agent::settings::Settings;

/// Variables with which no hook from a settings file runs.
pub(super) const VARIABLES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

/// The variable with which only the managed settings are read.
const RESTRICTED: &str = "CLAUDE_CODE_RESTRICTED";

pub(super) const DISABLE_ALL: &str = "disableAllHooks";

const REMOVE: &str = "Remove it there.";

/// A switch that is on.
pub(super) struct Switch {
    name: &'static str,
    place: String,
    mend: &'static str,
}

impl Switch {
    fn failure(self) -> Outcome {
        let Self { name, place, mend } = self;
        Outcome::failed(format!("`{name}` in {place} switches the hooks off"), mend)
    }
}

pub(super) fn check(layers: &Layers, places: &Places) -> Outcome {
    let is_managed = layers.managed().is_some_and(Layer::has_our_hooks);
    if !layers.ignored.is_empty() && !is_managed {
        return Outcome::failed(layers.ignored.join("\n"), "Mend it: no hook in it runs.");
    }
    let all = disable_all(layers).filter(|layer| layer.scope == SettingsScope::Managed);
    let all =
        all.map(|layer| Switch { name: DISABLE_ALL, place: layer.name.clone(), mend: REMOVE });
    let all = all.or_else(|| VARIABLES.into_iter().find_map(|name| variable(name, layers, places)));
    match all.or_else(|| managed_only(layers, places).filter(|_| !is_managed)) {
        Some(switch) => switch.failure(),
        None if is_managed => Outcome::passed("nothing switches the organisation's hooks off"),
        None => Outcome::passed("nothing switches the hooks off"),
    }
}

/// What switches off all hooks but the organisation's, if anything does.
pub(super) fn managed_only(layers: &Layers, places: &Places) -> Option<Switch> {
    if let Some(layer) = disable_all(layers) {
        return Some(Switch { name: DISABLE_ALL, place: layer.name.clone(), mend: REMOVE });
    }
    let locked = layers.managed().and_then(|layer| {
        let [only, strict] = ["allowManagedHooksOnly", "strictPluginOnlyCustomization"];
        let parts = &layer.settings[strict];
        let is_strict = parts == true || items(parts).any(|part| part == "hooks");
        let name = is_on(&layer.settings[only]).then_some(only).or(is_strict.then_some(strict))?;
        let mend = "Have your administrator run `hookgate init --managed`.";
        Some(Switch { name, place: layer.name.clone(), mend })
    });
    locked.or_else(|| variable(RESTRICTED, layers, places))
}

fn disable_all(layers: &Layers) -> Option<&Layer> {
    let (value, layer) = layers.get(&format!("/{DISABLE_ALL}"))?;
    is_on(value).then_some(layer)
}

/// Looks in Claude Code's own state file, in the settings and in this process's environment.
fn variable(name: &'static str, layers: &Layers, places: &Places) -> Option<Switch> {
    let is_moved = env::var_os("CLAUDE_CONFIG_DIR").is_some_and(|path| !path.is_empty());
    let state = if is_moved { places.claude_config() } else { places.home() }.join(".claude.json");
    let place = if Settings::read(&state).is_ok_and(|state| is_on(&state.value()["env"][name])) {
        format!("`{}`", state.display())
    } else if let Some((_, layer)) =
        layers.get(&format!("/env/{name}")).filter(|(value, _)| is_on(value))
    {
        layer.name.clone()
    } else {
        env::var(name).is_ok_and(|value| is_on(&value.into())).then(|| "the environment".into())?
    };
    Some(Switch { name, place, mend: REMOVE })
}
