//! The remarks beside a tool's result, which say who decided and how the call ended.

use hookgate_sdk::outcome::{Cause, Decider, Outcome};
use serde::Deserialize;

/// What Claude Code notes beside a tool's result. None of it is documented.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ResultMeta {
    #[serde(alias = "toolCallEnded")]
    call_ended: Option<String>,
    #[serde(alias = "toolDenialKind")]
    non_execution_kind: Option<String>,
    #[serde(alias = "toolInputInvalid")]
    input_invalid: bool,
    #[serde(alias = "toolResultFileRefusal")]
    file_refusal: Option<serde::de::IgnoredAny>,
    #[serde(alias = "toolResultRemedy")]
    remedy: Remedy,
    #[serde(alias = "toolResultForClaude")]
    for_claude: Vec<String>,
    #[serde(alias = "permissionDecision")]
    permission_decision: PermissionMeta,
    /// How Claude Code was started. Only a transcript says.
    entrypoint: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Remedy {
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PermissionMeta {
    decision: String,
    source: String,
    #[serde(alias = "reasonType")]
    reason_type: String,
}

impl ResultMeta {
    /// What an error result stands for, if the remarks tell. The first row that fits counts.
    pub(super) fn of_error(&self) -> Option<(Outcome, Option<Cause>)> {
        let ended = |how| self.call_ended.as_deref() == Some(how);
        let kind = |kind| self.non_execution_kind.as_deref() == Some(kind);
        let ruled = |decision| self.permission_decision.decision == decision;
        let killed = self.for_claude.iter().any(|note| note.contains("This command was cut off"));
        let by_default = self.decider() == Some(Decider::ClaudeCode) && kind("user-rejected");
        let refused = |cause| (Outcome::NotExecuted, Some(cause));
        let rows = [
            (ended("stopped_during_run") || killed, (Outcome::Interrupted, None)),
            (ended("stopped_before_run") || kind("cancelled"), refused(Cause::Cancelled)),
            (ended("target_unavailable"), refused(Cause::UnknownTool)),
            (self.input_invalid, refused(Cause::InvalidInput)),
            (self.remedy.kind == "host_unanswered_before_run", refused(Cause::HookFailed)),
            (ruled("reject") && by_default, refused(Cause::NobodyToAsk)),
            (ruled("reject"), (Outcome::NotExecuted, self.decider().map(Decider::refusal))),
            (kind("permission-rule"), (Outcome::NotExecuted, None)),
            // Older versions say no more than this of a call that was stopped while it ran.
            (self.non_execution_kind.is_some(), (Outcome::Unknown, None)),
            (ruled("accept"), (Outcome::Failed, None)),
            (self.file_refusal.is_some(), refused(Cause::InvalidInput)),
        ];
        rows.into_iter().find_map(|(fits, meaning)| fits.then_some(meaning))
    }

    pub(super) fn decider(&self) -> Option<Decider> {
        let PermissionMeta { source, reason_type, .. } = &self.permission_decision;
        match (source.as_str(), reason_type.as_str()) {
            ("hook", _) => Some(Decider::OtherHook),
            // A rule in the user's own settings has the user as its source, though nobody is asked.
            ("config", _) | (_, "rule" | "subcommandResults") => Some(Decider::ClaudeCode),
            _ if !source.starts_with("user") => None,
            // Without a terminal, what is put down to the user came from a program's callback.
            _ if self.entrypoint.starts_with("sdk") => Some(Decider::Program),
            _ => Some(Decider::Person),
        }
    }
}
