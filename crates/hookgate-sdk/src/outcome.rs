//! What a call would do, how it ended, and who had the last word on it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// What became of a call.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It ran and reported success.
    Succeeded,
    /// It ran and reported an error.
    Failed,
    /// It did not run. A [`Cause`] says why.
    NotExecuted,
    /// It was stopped while running and may have had effects.
    Interrupted,
    /// It waits for a later decision.
    Deferred,
    /// It was started and its end has not been seen.
    Background,
    /// Nothing shows what happened.
    #[default]
    Unknown,
}

impl Outcome {
    /// Whether the tool is known to have started.
    pub fn ran(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Interrupted | Self::Background)
    }
}

/// Why a call did not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// A recorded rule denied it.
    Rule,
    /// A recorded hook denied it.
    Hook,
    /// A hook that the trail does not see denied it.
    OtherHook,
    /// One of Claude Code's own rules or modes denied it.
    ClaudeCode,
    /// A person was asked and said no.
    Person,
    /// A program answered `can_use_tool` with no.
    Program,
    /// It needed approval, and there was nobody to ask.
    NobodyToAsk,
    /// A hook failed or gave no answer in time.
    HookFailed,
    /// The tool refused its input.
    InvalidInput,
    /// There is no such tool, or it is switched off.
    UnknownTool,
    /// The turn was stopped before the tool started.
    Cancelled,
}

/// Who let a call run, or kept it from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Decider {
    /// A recorded rule.
    Rule,
    /// A recorded hook.
    Hook,
    /// A hook that the trail does not see.
    OtherHook,
    /// Claude Code, by its own rules or its permission mode.
    ClaudeCode,
    /// A person who was asked.
    Person,
    /// A program that answered `can_use_tool`.
    Program,
}

impl Decider {
    /// The cause, when this one says no.
    #[doc(hidden)]
    pub fn refusal(self) -> Cause {
        match self {
            Self::Rule => Cause::Rule,
            Self::Hook => Cause::Hook,
            Self::OtherHook => Cause::OtherHook,
            Self::ClaudeCode => Cause::ClaudeCode,
            Self::Person => Cause::Person,
            Self::Program => Cause::Program,
        }
    }
}

/// Where an outcome was learnt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// A recorded answer that Claude Code is bound to follow. Nothing has confirmed it yet.
    Answer,
    /// What the model was told, from PostToolBatch.
    Batch,
    /// Claude Code's transcript.
    Transcript,
    /// The message stream.
    Stream,
    /// PostToolUse, PostToolUseFailure or PermissionDenied.
    Event,
    /// The notice that a background task has ended.
    Task,
}

/// One thing that a call would do, as the policy worked it out.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Effect<T = String> {
    /// What it does.
    pub kind: EffectKind,
    /// A real, absolute path; a program; a host; or why it cannot be worked out. `…` stands for
    /// what is only known once the call runs.
    pub target: T,
    /// The path as the call spells it, if that leads through a link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub named: Option<T>,
    /// Whether it may also reach files beneath the path.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recursive: bool,
}

/// The kinds of [`Effect`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EffectKind {
    /// Reads a file.
    Read,
    /// Makes or changes a file.
    Write,
    /// Removes a file.
    Delete,
    /// Starts a program.
    Run,
    /// Sends a request to a host.
    Fetch,
    /// Does something that is not known.
    #[serde(other)]
    Unknown,
}

impl EffectKind {
    /// Whether its target is a path.
    pub fn is_on_file(self) -> bool {
        matches!(self, Self::Read | Self::Write | Self::Delete)
    }
}

/// A person's decision on a call, made with `hookgate approve` or `hookgate reject`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval<T = String> {
    /// The user who made it.
    pub by: T,
    /// When.
    pub time: Timestamp,
    /// Who decided according to `--by`. Unlike the user, that is not checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stated_by: Option<T>,
    /// Why, according to `--reason`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<T>,
}

/// Each is shown as the JSON spells it.
#[doc(hidden)]
#[macro_export]
macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.serialize(formatter)
            }
        }
    )*};
}

display_as_serialized!(Outcome, Cause, Decider, Evidence, EffectKind);
