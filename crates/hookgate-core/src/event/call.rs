//! A tool call of any agent, and how it ended.

use std::path::Path;

use hookgate_sdk::Object;
use hookgate_sdk::outcome::{Cause, Decider, Evidence, Outcome};

/// A tool call, with the facts about it that the gate needs beside its effects.
#[derive(Clone, Debug)]
pub(crate) struct ToolCall<'a> {
    pub(crate) id: Option<&'a str>,
    /// The tool, by the agent's name for it.
    pub(crate) tool: &'a str,
    /// The built-in tool in whose place an application has put it.
    pub(crate) stands_for: Option<&'static str>,
    /// The tool's input, with the field names that rules use.
    pub(crate) input: Object,
    /// The shell command that it runs.
    pub(crate) command: Option<&'a str>,
    /// The one file that it reads or writes, for a tool that takes one.
    pub(crate) file: Option<(&'a Path, FileUse)>,
    /// For the tool of an MCP server, its name there.
    pub(crate) mcp_tool: Option<&'a str>,
    /// Whether the tool is known to change no file.
    pub(crate) changes_nothing: bool,
    /// The parts of its input that can end up in a file, each as JSON.
    pub(crate) written: Vec<&'a str>,
    /// Its output or its error as JSON, once it has run.
    pub(crate) output: Option<&'a str>,
    /// Whether it has returned while its command goes on in the background.
    pub(crate) goes_on: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileUse {
    Read,
    Write,
}

impl<'a> ToolCall<'a> {
    /// A call about which nothing is known yet but its tool and its input.
    pub(crate) fn new(tool: &'a str, input: Object) -> Self {
        Self {
            id: None,
            tool,
            stands_for: None,
            input,
            command: None,
            file: None,
            mcp_tool: None,
            changes_nothing: false,
            written: Vec::new(),
            output: None,
            goes_on: false,
        }
    }
}

/// What one source shows of a call's end.
#[derive(Clone, Copy)]
pub(crate) struct ToolResult<'a> {
    pub(crate) evidence: Evidence,
    pub(crate) outcome: Outcome,
    pub(crate) cause: Option<Cause>,
    pub(crate) decided_by: Option<Decider>,
    /// The JSON text that the tool gave back.
    pub(crate) output: Option<&'a str>,
    pub(crate) duration_ms: Option<u64>,
    pub(crate) exit_code: Option<i64>,
}

impl<'a> ToolResult<'a> {
    pub(crate) fn new(evidence: Evidence, outcome: Outcome) -> Self {
        let (cause, decided_by, output, duration_ms, exit_code) = Default::default();
        Self { evidence, outcome, cause, decided_by, output, duration_ms, exit_code }
    }
}
