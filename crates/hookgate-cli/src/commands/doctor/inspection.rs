//! The checks that only read: of the settings, the programs that they name, and the policy.

use std::env;
use std::path::{Path, PathBuf};

use hookgate::policy::{Call, Policy};
use hookgate::{Decision, Gate, Places};
use rustix::fs::{Access, access};
use serde_json::Value;

use super::layers::{Layers, OFF_SWITCHES, is_on, our_hooks};
use super::report::Outcome;
use crate::agent::claude::prefix;
use crate::agent::claude::registration::program_of;
use crate::agent::claude::settings::Settings;

const RUN_INIT: &str = "Run `hookgate init`, and restart Claude Code.";

/// The made-up secret goes in the first of these files that the policy protects.
const SECRET_FILES: [&str; 6] =
    [".env", ".env.local", ".env.production", "secrets.env", "secrets/app.env", ".netrc"];

/// What the trials need to know of the policy.
pub(super) struct Subject {
    pub(super) secret_file: &'static str,
    pub(super) masks: bool,
}

pub(super) fn version(version: &str, layers: &Layers) -> Outcome {
    let blocks = |settings| our_hooks(settings, "PreToolUse").any(|(_, hook)| blocks(hook));
    let is_dropped =
        our_hooks(&layers.understood, "PreToolUse").next().is_some() && !blocks(&layers.understood);
    if is_dropped && layers.loaded.iter().any(|layer| blocks(&layer.settings)) {
        let cause = format!(
            "Claude Code {version} is too old to fail closed: it ignores `onFailure`, so a tool \
             runs when the guard is missing or stuck"
        );
        return Outcome::failed(cause, "Upgrade it with `claude update`.");
    }
    Outcome::passed(format!("Claude Code {version} talks to the scripted model"))
}

pub(super) fn switches(layers: &Layers, places: &Places) -> Outcome {
    if !layers.ignored.is_empty() {
        return Outcome::failed(layers.ignored.join("\n"), "Mend it: no hook in it runs.");
    }
    let set_in = |pointer: &str| layers.get(pointer).filter(|it| is_on(it.0)).map(|it| it.1);
    let off = |name: &str, place: &str| {
        Outcome::failed(format!("`{name}` in {place} switches the hooks off"), "Remove it there.")
    };
    if let Some(layer) = set_in("/disableAllHooks") {
        return off("disableAllHooks", &layer.name);
    }
    let managed = set_in("/allowManagedHooksOnly").filter(|layer| layer.scope.is_none());
    if managed.is_some_and(|layer| our_hooks(&layer.settings, "PreToolUse").next().is_none()) {
        let cause = "`allowManagedHooksOnly` in the managed settings switches your hooks off";
        return Outcome::failed(cause, "Have hookgate's entries added to the managed settings.");
    }
    let is_moved = env::var_os("CLAUDE_CONFIG_DIR").is_some_and(|it| !it.is_empty());
    let state = if is_moved { places.claude_config() } else { places.home() }.join(".claude.json");
    let state = Settings::read(&state).ok();
    for name in OFF_SWITCHES {
        if let Some(state) = state.as_ref().filter(|it| is_on(&it.variable(name).into())) {
            return off(name, &format!("`{}`", state.path.display()));
        }
        if let Some(layer) = set_in(&format!("/env/{name}")) {
            return off(name, &layer.name);
        }
        if env::var(name).is_ok_and(|value| is_on(&value.into())) {
            return off(name, "the environment");
        }
    }
    Outcome::passed("nothing switches the hooks off")
}

pub(super) fn hooks(layers: &Layers, places: &Places) -> Outcome {
    let ours = |event| layers.loaded.iter().flat_map(move |it| our_hooks(&it.settings, event));
    let all = Gate::registrations().flat_map(|(event, _)| ours(event));
    let programs: Vec<_> = all.filter_map(|(_, hook)| program_of(hook)).collect();
    let Some(first) = programs.first() else {
        return Outcome::failed("no settings in force register hookgate's hooks", RUN_INIT);
    };
    if let Some(failure) = programs.iter().find_map(|program| missing(program, places)) {
        return failure;
    }
    for (event, on_failure) in Gate::registrations() {
        let gates = on_failure == hookgate::FailureMode::Closed;
        let whole: Vec<_> = ours(event).filter(|(group, hook)| is_whole(group, hook)).collect();
        let fault = match (ours(event).next(), whole.first()) {
            (None, _) => "is not registered",
            (_, None) => "is narrowed by `matcher`, `if`, `once` or `async`",
            _ if gates && !whole.iter().any(|(_, hook)| blocks(hook)) => {
                "lacks `\"onFailure\": \"block\"`"
            }
            _ => continue,
        };
        return Outcome::failed(format!("the hook for {event} {fault}"), RUN_INIT);
    }
    Outcome::passed(format!("`{first}` is registered for {} events", Gate::registrations().count()))
}

pub(super) fn filter(layers: &Layers, places: &Places) -> Outcome {
    if Policy::discover(places, None).is_ok_and(|policy| !policy.masks()) {
        return Outcome::skipped("the policy turns masking off");
    }
    let name = prefix::VARIABLE;
    let set =
        layers.get(&format!("/env/{name}")).and_then(|(it, layer)| Some((it.as_str()?, layer)));
    match set {
        None => Outcome::failed(format!("no settings in force set `{name}`"), RUN_INIT),
        Some((program, layer)) if !prefix::is_hookgate(program) => {
            Outcome::failed(format!("`{name}` in {} is not hookgate", layer.name), RUN_INIT)
        }
        Some((program, _)) => missing(program, places)
            .unwrap_or_else(|| Outcome::passed("commands start through hookgate")),
    }
}

/// A policy that cannot be loaded, or guards no file, leaves nothing to try.
pub(super) fn policy(places: &Places) -> (Outcome, Option<Subject>) {
    let policy = match Policy::discover(places, None) {
        Ok(policy) => policy,
        Err(error) => {
            let mend = "Mend it: until then every call is denied.";
            return (Outcome::failed(error.to_string(), mend), None);
        }
    };
    let is_guarded = |file: &&str| {
        let mention = format!("@{file}");
        policy.judge(&Call::prompt(&mention, places.project())).decision() > Some(Decision::Allow)
            && policy.is_secret(&places.project().join(file))
    };
    let files = policy.files().join(" and ");
    match SECRET_FILES.into_iter().find(is_guarded) {
        Some(secret_file) => {
            let detail = format!("{} rules, from {files}", policy.rule_ids().count());
            (Outcome::passed(detail), Some(Subject { secret_file, masks: policy.masks() }))
        }
        None => {
            let cause =
                format!("no rule in {files} keeps the agent from a secret file such as `.env`");
            let mend = "Add a rule with `read = [\".env\"]` and `decision = \"deny\"`.";
            (Outcome::failed(cause, mend), None)
        }
    }
}

fn blocks(hook: &Value) -> bool {
    hook["onFailure"] == "block"
}

/// Whether it is run, and waited for, on every occasion of its event.
fn is_whole(group: &Value, hook: &Value) -> bool {
    matches!(group["matcher"].as_str(), None | Some("" | "*" | ".*"))
        && ["if", "once", "async", "asyncRewake"].iter().all(|key| !is_on(&hook[key]))
}

fn missing(program: &str, places: &Places) -> Option<Outcome> {
    let located = locate(program, places);
    let search = env::var_os("PATH").unwrap_or_default();
    let runs = |file: &Path| file.is_file() && access(file, Access::EXEC_OK).is_ok();
    let found = env::split_paths(&search).any(|directory| runs(&directory.join(&located)));
    let cause = format!("the program `{program}` is missing, or may not be run");
    (!found).then(|| Outcome::failed(cause, RUN_INIT))
}

/// `program` as the user's shell would find it from the project. A bare name is left to the `PATH`.
pub(super) fn locate(program: &str, places: &Places) -> PathBuf {
    let Some((first, rest)) = program.split_once('/') else { return program.into() };
    match first.trim_matches(['$', '{', '}']) {
        "~" | "HOME" => places.home().join(rest),
        "CLAUDE_PROJECT_DIR" => places.project().join(rest),
        _ => places.project().join(program),
    }
}
