//! The fields that all events share.

use std::path::Path;

use super::PermissionMode;
use crate::Object;
use crate::view::accessors;

/// Any event, known to this library or not. Every typed event derefs to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Input(Object);

impl Input {
    /// Wraps an event's JSON.
    pub fn new(fields: Object) -> Self {
        Self(fields)
    }

    /// Every field as it was sent, also those that have no accessor.
    pub fn fields(&self) -> &Object {
        &self.0
    }

    accessors! {
        /// The event's name, such as `PreToolUse`.
        event as "hook_event_name": Option<&str>,
        /// The session. It changes at `/clear`.
        session_id: &str,
        /// The file in which Claude Code keeps the conversation.
        transcript_path: Option<&Path>,
        /// The shell's current directory, which follows `cd` inside the project.
        cwd: Option<&Path>,
        /// The prompt that led to this event.
        prompt_id: Option<&str>,
        /// The permission mode in force.
        permission_mode: Option<PermissionMode>,
        /// The model in use.
        model: Option<&str>,
        /// The subagent that this event is from or about. `None` for the main agent.
        agent_id: Option<&str>,
        /// That agent's type, such as `general-purpose`.
        agent_type: Option<&str>,
        /// The tool call that this event is about.
        tool_use_id: Option<&str>,
        /// That call's tool.
        tool_name: Option<&str>,
        /// That call's input.
        tool_input: Option<&Object>,
        /// Where the tool comes from, if it is an MCP server's.
        mcp_server: Option<&Object>,
    }

    /// The `file_path` of Read, Write and Edit, or NotebookEdit's `notebook_path`.
    ///
    /// Claude Code makes it absolute but does not resolve symlinks, and a shell command has none.
    /// To protect a file however it is reached, use a `hookgate::policy::Policy`.
    pub fn file_path(&self) -> Option<&Path> {
        let input = self.tool_input()?;
        input.text("file_path").or_else(|| input.text("notebook_path")).map(Path::new)
    }

    /// The shell command of Bash or Monitor.
    pub fn command(&self) -> Option<&str> {
        self.tool_name().filter(|name| matches!(*name, "Bash" | "Monitor"))?;
        self.tool_input()?.text("command")
    }

    /// The same event with one field changed to the JSON text `json`.
    pub(crate) fn with_raw(&self, key: &str, json: &str) -> Self {
        Self(self.0.with_raw(key, json))
    }
}
