//! Claude Code's own account of its calls. The message stream and the transcript give it in the
//! same shape, with the remarks on a result spelt differently.

pub(crate) mod result_text;
pub(crate) mod transcript;

use serde::Deserialize;

use crate::outcome::{Cause, Decider, Evidence, Outcome};
use crate::trail::input::Input;
use crate::trail::record::{self, Record, Sighting, Sign};
use crate::trail::scrub::Scrubber;

use crate::Object;

/// Reads one message, of the stream or of a transcript.
pub(crate) struct Account<'a> {
    pub(crate) message: &'a Object,
    pub(crate) evidence: Evidence,
    pub(crate) scrubber: &'a Scrubber,
}

impl<'a> Account<'a> {
    /// The calls that the message attempts or reports on, each with its id.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = Block<'a>> + use<'a> {
        let content = self.message.object("message").map(|inner| inner.objects("content"));
        let role = self.message.text("type");
        content.into_iter().flatten().filter_map(move |block| match (role?, block.text("type")?) {
            ("assistant", "tool_use") => Some(Block::Attempt(block.text("id")?, block)),
            ("user", "tool_result") => Some(Block::Result(block.text("tool_use_id")?, block)),
            _ => None,
        })
    }

    /// The record of `block`, without its session.
    pub(crate) fn record(&self, block: Block<'_>) -> Record {
        match block {
            Block::Attempt(id, block) => {
                let input = block.object("input").cloned().unwrap_or_default();
                let call = Sighting {
                    tool: self.scrubber.name(block.text("name").unwrap_or_default()),
                    input: Input::of(&input, self.scrubber),
                    cwd: self.message.text("cwd").map(|cwd| self.scrubber.prose(cwd)),
                    permission_mode: None,
                };
                Record { call: Some(call.into()), ..self.about(id) }
            }
            Block::Result(id, block) => {
                Record { result: Some(self.sign(id, block).into()), ..self.about(id) }
            }
        }
    }

    /// The record of a frame that ends a background task, or a turn with a deferred call.
    pub(crate) fn ending(&self) -> Option<Record> {
        let frame = self.message;
        let (id, sign) = match (frame.text("type")?, frame.text("subtype")) {
            ("system", Some("task_notification")) => {
                (frame.text("tool_use_id")?, result_text::of_task(frame.text("status")?)?)
            }
            ("result", _) => {
                let id = frame.object("deferred_tool_use")?.text("id")?;
                (id, Sign::new(self.evidence, Outcome::Deferred))
            }
            _ => return None,
        };
        Some(Record { result: Some(sign.into()), ..self.about(id) })
    }

    fn about(&self, id: &str) -> Record {
        let field = |key| self.message.text(key);
        let written =
            (self.evidence == Evidence::Transcript).then(|| self.message.get("timestamp"));
        Record {
            time: written.flatten().unwrap_or_else(record::now),
            tool_use_id: Some(self.scrubber.id(id)),
            agent_id: field("agent_id").or(field("agentId")).map(|id| self.scrubber.id(id)),
            agent_type: field("subagent_type").map(|name| self.scrubber.name(name)),
            ..Record::default()
        }
    }

    fn sign(&self, id: &str, block: &Object) -> Sign {
        let mut listed = self.message.objects("tool_result_meta").iter();
        let remarks = listed.find(|meta| meta.text("id") == Some(id)).unwrap_or(self.message);
        let remarks: Remarks = remarks.deserialize().unwrap_or_default();
        let response = ["tool_use_result", "toolUseResult"].map(|key| self.message.object(key));
        let text = block.text("content").unwrap_or_default();

        let (outcome, cause) = if block.get("is_error") == Some(true) {
            remarks.of_error().unwrap_or_else(|| result_text::of_refusal(text))
        } else {
            (result_text::of_success(response.into_iter().flatten().next()), None)
        };
        Sign {
            cause,
            decided_by: remarks.decider(),
            output: outcome
                .ran()
                .then(|| result_text::output(block, "content", self.scrubber))
                .flatten(),
            exit_code: result_text::exit_code(text).filter(|_| outcome == Outcome::Failed),
            ..Sign::new(self.evidence, outcome)
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Block<'a> {
    Attempt(&'a str, &'a Object),
    Result(&'a str, &'a Object),
}

/// What Claude Code notes beside a tool's result. None of it is documented.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Remarks {
    #[serde(alias = "toolCallEnded")]
    call_ended: Option<String>,
    #[serde(alias = "toolDenialKind")]
    non_execution_kind: Option<String>,
    #[serde(alias = "toolInputInvalid")]
    input_invalid: bool,
    #[serde(alias = "toolResultFileRefusal")]
    file_refusal: Option<serde::de::IgnoredAny>,
    #[serde(alias = "toolResultRemedy")]
    remedy: Remedy,
    #[serde(alias = "toolResultForClaude")]
    for_claude: Vec<String>,
    #[serde(alias = "permissionDecision")]
    permission_decision: Ruling,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Remedy {
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ruling {
    decision: String,
    source: String,
    #[serde(alias = "reasonType")]
    reason_type: String,
}

impl Remarks {
    /// What an error result stands for, if the remarks tell. The first row that fits counts.
    fn of_error(&self) -> Option<(Outcome, Option<Cause>)> {
        let ended = |how| self.call_ended.as_deref() == Some(how);
        let kind = |kind| self.non_execution_kind.as_deref() == Some(kind);
        let ruled = |decision| self.permission_decision.decision == decision;
        let killed = self.for_claude.iter().any(|note| note.contains("This command was cut off"));
        let by_default = self.decider() == Some(Decider::ClaudeCode) && kind("user-rejected");
        let refused = |cause| (Outcome::NotExecuted, Some(cause));
        let rows = [
            (ended("stopped_during_run") || killed, (Outcome::Interrupted, None)),
            (ended("stopped_before_run") || kind("cancelled"), refused(Cause::Cancelled)),
            (ended("target_unavailable"), refused(Cause::UnknownTool)),
            (self.input_invalid, refused(Cause::InvalidInput)),
            (self.remedy.kind == "host_unanswered_before_run", refused(Cause::HookFailed)),
            (ruled("reject") && by_default, refused(Cause::NobodyToAsk)),
            (ruled("reject"), (Outcome::NotExecuted, self.decider().map(Decider::refusal))),
            (kind("permission-rule"), (Outcome::NotExecuted, None)),
            // Older versions say no more than this of a call that was stopped while it ran.
            (self.non_execution_kind.is_some(), (Outcome::Unknown, None)),
            (ruled("accept"), (Outcome::Failed, None)),
            (self.file_refusal.is_some(), refused(Cause::InvalidInput)),
        ];
        rows.into_iter().find_map(|(fits, meaning)| fits.then_some(meaning))
    }

    fn decider(&self) -> Option<Decider> {
        let Ruling { source, reason_type, .. } = &self.permission_decision;
        match (source.as_str(), reason_type.as_str()) {
            ("hook", _) => Some(Decider::OtherHook),
            // A rule in the user's own settings has the user as its source, though nobody is asked.
            ("config", _) | (_, "rule" | "subcommandResults") => Some(Decider::ClaudeCode),
            _ => source.starts_with("user").then_some(Decider::Person),
        }
    }
}
