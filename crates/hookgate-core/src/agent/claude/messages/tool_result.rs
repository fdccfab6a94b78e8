//! How a call ended, as Claude Code's hook events show it.

use hookgate_sdk::Object;
use hookgate_sdk::outcome::{Cause, Decider, Evidence, Outcome};

use super::result_text;
use crate::event::{ToolCall, ToolResult};

impl<'a> ToolResult<'a> {
    /// What the event `name` shows, if it ends a call.
    pub(crate) fn of_event(name: &str, fields: &'a Object) -> Option<Self> {
        let ran = |outcome, output| Self {
            output: fields.raw(output),
            duration_ms: fields.get("duration_ms"),
            exit_code: fields.text("error").and_then(result_text::exit_code),
            ..Self::new(Evidence::Event, outcome)
        };
        Some(match name {
            "PostToolUse" => {
                ran(result_text::of_success(fields.object("tool_response")), "tool_response")
            }
            "PostToolUseFailure" if fields.get("is_interrupt") == Some(true) => {
                ran(Outcome::Interrupted, "error")
            }
            "PostToolUseFailure" => ran(Outcome::Failed, "error"),
            "PermissionDenied" => Self {
                cause: Some(Cause::ClaudeCode),
                decided_by: Some(Decider::ClaudeCode),
                ..Self::new(Evidence::Event, Outcome::NotExecuted)
            },
            _ => return None,
        })
    }

    /// What the model was told of one item of a PostToolBatch.
    pub(crate) fn of_batched(call: &ToolCall<'_>) -> Self {
        let text: Option<String> = call.output.and_then(|json| serde_json::from_str(json).ok());
        let (outcome, cause) = result_text::of_refusal(&text.unwrap_or_default());
        let decided_by = (cause == Some(Cause::ClaudeCode)).then_some(Decider::ClaudeCode);
        Self { cause, decided_by, ..Self::new(Evidence::Batch, outcome) }
    }

    /// The call whose task has ended, and how, if `prompt` is Claude Code's notice of that.
    pub(crate) fn of_notice(prompt: &str) -> Option<(&str, Self)> {
        let notice = prompt.strip_prefix("<task-notification>")?;
        // The fields come before the summary and the output, which are the task's own words.
        let fields = notice.split_once("<summary>").map_or(notice, |(fields, _)| fields);
        let field = |tag| Some(fields.split_once(tag)?.1.split_once('<')?.0);
        Some((field("<tool-use-id>")?, Self::of_task(field("<status>")?)?))
    }

    /// The end of a background task.
    pub(super) fn of_task(status: &str) -> Option<Self> {
        let outcome = match status {
            "completed" => Outcome::Succeeded,
            "failed" => Outcome::Failed,
            "killed" | "stopped" => Outcome::Interrupted,
            _ => return None,
        };
        Some(Self::new(Evidence::Task, outcome))
    }
}
