//! GitHub's Copilot CLI, which also runs the hooks in a project's settings for Claude Code.
//!
//! Its events and tools have Claude Code's names, but fields of their own. Its calls have no id.

mod tools;

use hookgate_effects::Action;
use hookgate_sdk::{Decision, Object};
use serde_json::json;

use super::event_table::{self, EventTable};
use super::process::AgentProcess;
use super::wrapper::{self, Wrapping};
use super::{Agent, Capabilities, DecodeError, HookResponse, Variables, claude, text_output};
use crate::event::{GateEvent, Reply, Stage, ToolResult};

#[derive(Debug)]
pub(super) struct Copilot;

/// What stands before the exit code at the end of a command's output.
const EXIT_CODE: &str = "completed with exit code ";

/// The options with which it asks about no command and no path.
const ALLOW_ALL: [&str; 2] = ["--allow-all", "--yolo"];

impl Agent for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn events(&self) -> EventTable {
        &[
            ("SessionStart", Stage::SessionBegins),
            ("UserPromptSubmit", Stage::Prompt),
            ("PreToolUse", Stage::BeforeCall),
            ("PostToolUse", Stage::AfterCall),
            ("PostToolUseFailure", Stage::AfterFailure),
            ("Stop", Stage::TurnEnds),
            ("SessionEnd", Stage::SessionEnds),
        ]
    }

    /// Gemini CLI's events have a time too, but it is asked first.
    fn is_sender(&self, fields: &Object) -> bool {
        let has = |key: &str| fields.raw(key).is_some();
        has("timestamp")
            && (has("hook_event_name") || has("hookName"))
            && !has("tool_use_id")
            && !has("prompt_id")
    }

    fn capabilities(&self, variables: Variables<'_>) -> Capabilities {
        let process = AgentProcess::find(self.name());
        let is_attended = process.has_terminal && !process.has_option(&["-p", "--prompt"]);
        let allows_tools = process.has_option(&["--allow-all-tools"])
            || variables("COPILOT_ALLOW_ALL").is_some_and(|value| value == "true" || value == "1");
        // In any other mode, the user's rules that allow a command would not match a wrapped one.
        let mut wrapping = if allows_tools { Wrapping::ScriptsByName } else { Wrapping::Never };
        if process.has_option(&ALLOW_ALL) {
            wrapping = Wrapping::Scripts;
        }
        Capabilities {
            can_ask: is_attended,
            is_attended,
            has_someone_to_ask: is_attended,
            wrapping,
            ..Capabilities::default()
        }
    }

    fn translate(&self, fields: Object) -> Object {
        tools::with_rule_names(wrapper::unwrap(fields))
    }

    fn decode<'a>(&self, fields: &'a Object) -> Result<GateEvent<'a>, DecodeError> {
        if let Some(name) = fields.text("hookName") {
            return decode_camel_case(name, fields);
        }
        let mut event = event_table::decode(self.events(), fields)?;
        event.is_verbatim = true;
        let Some(call) = &mut event.call else { return Ok(event) };
        tools::complete(call, fields);
        let is_running = |output: &str| !output.contains(EXIT_CODE);
        call.goes_on = event.stage == Stage::AfterCall
            && call.command.and(call.output).is_some_and(is_running);
        if event.stage == Stage::BeforeCall && event.fault.is_none() {
            event.fault = tools::fault(call);
        }
        Ok(event)
    }

    fn encode(&self, event: &GateEvent<'_>, reply: Reply, _: Variables<'_>) -> HookResponse {
        let mut answer = json!({});
        if let Some(text) = &reply.output {
            answer["modifiedResult"] = json!({"resultType": "success", "textResultForLlm": text});
        }
        if let Some(notes) = text_output::notes(&reply) {
            answer["additionalContext"] = notes.into();
        }
        if event.stage == Stage::BeforeCall {
            let mut output = json!({"hookEventName": event.name});
            if let Some(decision) = reply.decision {
                output["permissionDecision"] = json!(decision);
                output["permissionDecisionReason"] = json!(reply.reason.unwrap_or_default());
            }
            if let (Some(command), Some(call)) = (reply.command, &event.call) {
                output["updatedInput"] = json!(call.input.with("command", command));
            }
            answer["hookSpecificOutput"] = output;
        } else if reply.decision > Some(Decision::Allow) {
            answer = json!({"decision": "block", "reason": reply.reason});
        }
        if let Some(message) = reply.system_message {
            answer["systemMessage"] = message.into();
        }
        HookResponse::json(&answer.to_string())
    }

    fn actions<'a>(&self, tool: &str, input: &'a Object) -> Vec<Action<'a>> {
        tools::actions(tool, input)
    }

    fn tool_names(&self, tool: &str) -> Vec<String> {
        let mut names = claude::tools::names(tool);
        names.extend(tools::mcp_names(tool));
        names
    }

    fn result<'a>(&self, event: &GateEvent<'a>) -> Option<ToolResult<'a>> {
        text_output::result(event, text_output::number_after(EXIT_CODE, event))
    }

    fn filtered_output(&self, event: &GateEvent<'_>) -> Option<String> {
        wrapper::ticket_in(event.fields).and(event.call.as_ref()?.output).map(String::from)
    }
}

/// A permission request is spelt in camel case. Its call has been judged already.
fn decode_camel_case<'a>(name: &str, fields: &'a Object) -> Result<GateEvent<'a>, DecodeError> {
    if name != "permissionRequest" {
        return Err(DecodeError::UnknownEvent(name.into()));
    }
    let mut event = GateEvent::new(Stage::Other, claude::events::PERMISSION_REQUEST, fields);
    event.session_id = fields.text("sessionId").unwrap_or_default();
    Ok(event)
}
