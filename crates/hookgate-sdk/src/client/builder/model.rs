//! The options that say which model works, with what, and for how long.

use std::path::Path;

use serde_json::{Value, json};

use super::{BuilderWith, list};
use crate::client::{Agent, Effort, McpServer, Thinking};

impl<G> BuilderWith<G> {
    /// The model, by its name or an alias such as `sonnet`.
    pub fn model(self, model: &str) -> Self {
        self.flag("--model", model)
    }

    /// The model to use while the first is overloaded.
    pub fn fallback_model(self, model: &str) -> Self {
        self.flag("--fallback-model", model)
    }

    /// How hard the model works.
    pub fn effort(self, effort: Effort) -> Self {
        self.flag("--effort", effort.as_str())
    }

    /// Whether the model thinks before it answers, and for how long.
    pub fn thinking(self, thinking: Thinking) -> Self {
        match thinking {
            Thinking::Adaptive => self.flag("--thinking", "adaptive"),
            Thinking::Disabled => self.flag("--thinking", "disabled"),
            Thinking::Budget(tokens) => self.flag("--max-thinking-tokens", tokens.to_string()),
        }
    }

    /// Switches beta features of the API on.
    pub fn betas(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.flag("--betas", list(names))
    }

    /// Takes the place of Claude Code's system prompt.
    pub fn system_prompt(mut self, prompt: &str) -> Self {
        self.initialize_fields.insert("systemPrompt".into(), json!([prompt]));
        self
    }

    /// Adds to the system prompt.
    pub fn append_system_prompt(mut self, text: &str) -> Self {
        self.initialize_fields.insert("appendSystemPrompt".into(), text.into());
        self
    }

    /// The built-in tools that the model is offered. Grep and Glob are offered only if named.
    pub fn tools(self, tools: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.flag("--tools", list(tools))
    }

    /// Offers only these skills, and lets them run without asking.
    pub fn skills(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names = Vec::from_iter(names.into_iter().map(Into::into));
        self.initialize_fields.insert("skills".into(), json!(names));
        self.allowed_tools(names.iter().map(|name| format!("Skill({name})")))
    }

    /// Loads the plugin in this directory.
    pub fn plugin(self, directory: impl AsRef<Path>) -> Self {
        self.repeated("--plugin-dir", directory.as_ref())
    }

    /// Adds a kind of subagent. Hooks see `name` as its `agent_type`.
    pub fn agent(mut self, name: &str, agent: Agent) -> Self {
        self.initialize_fields.entry("agents").or_insert(Value::Null)[name] = agent.0;
        self
    }

    /// Adds an MCP server. Its tools are called `mcp__NAME__TOOL`.
    pub fn mcp_server(mut self, name: &str, server: McpServer) -> Self {
        self.mcp_servers.insert(name.into(), server.0);
        let config = json!({"mcpServers": self.mcp_servers}).to_string();
        self.flag("--mcp-config", config)
    }

    /// Uses no MCP server but those that this builder adds.
    pub fn strict_mcp_config(self) -> Self {
        self.switch("--strict-mcp-config")
    }

    /// Ends a turn with an error once the model has spoken this many times.
    pub fn max_turns(self, turns: u32) -> Self {
        self.flag("--max-turns", turns.to_string())
    }

    /// Ends a turn with an error once the session has cost this much.
    pub fn max_budget_usd(self, dollars: f64) -> Self {
        self.flag("--max-budget-usd", dollars.to_string())
    }

    /// Tells the model how many tokens it has for the task, so that it can pace itself.
    pub fn task_budget(self, tokens: u64) -> Self {
        self.flag("--task-budget", tokens.to_string())
    }
}
