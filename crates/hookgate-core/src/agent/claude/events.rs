//! Claude Code's hook events: which ones hookgate registers for, and what each means to the gate.

use std::path::Path;

use hookgate_sdk::Object;
use hookgate_sdk::event::{self, Event, EventError};
use hookgate_sdk::internal::{Kind, kind_of};

use super::tools;
use crate::event::{GateEvent, History, Prompt, Stage, Subagent};

/// Every entry point registers and answers by this one table.
pub(crate) static EVENTS: &[Row] = &[
    Row::of::<event::PreToolUse>(Stage::BeforeCall),
    Row::of::<event::PreSkillShellCommand>(Stage::BeforeSkillCommand),
    Row::of::<event::UserPromptSubmit>(Stage::Prompt),
    Row::of::<event::PostToolUse>(Stage::AfterCall),
    Row::of::<event::PostToolUseFailure>(Stage::AfterFailure),
    Row::of::<event::PostToolBatch>(Stage::BeforeModel),
    Row::of::<event::PreCompact>(Stage::BeforeCompaction),
    Row::of::<event::ConfigChange>(Stage::SettingsChanged),
    Row::of::<event::DirectoryAdded>(Stage::Other),
    Row::of::<event::PermissionRequest>(Stage::Other),
    Row::of::<event::PermissionDenied>(Stage::Other),
    Row::of::<event::SubagentStart>(Stage::Other),
    Row::of::<event::SubagentStop>(Stage::TurnEnds),
    Row::of::<event::Stop>(Stage::TurnEnds),
    Row::of::<event::Interrupt>(Stage::TurnEnds),
    Row::of::<event::SessionStart>(Stage::SessionBegins),
    Row::of::<event::SessionEnd>(Stage::SessionEnds),
];

/// The event that asks a hook for permission. The trail records every agent's under this name.
pub(crate) const PERMISSION_REQUEST: &str = event::PermissionRequest::NAME;

/// How Claude Code marks a prompt in which it reports on a background task.
const TASK_NOTICE: &str = "<task-notification>";

pub(crate) struct Row {
    pub(crate) kind: &'static Kind,
    pub(crate) stage: Stage,
    /// Fails if an event lacks a field without which it cannot be judged.
    check: fn(&Object) -> Result<(), EventError>,
}

impl Row {
    const fn of<E: Event>(stage: Stage) -> Self {
        Self { kind: kind_of::<E>(), stage, check: |fields| E::read(fields.clone()).map(drop) }
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        EVENTS.iter().find(|row| row.kind.name == name)
    }
}

/// What the event `name` means. The trail records every agent's events under Claude Code's names.
pub(crate) fn stage_of(name: &str) -> Stage {
    Row::named(name).map_or(Stage::Other, |row| row.stage)
}

/// Reads any event. One that hookgate does not register for is [`Stage::Other`].
pub(crate) fn read(fields: &Object) -> GateEvent<'_> {
    let name = fields.text("hook_event_name").unwrap_or_default();
    let mut event = GateEvent::new(stage_of(name), name, fields);
    // Under `claude --agent NAME` the main agent has a type too, but never an id.
    event.subagent =
        fields.text("agent_id").map(|id| Subagent { id, agent_type: fields.text("agent_type") });
    event.call = tools::call_in(fields);
    event.skips_prompts = fields.text("permission_mode") == Some("bypassPermissions");
    let source = fields.text("source");
    match event.stage {
        Stage::BeforeCall | Stage::BeforeSkillCommand => event.fault = missing_field(name, fields),
        Stage::Prompt => {
            event.fault = missing_field(name, fields);
            event.prompt = fields
                .text("prompt")
                .map(|text| Prompt { text, is_users: !text.contains(TASK_NOTICE) });
        }
        Stage::BeforeModel => {
            event.results =
                fields.objects("tool_calls").iter().filter_map(tools::call_in).collect();
        }
        // A skill is no setting, so its change cannot take the guard away.
        Stage::SettingsChanged if source == Some("skills") => event.stage = Stage::Other,
        Stage::TurnEnds => {
            event.is_interrupt = name == event::Interrupt::NAME;
            event.all_calls_have_ended =
                name == event::Stop::NAME && fields.raw("background_tasks") == Some("[]");
        }
        Stage::SessionBegins if source == Some("resume") => {
            event.history = History::Resumed;
            event.all_calls_have_ended = true;
        }
        Stage::SessionBegins if source == Some("fork") => event.history = History::Forked,
        _ => {}
    }
    event
}

/// The directory that `event` says the user has added.
pub(super) fn added_directory<'a>(event: &GateEvent<'a>) -> Option<&'a Path> {
    if event.name != event::DirectoryAdded::NAME {
        return None;
    }
    event.fields.text("directory").map(Path::new)
}

fn missing_field(name: &str, fields: &Object) -> Option<String> {
    let error = (Row::named(name)?.check)(fields).err()?;
    Some(error.to_string())
}
