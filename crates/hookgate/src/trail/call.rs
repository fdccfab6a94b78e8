//! What the trail tells a reader: calls, and the events around them.
//!
//! These types serialize as `hookgate log --json` prints them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Alteration, Cause, Decider, Digest, Evidence, Outcome, Text};
use crate::Decision;

/// One thing that happened in a session.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Entry {
    /// The model attempted a tool call.
    Call(Box<Call>),
    /// Something else: a prompt, a compaction, a subagent's start or end.
    Event(Box<Event>),
}

/// A call that the model attempted, joined from all the records about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// When it was first seen.
    pub time: Timestamp,
    /// Its session.
    pub session_id: Text,
    /// Its id.
    pub tool_use_id: Text,
    /// The subagent that made it, or `None` for the main agent.
    pub agent_id: Option<Text>,
    /// That subagent's type.
    pub agent_type: Option<Text>,
    /// The tool's name.
    pub tool: Text,
    /// The input as the hooks saw it or, if none did, as the model wrote it.
    pub input: Map<String, Value>,
    /// The fields of `input` that are not as they were sent.
    pub altered: BTreeMap<Text, Alteration>,
    /// The agent's working directory.
    pub cwd: Option<Text>,
    /// Claude Code's permission mode.
    pub permission_mode: Option<Text>,
    /// Whether it reached the gate: PreToolUse, or PreSkillShellCommand.
    pub gated: bool,
    /// The strictest answer at the gate, or `None` if no hook had an opinion.
    pub decision: Option<Decision>,
    /// The rule behind that answer.
    pub rule: Option<Text>,
    /// The reason that was given with that answer.
    pub reason: Option<Text>,
    /// Who had the last word on whether it ran, if that is known.
    pub decided_by: Option<Decider>,
    /// Every recorded hook that ran for it, in the order of their starts.
    pub hooks: Vec<HookRun>,
    /// What `can_use_tool` answered.
    pub permission: Option<Permission>,
    /// What became of it.
    pub outcome: Outcome,
    /// Why it did not run, if it did not.
    pub cause: Option<Cause>,
    /// Where the outcome was learnt.
    pub evidence: Option<Evidence>,
    /// When the outcome was learnt.
    pub ended: Option<Timestamp>,
    /// How long the tool ran, as Claude Code measured it.
    pub duration_ms: Option<u64>,
    /// The exit code of a command that failed.
    pub exit_code: Option<i64>,
    /// What the tool gave back.
    pub output: Option<Digest>,
    /// Whether the input that ran is the one that every hook at the gate saw or wrote. `None` if
    /// either is not known.
    pub ran_as_judged: Option<bool>,
    /// The input that ran, if it differs from `input`.
    pub ran_input: Option<Map<String, Value>>,
}

/// An event that is about no single call.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// When it arrived.
    pub time: Timestamp,
    /// Its session.
    pub session_id: Text,
    /// The subagent that it is about.
    pub agent_id: Option<Text>,
    /// That subagent's type.
    pub agent_type: Option<Text>,
    /// Its name in Claude Code, such as `UserPromptSubmit`.
    pub event: Text,
    /// Those of its fields that are kept.
    pub details: BTreeMap<Text, Detail>,
    /// The recorded hooks that ran for it.
    pub hooks: Vec<HookRun>,
}

/// A field of an event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Detail {
    /// A word or a path, such as a compaction's trigger.
    Text(Text),
    /// A prompt or a summary.
    Digest(Digest),
}

/// One run of one hook.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HookRun {
    /// The event.
    pub event: Text,
    /// The id that the hook is registered under.
    pub name: Text,
    /// The process in which it ran.
    pub pid: u32,
    /// The matcher that it was registered with.
    pub matcher: Option<Text>,
    /// When it started.
    pub time: Timestamp,
    /// How it ended.
    pub status: Status,
    /// How long it took.
    pub elapsed_us: Option<u64>,
    /// What Claude Code was answered. A block counts as a deny.
    pub decision: Option<Decision>,
    /// The reason that was given.
    pub reason: Option<Text>,
    /// The rule whose verdict won.
    pub rule: Option<Text>,
    /// The verdicts of its rules, the strictest first.
    pub verdicts: Vec<RuleVerdict>,
    /// How many more verdicts there were than a record holds.
    pub verdicts_omitted: usize,
    /// The hash of the policy that judged.
    pub policy: Option<Text>,
    /// The fields of the tool's input that it changed, and `tool_response` if it replaced that.
    pub rewrote: Vec<Text>,
    /// How many secrets it masked.
    pub masked: usize,
    /// Whether it told Claude Code to end the turn.
    pub stopped: bool,
    /// What went wrong, if it failed.
    pub error: Option<Text>,
}

/// How a hook's run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// No end is recorded: it still runs, or its process was killed.
    #[default]
    Started,
    /// It gave an answer.
    Answered,
    /// It returned an error or panicked.
    Failed,
    /// It took longer than it may.
    TimedOut,
    /// Claude Code no longer wanted its answer.
    Cancelled,
}

/// One rule's answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RuleVerdict {
    /// The rule's name.
    pub rule: Text,
    /// What it decided, or `None` for no opinion.
    pub decision: Option<Decision>,
    /// Why.
    pub reason: Option<Text>,
    /// The file in which the rule is written.
    pub file: Option<Text>,
    /// The line in that file.
    pub line: Option<u32>,
}

/// What `can_use_tool` answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Permission {
    /// When it was asked.
    pub time: Timestamp,
    /// How the question ended.
    pub status: Status,
    /// How long the answer took.
    pub elapsed_us: Option<u64>,
    /// Allow or deny, or `None` if there was no answer.
    pub decision: Option<Decision>,
    /// [`Decider::Person`] or [`Decider::Program`], if there was an answer.
    pub by: Option<Decider>,
    /// The message that came with a deny.
    pub reason: Option<Text>,
    /// The fields of the tool's input that the answer changed.
    pub rewrote: Vec<Text>,
    /// Whether the rules judged the changed input too.
    pub judged_again: bool,
}

impl HookRun {
    /// Whether it ran where a hook can still stop the call: PreToolUse or PreSkillShellCommand.
    pub fn is_at_gate(&self) -> bool {
        super::record::is_gate(&self.event)
    }
}

impl Entry {
    /// When it was first seen.
    pub fn time(&self) -> Timestamp {
        match self {
            Self::Call(call) => call.time,
            Self::Event(event) => event.time,
        }
    }

    /// The subagent that it belongs to, or `None` for the main agent.
    pub fn agent_id(&self) -> Option<&str> {
        match self {
            Self::Call(call) => call.agent_id.as_deref(),
            Self::Event(event) => event.agent_id.as_deref(),
        }
    }

    /// That subagent's type.
    pub fn agent_type(&self) -> Option<&str> {
        match self {
            Self::Call(call) => call.agent_type.as_deref(),
            Self::Event(event) => event.agent_type.as_deref(),
        }
    }

    /// The strictest answer to a call at the gate, or to an event.
    pub fn decision(&self) -> Option<Decision> {
        match self {
            Self::Call(call) => call.decision,
            Self::Event(event) => event.hooks.iter().filter_map(|hook| hook.decision).max(),
        }
    }

    /// The recorded hooks that ran for it.
    pub fn hooks(&self) -> &[HookRun] {
        match self {
            Self::Call(call) => &call.hooks,
            Self::Event(event) => &event.hooks,
        }
    }

    /// The call, if it is one.
    pub fn into_call(self) -> Option<Call> {
        match self {
            Self::Call(call) => Some(*call),
            Self::Event(_) => None,
        }
    }
}
