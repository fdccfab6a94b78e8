//! Reads the events of an agent whose hooks are modelled on Claude Code's.

use hookgate_sdk::Object;
use hookgate_sdk::event::{self, Event};

use super::DecodeError;
use super::claude::tools;
use crate::event::{GateEvent, Prompt, Stage, Subagent};

/// The events of one agent that hookgate registers for, each by the agent's name for it.
pub(crate) type EventTable = &'static [(&'static str, Stage)];

/// The stage of the event `fields`, if `table` has it.
pub(super) fn stage_in(table: EventTable, fields: &Object) -> Option<Stage> {
    let name = fields.text("hook_event_name")?;
    table.iter().find(|(known, _)| *known == name).map(|(_, stage)| *stage)
}

/// Reads an event whose tool and input have the names that rules use. One that `table` lacks is only
/// recorded.
pub(super) fn decode(table: EventTable, fields: &Object) -> Result<GateEvent<'_>, DecodeError> {
    let name = fields.text("hook_event_name").ok_or(DecodeError::Nameless)?;
    let stage = match stage_in(table, fields) {
        Some(stage) => stage,
        // This one follows the event at which its call was judged.
        None if name == event::PermissionRequest::NAME => Stage::Other,
        None if fields.raw("tool_name").is_some() => {
            return Err(DecodeError::UnknownEvent(name.into()));
        }
        None => Stage::Other,
    };
    let mut event = GateEvent::new(stage, recorded_name(stage).unwrap_or(name), fields);
    event.subagent =
        fields.text("agent_id").map(|id| Subagent { id, agent_type: fields.text("agent_type") });
    match stage {
        Stage::Prompt => {
            event.prompt = fields.text("prompt").map(|text| Prompt { text, is_users: true });
            if event.prompt.is_none() {
                event.fault = Some("the event's `prompt` is missing".into());
            }
        }
        Stage::BeforeCall | Stage::AfterCall | Stage::AfterFailure => {
            event.call = tools::call_in(fields);
            let is_whole = fields.text("tool_name").and(fields.object("tool_input")).is_some();
            if stage == Stage::BeforeCall && !is_whole {
                event.fault = Some("the event's `tool_name` or `tool_input` is missing".into());
            }
        }
        _ => {}
    }
    Ok(event)
}

/// The trail has one name for each stage, whichever agent's event it records.
fn recorded_name(stage: Stage) -> Option<&'static str> {
    match stage {
        Stage::SessionBegins => Some(event::SessionStart::NAME),
        Stage::Prompt => Some(event::UserPromptSubmit::NAME),
        Stage::BeforeCall => Some(event::PreToolUse::NAME),
        Stage::AfterCall => Some(event::PostToolUse::NAME),
        Stage::AfterFailure => Some(event::PostToolUseFailure::NAME),
        Stage::TurnEnds => Some(event::Stop::NAME),
        Stage::SessionEnds => Some(event::SessionEnd::NAME),
        _ => None,
    }
}
