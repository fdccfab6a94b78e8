//! The events that the gate takes part in. Every door registers and answers by this one table.

use super::enforcer::Enforcer;
use crate::event::{self, Answer, Event, Input, Kind, kind_of};
use crate::hook::FailureMode::{self, Closed, Open};
use crate::hook::HookError;

pub(super) type Handler = fn(&Enforcer, &Input) -> Result<Answer, HookError>;

pub(super) struct Row {
    pub(super) kind: &'static Kind,
    /// What a failure does, the gate's own or that of the process that it runs in.
    pub(super) on_failure: FailureMode,
    /// `None` for an event that is only recorded.
    pub(super) handler: Option<Handler>,
}

/// Each event through which a tool could run, or a secret reach the model, fails closed.
pub(super) static EVENTS: &[Row] = &[
    Row::handled::<event::PreToolUse>(Closed, Enforcer::judge::<event::PreToolUse>),
    Row::handled::<event::PreSkillShellCommand>(
        Closed,
        Enforcer::judge::<event::PreSkillShellCommand>,
    ),
    Row::handled::<event::UserPromptSubmit>(Closed, Enforcer::judge::<event::UserPromptSubmit>),
    Row::handled::<event::PostToolUse>(Closed, Enforcer::mask_output),
    // Nothing that a hook says here keeps an error back. The batch that follows does.
    Row::handled::<event::PostToolUseFailure>(Open, Enforcer::note_failure),
    Row::handled::<event::PostToolBatch>(Closed, Enforcer::check_batch),
    Row::handled::<event::PreCompact>(Closed, Enforcer::check_compaction),
    Row::recorded::<event::PermissionRequest>(),
    Row::recorded::<event::PermissionDenied>(),
    Row::recorded::<event::SubagentStart>(),
    Row::recorded::<event::SubagentStop>(),
    Row::recorded::<event::Stop>(),
    Row::recorded::<event::Interrupt>(),
    Row::recorded::<event::SessionStart>(),
    Row::recorded::<event::SessionEnd>(),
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
