//! What one rule said about one call, and how several such answers become one.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A decision on a tool call, ordered from the loosest to the strictest.
///
/// "No opinion" is `None`, which sorts below them all, so `max` gives the one that wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// Run the call without asking. This skips the user's own prompt.
    Allow,
    /// Have a person, or `can_use_tool`, decide.
    Ask,
    /// End the turn and put the call again when the session is resumed.
    Defer,
    /// Do not run the call.
    Deny,
}

impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Defer => "defer",
            Self::Deny => "deny",
        })
    }
}

/// One rule's answer, kept for the record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The rule's name.
    pub rule: String,
    /// What it decided, or `None` for no opinion.
    pub decision: Option<Decision>,
    /// What it would have decided, if it only observes.
    pub observed: Option<Decision>,
    /// Why.
    pub reason: Option<String>,
    /// Where the rule is written.
    pub source: Option<Source>,
    /// What kind of rule it is. Its name does not tell, since anybody may choose any.
    pub origin: Origin,
}

/// What kind of rule gave a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// The policy: a rule of a file or beneath it, or `cannot-tell`.
    Policy,
    /// A hook in a program.
    Code,
    /// A check of the gate's own that no policy states, such as masking's.
    BuiltIn,
}

/// A line of a policy file or of Rust source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// The file's path, or a name for a policy that has no file.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

impl Source {
    #[doc(hidden)]
    pub fn new(file: impl Into<String>, line: u32) -> Self {
        Self { file: file.into(), line }
    }
}

impl Verdict {
    /// The verdict of a rule that is enforced, and has no line of its own.
    #[doc(hidden)]
    pub fn new(
        origin: Origin,
        rule: impl Into<String>,
        decision: Option<Decision>,
        reason: Option<String>,
    ) -> Self {
        Self { rule: rule.into(), decision, observed: None, reason, source: None, origin }
    }

    /// The verdict that wins: the strictest, and of equals the first by name, so that the order
    /// of the rules plays no part. `None` if no rule has an opinion.
    pub fn deciding(verdicts: &[Verdict]) -> Option<&Verdict> {
        let opinions = verdicts.iter().filter(|verdict| verdict.decision.is_some());
        opinions.min_by_key(|it| (std::cmp::Reverse(it.decision), &it.rule, &it.reason))
    }
}
