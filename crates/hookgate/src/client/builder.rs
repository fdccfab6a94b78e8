//! The options of a session.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, mem};

use serde_json::{Map, Value, json};

use super::launch::Launch;
use super::settings::Source;
use super::{Agent, Client, Error, McpServer, Message, SettingSource, second_stage};
use crate::Object;
use crate::event::{Permission, PermissionMode, ToolRequest};
use crate::hook::{Callback, Context, Function, HookError, Hooks, MAX_TIMEOUT};

/// How long `can_use_tool` may take unless told otherwise. It often waits for a person.
const DEFAULT_PERMISSION_TIMEOUT: Duration = Duration::from_secs(60 * 60);

/// The options of a session. One that is not set is left to Claude Code.
#[derive(Clone, Default)]
#[must_use]
pub struct Builder {
    pub(super) hooks: Hooks,
    pub(super) launch: Launch,
    /// The fields of `initialize` beside the hooks. They can be too long for a command line.
    pub(super) greeting: Map<String, Value>,
    pub(super) as_written: bool,
    chain: Vec<Function>,
    permission_timeout: Option<Duration>,
    mcp_servers: Map<String, Value>,
}

impl Builder {
    /// Adds hooks and their observers.
    pub fn hooks(mut self, hooks: Hooks) -> Self {
        self.hooks.append(hooks);
        self
    }

    /// Adds a function that answers for calls that are left to ask about.
    ///
    /// Functions are asked in the order in which they were added, until one does not
    /// [pass](Permission::pass). If none is left, or one fails, the call is refused. An input that
    /// one rewrites is put to the PreToolUse hooks again.
    pub fn can_use_tool<F, Fut>(mut self, function: F) -> Self
    where
        F: FnOnce(ToolRequest, Context) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<Permission, HookError>> + Send,
    {
        self.chain.push(Function::new(move |input, context| {
            let function = function.clone();
            async move { Ok(function(ToolRequest::read(input)?, context).await?.0) }
        }));
        self.flag("--permission-prompt-tool", "stdio")
    }

    /// How long `can_use_tool` may take over a call: an hour by default, and a week at most.
    pub fn permission_timeout(mut self, timeout: Duration) -> Self {
        self.permission_timeout = Some(timeout.min(MAX_TIMEOUT));
        self
    }

    /// Claude Code's path. The default is `HOOKGATE_CLAUDE`, else `claude` on the `PATH`.
    pub fn claude(mut self, path: impl Into<PathBuf>) -> Self {
        self.launch.program = Some(path.into());
        self
    }

    /// The directory that the agent works in.
    pub fn cwd(mut self, directory: impl Into<PathBuf>) -> Self {
        self.launch.cwd = Some(directory.into());
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.launch.env.insert(name.into(), Some(value.into()));
        self
    }

    /// Keeps an environment variable from Claude Code.
    pub fn env_remove(mut self, name: impl Into<OsString>) -> Self {
        self.launch.env.insert(name.into(), None);
        self
    }

    /// Passes on none of this process's environment, only what [`env`](Self::env) sets.
    pub fn env_clear(mut self) -> Self {
        self.launch.clears_env = true;
        self
    }

    /// The model, by its name or an alias such as `sonnet`.
    pub fn model(self, model: &str) -> Self {
        self.flag("--model", model)
    }

    /// Takes the place of Claude Code's system prompt.
    pub fn system_prompt(mut self, prompt: &str) -> Self {
        self.greeting.insert("systemPrompt".into(), json!([prompt]));
        self
    }

    /// Adds to the system prompt.
    pub fn append_system_prompt(mut self, text: &str) -> Self {
        self.greeting.insert("appendSystemPrompt".into(), text.into());
        self
    }

    /// The built-in tools that the model is offered. Grep and Glob are offered only if named.
    pub fn tools(self, tools: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.flag("--tools", list(tools))
    }

    /// Adds permission rules, such as `Bash(npm test:*)`, for calls that run without asking.
    pub fn allowed_tools(self, rules: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.extend_list("--allowedTools", list(rules))
    }

    /// Adds permission rules for calls that are refused, even if a hook allows them.
    pub fn disallowed_tools(self, rules: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.extend_list("--disallowedTools", list(rules))
    }

    /// How calls that no rule decides are treated.
    pub fn permission_mode(self, mode: PermissionMode) -> Self {
        self.flag("--permission-mode", mode.as_str())
    }

    /// Adds settings that outrank the user's and the project's. Later ones win, key by key, and in
    /// `env` variable by variable.
    ///
    /// They are passed on the command line, so keep secrets in a [file](Self::settings_file).
    pub fn settings(mut self, settings: &Object) -> Self {
        self.launch.settings.push(Source::Inline(settings.clone()));
        self
    }

    /// Like [`settings`](Self::settings), from a file.
    pub fn settings_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.launch.settings.push(Source::File(path.into()));
        self
    }

    /// Loads only these settings files.
    ///
    /// A command hook in one of them can rewrite an input that your hooks have already judged, so
    /// leave out those that you do not trust.
    pub fn setting_sources(self, sources: impl IntoIterator<Item = SettingSource>) -> Self {
        self.flag("--setting-sources", list(sources.into_iter().map(|it| it.as_str().to_owned())))
    }

    /// Adds a kind of subagent. Hooks see `name` as its `agent_type`.
    pub fn agent(mut self, name: &str, agent: Agent) -> Self {
        self.greeting.entry("agents").or_insert(Value::Null)[name] = agent.0;
        self
    }

    /// Adds an MCP server. Its tools are called `mcp__NAME__TOOL`.
    pub fn mcp_server(mut self, name: &str, server: McpServer) -> Self {
        self.mcp_servers.insert(name.into(), server.0);
        let config = json!({"mcpServers": self.mcp_servers}).to_string();
        self.flag("--mcp-config", config)
    }

    /// Ends a turn with an error once the model has spoken this many times.
    pub fn max_turns(self, turns: u32) -> Self {
        self.flag("--max-turns", turns.to_string())
    }

    /// Ends a turn with an error once the session has cost this much.
    pub fn max_budget_usd(self, dollars: f64) -> Self {
        self.flag("--max-budget-usd", dollars.to_string())
    }

    /// Goes on with an earlier session. If that ended on a deferred call, see [`Client::deferred`].
    pub fn resume(mut self, session_id: &str) -> Self {
        // Or the deferred call would be put again before there are hooks to hear it.
        self.launch.flags.insert("--await-initialize", None);
        self.flag("--resume", session_id)
    }

    /// Sends prompts as they are written: `@path` attaches no file, and `/name` runs no command.
    /// Use this for text from anyone whom you do not trust.
    pub fn prompts_as_written(mut self) -> Self {
        self.as_written = true;
        self
    }

    /// Adds arguments for Claude Code. Those that would switch hooks off are an error at start.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.launch.extra.extend(args.into_iter().map(Into::into));
        self
    }

    /// Starts Claude Code and registers the hooks.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime with its I/O and time drivers on.
    pub async fn spawn(self) -> Result<Client, Error> {
        Client::start(self).await
    }

    /// Runs one prompt in a session of its own, and gives all its messages.
    pub async fn query(self, prompt: impl Into<String>) -> Result<Vec<Message>, Error> {
        let mut client = self.spawn().await?;
        let messages = client.query(prompt).messages().await?;
        client.close().await;
        Ok(messages)
    }

    pub(super) fn take_chain(&mut self) -> Option<Callback> {
        let timeout = self.permission_timeout.unwrap_or(DEFAULT_PERMISSION_TIMEOUT);
        let functions = mem::take(&mut self.chain);
        (!functions.is_empty()).then(|| second_stage::chain(functions, timeout))
    }

    fn flag(mut self, flag: &'static str, value: impl Into<OsString>) -> Self {
        self.launch.flags.insert(flag, Some(value.into()));
        self
    }

    fn extend_list(mut self, flag: &'static str, more: String) -> Self {
        let known = self.launch.flags.remove(flag).flatten();
        let lists: Vec<_> = known.into_iter().chain([more.into()]).collect();
        self.flag(flag, lists.join(",".as_ref()))
    }
}

fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(",")
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = formatter.debug_struct("Builder");
        builder.field("hooks", &self.hooks).field("launch", &self.launch).finish_non_exhaustive()
    }
}
