//! The records of an event, and of the start of each hook that runs for it.

use std::collections::BTreeMap;

use hookgate_sdk::event::ToolRequest;
use hookgate_sdk::hook::Run;
use hookgate_sdk::{Object, event};

use crate::agent::claude::messages::ToolResult;
use crate::trail::format::input::Input;
use crate::trail::format::parts::{Detail, Status};
use crate::trail::format::record::{self, CallPart, EventPart, Record, ResultPart, Started};
use crate::trail::format::scrub::{Scrubber, Text};

/// How much of an event tells it from the others that are under way.
const IDENTIFYING_BYTES: usize = 4096;

/// The fields of events that are kept as they are, once masked.
const WORDS: &[&str] = &[
    "command_name",
    "command_source",
    "directory",
    "file_path",
    "load_reason",
    "notification_type",
    "reason",
    "source",
    "to_model",
    "trigger",
    "via",
];
/// The fields of events that are kept as a digest.
const PROSE: &[&str] = &["command_args", "compact_summary", "custom_instructions", "prompt"];

pub(crate) struct Observed<'a> {
    pub(crate) input: &'a event::Input,
    pub(crate) scrubber: &'a Scrubber,
}

impl Observed<'_> {
    /// The records of the event's arrival, and of what it shows about calls.
    pub(crate) fn heard(&self) -> Vec<Record> {
        let (fields, name) = (self.input.fields(), self.input.event().unwrap_or_default());
        if name == "PostToolBatch" {
            return fields
                .objects("tool_calls")
                .iter()
                .filter_map(|item| self.batched(item))
                .collect();
        }
        let arrival = Record {
            event: Some(self.event_part(name, None).into()),
            call: self.call_part(fields),
            result: ToolResult::of_event(name, fields).map(|result| self.result_part(result)),
            ..self.about()
        };
        let notice =
            fields.text("prompt").and_then(ToolResult::of_notice).map(|(id, result)| Record {
                time: arrival.time,
                tool_use_id: Some(self.scrubber.id(id)),
                result: Some(self.result_part(result)),
                ..Record::default()
            });
        [arrival].into_iter().chain(notice).collect()
    }

    pub(crate) fn started(&self, run: &Run) -> Record {
        if run.event() == ToolRequest::NAME {
            let permission = self.permission(run, Status::Started, None);
            return Record { permission: Some(permission.into()), ..self.about() };
        }
        let started = Started {
            name: self.scrubber.name(run.callback_id()),
            pid: std::process::id(),
            matcher: run.matcher().map(|matcher| self.scrubber.name(matcher)),
        };
        // A matcher can change what a hook at the gate is shown. Elsewhere the call is needed only
        // in place of its id.
        let needs_call = record::is_gate(run.event()) || self.input.tool_use_id().is_none();
        Record {
            event: Some(self.event_part(run.event(), Some(started)).into()),
            call: needs_call.then(|| self.call_part(self.input.fields())).flatten(),
            ..self.about()
        }
    }

    pub(super) fn about(&self) -> Record {
        let Self { input, scrubber } = self;
        let json = input.fields().as_json().as_bytes();
        let start = &json[..json.len().min(IDENTIFYING_BYTES)];
        Record {
            time: record::now(),
            tool_use_id: input.tool_use_id().map(|id| scrubber.id(id)),
            event_id: input.tool_use_id().is_none().then(|| scrubber.digest(start).digest),
            agent_id: input.agent_id().map(|id| scrubber.id(id)),
            agent_type: input.agent_type().map(|name| scrubber.name(name)),
            ..Record::default()
        }
    }

    fn event_part(&self, name: &str, started: Option<Started>) -> EventPart {
        let present = |keys: &'static [&'static str]| {
            keys.iter()
                .filter_map(|&key| Some((Text::literal(key), self.input.fields().text(key)?)))
        };
        let words =
            present(WORDS).map(|(key, text)| (key, Detail::Text(self.scrubber.prose(text))));
        let prose =
            present(PROSE).map(|(key, text)| (key, Detail::Digest(self.scrubber.digest(text))));
        let details: BTreeMap<_, _> = words.chain(prose).collect();
        EventPart { name: self.scrubber.name(name), details, started }
    }

    /// The call in `holder`, which is the event or an item of its batch.
    fn call_part(&self, holder: &Object) -> Option<Box<CallPart>> {
        let (fields, scrubber) = (self.input.fields(), self.scrubber);
        let tool = holder.text("tool_name").or(holder.raw("tool_use_id").map(|_| ""))?;
        Some(Box::new(CallPart {
            tool: scrubber.name(tool),
            input: Input::of(&holder.object("tool_input").cloned().unwrap_or_default(), scrubber),
            cwd: fields.text("cwd").map(|cwd| scrubber.prose(cwd)),
            permission_mode: fields.text("permission_mode").map(|mode| scrubber.name(mode)),
        }))
    }

    fn result_part(&self, result: ToolResult<'_>) -> Box<ResultPart> {
        ResultPart::new(result, self.scrubber).into()
    }

    /// A batch also lists the calls that were refused before any hook heard of them.
    fn batched(&self, item: &Object) -> Option<Record> {
        Some(Record {
            tool_use_id: Some(self.scrubber.id(item.text("tool_use_id")?)),
            event_id: None,
            call: self.call_part(item),
            result: Some(self.result_part(ToolResult::of_batched(item))),
            ..self.about()
        })
    }
}
