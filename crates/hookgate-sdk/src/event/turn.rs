//! Events in the course of a turn: its prompt, its subagents and tasks, and its end.

use std::path::Path;

use super::{Kind, Output, Refusal, Subject, events};
use crate::Object;

events! {
    /// A prompt is about to go to the model. A block drops it.
    ///
    /// It also fires for task notifications, which carry Monitor's output. It does not fire for
    /// `/compact` or `/clear`.
    UserPromptSubmit -> UserPromptSubmitOutput: AddsContext, Blocks
        = Kind::gates(Refusal::Block, Subject::Ignored);
    {
        /// The prompt's text.
        prompt: &str,
        /// Who sent it, such as `user` or `sdk`.
        source: Option<&str>,
        /// The session's title.
        session_title: Option<&str>,
        /// Images and documents sent with it.
        attachments: &[Object],
    }

    /// A custom slash command is about to become a prompt. The matcher sees the command's name.
    /// A block drops it.
    ///
    /// It does not fire for built-in commands or for a prompt that is sent as written.
    UserPromptExpansion -> UserPromptExpansionOutput: AddsContext, Blocks
        = Kind::gates(Refusal::Block, Subject::Open);
    {
        /// `slash_command` or `mcp_prompt`.
        expansion_type: Option<&str>,
        /// The command's name.
        command_name: &str,
        /// What followed the name.
        command_args: Option<&str>,
        /// Where the command is defined.
        command_source: Option<&str>,
        /// The prompt as it was typed.
        prompt: &str,
    }

    /// The agent is about to end its turn. A block, or added context, makes it go on.
    ///
    /// It does not fire after an interrupt, a deferred call or a [`StopFailure`]. Claude Code
    /// overrides the ninth block in a row.
    Stop -> StopOutput: AddsContext, Blocks = Kind::informs(Subject::Ignored);
    {
        /// Whether the turn is already going on because of a Stop hook.
        stop_hook_active: bool,
        /// The agent's last words.
        last_assistant_message: Option<&str>,
        /// Work that is still running.
        background_tasks: &[Object],
        /// Prompts that are scheduled.
        session_crons: &[Object],
    }

    /// The turn has ended on an API error. It does not fire when a tool or a hook fails.
    StopFailure -> StopFailureOutput = Kind::informs(Subject::Open);
    {
        /// The kind of error, such as `rate_limit`.
        error: &str,
        /// More about it.
        error_details: Option<&str>,
        /// The agent's last words.
        last_assistant_message: Option<&str>,
    }

    /// The turn was interrupted. The matcher sees the source.
    ///
    /// It does not fire for a plain deny, only for one that interrupts.
    Interrupt -> InterruptOutput = Kind::informs(Subject::OneOf(&["user", "session", "system"]));
    {
        /// `user`, `session` or `system`.
        source: &str,
        /// Such as `stop` or `permission_denied`.
        reason: &str,
        /// `terminal` or `client`.
        via: Option<&str>,
    }

    /// A subagent is starting. The matcher sees its type, and added context goes to the subagent.
    ///
    /// It cannot be blocked: deny the `Agent` tool instead. It does not fire for the agent that
    /// compacts the conversation.
    SubagentStart -> SubagentStartOutput: AddsContext = Kind::informs(Subject::Open);
    {
        /// The subagent's id, which its tool events carry too.
        agent_id: &str,
        /// Its type.
        agent_type: &str,
    }

    /// A subagent is about to end. The matcher sees its type, and a block makes it go on.
    ///
    /// It also fires during compaction, with an empty type and no [`SubagentStart`]. Do not count
    /// on it for a subagent that is killed.
    SubagentStop -> SubagentStopOutput: AddsContext, Blocks = Kind::informs(Subject::Open);
    {
        /// The subagent's id.
        agent_id: &str,
        /// Its type.
        agent_type: &str,
        /// The file that holds its conversation.
        agent_transcript_path: Option<&Path>,
        /// Whether it is already going on because of a SubagentStop hook.
        stop_hook_active: bool,
        /// Its last words.
        last_assistant_message: Option<&str>,
        /// Work that is still running.
        background_tasks: &[Object],
        /// Prompts that are scheduled.
        session_crons: &[Object],
    }

    /// A teammate is about to go idle. It does not fire outside an agent team, and has not been
    /// seen to reach a callback.
    TeammateIdle -> TeammateIdleOutput: Blocks = Kind::informs(Subject::Open);
    {
        /// The teammate's name.
        teammate_name: &str,
    }

    /// A task is being created. A block becomes the tool's result.
    ///
    /// It does not fire unless the task tools are switched on.
    TaskCreated -> TaskCreatedOutput: Blocks = Kind::gates(Refusal::Block, Subject::Open);
    {
        /// The task's id.
        task_id: &str,
        /// Its title.
        task_subject: &str,
        /// Its description.
        task_description: Option<&str>,
        /// The teammate that creates it.
        teammate_name: Option<&str>,
    }

    /// A task is being marked as done. A block becomes the tool's result.
    ///
    /// It does not fire unless the task tools are switched on.
    TaskCompleted -> TaskCompletedOutput: Blocks = Kind::gates(Refusal::Block, Subject::Open);
    {
        /// The task's id.
        task_id: &str,
        /// Its title.
        task_subject: &str,
        /// Its description.
        task_description: Option<&str>,
        /// The teammate that completes it.
        teammate_name: Option<&str>,
    }

    /// A piece of the agent's text is about to be shown. It does not fire for tool calls.
    MessageDisplay -> MessageDisplayOutput = Kind::informs(Subject::Ignored);
    {
        /// The turn.
        turn_id: &str,
        /// The message.
        message_id: &str,
        /// The piece's place in the message.
        index: Option<u64>,
        /// Whether it is the last piece.
        is_final as "final": bool,
        /// The text.
        delta: &str,
    }
}

impl Output<MessageDisplay> {
    /// Shows `text` instead, in the message stream and in the result.
    pub fn display(text: impl Into<String>) -> Self {
        Self::default().set("displayContent", text.into())
    }
}
