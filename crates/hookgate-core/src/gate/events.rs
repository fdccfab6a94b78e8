//! The events that the gate takes part in. Every door registers and answers by this one table.

use hookgate_sdk::event;
use hookgate_sdk::event::{Answer, Event, Input};
use hookgate_sdk::hook::FailureMode::{Closed, Open};
use hookgate_sdk::hook::{FailureMode, HookError};
use hookgate_sdk::internal::{Kind, kind_of};

use super::request::Request;

pub(super) type Handler = fn(&Request<'_>) -> Result<Answer, HookError>;

pub(super) struct Row {
    pub(super) kind: &'static Kind,
    /// What a failure does, the gate's own or that of the process that it runs in.
    pub(super) on_failure: FailureMode,
    /// `None` for an event that is only recorded, and followed in the session's state.
    pub(super) handler: Option<Handler>,
}

/// Each event through which a tool could run, or a secret reach the model, fails closed.
pub(super) static EVENTS: &[Row] = &[
    Row::handled::<event::PreToolUse>(Closed, |request| request.judge_call::<event::PreToolUse>()),
    Row::handled::<event::PreSkillShellCommand>(Closed, |request| {
        request.judge_call::<event::PreSkillShellCommand>()
    }),
    Row::handled::<event::UserPromptSubmit>(Closed, |request| request.judge_prompt()),
    Row::handled::<event::PostToolUse>(Closed, |request| request.mask_output()),
    // Nothing that a hook says here keeps an error back. The batch that follows does.
    Row::handled::<event::PostToolUseFailure>(Open, |request| request.note_failure()),
    Row::handled::<event::PostToolBatch>(Closed, |request| request.check_batch()),
    Row::handled::<event::PreCompact>(Closed, |request| request.check_compaction()),
    // The door keeps a running session's hooks by refusing a change that would take them away.
    Row { on_failure: Closed, ..Row::recorded::<event::ConfigChange>() },
    Row::recorded::<event::DirectoryAdded>(),
    Row::recorded::<event::PermissionRequest>(),
    Row::recorded::<event::PermissionDenied>(),
    Row::recorded::<event::SubagentStart>(),
    Row::recorded::<event::SubagentStop>(),
    Row::recorded::<event::Stop>(),
    Row::recorded::<event::Interrupt>(),
    Row::handled::<event::SessionStart>(Open, |request| request.start_session()),
    Row::handled::<event::SessionEnd>(Open, |request| request.end_session()),
];

impl Row {
    const fn handled<E: Event>(on_failure: FailureMode, handler: Handler) -> Self {
        Self { kind: kind_of::<E>(), on_failure, handler: Some(handler) }
    }

    const fn recorded<E: Event>() -> Self {
        Self { kind: kind_of::<E>(), on_failure: Open, handler: None }
    }

    pub(super) fn of(input: &Input) -> Option<&'static Self> {
        EVENTS.iter().find(|row| Some(row.kind.name) == input.event())
    }
}
