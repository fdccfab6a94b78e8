//! The checks that need no session: of the entries, their programs, the policy and the state.

use std::path::{Path, PathBuf};

use hookgate::{Decision, FailureMode, Gate, Places};
use hookgate_core::SettingsScope;
use hookgate_core::policy::{Call, Policy};
use serde_json::Value;

use super::layers::{Layer, Layers, is_on};
use super::report::Outcome;
use super::switches;
use crate::agent::claude::entry::{self, program_of};
use crate::agent::claude::prefix;
use crate::agent::program::{self, NAME, is_hookgate};

const RUN_INIT: &str = "Run `hookgate init`, and restart Claude Code.";

/// The made-up secret goes in the first of these files that the policy protects.
const SECRET_FILES: [&str; 6] =
    [".env", ".env.local", ".env.production", "secrets.env", "secrets/app.env", ".netrc"];

/// What the live checks need to know of the policy.
pub(super) struct Subject {
    pub(super) secret_file: &'static str,
    pub(super) masks: bool,
    pub(super) confines: bool,
    pub(super) sandboxes: bool,
}

pub(super) fn version(version: &str, layers: &Layers) -> Outcome {
    let blocks = |settings| entry::ours(settings, "PreToolUse").any(|(_, hook)| blocks(hook));
    let is_dropped = entry::ours(&layers.understood, "PreToolUse").next().is_some()
        && !blocks(&layers.understood);
    if is_dropped && layers.loaded.iter().any(|layer| blocks(&layer.settings)) {
        let cause = format!(
            "Claude Code {version} is too old to fail closed: it ignores `onFailure`, so a tool \
             runs when the guard is missing or stuck"
        );
        return Outcome::failed(cause, "Upgrade it with `claude update`.");
    }
    Outcome::passed(format!("Claude Code {version} talks to the scripted model"))
}

pub(super) fn hooks(layers: &Layers, places: &Places) -> Outcome {
    let is_managed = layers.managed().is_some_and(Layer::has_our_hooks);
    let in_force = if is_managed && switches::managed_only(layers, places).is_some() {
        &layers.loaded[..1]
    } else {
        &layers.loaded
    };
    let ours = |event| in_force.iter().flat_map(move |layer| entry::ours(&layer.settings, event));
    let all = Gate::registrations().flat_map(|(event, _)| ours(event));
    let programs = Vec::from_iter(all.filter_map(|(_, hook)| started_by(hook, layers, places)));
    let Some(first) = programs.first() else {
        let cause = format!(
            "no settings in force register hookgate's hooks for a Claude Code that starts in `{}`",
            places.start().display()
        );
        return Outcome::failed(cause, RUN_INIT);
    };
    if let Some(failure) = programs.iter().find_map(|program| missing(program, layers)) {
        return failure;
    }
    for (event, on_failure) in Gate::registrations() {
        let whole = Vec::from_iter(ours(event).filter(|(group, hook)| is_whole(group, hook)));
        // Of entries that are spelt alike, only the one of highest rank runs.
        let runs = |hook: &Value| {
            let is_alike = |other: &Value| ["command", "args"].map(|key| other[key] == hook[key]);
            ours(event).find(|(_, other)| is_alike(other) == [true; 2]).map(|(_, first)| first)
        };
        let is_blocking = whole.iter().filter_map(|(_, hook)| runs(hook)).any(blocks);
        let fault = match (ours(event).next(), whole.first()) {
            (None, _) => "is not registered",
            (_, None) => "is narrowed by `matcher`, `if`, `once` or `async`",
            _ if on_failure == FailureMode::Closed && !is_blocking => {
                "lacks `\"onFailure\": \"block\"`"
            }
            _ => continue,
        };
        return Outcome::failed(format!("the hook for {event} {fault}"), RUN_INIT);
    }
    let (first, events) = (first.display(), Gate::registrations().count());
    let by = if is_managed { ", by the organisation" } else { "" };
    Outcome::passed(format!("`{first}` is registered for {events} events{by}"))
}

pub(super) fn filter(layers: &Layers) -> Outcome {
    let name = prefix::VARIABLE;
    match layers.variable(name) {
        None => Outcome::failed(format!("no settings in force set `{name}`"), RUN_INIT),
        Some((program, layer)) if !is_hookgate(program) => {
            let mend = match layer.scope {
                SettingsScope::Managed => "Have your administrator run `hookgate init --managed`.",
                _ => RUN_INIT,
            };
            Outcome::failed(format!("`{name}` in {} is not hookgate", layer.name), mend)
        }
        Some((program, _)) => missing(Path::new(program), layers)
            .unwrap_or_else(|| Outcome::passed("commands start through hookgate")),
    }
}

/// Without its trail and its state, the guard refuses every call.
pub(super) fn state(places: &Places) -> Outcome {
    for directory in [places.state(), places.trail()] {
        let nearest = directory.ancestors().find(|part| part.symlink_metadata().is_ok());
        if let Err(error) = tempfile::tempfile_in(nearest.unwrap_or(directory)) {
            let cause = format!("cannot write in `{}`: {}", directory.display(), error.kind());
            return Outcome::failed(cause, "Make it writable, or move it with `XDG_STATE_HOME`.");
        }
    }
    Outcome::passed("the trail and the sessions' state can be written")
}

/// Reads every stored copy of this workspace, and tries to write one.
pub(super) fn undo(places: &Places) -> Outcome {
    if Policy::discover(places, None).is_ok_and(|policy| !policy.keeps_undo_points()) {
        return Outcome::skipped("the policy says `undo = false`");
    }
    let store = hookgate::undo::Store::new(places);
    let problems = store.problems();
    if !problems.is_empty() {
        return Outcome::failed(
            problems.join("\n"),
            "Until then, what a call destroys may be gone for good.",
        );
    }
    let usage = store.usage();
    let mut detail = format!(
        "the store can be written, and its copies are whole ({})",
        bytesize::ByteSize(usage.bytes)
    );
    if !usage.unprotected.is_empty() {
        let files = crate::ui::wording::count(usage.unprotected.len(), "file");
        detail += &format!("\n`hookgate undo` lists {files} of which it has no copy");
    }
    Outcome::passed(detail)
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
    if let Some(fault) = policy.faults().first() {
        return (Outcome::failed(fault.to_string(), "Mend it; `hookgate check` lists each."), None);
    }
    let is_guarded = |file: &&str| {
        let mention = format!("@{file}");
        policy.judge(&Call::prompt(&mention, places.project())).decision() > Some(Decision::Allow)
            && policy.is_secret(&places.project().join(file))
    };
    let files = policy.files().join(" and ");
    match SECRET_FILES.into_iter().find(is_guarded) {
        Some(secret_file) => {
            let loaded = format!("it loads, from {files}");
            let detail = [&[loaded], policy.notes()].concat().join("\n");
            let subject = Subject {
                secret_file,
                masks: policy.masks(),
                confines: policy.confines(),
                sandboxes: policy.sandboxes(),
            };
            (Outcome::passed(detail), Some(subject))
        }
        None => {
            let cause =
                format!("with {files}, no rule keeps the agent from a secret file such as `.env`");
            let mend = "Take out what loosens `secret-files`; `hookgate policy` shows where it is.";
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

fn missing(program: &Path, layers: &Layers) -> Option<Outcome> {
    let search = layers.variable("PATH").map_or_else(program::search_path, |(path, _)| path.into());
    let cause = format!("the program `{}` is missing, or may not be run", program.display());
    program::find(program, &search).is_none().then(|| Outcome::failed(cause, RUN_INIT))
}

/// The program that answers `hook`. For a plain line, that is the shell prefix.
fn started_by(hook: &Value, layers: &Layers, places: &Places) -> Option<PathBuf> {
    let program = locate(hook, places)?;
    let is_plain_line = program.as_os_str() == NAME && hook["args"].is_null();
    let prefix = layers.variable(prefix::VARIABLE).map(|(prefix, _)| prefix);
    Some(prefix.filter(|prefix| is_plain_line && is_hookgate(prefix)).map_or(program, Into::into))
}

/// The program that `hook` names, as found from the project. A bare name is left to the `PATH`.
pub(super) fn locate(hook: &Value, places: &Places) -> Option<PathBuf> {
    let program = program_of(hook)?;
    let Some((first, rest)) = program.split_once('/') else { return Some(program.into()) };
    Some(match first.trim_matches(['$', '{', '}']) {
        "~" | "HOME" if hook["args"].is_null() => places.home().join(rest),
        "CLAUDE_PROJECT_DIR" => places.start().join(rest),
        _ => places.start().join(program),
    })
}
