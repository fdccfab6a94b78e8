//! Registers hookgate with Codex, Gemini CLI and Copilot CLI.
//!
//! Each has a JSON file with a list of hooks for each event, which [`hooks_file`] edits. What else an
//! agent needs before it runs those hooks, such as the user's trust, is in its [`AgentSetup`].

mod codex;
mod copilot;
mod gemini;
pub(crate) mod hooks_file;
mod notes;

use std::path::{Path, PathBuf};

use hookgate::Places;
use hookgate_core::HookEvent;
pub(crate) use notes::Notes;
use serde_json::Value;

use super::program::{find, search_path};

/// How long an agent waits for a hook. The first search of a very large project takes seconds.
const TIMEOUT_SECONDS: u32 = 60;

/// When a hook's own shell gives up on it. This must come before the agent does.
const OWN_TIMEOUT_SECONDS: u32 = 45;

/// What the model and the user read when a hook has crashed, hung or gone.
pub(crate) const FAILURE: &str = "hookgate: the guard has failed, or is not installed";

/// The value of `--agent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum AgentName {
    Claude,
    Codex,
    Gemini,
    Copilot,
}

impl AgentName {
    pub(crate) const OTHERS: [&dyn AgentSetup; 3] =
        [&codex::Codex, &gemini::Gemini, &copilot::Copilot];

    /// `None` for Claude Code.
    pub(crate) fn other(self) -> Option<&'static dyn AgentSetup> {
        match self {
            Self::Claude => None,
            Self::Codex => Some(&codex::Codex),
            Self::Gemini => Some(&gemini::Gemini),
            Self::Copilot => Some(&copilot::Copilot),
        }
    }

    pub(crate) fn as_str(self) -> &'static str {
        self.other().map_or("claude", AgentSetup::name)
    }
}

/// What hookgate has to know in order to be registered with one agent.
pub(crate) trait AgentSetup: Sync {
    /// The name of its command, which is also its name after `--agent`.
    fn name(&self) -> &'static str;

    /// Its name for people.
    fn title(&self) -> &'static str;

    /// The file with the user's hooks.
    fn user_hooks(&self, places: &Places) -> PathBuf;

    /// Where the file with a project's hooks lies in it.
    fn project_hooks(&self) -> &'static str;

    /// The `version` that such a file must state, if any.
    fn file_version(&self) -> Option<u32> {
        None
    }

    /// The item of the list for `event` that runs `command`, and fails closed where it must.
    fn entry(&self, event: HookEvent, command: &str) -> Value;

    /// Saves the file of `change`, and brings up to date whatever else the agent needs in order to
    /// run the hooks in it. Returns a line for each thing that it has done.
    fn apply(&self, change: Change<'_>) -> anyhow::Result<Vec<String>>;

    /// What keeps the hooks of `registration` from working, as a clause about the agent.
    fn obstacle(&self, registration: &Registration<'_>) -> anyhow::Result<Option<String>>;

    /// A sentence for each thing that hookgate cannot do with this agent.
    fn gaps(&self) -> &'static [&'static str];
}

/// hookgate's hooks in one file of one agent's.
#[derive(Clone)]
pub(crate) struct Registration<'a> {
    pub(crate) agent: &'static dyn AgentSetup,
    pub(crate) places: &'a Places,
    /// Whether they are the user's, for every project.
    pub(crate) is_users: bool,
    /// The agent's own command, if it is installed.
    pub(crate) agent_program: Option<PathBuf>,
}

/// An edit of a [`Registration`] that is ready to be saved.
pub(crate) struct Change<'a> {
    pub(crate) registration: &'a Registration<'a>,
    /// The file with the hooks, edited.
    pub(crate) hooks: &'a super::settings::Settings,
    /// The path of the hookgate that the hooks start. `None` if they have been taken out.
    pub(crate) hookgate: Option<&'a Path>,
    pub(crate) notes: &'a mut Notes,
}

impl<'a> Registration<'a> {
    pub(crate) fn new(agent: &'static dyn AgentSetup, places: &'a Places, is_users: bool) -> Self {
        Self { agent, places, is_users, agent_program: find(agent.name().as_ref(), &search_path()) }
    }

    pub(crate) fn file(&self) -> PathBuf {
        if self.is_users {
            self.agent.user_hooks(self.places)
        } else {
            self.places.project().join(self.agent.project_hooks())
        }
    }
}

/// `command`, made to end with a failure before the agent gives up on it and goes on. macOS has no
/// `timeout`.
fn within_time(command: &str) -> String {
    format!(
        "if command -v timeout >/dev/null; then timeout -k 1 {OWN_TIMEOUT_SECONDS} {command}; \
         else {command}; fi"
    )
}

/// `command`, made to end with the one exit code that refuses, however it fails.
fn refusing_on_failure(command: &str) -> String {
    format!("{} || {{ echo '{FAILURE}' >&2; exit 2; }}", within_time(command))
}

/// The directory that `variable` names, or else `usual` in the home directory.
fn directory(places: &Places, variable: &str, usual: &str) -> PathBuf {
    let named = places.var(variable).filter(|value| !value.is_empty());
    named.map_or_else(|| places.home().join(usual), PathBuf::from)
}

/// A line of `init`'s report.
pub(crate) fn report_line(verb: &str, path: &Path) -> String {
    format!("{verb:9} {}", crate::ui::terminal::plain(&path.to_string_lossy()))
}
