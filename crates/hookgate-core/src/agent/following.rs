//! What the gate must know of an agent that tells its model of changes to files, unasked.

use std::path::PathBuf;
use std::time::SystemTime;

use hookgate_effects::Effect;

use crate::event::{GateEvent, Prompt};

/// An agent follows each file that one of its tools has written, until a tool reads that file.
pub(crate) trait FileFollowing {
    /// The files that it may also follow after a command with these `effects`, which prints them.
    fn printed_files(&self, effects: &[Effect]) -> Vec<PathBuf>;

    /// Whether it finds no difference when it reads a file with this `content` a second time.
    fn reads_back_unchanged(&self, content: &[u8]) -> bool;

    /// Whether `event` is the start of a subagent that follows the main agent's files too.
    fn inherits_files(&self, event: &GateEvent<'_>) -> bool;

    /// When it looks at its files for `prompt`.
    fn look_for(&self, prompt: Prompt<'_>) -> Look;

    /// When it took the file of the call `call_id` in again because a hook had changed it, if it
    /// did. This may wait a moment for the agent to write that down.
    fn reloaded_at(&self, event: &GateEvent<'_>, call_id: &str) -> Option<SystemTime>;

    /// The files that it follows because of what the conversation did before its process `started`.
    fn restored_files(&self, event: &GateEvent<'_>, started: SystemTime) -> RestoredFiles;
}

/// When an agent looks for changed files, in relation to the hook for a prompt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Look {
    /// The notices are made already, and a refusal drops them. A program's prompt that looks just
    /// like such a one may be of the next kind, but then its others are too.
    BeforeHook,
    AfterHook,
    /// It may be either.
    Unknown,
}

#[derive(Default)]
pub(crate) struct RestoredFiles {
    pub(crate) files: Vec<RestoredFile>,
    /// False while the conversation has no transcript of its own, so that this is only a guess.
    pub(crate) is_complete: bool,
}

pub(crate) struct RestoredFile {
    pub(crate) path: PathBuf,
    /// When the conversation wrote it.
    pub(crate) time: SystemTime,
    /// The text that it was given then. `None` if the agent has taken its text from the disk.
    pub(crate) content: Option<String>,
}
