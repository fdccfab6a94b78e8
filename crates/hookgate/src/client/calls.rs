//! What is remembered of each open call, to close the gaps between its requests.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::panel::Panel;
use super::registry::Registry;
use super::second_stage::{self, Judge};
use crate::Object;
use crate::event::{self, Answer, Input, Refusal, ToolRequest, kind_of};
use crate::hook::{Callback, Function, Run};

pub(super) struct Calls {
    /// Whether anything can answer a question of permission, and so rewrite an input late.
    has_second_stage: bool,
    permission_hooks: Vec<Arc<Callback>>,
    session_id: String,
    open: HashMap<String, Call>,
}

#[derive(Default)]
struct Call {
    is_monitor: bool,
    judges: Vec<Judge>,
    panel: Option<Panel>,
}

impl Calls {
    pub(super) fn new(registry: &Registry) -> Self {
        let permission_hooks = registry.hooks_on(kind_of::<event::PermissionRequest>());
        let has_second_stage = registry.chain().is_some() || !permission_hooks.is_empty();
        Self { has_second_stage, permission_hooks, session_id: String::new(), open: HashMap::new() }
    }

    /// Learns from a message which calls begin and end.
    pub(super) fn note(&mut self, frame: &Object) {
        if let Some(id) = frame.text("session_id").filter(|id| !id.is_empty()) {
            id.clone_into(&mut self.session_id);
        }
        for block in frame.object("message").map_or(&[][..], |it| it.objects("content")) {
            if let Some(ended) = block.text("tool_use_id") {
                self.open.remove(ended);
            } else if let (Some("Monitor"), Some(id)) = (block.text("name"), block.text("id")) {
                self.open.entry(id.into()).or_default().is_monitor = true;
            }
        }
        if frame.text("state") == Some("idle") {
            self.open.clear();
        }
    }

    /// The event in a `hook_callback`. PermissionRequest has its call's id only outside it.
    pub(super) fn hook_input(callback: &Callback, request: &Object) -> Input {
        let input = Input::new(request.object("input").cloned().unwrap_or_default());
        let lacks_id = callback.kind.refusal == Refusal::Behavior && input.tool_use_id().is_none();
        match lacks_id.then(|| request.raw("tool_use_id")).flatten() {
            Some(id) => input.with_raw("tool_use_id", id),
            None => input,
        }
    }

    /// A `can_use_tool` request with the fields that events have.
    pub(super) fn tool_request(&self, request: &Object) -> Input {
        let call = request.text("tool_use_id").and_then(|id| self.open.get(id));
        let event = call.and_then(|call| call.judges.first()).map(|judge| judge.input.fields());
        let known = ["cwd", "transcript_path", "permission_mode", "agent_type"]
            .into_iter()
            .filter_map(|key| Some((key, event?.raw(key)?)));
        let sent = request.keys().filter_map(|key| {
            Some((if key == "input" { "tool_input" } else { key }, request.raw(key)?))
        });
        let [name, session] = [ToolRequest::NAME, &self.session_id].map(Value::from);
        let (name, session) = (name.to_string(), session.to_string());
        let added = [("hook_event_name", name.as_str()), ("session_id", &session)];
        Input::new(Object::from_raw(added.into_iter().chain(known).chain(sent)))
    }

    /// The function that answers `run`, if its callback has one.
    pub(super) fn function(&mut self, run: &Run) -> Option<Function> {
        let function = run.callback.function.clone()?;
        let is_first_stage = || run.callback.kind == kind_of::<event::PreToolUse>();
        let is_second_stage = run.callback.kind.refusal == Refusal::Behavior;
        if !(self.has_second_stage && (is_second_stage || is_first_stage())) {
            return Some(function);
        }
        let call = self.open.entry(run.input.tool_use_id().unwrap_or_default().into()).or_default();
        if !is_second_stage {
            // A call is put to a hook again when it is resumed.
            call.judges.retain(|judge| !Arc::ptr_eq(&judge.callback, &run.callback));
            call.judges.push(Judge { callback: run.callback.clone(), input: run.input.clone() });
            return Some(function);
        }
        let tool = run.input.tool_name().unwrap_or_default();
        let seats = || self.permission_hooks.iter().filter(|hook| hook.matches(tool)).count();
        let panel = call.panel.get_or_insert_with(|| Panel::new(seats())).clone();
        let function = second_stage::judged_again(function, call.judges.clone());
        Some(match run.event() {
            ToolRequest::NAME => panel.before_chain(function),
            _ => panel.seat(function, run.callback.on_failure),
        })
    }

    /// `answer`, or a refusal if Claude Code would ignore its rewrite and run the original.
    pub(super) fn checked(&self, run: &Run, answer: Answer) -> Answer {
        let is_monitor = |id| self.open.get(id).is_some_and(|call: &Call| call.is_monitor);
        let ignored = answer.updated_input().is_some_and(|it| Some(it) != run.input.tool_input())
            && run.input.tool_name() == Some("Bash")
            && run.input.tool_use_id().is_some_and(is_monitor);
        if !ignored {
            return answer;
        }
        let reason = "a hook rewrites this command, which Claude Code allows for Bash but not for \
                      Monitor. Run it with Bash.";
        Answer::refusal(run.callback.kind, &run.input, reason.into())
    }
}
