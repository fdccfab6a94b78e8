//! The second stage: calls that Claude Code would ask a person about.

use std::ops::Deref;
use std::path::Path;

use serde_json::{Value, json};

use super::kind::Sealed;
use super::tool::ToolInput;
use super::{Answer, Input, Kind, Output, Refusal, Subject, events};
use crate::view::{accessors, open_enum};
use crate::{Decision, Object};

open_enum! {
    /// How Claude Code treats a call that no rule decides.
    PermissionMode {
        /// Ask.
        Default = "default",
        /// Let file edits through.
        AcceptEdits = "acceptEdits",
        /// Change nothing.
        Plan = "plan",
        /// Refuse what would need asking.
        DontAsk = "dontAsk",
        /// Have a model decide.
        Auto = "auto",
        /// Let everything through. Claude Code refuses this mode to root.
        BypassPermissions = "bypassPermissions",
    }
}

events! {
    /// A call needs someone's permission. The matcher sees the tool's name.
    ///
    /// It does not fire for a call that a rule or a [`PreToolUse`](super::PreToolUse) hook has
    /// decided, nor for a hook's ask when there is no `can_use_tool`.
    PermissionRequest -> PermissionRequestOutput = Kind::gates(Refusal::Behavior, Subject::Tool);
    {
        /// The tool's name.
        tool_name: &str,
        /// The tool's input.
        tool_input: &Object,
        /// Changes that would spare the question next time. See [`PermissionUpdate::suggested`].
        permission_suggestions: &[Object],
    }

    /// Auto mode has refused a call. It does not fire for any other refusal.
    PermissionDenied -> PermissionDeniedOutput = Kind::informs(Subject::Tool);
    {
        /// The tool's name.
        tool_name: &str,
        /// The tool's input.
        tool_input: &Object,
        /// Why it was refused.
        reason: &str,
    }
}

impl Output<PermissionRequest> {
    /// Grants the call.
    pub fn allow() -> Self {
        Self::new(Answer {
            decision: Some(Decision::Allow),
            ..Answer::new(PermissionRequest::KIND)
        })
    }

    /// Refuses the call. Add [`stop`](Self::stop) to interrupt the turn as well.
    pub fn deny(message: impl Into<String>) -> Self {
        Self::decided(Decision::Deny, message)
    }

    /// Grants the call with `input` in place of the model's, if the PreToolUse hooks accept that.
    pub fn allow_with(input: Object) -> Self {
        Self::new(Answer { input: Some(input), ..Self::allow().0 })
    }

    /// With an allow, also changes the permissions for later calls.
    pub fn updates(self, updates: impl IntoIterator<Item = PermissionUpdate>) -> Self {
        self.set("updatedPermissions", PermissionUpdate::list(updates))
    }
}

impl Output<PermissionDenied> {
    /// Tells the model that it may try the call again.
    pub fn retry() -> Self {
        Self::default().set("retry", true)
    }
}

/// A `can_use_tool` request: a call that is left to ask about once hooks and rules have spoken.
///
/// It derefs to [`Input`] for `session_id`, `tool_use_id` and `agent_id`.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolRequest(Input);

impl ToolRequest {
    /// The name under which observers see these requests.
    pub const NAME: &str = "can_use_tool";
    #[doc(hidden)]
    pub const KIND: &Kind = &Kind::gates(Refusal::Behavior, Subject::Tool).named(Self::NAME);

    /// Reads a request as the client has normalised it.
    pub(crate) fn read(input: Input) -> Result<Self, super::EventError> {
        match PermissionRequest::missing_field(input.fields()) {
            Some(field) => Err(super::EventError::Missing { field }),
            None => Ok(Self(input)),
        }
    }

    accessors! {
        /// The tool's name.
        tool_name: &str,
        /// The tool's input.
        tool_input: &Object,
        /// Why Claude Code asks. After a hook's ask, this is the hook's reason.
        decision_reason: Option<&str>,
        /// The path that made it ask.
        blocked_path: Option<&Path>,
        /// Changes that would spare the question next time. See [`PermissionUpdate::suggested`].
        permission_suggestions: &[Object],
    }

    /// The input, typed for the common built-in tools.
    pub fn input(&self) -> ToolInput {
        ToolInput::new(self.tool_name(), self.tool_input())
    }
}

impl Deref for ToolRequest {
    type Target = Input;

    fn deref(&self) -> &Input {
        &self.0
    }
}

/// The answer to a [`ToolRequest`].
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Permission(pub(crate) Answer);

impl Permission {
    fn from_output(output: PermissionRequestOutput) -> Self {
        Self(Answer { kind: ToolRequest::KIND, ..output.0 })
    }

    /// Grants the call.
    pub fn allow() -> Self {
        Self::from_output(PermissionRequestOutput::allow())
    }

    /// Grants the call with `input` in place of the model's, if the PreToolUse hooks accept that.
    pub fn allow_with(input: Object) -> Self {
        Self::from_output(PermissionRequestOutput::allow_with(input))
    }

    /// Refuses the call. The model is told `message`.
    pub fn deny(message: impl Into<String>) -> Self {
        Self::from_output(PermissionRequestOutput::deny(message))
    }

    /// Refuses the call, and has the record say that there was nobody to ask.
    pub fn nobody_to_ask(message: impl Into<String>) -> Self {
        Self(Answer { nobody_to_ask: true, ..Self::deny(message).0 })
    }

    /// Refuses the call and interrupts the turn.
    pub fn interrupt(message: impl Into<String>) -> Self {
        Self::from_output(PermissionRequestOutput::default().stop(message))
    }

    /// Leaves the call to the next function in the chain. If none is left, it is refused.
    pub fn pass() -> Self {
        Self(Answer::new(ToolRequest::KIND))
    }

    /// With an allow, also changes the permissions for later calls.
    pub fn updates(self, updates: impl IntoIterator<Item = PermissionUpdate>) -> Self {
        Self::from_output(PermissionRequestOutput::new(self.0).updates(updates))
    }

    /// Notes, for the record, that a person gave this answer.
    pub fn by_person(self) -> Self {
        Self(Answer { by_person: true, ..self.0 })
    }
}

/// A change to the session's permissions, sent with an allow.
#[derive(Clone, Debug, PartialEq)]
pub struct PermissionUpdate(Value);

impl PermissionUpdate {
    /// One of a request's `permission_suggestions`, as it stands. It may write to a settings file.
    pub fn suggested(suggestion: &Object) -> Result<Self, crate::JsonError> {
        suggestion.deserialize().map(Self)
    }

    /// Allows `tool` for the rest of the session, or only its calls that match `content`, such as
    /// `npm test:*` for Bash.
    pub fn allow_rule(tool: &str, content: Option<&str>) -> Self {
        let rule = match content {
            Some(content) => json!({"toolName": tool, "ruleContent": content}),
            None => json!({"toolName": tool}),
        };
        Self::for_session(json!({"type": "addRules", "behavior": "allow", "rules": [rule]}))
    }

    /// Switches the session to `mode`.
    pub fn mode(mode: &PermissionMode) -> Self {
        Self::for_session(json!({"type": "setMode", "mode": mode.as_str()}))
    }

    /// Lets the session work in `directory` too.
    pub fn directory(directory: &str) -> Self {
        Self::for_session(json!({"type": "addDirectories", "directories": [directory]}))
    }

    fn for_session(mut update: Value) -> Self {
        update["destination"] = "session".into();
        Self(update)
    }

    fn list(updates: impl IntoIterator<Item = Self>) -> Value {
        updates.into_iter().map(|update| update.0).collect()
    }
}
