//! The options that say which conversation a session has, and what comes out of it.

use std::path::Path;

use serde_json::Value;

use super::BuilderWith;

impl<G> BuilderWith<G> {
    /// Goes on with an earlier session. If that ended on a deferred call, see
    /// [`Client::deferred`](crate::Client::deferred).
    pub fn resume(self, session_id: &str) -> Self {
        self.flag("--resume", session_id)
    }

    /// Like [`resume`](Self::resume), for the latest session in the working directory.
    pub fn continue_conversation(self) -> Self {
        self.switch("--continue")
    }

    /// Resumes only up to the message with this `uuid`.
    pub fn resume_session_at(self, message: &str) -> Self {
        self.flag("--resume-session-at", message)
    }

    /// Resumes under a new session id, and leaves the earlier session as it was.
    pub fn fork_session(self) -> Self {
        self.switch("--fork-session")
    }

    /// Gives a new session this id, which must be a UUID.
    pub fn session_id(self, id: &str) -> Self {
        self.flag("--session-id", id)
    }

    /// Has the agent end with a value that fits this JSON Schema. It comes in
    /// [`TurnResult::structured_output`](crate::client::TurnResult::structured_output).
    pub fn output_schema(mut self, schema: impl Into<Value>) -> Self {
        self.initialize_fields.insert("jsonSchema".into(), schema.into());
        self
    }

    /// Also streams each message as it is written, in frames of the type `stream_event`.
    pub fn partial_messages(self) -> Self {
        self.switch("--include-partial-messages")
    }

    /// Also streams the start and the end of the command hooks in the settings.
    pub fn hook_events(self) -> Self {
        self.switch("--include-hook-events")
    }

    /// Also streams what subagents say, and not only their calls.
    pub fn subagent_text(mut self) -> Self {
        self.initialize_fields.insert("forwardSubagentText".into(), true.into());
        self
    }

    /// Lets the agent work in this directory too. It becomes a part of the guarded workspace.
    pub fn add_dir(self, directory: impl AsRef<Path>) -> Self {
        self.repeated("--add-dir", directory.as_ref())
    }
}
