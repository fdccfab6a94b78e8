//! Reads what an application's callback answers, and names what Claude Code would ignore in it.

use std::time::Duration;

use hookgate_sdk::event::{Answer, Input, ToolRequest};
use hookgate_sdk::hook::likely_meant;
use hookgate_sdk::internal::{Kind, Refusal, Replacement, Subject};
use hookgate_sdk::{Decision, Object};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

const SPECIFIC: &str = "hookSpecificOutput";
/// The keys that do something, at the top and in [`SPECIFIC`], and in a decision on a permission.
const TOP_KEYS: [&str; 7] =
    ["async", "continue", "decision", SPECIFIC, "stopReason", "suppressOutput", "systemMessage"];
const SPECIFIC_KEYS: [&str; 7] = [
    "additionalContext",
    "hookEventName",
    "permissionDecision",
    "permissionDecisionReason",
    "updatedInput",
    "updatedMCPToolOutput",
    "updatedToolOutput",
];
const BEHAVIOR_KEYS: [&str; 2] = ["behavior", "interrupt"];
/// Claude Code's own limit for work in the background.
const DEFAULT_ASYNC_MS: u64 = 15_000;

/// Each message follows the name of the callback.
#[derive(Debug, thiserror::Error)]
pub(super) enum Mistake {
    #[error("returned nothing, or no object; for no opinion, return {{}}")]
    Nothing,
    #[error("gave a `{0}` that is not {1}")]
    Value(&'static str, &'static str),
    #[error("did not set `hookEventName` in `{SPECIFIC}` to `{0}`")]
    EventName(&'static str),
    #[error("wrote `{0}`, which Claude Code ignores; write `{1}`")]
    Misspelt(String, &'static str),
    #[error("put `{0}` at the top, where Claude Code ignores it; it belongs in `{SPECIFIC}`")]
    AtTop(&'static str),
    #[error("gave `{0}` in a place where Claude Code ignores it for this event and tool")]
    Misplaced(&'static str),
    #[error("gave `async` beside an answer, which Claude Code then ignores")]
    Async,
    #[error(
        "rewrites, which under a matcher with keys that hookgate does not know cannot be judged"
    )]
    Unjoined,
}

/// An object, and the keys that have been read from it.
struct Fields<'a> {
    object: &'a Object,
    read: Vec<&'static str>,
}

pub(super) fn of_hook(
    kind: &'static Kind,
    input: &Input,
    body: Option<&Object>,
) -> Result<Answer, Mistake> {
    let (mut top, mut answer) = (Fields::of(body.ok_or(Mistake::Nothing)?), Answer::new(kind));
    if top.flag("async")? == Some(true) {
        let timeout =
            top.take("asyncTimeout", "a number")?.map_or(DEFAULT_ASYNC_MS, |ms: f64| ms as u64);
        answer.async_timeout = Some(Duration::from_millis(timeout));
        answer.unknown = top.rest(&SPECIFIC_KEYS).map_err(|_| Mistake::Async)?;
        return Ok(answer);
    }
    let stop_reason = top.text("stopReason")?;
    if top.flag("continue")? == Some(false) {
        answer.stop = Some(stop_reason.unwrap_or_else(|| "a hook stopped the turn".into()));
    }
    answer.system_message = top.text("systemMessage")?;
    answer.suppress_output = top.flag("suppressOutput")? == Some(true);
    answer.reason = top.text("reason")?;
    answer.decision = match top.text("decision")?.as_deref() {
        Some("block") => Some(Decision::Deny),
        Some("approve") => (kind.refusal == Refusal::Permission).then_some(Decision::Allow),
        Some(_) => return Err(Mistake::Value("decision", "`approve` or `block`")),
        None => None,
    };
    let specific = top.take::<Object>(SPECIFIC, "an object")?;
    answer.unknown = top.rest(&SPECIFIC_KEYS)?;
    if let Some(specific) = specific {
        let mut unknown = read_specific(&mut answer, input, Fields::of(&specific))?;
        if !unknown.is_empty() {
            unknown.insert("hookEventName".into(), kind.name.into());
            answer.unknown.insert(SPECIFIC.into(), unknown.into());
        }
    }
    Ok(answer)
}

pub(super) fn of_can_use_tool(body: Option<&Object>) -> Result<Answer, Mistake> {
    let mut answer = Answer::new(ToolRequest::KIND);
    answer.unknown = read_behavior(&mut answer, Fields::of(body.ok_or(Mistake::Nothing)?))?;
    Ok(answer)
}

fn read_specific(
    answer: &mut Answer,
    input: &Input,
    mut fields: Fields<'_>,
) -> Result<Map<String, Value>, Mistake> {
    let (kind, mut of_decision) = (answer.kind, Map::new());
    let names_event = fields.text("hookEventName")?.as_deref() == Some(kind.name);
    answer.context.extend(fields.text("additionalContext")?);
    match kind.refusal {
        Refusal::Permission => {
            let decision =
                fields.take("permissionDecision", "`allow`, `ask`, `defer` or `deny`")?;
            answer.decision = answer.decision.max(decision);
            answer.reason = fields.text("permissionDecisionReason")?.or(answer.reason.take());
            if kind.subject == Subject::Tool {
                answer.input = fields.take("updatedInput", "an object")?;
            }
        }
        Refusal::Withhold => {
            let is_mcp = input.tool_name().is_some_and(|tool| tool.starts_with("mcp__"));
            let (any, mcp) =
                (fields.raw("updatedToolOutput"), fields.object.raw("updatedMCPToolOutput"));
            if is_mcp || any.is_some() {
                fields.read.push("updatedMCPToolOutput");
            }
            answer.output = any.or(mcp).map(|json| Replacement::from_json(json.into()));
        }
        Refusal::Behavior => {
            if let Some(decision) = fields.take::<Object>("decision", "an object")? {
                of_decision = read_behavior(answer, Fields::of(&decision))?;
            }
        }
        Refusal::Block | Refusal::Impossible => {}
    }
    let mut unknown = fields.rest(&[])?;
    if !of_decision.is_empty() {
        unknown.insert("decision".into(), of_decision.into());
    }
    if names_event { Ok(unknown) } else { Err(Mistake::EventName(kind.name)) }
}

fn read_behavior(
    answer: &mut Answer,
    mut fields: Fields<'_>,
) -> Result<Map<String, Value>, Mistake> {
    let decision = match fields.text("behavior")?.as_deref() {
        Some("allow") => Decision::Allow,
        Some("deny") => Decision::Deny,
        _ => return Err(Mistake::Value("behavior", "`allow` or `deny`")),
    };
    answer.decision = answer.decision.max(Some(decision));
    answer.input = fields.take("updatedInput", "an object")?;
    answer.reason = fields.text("message")?.or(answer.reason.take());
    if fields.flag("interrupt")? == Some(true) && decision == Decision::Deny {
        answer.stop = Some(answer.reason.clone().unwrap_or_default());
    }
    fields.rest(&[])
}

impl<'a> Fields<'a> {
    fn of(object: &'a Object) -> Self {
        Self { object, read: Vec::new() }
    }

    fn raw(&mut self, key: &'static str) -> Option<&'a str> {
        self.read.push(key);
        self.object.raw(key)
    }

    /// A null is a mistake too: Claude Code drops the whole answer for it.
    fn take<T: DeserializeOwned>(
        &mut self,
        key: &'static str,
        wanted: &'static str,
    ) -> Result<Option<T>, Mistake> {
        self.raw(key).map(|_| self.object.get(key).ok_or(Mistake::Value(key, wanted))).transpose()
    }

    fn text(&mut self, key: &'static str) -> Result<Option<String>, Mistake> {
        self.take(key, "a string")
    }

    fn flag(&mut self, key: &'static str) -> Result<Option<bool>, Mistake> {
        self.take(key, "true or false")
    }

    /// The keys that were not read, unless one is, or is meant for, a key that does something.
    fn rest(&self, belong_below: &[&str]) -> Result<Map<String, Value>, Mistake> {
        let known = TOP_KEYS.into_iter().chain(SPECIFIC_KEYS).chain(BEHAVIOR_KEYS);
        let unread = self.object.keys().filter(|key| !self.read.contains(key));
        let kept = unread.map(|key| match likely_meant(key, known.clone()) {
            None => Ok((key.into(), self.object.get(key).unwrap_or_default())),
            Some(meant) if belong_below.contains(&meant) => Err(Mistake::AtTop(meant)),
            Some(meant) if meant == key => Err(Mistake::Misplaced(meant)),
            Some(meant) => Err(Mistake::Misspelt(key.into(), meant)),
        });
        kept.collect()
    }
}
