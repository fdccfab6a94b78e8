//! OpenAI's Codex CLI.
//!
//! Its events look like Claude Code's, but it runs a call about which a hook asks, and takes any
//! answer that it does not know for a failure. It reads and searches through its shell, and edits
//! with patches. It sends the output of a slow command with no hook, so every command is wrapped.

use std::path::Path;

use hookgate_effects::{Access, Action};
use hookgate_sdk::outcome::Outcome;
use hookgate_sdk::{Decision, Object};
use serde_json::json;

use super::claude::tools;
use super::event_table::{self, EventTable};
use super::wrapper::{self, EXIT_CODE_NOTE, Wrapping};
use super::{Agent, Capabilities, DecodeError, HookResponse, Variables, patch, text_output};
use crate::event::{FileUse, GateEvent, Reply, Stage, ToolCall, ToolResult};

#[derive(Debug)]
pub(super) struct Codex;

const PATCH_TOOL: &str = "apply_patch";
const IMAGE_TOOL: &str = "view_image";

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn events(&self) -> EventTable {
        &[
            ("SessionStart", Stage::SessionBegins),
            ("UserPromptSubmit", Stage::Prompt),
            ("PreToolUse", Stage::BeforeCall),
            ("PostToolUse", Stage::AfterCall),
            ("Stop", Stage::TurnEnds),
        ]
    }

    fn is_sender(&self, fields: &Object) -> bool {
        fields.raw("turn_id").is_some() && fields.raw("prompt_id").is_none()
    }

    fn capabilities(&self, _: Variables<'_>) -> Capabilities {
        // At a terminal too its hooks are started by a server, so nothing tells that a person is there.
        Capabilities { wrapping: Wrapping::Everything, ..Capabilities::default() }
    }

    fn translate(&self, fields: Object) -> Object {
        wrapper::unwrap(fields)
    }

    fn decode<'a>(&self, fields: &'a Object) -> Result<GateEvent<'a>, DecodeError> {
        let mut event = event_table::decode(self.events(), fields)?;
        event.is_verbatim = true;
        let (Some(call), Some(input)) = (&mut event.call, fields.object("tool_input")) else {
            return Ok(event);
        };
        if call.tool == IMAGE_TOOL {
            call.file = input.text("path").map(|path| (Path::new(path), FileUse::Read));
            call.changes_nothing = true;
        } else if call.tool == PATCH_TOOL && event.stage == Stage::BeforeCall {
            event.fault = patch::fault(input.text("command").unwrap_or_default());
        } else if call.command.is_some_and(is_only_a_patch) {
            // Codex runs no shell for it, and puts the patch to the hooks as a call of its own.
            call.changes_nothing = true;
        }
        Ok(event)
    }

    fn encode(&self, event: &GateEvent<'_>, reply: Reply, _: Variables<'_>) -> HookResponse {
        let is_refused = reply.decision > Some(Decision::Allow);
        let reason = reply.reason.as_deref().unwrap_or("hookgate has refused this.");
        let specific = |mut output: serde_json::Value| {
            output["hookEventName"] = event.name.into();
            json!({"hookSpecificOutput": output})
        };
        let mut answer = if event.stage == Stage::BeforeCall && is_refused {
            specific(json!({"permissionDecision": "deny", "permissionDecisionReason": reason}))
        } else if let Some(command) = &reply.command {
            // This `allow` skips no prompt. Without it, the new input counts as a failure.
            specific(json!({"permissionDecision": "allow", "updatedInput": {"command": command}}))
        } else if let Some(text) = text_output::replacement(&reply) {
            json!({"decision": "block", "reason": text})
        } else if is_refused {
            json!({"decision": "block", "reason": reason})
        } else if let Some(notes) = text_output::notes(&reply) {
            specific(json!({"additionalContext": notes}))
        } else {
            json!({})
        };
        if let Some(message) = reply.system_message {
            answer["systemMessage"] = message.into();
        }
        HookResponse::json(&answer.to_string())
    }

    fn actions<'a>(&self, tool: &str, input: &'a Object) -> Vec<Action<'a>> {
        match (tool, input.text("command"), input.text("path")) {
            (PATCH_TOOL, Some(text), _) => patch::actions(text),
            (IMAGE_TOOL, _, Some(path)) => vec![Action::File(Access::Read, path.into())],
            (tools::SHELL, Some(command), _) if hides_a_patch(command) => vec![
                Action::Shell(command),
                Action::Unknown("it has a patch among other commands; send that alone".into()),
            ],
            _ => tools::actions(tool, input),
        }
    }

    fn tool_names(&self, tool: &str) -> Vec<String> {
        if tool == PATCH_TOOL {
            return [PATCH_TOOL, "Edit", "Write"].map(String::from).into();
        }
        tools::names(tool)
    }

    fn result<'a>(&self, event: &GateEvent<'a>) -> Option<ToolResult<'a>> {
        let mut result =
            text_output::result(event, text_output::number_after(EXIT_CODE_NOTE, event))?;
        if event.command().is_some() && wrapper::ticket_in(event.fields).is_none() {
            // Only the wrapper tells how a command has ended.
            result.outcome = Outcome::Unknown;
        }
        Some(result)
    }

    fn filtered_output(&self, event: &GateEvent<'_>) -> Option<String> {
        event.command().and(event.call.as_ref()?.output).map(String::from)
    }

    fn can_wrap(&self, call: &ToolCall<'_>) -> bool {
        !call.command.is_some_and(is_only_a_patch)
    }
}

/// Whether `command` has a patch that would be applied with no event of its own.
fn hides_a_patch(command: &str) -> bool {
    let applies = command.contains(PATCH_TOOL) || command.contains("applypatch");
    applies && command.contains(patch::BEGINNING) && !is_only_a_patch(command)
}

/// Whether `command` is `apply_patch` with a here-document, perhaps after a `cd`, and nothing else.
fn is_only_a_patch(command: &str) -> bool {
    let Some((first, rest)) = command.trim().split_once('\n') else { return false };
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
    let call = match first.split_once(" && ") {
        Some((cd, call)) if cd.strip_prefix("cd ").is_some_and(is_plain) => call,
        _ => first,
    };
    let Some(word) = call.strip_prefix("apply_patch <<") else { return false };
    let delimiter = word.trim().trim_matches(['\'', '"']);
    let mut after_document = rest.lines().skip_while(|line| *line != delimiter);
    is_plain(delimiter) && after_document.next().is_some() && after_document.next().is_none()
}
