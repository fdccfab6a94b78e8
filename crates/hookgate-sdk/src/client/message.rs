//! The frames of the message stream, as typed views.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::Object;
use crate::event::PermissionMode;
use crate::view::views;

/// One frame of the message stream. A field that is missing reads as empty, and an unknown one is
/// kept.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Message {
    /// What the model said and which tools it called.
    Assistant(ChatMessage),
    /// What the model is told, such as the results of its calls.
    User(ChatMessage),
    /// News of the session.
    System(SystemMessage),
    /// The end of a turn. A background subagent can make more turns follow.
    Result(TurnResult),
    /// Any other frame. It may get a variant later, so look for it through [`fields`](Self::fields).
    Other(Object),
}

impl Message {
    /// Every field as it was sent.
    pub fn fields(&self) -> &Object {
        match self {
            Self::Assistant(ChatMessage(fields))
            | Self::User(ChatMessage(fields))
            | Self::System(SystemMessage(fields))
            | Self::Result(TurnResult(fields))
            | Self::Other(fields) => fields,
        }
    }

    /// The session that it belongs to.
    pub fn session_id(&self) -> Option<&str> {
        self.fields().text("session_id")
    }
}

impl From<Object> for Message {
    fn from(frame: Object) -> Self {
        match frame.text("type") {
            Some("assistant") => Self::Assistant(ChatMessage(frame)),
            Some("user") => Self::User(ChatMessage(frame)),
            Some("system") => Self::System(SystemMessage(frame)),
            Some("result") => Self::Result(TurnResult(frame)),
            _ => Self::Other(frame),
        }
    }
}

/// A part of a [`ChatMessage`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Block<'a> {
    /// Text.
    Text(&'a str),
    /// The model's reasoning.
    Thinking(&'a str),
    /// A call.
    ToolUse(ToolUse),
    /// What came of a call.
    ToolResult(ToolResult),
    /// Any other block, such as an image.
    Other(&'a Object),
}

views! {
    /// A message from the model or to it.
    ChatMessage {
        /// The `Agent` call in whose subagent this was said.
        parent_tool_use_id: Option<&str>,
        /// That subagent.
        agent_id: Option<&str>,
    }

    /// A `system` frame.
    SystemMessage {
        /// What it is about, such as `init` or `task_notification`.
        subtype: &str,
        /// On `init`, the model.
        model: Option<&str>,
        /// On `init`, the working directory.
        cwd: Option<&Path>,
        /// On `init`, the tools.
        tools: Vec<String>,
        /// On `init` and after a change, the permission mode.
        permission_mode as "permissionMode": Option<PermissionMode>,
        /// On `informational`, the text for the user.
        content: Option<&str>,
    }

    /// How a turn ended.
    TurnResult {
        /// `success`, or the kind of error, such as `error_max_turns`.
        subtype: &str,
        /// Whether the turn failed. This can be so even under `success`.
        is_error: bool,
        /// The model's last text.
        text as "result": Option<&str>,
        /// What went wrong.
        errors: Vec<String>,
        /// Why the turn ended, such as `completed`, `hook_stopped` or `tool_deferred`.
        terminal_reason: Option<&str>,
        /// The session, by which it can be resumed.
        session_id: &str,
        /// How many times the model spoke.
        num_turns: Option<u64>,
        /// How long the turn took.
        duration_ms: Option<u64>,
        /// What the session has cost so far.
        total_cost_usd: Option<f64>,
        /// The tokens used.
        usage: Option<&Object>,
        /// The calls that were refused.
        permission_denials: &[Object],
        /// The call that a hook deferred.
        deferred_tool_use: Option<&Object>,
    }

    /// A call as the model made it.
    ToolUse {
        /// The id that its events and its result carry as `tool_use_id`.
        id: &str,
        /// The tool.
        name: &str,
        /// The model's own input, before any rewrite.
        input: &Object,
    }

    /// What the model is told of a call.
    ToolResult {
        /// The call.
        tool_use_id: &str,
        /// Whether it failed or was refused.
        is_error: bool,
    }
}

impl ChatMessage {
    /// Its parts, in order.
    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        self.0.object("message").into_iter().flat_map(blocks)
    }

    /// Its text blocks, a line apart.
    pub fn text(&self) -> String {
        joined_text(self.blocks())
    }
}

impl TurnResult {
    /// The value that the agent ended with, under an
    /// [`output_schema`](super::Builder::output_schema). `None` if there is none, or it is no `T`.
    pub fn structured_output<T: DeserializeOwned>(&self) -> Option<T> {
        self.0.get("structured_output")
    }
}

impl ToolResult {
    /// Its text blocks, a line apart.
    pub fn text(&self) -> String {
        joined_text(blocks(&self.0))
    }
}

/// The `content` of `holder`, which is a string or a list of blocks.
pub(crate) fn blocks(holder: &Object) -> impl Iterator<Item = Block<'_>> {
    let listed = holder.objects("content").iter().map(|block| match block.text("type") {
        Some("text") => Block::Text(block.text("text").unwrap_or_default()),
        Some("thinking") => Block::Thinking(block.text("thinking").unwrap_or_default()),
        Some("tool_use") => Block::ToolUse(ToolUse(block.clone())),
        Some("tool_result") => Block::ToolResult(ToolResult(block.clone())),
        _ => Block::Other(block),
    });
    holder.text("content").map(Block::Text).into_iter().chain(listed)
}

fn joined_text<'a>(blocks: impl Iterator<Item = Block<'a>>) -> String {
    let texts = blocks.filter_map(|it| if let Block::Text(text) = it { Some(text) } else { None });
    texts.collect::<Vec<_>>().join("\n")
}
