//! What happens in a session, and what the gate says to it, in terms that fit any agent.
//!
//! An [`Agent`](crate::agent::Agent) decodes each of its hook events into a [`GateEvent`], and
//! encodes the gate's [`Reply`] in its own spelling.

mod call;
mod reply;

use std::path::Path;

pub(crate) use call::{FileUse, ToolCall, ToolResult};
use hookgate_sdk::{FailureMode, Object};
pub(crate) use reply::Reply;

/// The point of a session that an event reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    SessionBegins,
    /// A prompt is about to be sent to the model.
    Prompt,
    /// The model has asked for a tool call, which has not run yet.
    BeforeCall,
    /// A skill is about to run a command of its own. Nobody can be asked about that one.
    BeforeSkillCommand,
    /// A call has run, and its output can still be replaced.
    AfterCall,
    /// A call has failed, and its error goes to the model as it is.
    AfterFailure,
    /// The results of one round of calls are about to be sent to the model.
    BeforeModel,
    /// The whole conversation is about to be sent to a model, to be summed up.
    BeforeCompaction,
    /// The agent's settings have changed on disk, and it is about to load them.
    SettingsChanged,
    /// The agent or one of its subagents has stopped working.
    TurnEnds,
    SessionEnds,
    /// Anything else. It is only recorded.
    Other,
}

impl Stage {
    /// Whether the gate has anything to say here.
    pub(crate) fn is_answered(self) -> bool {
        !matches!(self, Self::TurnEnds | Self::Other)
    }

    /// What a failure of the gate does. It refuses wherever a tool could run or a secret get out.
    pub(crate) fn on_failure(self) -> FailureMode {
        match self {
            Self::Prompt
            | Self::BeforeCall
            | Self::BeforeSkillCommand
            | Self::AfterCall
            | Self::BeforeModel
            | Self::BeforeCompaction
            | Self::SettingsChanged => FailureMode::Closed,
            // Nothing that a hook says can keep an error back. The check before the model does.
            Self::AfterFailure => FailureMode::Open,
            Self::SessionBegins | Self::TurnEnds | Self::SessionEnds | Self::Other => {
                FailureMode::Open
            }
        }
    }
}

/// One hook event of any agent. It borrows from the JSON that the agent sent.
#[derive(Clone, Debug)]
pub(crate) struct GateEvent<'a> {
    pub(crate) stage: Stage,
    /// The name of the agent that sent it.
    pub(crate) agent: &'static str,
    /// The name under which the trail records it.
    pub(crate) name: &'a str,
    /// The event as it was sent. Only its agent and the trail look at this.
    pub(crate) fields: &'a Object,
    /// Why the event cannot be judged, if it is cut off or lacks a part.
    pub(crate) fault: Option<String>,
    pub(crate) session_id: &'a str,
    /// The subagent that it comes from. `None` for the main agent.
    pub(crate) subagent: Option<Subagent<'a>>,
    /// The directory in which the agent's shell stands.
    pub(crate) cwd: Option<&'a Path>,
    /// The file in which the agent keeps the conversation.
    pub(crate) transcript: Option<&'a Path>,
    /// The call that it is about.
    pub(crate) call: Option<ToolCall<'a>>,
    /// At [`Stage::BeforeModel`], the calls whose results are about to be sent.
    pub(crate) results: Vec<ToolCall<'a>>,
    /// At [`Stage::Prompt`], the prompt.
    pub(crate) prompt: Option<Prompt<'a>>,
    /// Whether the prompt is sent as it is written, with no file attached and no command expanded.
    pub(crate) is_verbatim: bool,
    /// Whether the agent answers each of its own permission prompts with yes.
    pub(crate) skips_prompts: bool,
    /// At [`Stage::SessionBegins`], where the conversation comes from.
    pub(crate) history: History,
    /// Whether it shows that none of the session's calls is still running, in the background either.
    pub(crate) all_calls_have_ended: bool,
    /// At [`Stage::TurnEnds`], whether the turn was cut off, so that the model did not finish it.
    pub(crate) is_interrupt: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Subagent<'a> {
    pub(crate) id: &'a str,
    /// The name of its definition, which rules know as `agent_type`.
    pub(crate) agent_type: Option<&'a str>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Prompt<'a> {
    pub(crate) text: &'a str,
    /// False if the agent wrote it itself, to report on a background task.
    pub(crate) is_users: bool,
}

/// Where the conversation of a session comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum History {
    /// It is new, or goes on in the same process.
    Own,
    /// A new process has loaded it from the session's transcript.
    Resumed,
    /// It is a copy of another session's, and nothing says of which.
    Forked,
}

impl<'a> GateEvent<'a> {
    /// An event with no call and no prompt. All agents spell the fields that it reads alike.
    pub(crate) fn new(stage: Stage, name: &'a str, fields: &'a Object) -> Self {
        Self {
            stage,
            agent: "claude",
            name,
            fields,
            fault: None,
            session_id: fields.text("session_id").unwrap_or_default(),
            subagent: None,
            cwd: fields.text("cwd").map(Path::new),
            transcript: fields.text("transcript_path").map(Path::new),
            call: None,
            results: Vec::new(),
            prompt: None,
            is_verbatim: false,
            skips_prompts: false,
            history: History::Own,
            all_calls_have_ended: false,
            is_interrupt: false,
        }
    }

    pub(crate) fn subagent_id(&self) -> Option<&'a str> {
        self.subagent.map(|subagent| subagent.id)
    }

    pub(crate) fn subagent_type(&self) -> Option<&'a str> {
        self.subagent?.agent_type
    }

    /// The id of its call.
    pub(crate) fn call_id(&self) -> Option<&'a str> {
        self.call.as_ref()?.id
    }

    /// The shell command that its call runs.
    pub(crate) fn command(&self) -> Option<&'a str> {
        self.call.as_ref()?.command
    }

    /// The one file that its call reads or writes.
    pub(crate) fn file(&self) -> Option<&'a Path> {
        self.call.as_ref()?.file.map(|(path, _)| path)
    }
}
