//! The one place that spells an answer for the wire.
//!
//! Claude Code runs the tool when an answer holds a null, a misplaced key, or `async` beside a
//! decision. So absent values are left out, and `async` is sent only on its own.

use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::event::{Answer, Refusal, Replacement, ToolRequest, extend_deeply};
use crate::{Decision, Object};

impl Serialize for Answer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = self.wire();
        let fields = match self.async_timeout {
            Some(timeout) if fields.0.is_empty() => Fields::default()
                .with("async", Some(Wire::Flag(true)))
                .with("asyncTimeout", Some(Wire::Number(timeout.as_millis()))),
            _ => fields,
        };
        if self.unknown.is_empty() {
            return fields.serialize(serializer);
        }
        let (mut all, known) = (self.unknown.clone(), serde_json::to_value(fields));
        if let Value::Object(known) = known.map_err(S::Error::custom)? {
            extend_deeply(&mut all, known);
        }
        all.serialize(serializer)
    }
}

impl Answer {
    fn wire(&self) -> Fields<'_> {
        if self.kind.name == ToolRequest::NAME {
            return self.behavior();
        }
        let blocks = self.decision() == Some(Decision::Deny)
            && !matches!(self.kind.refusal, Refusal::Permission | Refusal::Behavior);
        let name = Some(Wire::Text(self.kind.name));
        let specific = self.specific().non_empty().map(|it| it.with("hookEventName", name));
        Fields::default()
            .with("continue", self.stop.as_ref().map(|_| Wire::Flag(false)))
            .text("stopReason", self.stop.as_deref())
            .text("systemMessage", self.system_message.as_deref())
            .with("suppressOutput", self.suppress_output.then_some(Wire::Flag(true)))
            .text("decision", blocks.then_some("block"))
            .text("reason", blocks.then(|| self.refusal_reason()))
            .with("hookSpecificOutput", specific.map(Wire::Fields))
    }

    fn specific(&self) -> Fields<'_> {
        if self.kind.refusal == Refusal::Behavior {
            let decided = self.decision().map(|_| Wire::Fields(self.behavior()));
            return Fields::default().with("decision", decided);
        }
        let decision = self.decision().filter(|_| self.kind.refusal == Refusal::Permission);
        let context = (!self.context.is_empty()).then(|| Wire::Joined(self.context.join("\n\n")));
        Fields::default()
            .with("permissionDecision", decision.map(Wire::Decision))
            .text("permissionDecisionReason", decision.and(self.reason()))
            .with("updatedInput", self.updated_input().map(Wire::Object))
            .with("updatedToolOutput", self.output.as_ref().map(Wire::Replacement))
            .with("additionalContext", context)
            .event_fields(self)
    }

    /// The form that PermissionRequest and `can_use_tool` share. All but an allow is a deny.
    fn behavior(&self) -> Fields<'_> {
        if self.decision() == Some(Decision::Allow) {
            Fields::default()
                .text("behavior", Some("allow"))
                .with("updatedInput", self.updated_input().map(Wire::Object))
                .event_fields(self)
        } else {
            Fields::default()
                .text("behavior", Some("deny"))
                .text("message", Some(self.refusal_reason()))
                .with("interrupt", self.stops().then_some(Wire::Flag(true)))
        }
    }

    fn refusal_reason(&self) -> &str {
        self.reason().filter(|reason| !reason.is_empty()).unwrap_or("refused by a hook")
    }
}

#[derive(Default)]
struct Fields<'a>(Vec<(&'static str, Wire<'a>)>);

#[derive(Serialize)]
#[serde(untagged)]
enum Wire<'a> {
    Flag(bool),
    Number(u128),
    Text(&'a str),
    Joined(String),
    Decision(Decision),
    Object(&'a Object),
    Value(&'a Value),
    Replacement(&'a Replacement),
    Fields(Fields<'a>),
}

impl<'a> Fields<'a> {
    fn with(mut self, key: &'static str, value: Option<Wire<'a>>) -> Self {
        if let Some(value) = value {
            self.0.push((key, value));
        }
        self
    }

    fn text(self, key: &'static str, text: Option<&'a str>) -> Self {
        self.with(key, text.map(Wire::Text))
    }

    fn event_fields(mut self, answer: &'a Answer) -> Self {
        self.0.extend(answer.event_fields.iter().map(|(key, value)| (*key, Wire::Value(value))));
        self
    }

    fn non_empty(self) -> Option<Self> {
        (!self.0.is_empty()).then_some(self)
    }
}

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}
