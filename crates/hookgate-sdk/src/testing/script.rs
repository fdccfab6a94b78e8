//! What the scripted model says, message by message.

use std::path::Path;

use serde_json::{Value, json};

/// The model's messages in answer to one prompt. After the last, it says "Done."
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Script(pub(super) Vec<Step>);

#[derive(Clone, Debug)]
pub(super) enum Step {
    Calls(Vec<Call>),
    Text(String),
}

impl Script {
    /// No messages.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a message with one call.
    pub fn call(self, call: Call) -> Self {
        self.parallel([call])
    }

    /// Adds a message with several calls, which Claude Code may run at once.
    pub fn parallel(mut self, calls: impl IntoIterator<Item = Call>) -> Self {
        self.0.push(Step::Calls(calls.into_iter().collect()));
        self
    }

    /// Adds a message of text, which ends the turn.
    pub fn say(mut self, text: impl Into<String>) -> Self {
        self.0.push(Step::Text(text.into()));
        self
    }
}

/// A message for each call.
impl FromIterator<Call> for Script {
    fn from_iter<I: IntoIterator<Item = Call>>(calls: I) -> Self {
        calls.into_iter().fold(Self::new(), Self::call)
    }
}

/// A tool call in a [`Script`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Call {
    pub(super) tool: String,
    pub(super) input: Value,
    pub(super) subagent: Option<(String, Script)>,
}

impl Call {
    /// A call of any tool. The input need not be valid.
    pub fn new(tool: impl Into<String>, input: Value) -> Self {
        Self { tool: tool.into(), input, subagent: None }
    }

    /// Runs a command.
    pub fn bash(command: &str) -> Self {
        Self::new("Bash", json!({"command": command}))
    }

    /// Runs a command whose output comes later, in notices.
    pub fn monitor(command: &str) -> Self {
        let input = json!({"command": command, "description": "watch", "timeout_ms": 60_000});
        Self::new("Monitor", input)
    }

    /// Reads a file.
    pub fn read(path: impl AsRef<Path>) -> Self {
        Self::new("Read", json!({"file_path": path.as_ref().to_string_lossy()}))
    }

    /// Writes a file.
    pub fn write(path: impl AsRef<Path>, content: &str) -> Self {
        let path = path.as_ref().to_string_lossy();
        Self::new("Write", json!({"file_path": path, "content": content}))
    }

    /// Starts a subagent, which follows `script`. It runs in the background unless
    /// `run_in_background` is [set](Self::with) to `false`.
    pub fn agent(prompt: &str, script: Script) -> Self {
        let call = Self::new("Agent", json!({"description": "subagent", "prompt": prompt}));
        Self { subagent: Some((prompt.into(), script)), ..call }
    }

    /// Sets one field of the input.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        if let Value::Object(fields) = &mut self.input {
            fields.insert(key.into(), value.into());
        }
        self
    }
}
