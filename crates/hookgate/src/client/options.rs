//! Values for the [`Builder`](super::Builder)'s options.

use serde_json::{Value, json};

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
