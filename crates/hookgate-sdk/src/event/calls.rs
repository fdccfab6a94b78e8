//! Events before and after a tool call.

use serde_json::Value;

use super::tool::{ToolInput, ToolOutput};
use super::{Kind, Output, Refusal, Subject, events, shape};
use crate::{Decision, JsonError, Object, json};

events! {
    /// A tool is about to run. The matcher sees the tool's name.
    ///
    /// It does not fire for a call with invalid input, an unknown tool, a Read that one of Claude
    /// Code's deny rules stops, `@path` in a prompt, or [inline shell](PreSkillShellCommand).
    /// A pattern that matches `Bash` but not `Monitor` is shown Monitor's calls as Bash.
    PreToolUse -> PreToolUseOutput: AddsContext = Kind::gates(Refusal::Permission, Subject::Tool);
    {
        /// The tool's name, such as `Bash` or `mcp__server__tool`.
        tool_name: &str,
        /// The tool's input.
        tool_input: &Object,
    }

    /// A tool has succeeded, and its output is about to go to the model.
    ///
    /// It does not fire for a call that failed, was refused or was interrupted, nor for what
    /// Monitor and background commands print later. A block only adds its reason to the output.
    PostToolUse -> PostToolUseOutput: AddsContext, Blocks
        = Kind::follows(Refusal::Withhold, Subject::Tool);
    {
        /// The tool's name.
        tool_name: &str,
        /// The input that ran, after any rewrite.
        tool_input: &Object,
        /// How long the tool ran.
        duration_ms: Option<u64>,
    }

    /// A tool ran and failed. Its error goes to the model and cannot be replaced.
    ///
    /// It does not fire for a call that was refused, invalid or interrupted.
    PostToolUseFailure -> PostToolUseFailureOutput: AddsContext = Kind::informs(Subject::Tool);
    {
        /// The tool's name.
        tool_name: &str,
        /// The input that ran.
        tool_input: &Object,
        /// What the model is told.
        error: &str,
        /// Whether an interrupt caused the failure.
        is_interrupt: bool,
        /// How long the tool ran.
        duration_ms: Option<u64>,
    }

    /// All calls of one model message have ended, refused ones included. A block ends the turn.
    ///
    /// It does not fire after an interrupt.
    PostToolBatch -> PostToolBatchOutput: AddsContext, Blocks
        = Kind::follows(Refusal::Block, Subject::Ignored);
    {
        /// Each call's `tool_name`, `tool_use_id`, `tool_input` and `tool_response`, as the model
        /// has them.
        tool_calls: &[Object],
    }

    /// A slash command or skill is about to run shell that is written in its text.
    ///
    /// It does not fire for the model's own commands, and [`PreToolUse`] does not fire for these.
    PreSkillShellCommand -> PreSkillShellCommandOutput
        = Kind::gates(Refusal::Permission, Subject::Tool);
    {
        /// The shell's tool name.
        tool_name: &str,
        /// An object with the `command`.
        tool_input: &Object,
        /// The skill or command that holds the shell.
        command_name: Option<&str>,
        /// Where that skill or command is defined.
        command_source: Option<&str>,
        /// `user`, `claude` or `other`.
        invoked_by: Option<&str>,
    }
}

impl PreToolUse {
    /// The input, typed for the common built-in tools.
    pub fn input(&self) -> ToolInput {
        ToolInput::new(self.tool_name(), self.tool_input())
    }
}

impl Output<PreToolUse> {
    /// Runs the call without asking anyone. Claude Code's own deny and ask rules still apply.
    pub fn allow(reason: impl Into<String>) -> Self {
        Self::decided(Decision::Allow, reason)
    }

    /// Refuses the call. The model is told the reason.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::decided(Decision::Deny, reason)
    }

    /// Leaves the call to `can_use_tool`, which is told the reason. Without one it is refused.
    pub fn ask(reason: impl Into<String>) -> Self {
        Self::decided(Decision::Ask, reason)
    }

    /// Ends the turn with the call still open. It is put again when the session is resumed.
    /// In a subagent the call is dropped instead.
    pub fn defer(reason: impl Into<String>) -> Self {
        Self::decided(Decision::Defer, reason)
    }

    /// Runs the tool on `input`, which replaces the whole of the model's.
    /// [`Object::with`] changes one field and keeps the rest.
    pub fn rewrite(mut self, input: Object) -> Self {
        self.0.input = Some(input);
        self
    }
}

impl PostToolUse {
    /// The input that ran, typed for the common built-in tools.
    pub fn input(&self) -> ToolInput {
        ToolInput::new(self.tool_name(), self.tool_input())
    }

    /// The output, typed for the common built-in tools.
    pub fn output(&self) -> ToolOutput {
        ToolOutput::new(self.tool_name(), self.fields().object("tool_response"))
    }

    /// The output as JSON. An MCP tool's is an array of content blocks, or a string.
    pub fn tool_response(&self) -> Result<Value, JsonError> {
        json::decode(self.fields().raw("tool_response").unwrap_or("null"))
    }

    /// An output in which each piece of text has been through `edit`, in the tool's own shape.
    ///
    /// Tags, ids, the file's path and image data are left alone. If no text changes, this is no
    /// opinion.
    ///
    /// ```
    /// # use hookgate_sdk as hookgate;
    /// use hookgate::event::PostToolUse;
    ///
    /// hookgate::Hooks::new().on("*", async |call: PostToolUse, _| {
    ///     Ok(call.edit_text(|text| text.replace("db.internal", "[host]"))?)
    /// });
    /// ```
    pub fn edit_text(
        &self,
        mut edit: impl FnMut(&str) -> String,
    ) -> Result<PostToolUseOutput, JsonError> {
        let response = self.fields().raw("tool_response").unwrap_or("null");
        let mut output = PostToolUseOutput::default();
        output.0.output = shape::edit_text(self.tool_name(), response, &mut edit);
        Ok(output)
    }
}

impl Output<PostToolUse> {
    /// Sends the model `output` in place of the tool's.
    ///
    /// For a built-in tool it must have the shape of the [original](PostToolUse::tool_response).
    /// Claude Code would drop any other without a word, so a misfit is the hook's failure.
    /// [`PostToolUse::edit_text`] always fits.
    pub fn replace(mut self, output: impl Into<Value>) -> Self {
        self.0.output = Some(output.into().into());
        self
    }
}

impl Output<PreSkillShellCommand> {
    /// Skips the command.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::decided(Decision::Deny, reason)
    }
}
