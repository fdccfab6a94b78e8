//! Events in the life of a session: its start and end, compaction, the model, and notices.

use super::{Kind, Output, Refusal, Subject, events};
use crate::view::open_enum;
use crate::{Decision, Object};

const TRIGGERS: Subject = Subject::OneOf(&["manual", "auto"]);

open_enum! {
    /// What set a compaction off.
    CompactTrigger {
        /// `/compact`.
        Manual = "manual",
        /// A full context window.
        Auto = "auto",
    }
}

events! {
    /// A session starts. The matcher sees the source.
    ///
    /// It reaches a callback only after `/compact` and `/clear`, never at start-up or on resume.
    SessionStart -> SessionStartOutput: AddsContext
        = Kind::informs(Subject::OneOf(&["startup", "resume", "clear", "compact", "fork"]));
    {
        /// `startup`, `resume`, `clear`, `compact` or `fork`.
        source: &str,
        /// The session's title.
        session_title: Option<&str>,
        /// The size of the conversation so far.
        context_tokens: Option<u64>,
        /// How long a resumed session has rested.
        seconds_since_last_response: Option<f64>,
        /// Whether the prompt cache has probably lapsed.
        prompt_cache_likely_expired: bool,
        /// What filling the cache again would cost.
        estimated_cache_write_usd: Option<f64>,
    }

    /// A session ends. The matcher sees the reason.
    ///
    /// It reaches a callback at `/clear`, but not when the client is closed or dropped.
    SessionEnd -> SessionEndOutput = Kind::informs(Subject::Open);
    {
        /// Such as `clear` or `other`.
        reason: &str,
    }

    /// Claude Code was started with `--init` or `--maintenance`.
    ///
    /// It goes to command hooks only, and never reaches a callback.
    Setup -> SetupOutput: AddsContext = Kind::informs(Subject::Open);
    {
        /// `init` or `maintenance`.
        trigger: &str,
    }

    /// The conversation is about to be compacted. The matcher sees the trigger, and a block
    /// cancels the compaction.
    ///
    /// It does not fire for `/clear`.
    PreCompact -> PreCompactOutput: Blocks = Kind::gates(Refusal::Block, TRIGGERS);
    {
        /// What set it off.
        trigger: Option<CompactTrigger>,
        /// What followed `/compact`.
        custom_instructions: Option<&str>,
    }

    /// The conversation has been compacted. It does not fire after a blocked [`PreCompact`].
    PostCompact -> PostCompactOutput = Kind::informs(TRIGGERS);
    {
        /// What set it off.
        trigger: Option<CompactTrigger>,
        /// The summary that replaces the conversation.
        compact_summary: &str,
    }

    /// The model is about to be switched. The matcher sees the new model.
    ///
    /// It does not fire for the model that a session starts with.
    PreModelSwitch -> PreModelSwitchOutput = Kind::gates(Refusal::Permission, Subject::Open);
    {
        /// The model in use.
        from_model: Option<&str>,
        /// The new model.
        to_model: &str,
        /// The name that was asked for, which may be an alias.
        requested_model: Option<&str>,
        /// `command`, `picker` or `sdk`.
        source: Option<&str>,
        /// The size of the conversation.
        context_tokens: Option<u64>,
        /// Whether the switch gives up a warm prompt cache.
        prompt_cache_warm: bool,
        /// What filling the new model's cache would cost.
        estimated_cache_write_usd: Option<f64>,
    }

    /// The model has been switched. It does not fire after a denied [`PreModelSwitch`].
    PostModelSwitch -> PostModelSwitchOutput: AddsContext = Kind::informs(Subject::Open);
    {
        /// The model before.
        from_model: Option<&str>,
        /// The model now.
        to_model: &str,
        /// The name that was asked for, which may be an alias.
        requested_model: Option<&str>,
        /// Such as `sdk` or `resume`.
        source: Option<&str>,
        /// The size of the conversation.
        context_tokens: Option<u64>,
        /// Whether the switch gave up a warm prompt cache.
        prompt_cache_warm: bool,
        /// What filling the new model's cache will cost.
        estimated_cache_write_usd: Option<f64>,
    }

    /// Claude Code wants someone's attention. The matcher sees the notification's type.
    ///
    /// For a permission it does not fire until `can_use_tool` has been silent for six seconds.
    /// Context from this event does not reach the model, so it cannot be added.
    Notification -> NotificationOutput = Kind::informs(Subject::Open);
    {
        /// The text.
        message: &str,
        /// Its title.
        title: Option<&str>,
        /// Such as `permission_prompt`.
        notification_type: &str,
    }

    /// An MCP server asks the user something. The matcher sees the server, and a block declines.
    ///
    /// It does not fire for a tool's permission. Claude Code ignores a callback's own answer to
    /// the question, so none can be given.
    Elicitation -> ElicitationOutput: Blocks = Kind::gates(Refusal::Block, Subject::Open);
    {
        /// The server.
        mcp_server_name: &str,
        /// Its question.
        message: Option<&str>,
        /// `form` or `url`.
        mode: Option<&str>,
        /// The page that it wants opened.
        url: Option<&str>,
        /// The question's id.
        elicitation_id: Option<&str>,
        /// The form's JSON Schema.
        requested_schema: Option<&Object>,
    }

    /// An MCP server's question has been answered. It does not fire without an [`Elicitation`].
    ElicitationResult -> ElicitationResultOutput = Kind::informs(Subject::Open);
    {
        /// The server.
        mcp_server_name: &str,
        /// The question's id.
        elicitation_id: Option<&str>,
        /// `form` or `url`.
        mode: Option<&str>,
        /// `accept`, `decline` or `cancel`.
        action: &str,
        /// The filled form.
        content: Option<&Object>,
    }
}

impl Output<PreModelSwitch> {
    /// Refuses the switch, which fails the request for it.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::decided(Decision::Deny, reason)
    }
}
