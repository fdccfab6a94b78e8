//! Claude Code's own account of its calls. The message stream and the transcript give it in the
//! same shape, with the remarks on a result spelt differently.

mod meta;
mod result_text;
mod tool_result;
pub(crate) mod transcript;

use hookgate_sdk::Object;
use hookgate_sdk::outcome::{Evidence, Outcome};
use jiff::Timestamp;
use meta::ResultMeta;

use crate::event::ToolResult;

/// Reads one message, of the stream or of a transcript.
#[derive(Clone, Copy)]
pub(crate) struct MessageReader<'a> {
    message: &'a Object,
    evidence: Evidence,
}

/// What a message says about one call.
#[derive(Clone, Copy)]
pub(crate) enum Block<'a> {
    Attempt { id: &'a str, tool: &'a str, input: Option<&'a Object> },
    Result { id: &'a str, result: ToolResult<'a> },
}

impl<'a> Block<'a> {
    pub(crate) fn id(self) -> &'a str {
        let (Self::Attempt { id, .. } | Self::Result { id, .. }) = self;
        id
    }
}

impl<'a> MessageReader<'a> {
    pub(crate) fn of_stream(message: &'a Object) -> Self {
        Self { message, evidence: Evidence::Stream }
    }

    pub(crate) fn of_transcript(message: &'a Object) -> Self {
        Self { message, evidence: Evidence::Transcript }
    }

    /// The calls that the message attempts or reports on.
    pub(crate) fn blocks(self) -> impl Iterator<Item = Block<'a>> {
        let content = self.message.object("message").map(|inner| inner.objects("content"));
        let blocks = content.into_iter().flatten().filter_map(move |block| self.block(block));
        blocks.chain(self.ending())
    }

    /// When it was written, if it is from a transcript.
    pub(crate) fn time(self) -> Option<Timestamp> {
        (self.evidence == Evidence::Transcript).then(|| self.message.get("timestamp")).flatten()
    }

    pub(crate) fn agent_id(self) -> Option<&'a str> {
        self.message.text("agent_id").or(self.message.text("agentId"))
    }

    pub(crate) fn agent_type(self) -> Option<&'a str> {
        self.message.text("subagent_type")
    }

    pub(crate) fn cwd(self) -> Option<&'a str> {
        self.message.text("cwd")
    }

    /// The main agent's model, from the stream's first frame or from an answer in a transcript.
    pub(crate) fn model(self) -> Option<&'a str> {
        let model = match self.evidence {
            Evidence::Transcript => self.message.object("message")?.text("model"),
            _ => {
                self.message.text("model").filter(|_| self.message.text("subtype") == Some("init"))
            }
        };
        model.filter(|_| self.agent_id().is_none())
    }

    /// Claude Code's version.
    pub(crate) fn version(self) -> Option<&'a str> {
        let is_written = self.evidence == Evidence::Transcript;
        self.message.text(if is_written { "version" } else { "claude_code_version" })
    }

    /// What the session has cost so far.
    pub(crate) fn cost_usd(self) -> Option<f64> {
        self.message.get("total_cost_usd").or_else(|| self.message.get("totalCostUSD"))
    }

    fn block(self, block: &'a Object) -> Option<Block<'a>> {
        match (self.message.text("type")?, block.text("type")?) {
            ("assistant", "tool_use") => Some(Block::Attempt {
                id: block.text("id")?,
                tool: block.text("name").unwrap_or_default(),
                input: block.object("input"),
            }),
            ("user", "tool_result") => {
                let id = block.text("tool_use_id")?;
                Some(Block::Result { id, result: self.result(id, block) })
            }
            _ => None,
        }
    }

    /// What a frame says that ends a background task, or a turn with a deferred call.
    fn ending(self) -> Option<Block<'a>> {
        let frame = self.message;
        let (id, result) = match (frame.text("type")?, frame.text("subtype")) {
            ("system", Some("task_notification")) => {
                (frame.text("tool_use_id")?, ToolResult::of_task(frame.text("status")?)?)
            }
            ("result", _) => {
                let id = frame.object("deferred_tool_use")?.text("id")?;
                (id, ToolResult::new(self.evidence, Outcome::Deferred))
            }
            _ => return None,
        };
        Some(Block::Result { id, result })
    }

    fn result(self, id: &str, block: &'a Object) -> ToolResult<'a> {
        let mut listed = self.message.objects("tool_result_meta").iter();
        let meta = listed.find(|meta| meta.text("id") == Some(id)).unwrap_or(self.message);
        let meta: ResultMeta = meta.deserialize().unwrap_or_default();
        let response = ["tool_use_result", "toolUseResult"].map(|key| self.message.object(key));
        let text = block.text("content").unwrap_or_default();

        let (outcome, cause) = if block.get("is_error") == Some(true) {
            meta.of_error().unwrap_or_else(|| result_text::of_refusal(text))
        } else {
            (result_text::of_success(response.into_iter().flatten().next()), None)
        };
        ToolResult {
            cause,
            decided_by: meta.decider(),
            output: block.raw("content").filter(|_| outcome.ran()),
            exit_code: result_text::exit_code(text).filter(|_| outcome == Outcome::Failed),
            ..ToolResult::new(self.evidence, outcome)
        }
    }
}
