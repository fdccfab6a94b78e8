//! The records of an event, and of the start of each hook that runs for it.

use std::collections::BTreeMap;

use hookgate_sdk::event::ToolRequest;
use hookgate_sdk::hook::Run;

use crate::agent::Agent;
use crate::event::{GateEvent, Stage, ToolCall, ToolResult};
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
    pub(crate) event: &'a GateEvent<'a>,
    pub(crate) scrubber: &'a Scrubber,
}

impl Observed<'_> {
    /// The records of the event's arrival, and of what it shows about calls.
    pub(crate) fn heard(&self, agent: &dyn Agent) -> Vec<Record> {
        let event = self.event;
        if event.stage == Stage::BeforeModel {
            return event.results.iter().filter_map(|call| self.batched(call)).collect();
        }
        let arrival = Record {
            event: Some(self.event_part(event.name, None).into()),
            call: event.call.as_ref().map(|call| self.call_part(call)),
            result: agent.result(event).map(|result| self.result_part(result)),
            ..self.about()
        };
        let task_end = event.prompt.and_then(|prompt| ToolResult::of_notice(prompt.text));
        let notice = task_end.map(|(id, result)| Record {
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
        let needs_call = record::is_gate(run.event()) || self.event.call_id().is_none();
        Record {
            event: Some(self.event_part(run.event(), Some(started)).into()),
            call: self.event.call.as_ref().filter(|_| needs_call).map(|call| self.call_part(call)),
            ..self.about()
        }
    }

    pub(super) fn about(&self) -> Record {
        let Self { event, scrubber } = self;
        let json = event.fields.as_json().as_bytes();
        let start = &json[..json.len().min(IDENTIFYING_BYTES)];
        Record {
            time: record::now(),
            tool_use_id: event.call_id().map(|id| scrubber.id(id)),
            event_id: event.call_id().is_none().then(|| scrubber.digest(start).digest),
            agent_id: event.subagent_id().map(|id| scrubber.id(id)),
            agent_type: event.subagent_type().map(|name| scrubber.name(name)),
            ..Record::default()
        }
    }

    fn event_part(&self, name: &str, started: Option<Started>) -> EventPart {
        let present = |keys: &'static [&'static str]| {
            keys.iter().filter_map(|&key| Some((Text::literal(key), self.event.fields.text(key)?)))
        };
        let words =
            present(WORDS).map(|(key, text)| (key, Detail::Text(self.scrubber.prose(text))));
        let prose =
            present(PROSE).map(|(key, text)| (key, Detail::Digest(self.scrubber.digest(text))));
        let details: BTreeMap<_, _> = words.chain(prose).collect();
        EventPart { name: self.scrubber.name(name), details, started }
    }

    fn call_part(&self, call: &ToolCall<'_>) -> Box<CallPart> {
        let (fields, scrubber) = (self.event.fields, self.scrubber);
        Box::new(CallPart {
            tool: scrubber.name(call.tool),
            input: Input::of(&call.input, scrubber),
            cwd: fields.text("cwd").map(|cwd| scrubber.prose(cwd)),
            permission_mode: fields.text("permission_mode").map(|mode| scrubber.name(mode)),
        })
    }

    fn result_part(&self, result: ToolResult<'_>) -> Box<ResultPart> {
        ResultPart::new(result, self.scrubber).into()
    }

    /// A batch also lists the calls that were refused before any hook heard of them.
    fn batched(&self, call: &ToolCall<'_>) -> Option<Record> {
        Some(Record {
            tool_use_id: Some(self.scrubber.id(call.id?)),
            event_id: None,
            call: Some(self.call_part(call)),
            result: Some(self.result_part(ToolResult::of_batched(call))),
            ..self.about()
        })
    }
}
