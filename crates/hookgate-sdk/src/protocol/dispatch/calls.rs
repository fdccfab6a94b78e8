//! What is remembered of each open call, to close the gaps between its requests.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::barrier::PermissionBarrier;
use super::joined::Joined;
use super::permission::Recheck;
use super::registry::Registry;
use crate::Object;
use crate::event::{self, Answer, Input, Kind, Refusal, ToolRequest, kind_of};
use crate::hook::{Callback, Function, Observers, Run};

const FIRST_STAGE: &Kind = kind_of::<event::PreToolUse>();

pub(super) const REWRITE_IGNORED: &str = "a hook rewrites this command, which Claude Code allows \
    for Bash but not for Monitor. Run it with Bash.";

#[derive(Default)]
pub(super) struct Calls {
    /// Whether anything can answer a question of permission, and so rewrite an input late.
    has_second_stage: bool,
    first_stage: Arc<[Callback]>,
    permission_hooks: Arc<[Callback]>,
    pub(super) session_id: String,
    open: HashMap<String, Call>,
}

#[derive(Default)]
struct Call {
    is_monitor: bool,
    /// Its PreToolUse event.
    event: Option<Input>,
    barrier: Option<PermissionBarrier>,
}

impl Calls {
    pub(super) fn use_hooks_of(&mut self, registry: &Registry) {
        self.first_stage = registry.hooks_on(FIRST_STAGE);
        self.permission_hooks = registry.hooks_on(kind_of::<event::PermissionRequest>());
        self.has_second_stage = registry.has_chain() || !self.permission_hooks.is_empty();
    }

    /// Learns from a message which calls begin and end.
    pub(super) fn note(&mut self, frame: &Object) {
        if let Some(id) = frame.text("session_id").filter(|id| !id.is_empty()) {
            id.clone_into(&mut self.session_id);
        }
        for block in frame.object("message").map_or(&[][..], |message| message.objects("content")) {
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

    /// The event of `kind` in a control request.
    pub(super) fn input(&mut self, kind: &Kind, request: &Object) -> Input {
        if kind == ToolRequest::KIND {
            return self.tool_request(request);
        }
        let input = Input::new(request.object("input").cloned().unwrap_or_default());
        if self.has_second_stage && kind == FIRST_STAGE {
            self.call(&input).event.get_or_insert_with(|| input.clone());
        }
        // PermissionRequest has its call's id only outside it.
        let lacks_id = kind.refusal == Refusal::Behavior && input.tool_use_id().is_none();
        match lacks_id.then(|| request.raw("tool_use_id")).flatten() {
            Some(id) => input.with_raw("tool_use_id", id),
            None => input,
        }
    }

    /// A `can_use_tool` request with the fields that events have.
    fn tool_request(&self, request: &Object) -> Input {
        let call = request.text("tool_use_id").and_then(|id| self.open.get(id));
        let event = call.and_then(|call| call.event.as_ref()).map(Input::fields);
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

    /// The function that answers `run`, which is one of `callback`.
    pub(super) fn function(&mut self, callback: &Callback, run: &Run) -> Function {
        let function = callback.function.clone();
        if run.spec.kind.refusal != Refusal::Behavior {
            return function;
        }
        let tool = run.input.tool_name().unwrap_or_default();
        let expected = self.permission_hooks.iter().filter(|hook| hook.spec.matches(tool)).count();
        // The verdicts are recorded with the answer that they are about, not as runs of their own.
        let (hooks, observers) = (Arc::clone(&self.first_stage), Observers::default());
        let call = self.call(&run.input);
        let barrier = call.barrier.get_or_insert_with(|| PermissionBarrier::new(expected)).clone();
        let event = call.event.clone().unwrap_or_else(|| {
            Input::new(run.input.fields().with("hook_event_name", FIRST_STAGE.name))
        });
        let recheck = Recheck { hooks: Joined { kind: FIRST_STAGE, hooks, observers }, event };
        match run.event() {
            ToolRequest::NAME => barrier.before_chain(recheck.after(function)),
            _ => barrier.around_hook(recheck.after(function), run.spec.on_failure),
        }
    }

    /// `answer`, or a refusal if Claude Code would ignore its rewrite and run the original.
    pub(super) fn checked(&self, run: &Run, answer: Answer) -> Answer {
        let is_monitor = |id| self.open.get(id).is_some_and(|call: &Call| call.is_monitor);
        let ignored = answer.updated_input().is_some_and(|new| Some(new) != run.input.tool_input())
            && run.input.tool_name() == Some("Bash")
            && run.input.tool_use_id().is_some_and(is_monitor);
        if ignored {
            Answer::refusal(run.spec.kind, &run.input, REWRITE_IGNORED.into())
        } else {
            answer
        }
    }

    fn call(&mut self, input: &Input) -> &mut Call {
        self.open.entry(input.tool_use_id().unwrap_or_default().into()).or_default()
    }
}
