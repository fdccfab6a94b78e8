//! The result of a call, for an agent that takes only plain text in the place of a tool's output.

use hookgate_sdk::internal::Replacement;
use hookgate_sdk::json::strings;
use hookgate_sdk::outcome::{Evidence, Outcome};
use serde_json::Value;

use crate::event::{GateEvent, Reply, Stage, ToolResult};

/// The output of the call of `event` with each piece of text put through `edit`. An output that is
/// more than one string is given as JSON. `None` if `edit` changes nothing.
pub(super) fn edited(
    event: &GateEvent<'_>,
    edit: &mut dyn FnMut(&str) -> String,
) -> Option<Replacement> {
    let json = strings::edit(event.call.as_ref()?.output?, |leaf| {
        let text = edit(&leaf.text);
        if text == leaf.text { None } else { Some(text) }
    })?;
    let text = serde_json::from_str(&json).unwrap_or(json);
    Some(Value::String(text).into())
}

/// What the model is to get in the place of the output, if `reply` replaces that. Notes go with it,
/// since an agent may drop them beside a replacement.
pub(super) fn replacement(reply: &Reply) -> Option<String> {
    let output = serde_json::to_value(reply.output.as_ref()?).unwrap_or_default();
    let mut parts = vec![output.as_str().unwrap_or_default()];
    parts.extend(reply.context.iter().map(String::as_str));
    Some(parts.join("\n\n"))
}

/// The notes in `reply` for the model, as one text.
pub(super) fn notes(reply: &Reply) -> Option<String> {
    if reply.context.is_empty() { None } else { Some(reply.context.join("\n")) }
}

/// How the call of `event` ended. `exit_code` is that of its command, if its output tells.
pub(super) fn result<'a>(event: &GateEvent<'a>, exit_code: Option<i64>) -> Option<ToolResult<'a>> {
    let call = event.call.as_ref()?;
    let exit_code = exit_code.filter(|code| *code != 0);
    let outcome = match event.stage {
        Stage::AfterCall if call.goes_on => Outcome::Background,
        Stage::AfterCall if exit_code.is_none() => Outcome::Succeeded,
        Stage::AfterCall | Stage::AfterFailure => Outcome::Failed,
        _ => return None,
    };
    Some(ToolResult { output: call.output, exit_code, ..ToolResult::new(Evidence::Event, outcome) })
}

/// The number after the last `label` in the output of the command of `event`.
pub(super) fn number_after(label: &str, event: &GateEvent<'_>) -> Option<i64> {
    let output = event.command().and(event.call.as_ref()?.output)?;
    let (_, rest) = output.rsplit_once(label)?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
