//! A session as one trace, by OpenTelemetry's conventions for generative AI.
//!
//! Every id is a hash of ids in the trail, so exporting twice gives the same spans.

use std::collections::BTreeMap;

use hookgate_core::trail::{Call, Entry, Event, History, HookRun, Outcome, Permission};
use jiff::Timestamp;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{Span, Status, span};
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::ui::clock;

const TRACE_ID_BYTES: usize = 16;
const SPAN_ID_BYTES: usize = 8;
/// The attributes that hold a call's input, or may quote it.
const CONTENT: &[&str] = &[
    "gen_ai.tool.call.arguments",
    "hookgate.ran_input",
    "hookgate.effects",
    "hookgate.reason",
    "hookgate.verdicts",
    "hookgate.error",
];

/// Attributes from `key => value` pairs, without those whose value is null.
macro_rules! attributes {
    ($($key:literal => $value:expr,)*) => {
        [$(attribute($key, &$value)),*].into_iter().filter(|pair| pair.value.is_some()).collect()
    };
}

pub(super) struct Trace<'a> {
    history: &'a History,
    /// The main agent, under `None`, and each subagent that has an entry.
    agents: BTreeMap<Option<String>, Agent>,
}

struct Agent {
    kind: Option<String>,
    start: Timestamp,
    end: Timestamp,
    /// Whether a span below it is sent.
    is_parent: bool,
}

impl<'a> Trace<'a> {
    pub(super) fn new(history: &'a History) -> Self {
        Self { history, agents: BTreeMap::new() }
    }

    /// Stretches the agents' spans over `entry`. Given every entry, also those that are not sent,
    /// they are the same under any filter.
    pub(super) fn enclose(&mut self, entry: &Entry) {
        let (start, end) = (entry.time(), clock::end(entry));
        for (id, kind) in [(None, None), (entry.agent_id(), entry.agent_type())] {
            let new = Agent { kind: None, start, end, is_parent: false };
            let agent = self.agents.entry(id.map(String::from)).or_insert(new);
            agent.kind = agent.kind.take().or(id.and(kind).map(String::from));
            (agent.start, agent.end) = (agent.start.min(start), agent.end.max(end));
        }
    }

    /// The span of an enclosed call or event, as a child of its agent's.
    pub(super) fn span(&mut self, entry: &Entry, with_content: bool) -> Span {
        let (start, end) = (entry.time(), clock::end(entry));
        for id in [None, entry.agent_id().map(String::from)] {
            self.agents.entry(id).and_modify(|agent| agent.is_parent = true);
        }
        let (own, mut span) = match entry {
            Entry::Call(call) => (format!("call {}", call.tool_use_id), of_call(call)),
            Entry::Event(event) => (format!("event {} {start}", event.event), of_event(event)),
        };
        span.events.extend(entry.hooks().iter().map(of_hook));
        span.events.sort_by_key(|event| event.time_unix_nano);
        if !with_content {
            let of_events = span.events.iter_mut().map(|event| &mut event.attributes);
            for attributes in of_events.chain([&mut span.attributes]) {
                attributes.retain(|attribute| !CONTENT.contains(&&*attribute.key));
            }
            span.status.iter_mut().for_each(|status| status.message.clear());
        }
        self.place(span, &own, Some(&agent_name(entry.agent_id())), (start, end))
    }

    /// The spans of the agents, which enclose the others.
    pub(super) fn finish(&self) -> impl Iterator<Item = Span> {
        self.agents.iter().filter(|(_, agent)| agent.is_parent).map(|(id, agent)| {
            let main = id.is_none().then_some(self.history);
            let identity = main.map(History::identity).cloned().unwrap_or_default();
            // Only Claude Code is known to use one provider's models.
            let other_program = identity.agent.as_deref().filter(|name| *name != "claude");
            let program = other_program.unwrap_or("claude-code");
            let name =
                agent.kind.as_deref().unwrap_or(if id.is_some() { "subagent" } else { program });
            let provider = if other_program.is_none() { Some("anthropic") } else { None };
            let span = Span {
                name: format!("invoke_agent {name}"),
                attributes: attributes! {
                    "gen_ai.operation.name" => "invoke_agent",
                    "gen_ai.provider.name" => provider,
                    "gen_ai.agent.id" => id,
                    "gen_ai.agent.name" => name,
                    "hookgate.project" => main.and_then(|history| history.session().project()),
                    "gen_ai.request.model" => identity.model,
                    "user.name" => identity.user,
                    "host.name" => identity.host,
                    "vcs.repository.url.full" => identity.repository,
                    "vcs.ref.head.name" => identity.branch,
                    "vcs.ref.head.revision" => identity.commit,
                    "hookgate.ci_run" => identity.ci_run,
                    "hookgate.agent" => identity.agent,
                    "hookgate.claude_code" => identity.claude_code,
                    "hookgate.cost_usd" => identity.cost_usd,
                    "hookgate.trail.head" => main.and_then(History::head),
                    "hookgate.trail.intact" => main.map(History::is_intact),
                },
                ..Span::default()
            };
            let parent = id.as_ref().map(|_| agent_name(None));
            self.place(
                span,
                &agent_name(id.as_deref()),
                parent.as_deref(),
                (agent.start, agent.end),
            )
        })
    }

    fn place(
        &self,
        mut span: Span,
        own: &str,
        parent: Option<&str>,
        times: (Timestamp, Timestamp),
    ) -> Span {
        let session = self.history.session().id();
        let id = |name: &str, bytes| Sha256::digest(format!("{session}\n{name}"))[..bytes].to_vec();
        span.attributes.push(attribute("gen_ai.conversation.id", &session));
        Span {
            trace_id: id("trace", TRACE_ID_BYTES),
            span_id: id(own, SPAN_ID_BYTES),
            parent_span_id: parent.map(|parent| id(parent, SPAN_ID_BYTES)).unwrap_or_default(),
            kind: span::SpanKind::Internal.into(),
            start_time_unix_nano: nanos(times.0),
            end_time_unix_nano: nanos(times.1),
            ..span
        }
    }
}

fn agent_name(id: Option<&str>) -> String {
    id.map_or("main".into(), |id| format!("agent {id}"))
}

fn of_call(call: &Call) -> Span {
    let failed =
        matches!(call.outcome, Outcome::Failed | Outcome::NotExecuted | Outcome::Interrupted);
    let message = call.reason.as_deref().filter(|_| call.outcome == Outcome::NotExecuted);
    let message = message.unwrap_or_default().into();
    Span {
        name: format!("execute_tool {}", call.tool),
        status: failed.then_some(Status { code: StatusCode::Error.into(), message }),
        events: call.permission.iter().map(of_permission).collect(),
        attributes: attributes! {
            "gen_ai.operation.name" => "execute_tool",
            "gen_ai.tool.name" => call.tool,
            "gen_ai.tool.call.id" => call.tool_use_id,
            "gen_ai.tool.call.arguments" => call.input,
            "gen_ai.agent.id" => call.agent_id,
            "gen_ai.agent.name" => call.agent_type,
            "error.type" => failed.then_some(call.outcome),
            "hookgate.gated" => call.gated,
            "hookgate.decision" => call.decision,
            "hookgate.rule" => call.rule,
            "hookgate.reason" => call.reason,
            "hookgate.decided_by" => call.decided_by,
            "hookgate.outcome" => call.outcome,
            "hookgate.cause" => call.cause,
            "hookgate.exit_code" => call.exit_code,
            "hookgate.ran_as_judged" => call.ran_as_judged,
            "hookgate.ran_input" => call.ran_input,
            "hookgate.effects" => call.effects,
            "hookgate.observed" => call.observed,
            "hookgate.approval" => call.approval,
            "hookgate.cwd" => call.cwd,
            "hookgate.permission_mode" => call.permission_mode,
        },
        ..Span::default()
    }
}

fn of_event(event: &Event) -> Span {
    let attributes = attributes! {
        "gen_ai.agent.id" => event.agent_id,
        "hookgate.event" => event.event,
        "hookgate.details" => event.details,
    };
    Span { name: event.event.to_string(), attributes, ..Span::default() }
}

fn of_hook(hook: &HookRun) -> span::Event {
    let attributes = attributes! {
        "hookgate.event" => hook.event,
        "hookgate.hook" => hook.name,
        "hookgate.matcher" => hook.matcher,
        "hookgate.status" => hook.status,
        "hookgate.elapsed_us" => hook.elapsed_us,
        "hookgate.decision" => hook.decision,
        "hookgate.reason" => hook.reason,
        "hookgate.verdicts" => hook.verdicts,
        "hookgate.policy" => hook.policy,
        "hookgate.rewrote" => hook.rewrote,
        "hookgate.masked" => Some(hook.masked).filter(|&masked| masked > 0),
        "hookgate.stopped" => hook.stopped.then_some(true),
        "hookgate.error" => hook.error,
    };
    happening("hookgate.hook", hook.time, attributes)
}

fn of_permission(asked: &Permission) -> span::Event {
    let attributes = attributes! {
        "hookgate.status" => asked.status,
        "hookgate.elapsed_us" => asked.elapsed_us,
        "hookgate.decision" => asked.decision,
        "hookgate.decided_by" => asked.by,
        "hookgate.reason" => asked.reason,
        "hookgate.rewrote" => asked.rewrote,
    };
    happening("hookgate.permission", asked.time, attributes)
}

fn happening(name: &str, time: Timestamp, attributes: Vec<KeyValue>) -> span::Event {
    let (name, time_unix_nano) = (name.into(), nanos(time));
    span::Event { name, time_unix_nano, attributes, ..span::Event::default() }
}

/// A list or an object becomes its JSON text, which every collector can store.
pub(super) fn attribute(key: &str, value: &impl Serialize) -> KeyValue {
    let value = match serde_json::to_value(value).unwrap_or_default() {
        Value::Null => None,
        Value::Array(items) if items.is_empty() => None,
        Value::Bool(flag) => Some(any_value::Value::BoolValue(flag)),
        Value::Number(number) => {
            let double = || number.as_f64().map(any_value::Value::DoubleValue);
            number.as_i64().map(any_value::Value::IntValue).or_else(double)
        }
        Value::String(text) => Some(any_value::Value::StringValue(text)),
        other => Some(any_value::Value::StringValue(other.to_string())),
    };
    let value = value.map(|value| AnyValue { value: Some(value) });
    KeyValue { key: key.into(), value, ..KeyValue::default() }
}

fn nanos(time: Timestamp) -> u64 {
    time.as_nanosecond().try_into().unwrap_or(0)
}
