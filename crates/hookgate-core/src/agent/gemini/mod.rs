//! Google's Gemini CLI.
//!
//! Its events and tools have names of their own, and its calls have no id. It ignores Claude Code's
//! spelling of a denial. It can ask only at a terminal: elsewhere an ask ends it in mid-turn.

mod tools;

use hookgate_effects::Action;
use hookgate_sdk::outcome::Outcome;
use hookgate_sdk::{Decision, Object};
use serde_json::json;

use super::event_table::{self, EventTable};
use super::process::AgentProcess;
use super::wrapper::{self, Wrapping};
use super::{
    Agent, Attachment, Capabilities, Content, DecodeError, HookResponse, Variables, text_output,
};
use crate::Places;
use crate::event::{GateEvent, Reply, Stage, ToolResult};

#[derive(Debug)]
pub(super) struct Gemini;

/// The line after which a prompt has the text of the files that it mentions with `@`.
const MENTIONED_FILES: &str = "--- Content from referenced files ---";

/// Gemini hands a replaced output to the model as an error.
const NO_ERROR: &str = "The call has run, and this is no error. hookgate has edited its output:";

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn events(&self) -> EventTable {
        &[
            ("SessionStart", Stage::SessionBegins),
            ("BeforeAgent", Stage::Prompt),
            ("BeforeTool", Stage::BeforeCall),
            ("AfterTool", Stage::AfterCall),
            ("AfterAgent", Stage::TurnEnds),
            ("SessionEnd", Stage::SessionEnds),
        ]
    }

    fn is_sender(&self, fields: &Object) -> bool {
        let has = |key: &str| fields.raw(key).is_some();
        has("timestamp")
            && has("transcript_path")
            && !has("prompt_id")
            && event_table::stage_in(self.events(), fields).is_some()
    }

    fn capabilities(&self, _: Variables<'_>) -> Capabilities {
        let process = AgentProcess::find(self.name());
        let is_attended = process.has_terminal && !process.has_option(&["-p", "--prompt"]);
        // In any other mode, the user's rules that allow a command would not match a wrapped one.
        let approves_all = process.has_option(&["-y", "--yolo", "--approval-mode=yolo"]);
        Capabilities {
            can_ask: is_attended,
            is_attended,
            has_someone_to_ask: is_attended,
            wrapping: if approves_all { Wrapping::Scripts } else { Wrapping::Never },
            ..Capabilities::default()
        }
    }

    fn translate(&self, fields: Object) -> Object {
        tools::with_rule_names(wrapper::unwrap(fields))
    }

    fn decode<'a>(&self, fields: &'a Object) -> Result<GateEvent<'a>, DecodeError> {
        let mut event = event_table::decode(self.events(), fields)?;
        // The files that it mentions are in the prompt by now, unless Gemini has refused them.
        event.is_verbatim = true;
        if let (Some(call), Some(response)) = (&mut event.call, fields.object("tool_response")) {
            // The rest of the response is only for the screen.
            call.output = match response.object("error") {
                Some(_) => Some(response.as_json()),
                None => response.raw("llmContent"),
            };
            let text = response.text("returnDisplay").unwrap_or_default();
            call.goes_on =
                call.command.is_some() && text.starts_with("Command moved to background");
        }
        Ok(event)
    }

    fn encode(&self, event: &GateEvent<'_>, reply: Reply, _: Variables<'_>) -> HookResponse {
        let mut answer = json!({});
        if let Some(message) = &reply.system_message {
            answer["systemMessage"] = message.as_str().into();
        }
        if let Some(text) = text_output::replacement(&reply) {
            let has_failed = self.result(event).is_some_and(|it| it.outcome == Outcome::Failed);
            answer["decision"] = "deny".into();
            answer["reason"] = if has_failed { text } else { format!("{NO_ERROR}\n{text}") }.into();
        } else if reply.decision == Some(Decision::Ask) {
            answer["decision"] = "ask".into();
            answer["systemMessage"] = json!(reply.reason);
        } else if reply.decision > Some(Decision::Allow) {
            answer["decision"] = "deny".into();
            answer["reason"] = json!(reply.reason);
        } else if let Some(notes) = text_output::notes(&reply) {
            answer["hookSpecificOutput"]["additionalContext"] = notes.into();
        }
        if let Some(command) = reply.command {
            answer["hookSpecificOutput"]["tool_input"]["command"] = command.into();
        }
        HookResponse::json(&answer.to_string())
    }

    fn actions<'a>(&self, tool: &str, input: &'a Object) -> Vec<Action<'a>> {
        tools::actions(tool, input)
    }

    fn tool_names(&self, tool: &str) -> Vec<String> {
        tools::names(tool)
    }

    fn result<'a>(&self, event: &GateEvent<'a>) -> Option<ToolResult<'a>> {
        let exit_code = text_output::number_after(r"\nExit Code: ", event);
        let mut result = text_output::result(event, exit_code)?;
        let was_killed = text_output::number_after(r"\nSignal: ", event).is_some();
        if was_killed || event.fields.object("tool_response")?.object("error").is_some() {
            result.outcome = Outcome::Failed;
        }
        Some(result)
    }

    fn filtered_output(&self, event: &GateEvent<'_>) -> Option<String> {
        wrapper::ticket_in(event.fields).and(event.call.as_ref()?.output).map(String::from)
    }

    fn attachments(
        &self,
        event: &GateEvent<'_>,
        _: &Places,
        _: &[std::path::PathBuf],
    ) -> Vec<Attachment> {
        let Some((_, files)) = event.prompt.and_then(|it| it.text.split_once(MENTIONED_FILES))
        else {
            return Vec::new();
        };
        vec![Attachment {
            content: Content::Text(files.into()),
            subject: "a file that the prompt mentions".into(),
            advice: ". Name the file without the `@`, and it is masked when it is read.".into(),
            is_mentioned: true,
        }]
    }
}
