//! hookgate's entries in a settings file: its hooks and its shell prefix.

use anyhow::Context;
use hookgate::Gate;
use serde_json::Value;

use super::document::{Fields, Node};
use super::prefix::{self, INHERITED, REPLACED, VARIABLE};
use super::settings::Settings;

/// How long Claude Code waits for a hook. The first search of a very large project takes seconds.
const TIMEOUT_SECONDS: u32 = 60;

pub(crate) fn command(program: &str) -> anyhow::Result<String> {
    Ok(format!("{} hook", shlex::try_quote(program)?))
}

/// The program of `hook`, if it is a `hookgate hook` command.
pub(crate) fn program_of(hook: &Value) -> Option<String> {
    let [program, command] = shlex::split(hook["command"].as_str()?)?.try_into().ok()?;
    (prefix::is_hookgate(&program) && command == "hook").then_some(program)
}

/// Registers `program hook` once for each event, in place of any older registration.
pub(crate) fn add_hooks(settings: &mut Settings, program: &str) -> anyhow::Result<()> {
    let command = command(program)?;
    let events = object(&mut settings.fields, "hooks")?;
    for (event, on_failure) in Gate::registrations() {
        let gates = on_failure == hookgate::FailureMode::Closed;
        let fields =
            [("type", "command"), ("command", &command)].map(|(key, it)| (key, Node::scalar(it)));
        // Elsewhere a block would end the turn, or keep the agent from stopping.
        let on_failure = gates.then(|| ("onFailure", Node::scalar("block")));
        let timeout = ("timeout", Node::scalar(TIMEOUT_SECONDS));
        let hook = Node::with_fields(fields.into_iter().chain([timeout]).chain(on_failure));
        let group = Node::with_fields([("hooks", Node::Array(vec![hook]))]);

        let groups = events.entry(event.into()).or_insert(Node::Array(Vec::new())).items();
        let groups = groups.with_context(|| format!("`hooks.{event}` is not a list"))?;
        let place = groups.iter().position(|it| has_ours(&it.value()));
        remove_from(groups);
        groups.insert(place.unwrap_or(groups.len()), group);
    }
    Ok(())
}

pub(crate) fn remove_hooks(settings: &mut Settings) {
    prune(&mut settings.fields, "hooks", |events| {
        let before = Node::Object(events.clone()).value();
        events.retain(|event, groups| {
            let is_ours = before[event].as_array().is_some_and(|it| it.iter().any(has_ours));
            !is_ours
                || groups.items().is_some_and(|groups| {
                    remove_from(groups);
                    !groups.is_empty()
                })
        });
    });
}

fn has_ours(group: &Value) -> bool {
    group["hooks"].as_array().is_some_and(|hooks| hooks.iter().any(|it| program_of(it).is_some()))
}

/// Takes our hook out of each group, and drops the groups that had no other.
fn remove_from(groups: &mut Vec<Node>) {
    groups.retain_mut(|group| {
        if !has_ours(&group.value()) {
            return true;
        }
        let hooks = group.fields().and_then(|group| group.get_mut("hooks")?.items());
        hooks.is_some_and(|hooks| {
            hooks.retain(|hook| program_of(&hook.value()).is_none());
            !hooks.is_empty()
        })
    });
}

/// Makes `program` the prefix. The file's own prefix, or else an `inherited` one, is kept.
pub(crate) fn add_prefix(
    settings: &mut Settings,
    program: &str,
    inherited: Option<String>,
) -> anyhow::Result<()> {
    let own = settings.variable(VARIABLE).filter(|it| prefix::is_own(it));
    let env = object(&mut settings.fields, "env")?;
    env.insert(VARIABLE.into(), Node::scalar(program));
    if let Some(own) = own {
        env.insert(REPLACED.into(), Node::scalar(own));
    }
    if let Some(inherited) = inherited.filter(|_| !env.contains_key(REPLACED)) {
        env.insert(INHERITED.into(), Node::scalar(inherited));
    }
    Ok(())
}

pub(crate) fn remove_prefix(settings: &mut Settings) {
    let is_ours = settings.variable(VARIABLE).is_some_and(|it| prefix::is_hookgate(&it));
    prune(&mut settings.fields, "env", |env| {
        env.shift_remove(INHERITED);
        match env.shift_remove(REPLACED) {
            Some(own) if is_ours => drop(env.insert(VARIABLE.into(), own)),
            None if is_ours => drop(env.shift_remove(VARIABLE)),
            _ => {}
        }
    });
}

/// The object `key`, which is added if it is missing.
fn object<'a>(fields: &'a mut Fields, key: &str) -> anyhow::Result<&'a mut Fields> {
    let node = fields.entry(key.into()).or_insert(Node::Object(Fields::new()));
    node.fields().with_context(|| format!("`{key}` is not an object"))
}

/// Lets `remove` take our entries out of the object `key`, and drops it if that empties it.
fn prune(fields: &mut Fields, key: &str, remove: impl FnOnce(&mut Fields)) {
    let Some(object) = fields.get_mut(key).and_then(Node::fields) else { return };
    let was_empty = object.is_empty();
    remove(object);
    if object.is_empty() && !was_empty {
        fields.shift_remove(key);
    }
}
