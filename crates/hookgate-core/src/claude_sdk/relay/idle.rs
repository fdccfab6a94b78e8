//! Tells when the end of the application's input may be passed on.
//!
//! Once its stdin is closed, Claude Code refuses every call that has a hook, and now all have one.
//! So the end is held back until there is no work left, background subagents included.

use std::time::Duration;

use hookgate_sdk::Object;
use tokio::time::Instant;

/// How long Claude Code may take to begin on a prompt.
const START_WAIT: Duration = Duration::from_secs(10);
/// The same after a result, which may have been for several prompts at once.
const RESTART_WAIT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Idle {
    unanswered: usize,
    is_working: bool,
    reports_state: bool,
    /// Until when a turn may still begin for an unanswered prompt.
    expects_until: Option<Instant>,
}

impl Idle {
    /// Counts a prompt, or a turn that begins without one.
    pub(super) fn expect_turn(&mut self) {
        self.unanswered += 1;
        self.expects_until = Some(Instant::now() + START_WAIT);
    }

    pub(super) fn note(&mut self, frame: &Object) {
        match (frame.text("type"), frame.text("subtype")) {
            (Some("system"), Some("init")) => self.is_working = true,
            (Some("system"), Some("session_state_changed")) => {
                self.reports_state = true;
                self.is_working = frame.text("state") != Some("idle");
            }
            (Some("result"), _) => {
                self.is_working &= self.reports_state;
                self.unanswered = self.unanswered.saturating_sub(1);
                self.expects_until = (self.unanswered > 0).then(|| Instant::now() + RESTART_WAIT);
            }
            _ => {}
        }
    }

    /// From when on Claude Code counts as done, unless it is at work.
    pub(super) fn done_at(&self) -> Option<Instant> {
        (!self.is_working).then(|| self.expects_until.unwrap_or_else(Instant::now))
    }
}
