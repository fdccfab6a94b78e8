//! Copilot CLI, which runs the hooks in a project's settings for Claude Code.
//!
//! Its events and tools have Claude Code's names, but fields of their own. Its calls have no id.

mod tools;

use hookgate_effects::Action;
use hookgate_sdk::Object;
use hookgate_sdk::internal::Replacement;
use hookgate_sdk::outcome::{Evidence, Outcome};
use serde_json::{Value, json};

use super::claude::{self, Claude};
use super::{Agent, Capabilities, DecodeError, HookResponse, Variables};
use crate::event::{GateEvent, Prompt, Reply, Stage, ToolCall, ToolResult};

#[derive(Debug)]
pub(super) struct Copilot;

/// The events that it is known to send under a `hook_event_name`.
const EVENTS: [(&str, Stage); 10] = [
    ("SessionStart", Stage::SessionBegins),
    ("UserPromptSubmit", Stage::Prompt),
    ("PreToolUse", Stage::BeforeCall),
    ("PostToolUse", Stage::AfterCall),
    ("PostToolUseFailure", Stage::AfterFailure),
    ("PreCompact", Stage::BeforeCompaction),
    ("SubagentStart", Stage::Other),
    ("SubagentStop", Stage::Other),
    ("Stop", Stage::TurnEnds),
    ("SessionEnd", Stage::SessionEnds),
];

impl Agent for Copilot {
    fn is_sender(&self, fields: &Object) -> bool {
        let has = |key: &str| fields.raw(key).is_some();
        if !has("timestamp") || has("tool_use_id") || has("prompt_id") {
            return false;
        }
        match stage_of(fields) {
            // Gemini CLI has these two as well, and names its transcript in them.
            Some(Stage::SessionBegins | Stage::SessionEnds) => !has("transcript_path"),
            Some(_) => true,
            None => has("hookName"),
        }
    }

    fn capabilities(&self, _: Variables<'_>) -> Capabilities {
        Capabilities::default()
    }

    fn decode<'a>(&self, fields: &'a Object) -> Result<GateEvent<'a>, DecodeError> {
        let Some(stage) = stage_of(fields) else { return decode_camel_case(fields) };
        let name = fields.text("hook_event_name").unwrap_or_default();
        let mut event = GateEvent::new(stage, name, fields);
        event.prompt = fields.text("prompt").map(|text| Prompt { text, is_users: true });
        event.call = tools::call_in(fields);
        event.fault = match (stage, &event.call) {
            (Stage::BeforeCall, Some(call)) => tools::fault(call),
            (Stage::BeforeCall, None) => Some("the event's `tool_name` is missing".into()),
            (Stage::Prompt, _) if event.prompt.is_none() => {
                Some("the event's `prompt` is missing".into())
            }
            _ => None,
        };
        Ok(event)
    }

    fn encode(
        &self,
        event: &GateEvent<'_>,
        reply: Reply,
        variables: Variables<'_>,
    ) -> HookResponse {
        // It honours Claude Code's spelling of all but a replaced output.
        let Some(output) = &reply.output else { return Claude.encode(event, reply, variables) };
        let result = json!({"resultType": "success", "textResultForLlm": output});
        HookResponse::json(&json!({"modifiedResult": result}).to_string())
    }

    fn actions<'a>(&self, tool: &str, input: &'a Object) -> Vec<Action<'a>> {
        tools::actions(tool, input)
    }

    fn tool_names(&self, tool: &str) -> Vec<String> {
        let mut names = claude::tools::names(tool);
        names.extend(tools::mcp_names(tool));
        names
    }

    /// A command counts as a success only if the last exit code that its result names is 0.
    fn may_hide_failure(&self, call: &ToolCall<'_>) -> bool {
        let last_code = call.output.and_then(|output| output.rsplit_once("exit code "));
        call.command.is_some() && !last_code.is_some_and(|(_, code)| code.starts_with('0'))
    }

    fn result<'a>(&self, event: &GateEvent<'a>) -> Option<ToolResult<'a>> {
        let outcome = match event.stage {
            Stage::AfterCall => Outcome::Succeeded,
            Stage::AfterFailure => Outcome::Failed,
            _ => return None,
        };
        let output = event.call.as_ref()?.output;
        Some(ToolResult { output, ..ToolResult::new(Evidence::Event, outcome) })
    }

    fn edit_output(
        &self,
        event: &GateEvent<'_>,
        edit: &mut dyn FnMut(&str) -> String,
    ) -> Option<Replacement> {
        let text = event.fields.object("tool_result")?.text("text_result_for_llm")?;
        let edited = edit(text);
        if edited == text { None } else { Some(Value::from(edited).into()) }
    }

    fn withheld_output(&self, _: &GateEvent<'_>, notice: &str) -> Option<Replacement> {
        Some(Value::from(notice).into())
    }
}

fn stage_of(fields: &Object) -> Option<Stage> {
    let name = fields.text("hook_event_name")?;
    EVENTS.iter().find(|(known, _)| *known == name).map(|(_, stage)| *stage)
}

/// A permission request is spelt in camel case. Its call has been judged already.
fn decode_camel_case(fields: &Object) -> Result<GateEvent<'_>, DecodeError> {
    let name = fields.text("hookName").unwrap_or_default();
    if name != "permissionRequest" {
        return Err(DecodeError::UnknownEvent(name.into()));
    }
    let mut event = GateEvent::new(Stage::Other, claude::events::PERMISSION_REQUEST, fields);
    event.session_id = fields.text("sessionId").unwrap_or_default();
    Ok(event)
}
