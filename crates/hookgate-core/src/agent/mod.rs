//! What is particular to each coding agent.
//!
//! The gate knows no agent. Each has an adapter here, which implements [`Agent`]: it decodes the
//! agent's hook events, says what its tools do, and encodes the gate's replies. An adapter holds no
//! rule. Where agents differ in what they can do, the gate asks for their [`Capabilities`].

pub(crate) mod claude;
mod codex;
mod copilot;
mod event_table;
mod following;
mod gemini;
mod patch;
mod process;
mod text_output;
pub(crate) mod unreadable;
pub(crate) mod wrapper;

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt::Debug;
use std::io;
use std::path::{Path, PathBuf};

use event_table::EventTable;
pub(crate) use following::{FileFollowing, Look, RestoredFile, RestoredFiles};
use hookgate_effects::Action;
use hookgate_mask::Masker;
use hookgate_sdk::Object;
use hookgate_sdk::internal::Replacement;
use serde_json::Value;
use wrapper::Wrapping;

use crate::Places;
use crate::event::{GateEvent, Reply, Stage, ToolCall, ToolResult};

/// The agents whose events `hookgate hook` can tell apart. The first that claims an event has sent it.
const AGENTS: [&dyn Agent; 4] =
    [&codex::Codex, &gemini::Gemini, &copilot::Copilot, &claude::Claude];

/// Looks a variable up in the environment that the agent runs in.
pub(crate) type Variables<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// The translation between one agent and the gate.
pub(crate) trait Agent: Debug + Sync {
    /// Its name after `--agent`, and in the trail.
    fn name(&self) -> &'static str;

    /// The events that `hookgate init --agent` registers for.
    fn events(&self) -> EventTable {
        &[]
    }

    /// Whether this agent sent the event `fields`. Variables do not tell, since they are inherited.
    fn is_sender(&self, fields: &Object) -> bool;

    /// What the agent can do in a session that has these `variables`.
    fn capabilities(&self, variables: Variables<'_>) -> Capabilities;

    /// The event `fields`, with its call as the model made it and under the names that rules use.
    fn translate(&self, fields: Object) -> Object {
        fields
    }

    /// Reads one of its translated events. An unknown one that may stand before a call is an error.
    fn decode<'a>(&self, fields: &'a Object) -> Result<GateEvent<'a>, DecodeError>;

    /// A text that is the same for each hook that gets `event`, and for no other event. `None` if
    /// only one hook can get it.
    fn identity_of<'a>(&self, event: &GateEvent<'a>, _: Variables<'_>) -> Option<Cow<'a, str>> {
        // A hook that runs after another may get the input or the output as that has left it.
        let call = event.call.as_ref().map(|call| call.command.unwrap_or(call.input.as_json()));
        let times = ["timestamp", "turn_id", "tool_use_id"].map(|key| event.fields.raw(key));
        let parts = [Some(event.name), Some(event.session_id), call].into_iter().chain(times);
        Some(Vec::from_iter(parts.flatten()).join("\0").into())
    }

    /// Spells `reply` in the way that the agent honours.
    fn encode(&self, event: &GateEvent<'_>, reply: Reply, variables: Variables<'_>)
    -> HookResponse;

    /// What a call of `tool` does.
    fn actions<'a>(&self, tool: &str, input: &'a Object) -> Vec<Action<'a>>;

    /// The names under which a rule may know `tool`.
    fn tool_names(&self, tool: &str) -> Vec<String>;

    /// How the call of `event` ended, if the event says so.
    fn result<'a>(&self, event: &GateEvent<'a>) -> Option<ToolResult<'a>>;

    /// Whether the command of `call` may have failed, although the agent reports a success.
    fn may_hide_failure(&self, _call: &ToolCall<'_>) -> bool {
        false
    }

    /// The output of the call of `event` with each piece of text put through `edit`, in a shape
    /// that the agent accepts. `None` if that changes nothing.
    fn edit_output(
        &self,
        event: &GateEvent<'_>,
        edit: &mut dyn FnMut(&str) -> String,
    ) -> Option<Replacement> {
        text_output::edited(event, edit)
    }

    /// An output for that call which holds `notice` and nothing else, if the agent accepts one.
    fn withheld_output(&self, _event: &GateEvent<'_>, notice: &str) -> Option<Replacement> {
        Some(Value::from(notice).into())
    }

    /// The text that came through the shell prefix on its way into the output of that call.
    fn filtered_output(&self, _event: &GateEvent<'_>) -> Option<String> {
        None
    }

    /// The input that `call` needs in order to get through the shell prefix, if that is another.
    fn input_for_prefix(&self, _call: &ToolCall<'_>) -> Option<Object> {
        None
    }

    /// Whether the command of `call` still does the same once it is [wrapped](wrapper).
    fn can_wrap(&self, _call: &ToolCall<'_>) -> bool {
        true
    }

    /// The directories that the user gives the session at `event`.
    fn added_directories(&self, _event: &GateEvent<'_>, _places: &Places) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The directory to which the user has just moved the whole session, if `event` shows that.
    fn moved_to<'a>(&self, _event: &GateEvent<'a>) -> Option<&'a Path> {
        None
    }

    /// What the agent sends along with the prompt or the call of `event`, past every hook.
    /// `plugins` are those that a client has it load.
    fn attachments(
        &self,
        _event: &GateEvent<'_>,
        _places: &Places,
        _plugins: &[PathBuf],
    ) -> Vec<Attachment> {
        Vec::new()
    }

    /// What the agent loads when it starts, and then sends with every request.
    fn instructions(&self, _places: &Places) -> Vec<Attachment> {
        Vec::new()
    }

    /// How it follows files, if it shows the model their later changes with no hook.
    fn file_following(&self) -> Option<&dyn FileFollowing> {
        None
    }

    /// How it keeps conversations on disk, if hookgate can read that.
    fn transcripts(&self) -> Option<&dyn Transcripts> {
        None
    }
}

/// The files in which an agent keeps its conversations.
pub(crate) trait Transcripts {
    /// Whether the result of the call `call_id` in `transcript` holds a secret.
    fn has_secret(&self, transcript: &[u8], call_id: &str, masker: &Masker) -> bool;

    /// Overwrites the secrets in that result and in the ones after it. Returns false if the agent
    /// has not written the result yet.
    fn redact(&self, transcript: &Path, call_id: &str, masker: &Masker) -> io::Result<bool>;

    /// Tells the user how to go on from a conversation that was stopped.
    fn way_on(&self) -> &'static str;
}

/// What an agent can do in one session.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Capabilities {
    /// A call about which a hook asks does not run without a yes, and the turn goes on after a no.
    pub(crate) can_ask: bool,
    /// A deferred call is sure not to run, and is put to the hooks again when the session resumes.
    pub(crate) can_defer: bool,
    /// Its commands are started through hookgate's shell prefix.
    pub(crate) has_shell_prefix: bool,
    /// Which commands may be wrapped, for want of a shell prefix.
    pub(crate) wrapping: Wrapping,
    /// A person sits at the agent's own terminal.
    pub(crate) is_attended: bool,
    /// An ask reaches a person or a program. If not, it amounts to a refusal.
    pub(crate) has_someone_to_ask: bool,
    /// Its sandbox relies on its own prompts to keep commands from hosts that the policy denies.
    pub(crate) sandbox_only_asks: bool,
}

/// Text that an agent sends to the model where no hook can mask it.
#[derive(Debug)]
pub(crate) struct Attachment {
    pub(crate) content: Content,
    /// The start of a sentence about it, which goes on with "holds the secret …".
    pub(crate) subject: String,
    /// The end of that sentence, and what to do about it.
    pub(crate) advice: String,
    /// Whether the prompt itself mentions it. A refusal then costs only the `@`, so a secret that
    /// is known by its pattern alone counts too.
    pub(crate) is_mentioned: bool,
}

#[derive(Debug)]
pub(crate) enum Content {
    File(PathBuf),
    Text(String),
    /// A commit's subject. A word in it is committed, and so no reason to stop.
    CommitSubject(String),
}

/// What a command hook gives back to its agent.
#[derive(Debug, Default)]
pub struct HookResponse {
    /// What to print on standard output.
    pub stdout: String,
    /// What to print on standard error.
    pub stderr: Option<String>,
    /// The exit code.
    pub exit_code: u8,
    /// The id of the agent's process, if that must be ended once it has the response.
    pub process_to_end: Option<i32>,
}

impl HookResponse {
    /// The response that leaves everything to the agent.
    pub fn no_opinion() -> Self {
        Self::json("{}")
    }

    /// The response that refuses whatever the event is. Every agent takes this exit code for a no.
    pub fn failure(message: impl Into<String>) -> Self {
        Self { stderr: Some(message.into()), exit_code: 2, ..Self::default() }
    }

    fn json(json: &str) -> Self {
        Self { stdout: format!("{json}\n"), ..Self::default() }
    }
}

/// Why JSON is no event that hookgate can answer.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DecodeError {
    #[error("cannot read the event: it has no `hook_event_name`")]
    Nameless,
    #[error("the event `{0}` comes from an agent that hookgate does not know, so it is refused")]
    UnknownSender(String),
    #[error("hookgate does not know the agent `{0}`, so its event is refused")]
    UnknownAgent(String),
    #[error("hookgate does not know the event `{0}`, which is about a tool call, so it is refused")]
    UnknownEvent(String),
}

/// The agent that is called `name`.
pub(crate) fn named(name: &str) -> Option<&'static dyn Agent> {
    AGENTS.into_iter().find(|agent| agent.name() == name)
}

/// An event that an agent's settings have to start `hookgate hook` for.
#[derive(Clone, Copy, Debug)]
pub struct HookEvent {
    /// The agent's name for it.
    pub name: &'static str,
    /// Whether the agent must refuse what it announces if the hook fails.
    pub must_fail_closed: bool,
    /// Whether it follows a call, so that a failure has to withhold the output.
    pub has_output: bool,
}

impl HookEvent {
    /// Those of the agent that is called `agent`. For Claude Code, see [`Gate`](crate::Gate).
    pub fn all_of(agent: &str) -> Vec<Self> {
        let table = named(agent).map(Agent::events).unwrap_or_default();
        let event = |&(name, stage): &(&'static str, Stage)| Self {
            name,
            must_fail_closed: stage.on_failure() == hookgate_sdk::FailureMode::Closed,
            has_output: stage == Stage::AfterCall,
        };
        table.iter().map(event).collect()
    }
}

/// The agent that sent the event `fields`.
pub(crate) fn sender(fields: &Object) -> Result<&'static dyn Agent, DecodeError> {
    if let Some(agent) = AGENTS.into_iter().find(|agent| agent.is_sender(fields)) {
        return Ok(agent);
    }
    match fields.text("hook_event_name") {
        Some(name) => Err(DecodeError::UnknownSender(name.into())),
        None => Err(DecodeError::Nameless),
    }
}
