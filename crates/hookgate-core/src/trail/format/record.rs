//! A record of format version 1: whom it is about, and one or more parts.
//!
//! Every string in it is a [`Text`], which only the scrubber makes.

use std::collections::BTreeMap;

use hookgate_sdk::outcome::{Cause, Decider, Effect, Evidence, Outcome};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::changes::Changes;
use super::head::Head;
use super::identity::Identity;
use super::input::Input;
use super::parts::{Detail, HookRun, Permission};
use super::scrub::{Digest, Scrubber, Text};
use crate::agent::claude::events;
use crate::event::{Stage, ToolResult};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) v: u64,
    pub(crate) seq: u64,
    pub(crate) prev: Option<Head>,
    pub(crate) time: Timestamp,
    pub(crate) session_id: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tool_use_id: Option<Text>,
    /// Joins the records of an event that has no `tool_use_id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) event_id: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) agent_id: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) agent_type: Option<Text>,

    /// Begins a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) session: Option<Box<Header>>,
    /// Something is known of who runs the session, where or with what.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) identity: Option<Box<Identity>>,
    /// What was taken away of a line that its writer did not finish.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) torn: Option<Digest>,
    /// An event arrived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) event: Option<Box<EventPart>>,
    /// The call, as this record's source shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) call: Option<Box<CallPart>>,
    /// A hook ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) hook: Option<Box<HookRun>>,
    /// `can_use_tool` was answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) permission: Option<Box<Permission>>,
    /// The input that the hook or the permission put in the place of the call's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rewritten: Option<Box<Input>>,
    /// What the call would do, by the policy that the hook applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) effects: Option<Vec<Effect<Text>>>,
    /// What the call was seen to change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) changes: Option<Box<Changes>>,
    /// Something shows how the call ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) result: Option<Box<ResultPart>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) project: Text,
    /// The repository's main working tree, and the directories that were added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) workspace: Vec<Text>,
    pub(crate) transcript: Option<Text>,
    pub(crate) hookgate: Text,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct EventPart {
    pub(crate) name: Text,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) details: BTreeMap<Text, Detail>,
    /// The hook that it started, if it was not merely heard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) started: Option<Started>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Started {
    pub(crate) name: Text,
    pub(crate) pid: u32,
    pub(crate) matcher: Option<Text>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CallPart {
    pub(crate) tool: Text,
    pub(crate) input: Input,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cwd: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) permission_mode: Option<Text>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ResultPart {
    pub(crate) evidence: Evidence,
    pub(crate) outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cause: Option<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) decided_by: Option<Decider>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) output: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) exit_code: Option<i64>,
}

impl ResultPart {
    pub(crate) fn new(result: ToolResult<'_>, scrubber: &Scrubber) -> Self {
        let ToolResult { evidence, outcome, cause, decided_by, output, duration_ms, exit_code } =
            result;
        let output = output.map(|json| scrubber.digest(json));
        Self { evidence, outcome, cause, decided_by, output, duration_ms, exit_code }
    }

    /// Whether it is Claude Code's own account of the call, which also says who decided.
    pub(crate) fn is_account(&self) -> bool {
        matches!(self.evidence, Evidence::Stream | Evidence::Transcript)
    }
}

impl Record {
    /// A record of nothing but `identity`, without its session.
    pub(crate) fn of_identity(identity: Identity) -> Self {
        Self { time: now(), identity: Some(identity.into()), ..Self::default() }
    }

    /// The hook and the process, which a run's start and its end share.
    pub(crate) fn run(&self) -> Option<(&Text, u32)> {
        let started = self.event.as_ref().and_then(|event| event.started.as_ref());
        let ended = self.hook.as_ref().map(|hook| (&hook.name, hook.pid));
        started.map(|started| (&started.name, started.pid)).or(ended)
    }

    /// The record without its call's input.
    pub(crate) fn withheld(mut self) -> Self {
        self.call.iter_mut().for_each(|call| call.input.withhold());
        self
    }

    /// The event that arrived, or whose hook ended.
    pub(crate) fn event_name(&self) -> Option<&str> {
        let arrived = self.event.as_ref().map(|event| &*event.name);
        arrived.or(self.hook.as_ref().map(|hook| &*hook.event))
    }

    /// Whether it shows a call at the point where hooks can still stop it.
    pub(crate) fn is_at_gate(&self) -> bool {
        self.event_name().is_some_and(is_gate)
    }
}

/// Whether `event` puts a call to the hooks before it runs.
pub(crate) fn is_gate(event: &str) -> bool {
    matches!(events::stage_of(event), Stage::BeforeCall | Stage::BeforeSkillCommand)
}

pub(crate) fn now() -> Timestamp {
    to_micros(Timestamp::now())
}

pub(crate) fn to_micros(time: Timestamp) -> Timestamp {
    Timestamp::from_microsecond(time.as_microsecond()).unwrap_or(time)
}
