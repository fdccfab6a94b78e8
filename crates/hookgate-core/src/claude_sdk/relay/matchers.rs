//! The `hooks` of an application's `initialize`, as hooks of ours.

use std::time::Duration;

use hookgate_sdk::hook::{Group, MAX_TIMEOUT, MatcherError, likely_meant};
use hookgate_sdk::internal::{Kind, Refusal, Subject};
use hookgate_sdk::{FailureMode, Hooks, Object};

use super::application::{Callback, Caller};

/// What Claude Code gives a callback whose matcher names no time.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
const KEYS: [&str; 4] = ["matcher", "hookCallbackIds", "timeout", "onFailure"];

/// The application has registered a callback that could never fire.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HooksError {
    /// Its matcher is wrong.
    #[error(transparent)]
    Matcher(#[from] MatcherError),
    /// The name of its event has a slip in it.
    #[error("the hooks on `{0}` would never fire: write `{1}`")]
    Misspelt(String, &'static str),
    /// There is no such event.
    #[error(
        "the hooks on `{0}` would never fire: there is no such event; if it is new, upgrade hookgate"
    )]
    UnknownEvent(String),
    /// What is registered for this event is not a list of matchers.
    #[error("the hooks on `{0}` are not a list of matchers, each with a string and its callbacks")]
    Malformed(String),
}

pub(super) fn read(initialize: &Object, caller: &Caller) -> Result<Hooks, HooksError> {
    let mut hooks = Hooks::new();
    let Some(events) = initialize.object("hooks") else { return Ok(hooks) };
    for name in events.keys() {
        let (kind, malformed) = (kind(name)?, || HooksError::Malformed(name.into()));
        let matchers: Option<Vec<Object>> = events.get(name).ok_or_else(malformed)?;
        let mut position = 0;
        for matcher in matchers.unwrap_or_default() {
            let ids: Vec<String> = matcher.get("hookCallbackIds").ok_or_else(malformed)?;
            let mut group = group(kind, &matcher).ok_or_else(malformed)?;
            add_stand_ins(&mut group, initialize.object("toolAliases"));
            for id in ids {
                position += 1;
                let pattern = group.pattern.as_ref().map_or("*", |pattern| &pattern.text);
                let name = format!("{name}({pattern})#{position}");
                let callback = Callback {
                    id,
                    name: name.clone(),
                    kind,
                    is_strict: group.on_failure == FailureMode::Closed
                        && matcher.text("onFailure") != Some("continue"),
                    may_rewrite: group.unknown.is_none(),
                };
                group.functions.push((Some(name), caller.hook(callback)));
            }
            hooks.groups.push(group);
        }
    }
    Ok(hooks)
}

fn kind(name: &str) -> Result<&'static Kind, HooksError> {
    hookgate_sdk::internal::kinds().find(|kind| kind.name == name).ok_or_else(
        || match likely_meant(name, hookgate_sdk::internal::kinds().map(|kind| kind.name)) {
            Some(meant) => HooksError::Misspelt(name.into(), meant),
            None => HooksError::UnknownEvent(name.into()),
        },
    )
}

fn group(kind: &'static Kind, matcher: &Object) -> Option<Group> {
    let pattern: Option<String> =
        matcher.raw("matcher").map_or(Some(None), |_| matcher.get("matcher"))?;
    // On such an event a callback fires whatever its pattern, so the program is correct.
    let pattern = pattern.filter(|_| kind.subject != Subject::Ignored);
    let mut group = Group::new(kind, &pattern.unwrap_or_default());
    let seconds = matcher.get::<f64>("timeout").filter(|&seconds| seconds > 0.0);
    let timeout = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or(MAX_TIMEOUT);
    group.timeout = seconds.map_or(DEFAULT_TIMEOUT, timeout).min(MAX_TIMEOUT);
    if matcher.text("onFailure").is_some_and(|mode| mode != "continue")
        && kind.refusal != Refusal::Impossible
    {
        group.on_failure = FailureMode::Closed;
    }
    let others = matcher.keys().filter(|key| !KEYS.contains(key));
    let unknown = Object::from_raw(others.filter_map(|key| Some((key, matcher.raw(key)?))));
    group.unknown = Some(unknown).filter(|unknown| unknown.keys().next().is_some());
    Some(group)
}

/// A pattern for a built-in tool also matches the tool that the application has put in its place.
fn add_stand_ins(group: &mut Group, aliases: Option<&Object>) {
    let Some((pattern, aliases)) = group.pattern.as_mut().zip(aliases) else { return };
    let matched = aliases.keys().filter(|tool| pattern.matches(tool));
    pattern.stand_ins = matched.filter_map(|tool| aliases.text(tool)).map(String::from).collect();
}
