//! What the trail tells a reader: calls, and the events around them.
//!
//! These types serialize as `hookgate log --json` prints them.

use std::collections::BTreeMap;

use hookgate_sdk::Decision;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::agent::claude::tools;
use crate::trail::format::locator;
use crate::trail::{
    Alteration, Approval, Cause, Changes, Decider, Detail, Digest, Effect, EffectKind, Evidence,
    Fault, HookRun, Identity, Outcome, Permission, Text,
};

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
    /// What rules in observe mode would have decided.
    pub observed: Option<Decision>,
    /// Who approved or rejected it after the fact, and when.
    pub approval: Option<Approval<Text>>,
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
    /// Whether the input that ran is the one that the policy judged or, with no policy, that every
    /// hook at the gate saw or wrote. `None` if either is not known.
    pub ran_as_judged: Option<bool>,
    /// The input that ran, if it differs from `input`.
    pub ran_input: Option<Map<String, Value>>,
    /// What it would do, by the policy's analysis. `None` if no policy judged it, or if a release
    /// recorded it that did not keep effects.
    pub effects: Option<Vec<Effect<Text>>>,
    /// What it was seen to change. `None` if the files were not compared after it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    /// Who ran its session and where, with the branch and the model at the time of the call.
    pub identity: Identity,
}

impl Call {
    /// Whether `wanted` is its id or a start of it, with or without a prefix such as `toolu_`.
    #[doc(hidden)]
    pub fn is_meant_by(&self, wanted: &str) -> bool {
        locator::abbreviates(wanted, &self.tool_use_id)
    }

    /// Whether something said no to it, or it needed a yes that nobody could give.
    pub fn is_refused(&self) -> bool {
        let by_itself = [Cause::InvalidInput, Cause::UnknownTool, Cause::Cancelled].map(Some);
        self.outcome == Outcome::NotExecuted && !by_itself.contains(&self.cause)
    }

    /// Whether it starts a script, a build or another program that may touch files unnamed.
    #[doc(hidden)]
    pub fn is_opaque(&self) -> bool {
        let mut effects = self.effects.iter().flatten();
        effects.any(|effect| effect.kind == EffectKind::Run && is_opaque_program(&effect.target))
    }

    /// How it got past the gate, if it should not have.
    pub fn fault(&self) -> Option<Fault> {
        let rewritten = self.ran_as_judged == Some(false) && !tools::asks_the_user(&self.tool);
        match self.decision {
            _ if !self.outcome.ran() => None,
            _ if !self.gated => Some(Fault::Ungated),
            Some(Decision::Deny) => Some(Fault::RanDenied),
            _ => rewritten.then_some(Fault::RanRewritten),
        }
    }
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

/// Whether a program of this name may change files that it is not told to. For git, the trail lists
/// those calls as unknown.
fn is_opaque_program(name: &str) -> bool {
    name != "git" && hookgate_effects::Run::of_program(name).may_change_unnamed_files()
}
