//! Tells when a response is over.
//!
//! A `result` is not the end: background subagents go on, and their notices begin new turns. The
//! end is the first idle state after a result.

use std::collections::VecDeque;

use super::Prompt;
use crate::Object;
use crate::protocol::Outbox;

#[derive(Default)]
pub(super) struct Turns {
    as_written: bool,
    /// One prompt is under way at a time, so that a result cannot be taken for a later one's.
    waiting: VecDeque<Prompt>,
    begun: u64,
    awaits_result: bool,
    reports_state: bool,
}

impl Turns {
    pub(super) fn new(as_written: bool) -> Self {
        Self { as_written, ..Self::default() }
    }

    pub(super) fn prompt(&mut self, prompt: Prompt, outbox: &mut Outbox) {
        self.waiting.push_back(prompt);
        self.send_next(outbox);
    }

    /// Counts a turn that Claude Code begins without a prompt.
    pub(super) fn begin(&mut self) {
        self.begun += 1;
        self.awaits_result = true;
    }

    /// Gives the number of the last turn, if `frame` shows that all are over.
    pub(super) fn note(&mut self, frame: &Object, outbox: &mut Outbox) -> Option<u64> {
        let idle = match (frame.text("type")?, frame.text("subtype")) {
            ("result", _) => {
                self.awaits_result = false;
                self.send_next(outbox);
                !self.reports_state
            }
            ("system", Some("session_state_changed")) => {
                self.reports_state = true;
                frame.text("state") == Some("idle")
            }
            _ => false,
        };
        (idle && !self.awaits_result).then_some(self.begun)
    }

    fn send_next(&mut self, outbox: &mut Outbox) {
        if !self.awaits_result
            && let Some(prompt) = self.waiting.pop_front()
        {
            outbox.prompt(prompt.into_content(), self.as_written);
            self.begin();
        }
    }
}
