//! Values for the [`Builder`](super::Builder)'s options.

use serde_json::{Value, json};

use crate::event::PermissionMode;
use crate::view::open_enum;

open_enum! {
    /// A settings file that Claude Code can load.
    SettingSource {
        /// `settings.json` in Claude Code's own directory.
        User = "user",
        /// `.claude/settings.json`.
        Project = "project",
        /// `.claude/settings.local.json`.
        Local = "local",
    }
}

open_enum! {
    /// How hard a model works.
    Effort {
        /// As little as will do.
        Low = "low",
        /// Between the two.
        Medium = "medium",
        /// Thoroughly.
        High = "high",
        /// As hard as it can.
        Max = "max",
    }
}

/// How a model thinks before it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Thinking {
    /// As much as it sees fit.
    Adaptive,
    /// For up to this many tokens.
    Budget(u32),
    /// Not at all.
    Disabled,
}

/// A kind of subagent that the model can start.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Agent(pub(super) Value);

impl Agent {
    /// `description` tells the model when to use it, and `prompt` is its system prompt.
    pub fn new(description: &str, prompt: &str) -> Self {
        Self(json!({"description": description, "prompt": prompt}))
    }

    /// Gives it only these tools.
    pub fn tools(mut self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0["tools"] = tools.into_iter().map(Into::into).collect();
        self
    }

    /// Keeps these tools from it.
    pub fn disallowed_tools(mut self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0["disallowedTools"] = tools.into_iter().map(Into::into).collect();
        self
    }

    /// Loads these skills into its context.
    pub fn skills(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0["skills"] = names.into_iter().map(Into::into).collect();
        self
    }

    /// How hard its model works.
    pub fn effort(self, effort: Effort) -> Self {
        self.with("effort", effort.as_str())
    }

    /// How its calls that no rule decides are treated.
    pub fn permission_mode(self, mode: PermissionMode) -> Self {
        self.with("permissionMode", mode.as_str())
    }

    /// Sets any other field of its definition, such as `background`, `memory` or `mcpServers`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0[key] = value.into();
        self
    }

    /// Gives it a model of its own.
    pub fn model(mut self, model: &str) -> Self {
        self.0["model"] = model.into();
        self
    }

    /// Ends it after this many turns.
    pub fn max_turns(mut self, turns: u32) -> Self {
        self.0["maxTurns"] = turns.into();
        self
    }
}

/// An external MCP server.
///
/// It is passed on Claude Code's command line, which other users of the machine can read. Write a
/// secret as `${NAME}`, and put its value in the [environment](super::Builder::env).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct McpServer(pub(super) Value);

impl McpServer {
    /// A program that speaks MCP on stdin and stdout.
    pub fn stdio(command: &str, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let args: Value = args.into_iter().map(Into::into).collect();
        Self(json!({"type": "stdio", "command": command, "args": args}))
    }

    /// A server that speaks MCP over HTTP.
    pub fn http(url: &str) -> Self {
        Self(json!({"type": "http", "url": url}))
    }

    /// Sets a variable for a program.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.0["env"][name] = value.into();
        self
    }

    /// Sets a header for an HTTP server.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.0["headers"][name] = value.into();
        self
    }
}
