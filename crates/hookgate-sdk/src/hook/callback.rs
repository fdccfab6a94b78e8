//! A hook as it is registered, and what stands in for an answer that it does not give.

use std::sync::Arc;
use std::time::Duration;

use super::FailureMode;
use super::function::Function;
use super::matcher::DEFAULT_TIMEOUT;
use super::pattern::Pattern;
use super::runner::Failure;
use crate::event::{Answer, Input, Kind};

/// When a hook is called, for how long, and what its failure does.
#[derive(Debug)]
pub(crate) struct HookSpec {
    /// What observers know it by.
    pub(crate) name: String,
    pub(crate) kind: &'static Kind,
    /// `None` matches everything.
    pub(crate) pattern: Option<Pattern>,
    pub(crate) timeout: Duration,
    pub(crate) on_failure: FailureMode,
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Callback {
    pub(crate) spec: Arc<HookSpec>,
    pub(crate) function: Function,
}

impl HookSpec {
    pub(crate) fn catch_all(name: &str, kind: &'static Kind, on_failure: FailureMode) -> Self {
        Self { name: name.into(), kind, pattern: None, timeout: DEFAULT_TIMEOUT, on_failure }
    }

    pub(crate) fn matches(&self, tool: &str) -> bool {
        self.pattern.as_ref().is_none_or(|pattern| pattern.matches(tool))
    }

    /// What Claude Code is sent in place of the answer that the hook did not give.
    pub(crate) fn fallback(&self, input: &Input, failure: &Failure) -> Answer {
        if self.on_failure == FailureMode::Open {
            return Answer::new(self.kind);
        }
        let reason = match failure {
            Failure::TimedOut(_) => {
                format!("a hook gave no answer within {:?}: {}", self.timeout, self.name)
            }
            // An error can quote the very output that is being withheld.
            Failure::Error(_) | Failure::Panic(_) if !self.kind.gates => "a hook failed".into(),
            _ => format!("refused because a hook failed: {failure}"),
        };
        let verdicts = if let Failure::TimedOut(rules) = failure { rules.clone() } else { vec![] };
        Answer { verdicts, ..Answer::refusal(self.kind, input, reason) }
    }
}
