//! Claude Code: its events, its tools, what it sends unasked, and what it says of its calls.

mod attachments;
pub(crate) mod environment;
pub(crate) mod events;
mod following;
pub(crate) mod guard_entries;
#[cfg(feature = "client")]
pub(crate) mod launch;
pub(crate) mod messages;
pub(crate) mod quoting;
pub(crate) mod tools;
mod transcripts;

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use events::Row;
use hookgate_effects::Action;
use hookgate_sdk::Object;
use hookgate_sdk::event::Input;
use hookgate_sdk::internal::{self, Replacement};

use super::wrapper::Wrapping;
use super::{
    Agent, Attachment, Capabilities, DecodeError, FileFollowing, HookResponse, Transcripts,
    Variables,
};
use crate::event::{GateEvent, Reply, Stage, ToolCall, ToolResult};
use crate::{Places, text_file};

#[derive(Debug)]
pub(crate) struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    /// Other agents have copied its events, and are known by a field that they have added.
    fn is_sender(&self, fields: &Object) -> bool {
        let has = |key: &str| fields.raw(key).is_some();
        has("prompt_id") || !(has("timestamp") || has("turn_id"))
    }

    fn capabilities(&self, variables: Variables<'_>) -> Capabilities {
        Capabilities {
            can_ask: true,
            wrapping: Wrapping::Never,
            can_defer: environment::honours_defer(variables),
            has_shell_prefix: environment::has_shell_prefix(variables),
            is_attended: environment::is_attended(variables),
            has_someone_to_ask: environment::has_someone_to_ask(variables),
            sandbox_only_asks: environment::sandbox_only_asks(variables),
        }
    }

    fn decode<'a>(&self, fields: &'a Object) -> Result<GateEvent<'a>, DecodeError> {
        let event = events::read(fields);
        if event.name.is_empty() {
            return Err(DecodeError::Nameless);
        }
        if event.call.is_some() && !internal::kinds().any(|kind| kind.name == event.name) {
            return Err(DecodeError::UnknownEvent(event.name.into()));
        }
        Ok(event)
    }

    fn identity_of<'a>(
        &self,
        event: &GateEvent<'a>,
        variables: Variables<'_>,
    ) -> Option<Cow<'a, str>> {
        // Without this variable, the event was piped in by hand.
        variables("CLAUDE_CODE_ENTRYPOINT")?;
        Some(event.fields.as_json().into())
    }

    fn encode(
        &self,
        event: &GateEvent<'_>,
        reply: Reply,
        variables: Variables<'_>,
    ) -> HookResponse {
        let Some(row) = Row::named(event.name) else { return HookResponse::no_opinion() };
        if event.stage == Stage::SessionEnds {
            // As it ends, Claude Code shows only what a hook says by failing.
            return reply
                .system_message
                .map_or_else(HookResponse::no_opinion, HookResponse::failure);
        }
        // Left open, a terminal would send the conversation with no hook: for `/btw`, and for the
        // recap that it writes when left alone. A subagent's history goes into neither.
        let must_end = reply.stops_conversation
            && event.subagent.is_none()
            && environment::is_attended(variables);
        let mut response = match serde_json::to_string(&reply.into_answer(row.kind)) {
            Ok(json) => HookResponse::json(&json),
            Err(error) => HookResponse::failure(error.to_string()),
        };
        if must_end {
            response.process_to_end = environment::process_id(variables);
        }
        response
    }

    fn actions<'a>(&self, tool: &str, input: &'a Object) -> Vec<Action<'a>> {
        tools::actions(tool, input)
    }

    fn tool_names(&self, tool: &str) -> Vec<String> {
        tools::names(tool)
    }

    /// After `cargo test && grep x y`, Claude Code takes any exit code 1 for grep's "no matches".
    fn may_hide_failure(&self, call: &ToolCall<'_>) -> bool {
        let response = call.command.and(call.output).and_then(|json| json.parse::<Object>().ok());
        response.is_some_and(|response| response.text("returnCodeInterpretation").is_some())
    }

    fn result<'a>(&self, event: &GateEvent<'a>) -> Option<ToolResult<'a>> {
        ToolResult::of_event(event.name, event.fields)
    }

    fn edit_output(
        &self,
        event: &GateEvent<'_>,
        edit: &mut dyn FnMut(&str) -> String,
    ) -> Option<Replacement> {
        let call = event.call.as_ref();
        let tool = call.map_or("", |call| call.tool);
        internal::edit_text(tool, event.fields.raw("tool_response")?, edit)
    }

    fn withheld_output(&self, event: &GateEvent<'_>, notice: &str) -> Option<Replacement> {
        internal::withheld(&Input::new(event.fields.clone()), notice)
    }

    fn filtered_output(&self, event: &GateEvent<'_>) -> Option<String> {
        let call = event.call.as_ref()?;
        // Of a large output the event has only the start, and the path of a file with all of it.
        let saved =
            event.fields.object("tool_response").and_then(|it| it.text("persistedOutputPath"));
        if let Some(text) = saved.and_then(|file| text_file::read(file.as_ref())) {
            return Some(text);
        }
        let is_filtered = call.tool == tools::SHELL
            || call.mcp_tool.is_some()
            || event.file().is_some_and(is_task_output);
        call.output.filter(|_| is_filtered).map(String::from)
    }

    fn input_for_prefix(&self, call: &ToolCall<'_>) -> Option<Object> {
        quoting::shortened(call)
    }

    fn added_directories(&self, event: &GateEvent<'_>, places: &Places) -> Vec<PathBuf> {
        if event.stage == Stage::SessionBegins {
            return environment::added_directories(places);
        }
        events::added_directory(event).into_iter().map(Into::into).collect()
    }

    /// No event tells of `/cd`. But the transcript then moves to a directory that is named after the
    /// new one, which it does not for a command's own `cd`.
    fn moved_to<'a>(&self, event: &GateEvent<'a>) -> Option<&'a Path> {
        let cwd = event.cwd.filter(|_| event.subagent.is_none())?;
        let kept_in = event.transcript?.parent()?.file_name()?.to_str()?;
        if transcripts::is_directory_for(kept_in, cwd) { Some(cwd) } else { None }
    }

    fn attachments(
        &self,
        event: &GateEvent<'_>,
        places: &Places,
        plugins: &[PathBuf],
    ) -> Vec<Attachment> {
        attachments::of_event(event, places, plugins)
    }

    fn instructions(&self, places: &Places) -> Vec<Attachment> {
        attachments::at_start(places)
    }

    fn file_following(&self) -> Option<&dyn FileFollowing> {
        Some(self)
    }

    fn transcripts(&self) -> Option<&dyn Transcripts> {
        Some(self)
    }
}

/// Whether `file` is one in which Claude Code keeps the output of a background command.
fn is_task_output(file: &Path) -> bool {
    file.extension() == Some(OsStr::new("output"))
        && file.parent().is_some_and(|parent| parent.ends_with("tasks"))
}
