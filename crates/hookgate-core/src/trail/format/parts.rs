//! The parts of a record that readers are given as they were written.

use hookgate_sdk::outcome::{Approval, Cause, Decider};
use hookgate_sdk::{Decision, Origin, display_as_serialized};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::record;
use super::scrub::{Digest, Text};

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
    /// Which those were.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<Mask>,
    /// The person's decision that it passed on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval<Text>>,
    /// Whether it told Claude Code to end the turn.
    pub stopped: bool,
    /// What went wrong, if it failed.
    pub error: Option<Text>,
}

/// A secret that was masked, and what made it one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mask {
    /// The name in its placeholder.
    pub name: Text,
    /// The file that holds it, `environment` or `pattern`.
    pub origin: Text,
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
    /// What it would have decided, if it only observes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<Decision>,
    /// Why.
    pub reason: Option<Text>,
    /// The file in which the rule is written.
    pub file: Option<Text>,
    /// The line in that file.
    pub line: Option<u32>,
    /// What kind of rule it is. Older records do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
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
    /// A person, a program, or the rule that refused their rewrite, if there was an answer.
    pub by: Option<Decider>,
    /// That rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Text>,
    /// Why it was refused, where `by` does not tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The person's earlier decision that the answer passed on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval<Text>>,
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
        record::is_gate(&self.event)
    }
}

display_as_serialized!(Status);
