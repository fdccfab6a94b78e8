//! The options of a session.

mod conversation;
mod model;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value};

use super::guard::{Unguarded, WantedGuard};
use super::process::{Launch, Source};
use super::{SettingSource, mcp};
use crate::Object;
use crate::event::{Permission, PermissionMode, ToolRequest};
use crate::hook::{Context, Function, Hooks, MAX_TIMEOUT, Reply};

/// The options of a session without a guard.
pub type Builder = BuilderWith<Unguarded>;

/// The options of a session that can have the guard `G`. One that is not set is left to Claude Code.
#[derive(Clone)]
#[must_use]
pub struct BuilderWith<G> {
    pub(super) hooks: Hooks,
    pub(super) launch: Launch,
    /// The fields of `initialize` beside the hooks. They can be too long for a command line.
    pub(super) initialize_fields: Map<String, Value>,
    pub(super) as_written: bool,
    pub(super) chain: Vec<Function>,
    pub(super) permission_timeout: Option<Duration>,
    pub(super) wanted_guard: Option<WantedGuard<G>>,
    pub(super) attached_guard: Option<(G, Hooks)>,
    /// Those of the MCP servers that run in this process.
    pub(super) servers: BTreeMap<String, mcp::Start>,
    mcp_servers: Map<String, Value>,
}

impl<G> Default for BuilderWith<G> {
    fn default() -> Self {
        Self {
            hooks: Hooks::default(),
            launch: Launch::default(),
            initialize_fields: Map::new(),
            as_written: false,
            chain: Vec::new(),
            permission_timeout: None,
            wanted_guard: None,
            attached_guard: None,
            servers: BTreeMap::new(),
            mcp_servers: Map::new(),
        }
    }
}

impl<G> BuilderWith<G> {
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
    pub fn can_use_tool<F, R, Form>(mut self, function: F) -> Self
    where
        F: FnOnce(ToolRequest, Context) -> R + Clone + Send + Sync + 'static,
        R: Reply<Permission, Form>,
    {
        self.chain.push(Function::new(move |input, context| {
            let function = function.clone();
            async move {
                let reply = function(ToolRequest::read(input)?, context).resolve();
                Ok(reply.await?.0)
            }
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

    /// In auto mode, asks about a call that could not be checked, instead of refusing it.
    pub fn ask_when_auto_mode_cannot_check(mut self) -> Self {
        self.initialize_fields.insert("askWhenAutoModeCannotCheck".into(), true.into());
        self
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
        self.flag(
            "--setting-sources",
            list(sources.into_iter().map(|source| source.as_str().to_owned())),
        )
    }

    /// Sends prompts as they are written: `@path` attaches no file, and `/name` runs no command.
    /// Use this for text from anyone whom you do not trust.
    pub fn prompts_as_written(mut self) -> Self {
        self.as_written = true;
        self
    }

    /// Adds arguments for Claude Code. Those that would switch hooks off are an error at start.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.launch.add_arguments(args.into_iter().map(Into::into));
        self
    }

    fn switch(mut self, flag: &'static str) -> Self {
        self.launch.flags.insert(flag, None);
        self
    }

    fn repeated(self, flag: &str, path: &Path) -> Self {
        self.args([[flag.as_ref(), path.as_os_str()].join(OsStr::new("="))])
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

impl<G> fmt::Debug for BuilderWith<G> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = formatter.debug_struct("Builder");
        builder.field("hooks", &self.hooks).field("launch", &self.launch).finish_non_exhaustive()
    }
}
