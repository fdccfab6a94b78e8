//! The gate as the hooks of a client.

#[cfg(feature = "client")]
use hookgate_sdk::client::process::{Launch, Settings};
use hookgate_sdk::event::{Answer, Input, PostToolUse, PreToolUse};
use hookgate_sdk::hook::{HookError, Observation, Observer, Screen};
use hookgate_sdk::{Hooks, Matcher, Object, Rules};

use super::events::{EVENTS, Row};
use super::{Gate, NAME, masking};
#[cfg(feature = "client")]
use crate::agent::claude::launch::Environment;

impl Gate {
    /// Hooks that enforce the policy, mask secrets, and record every hook of their client.
    pub fn hooks(&self) -> Hooks {
        let events = EVENTS.iter().map(|row| (row.kind, row.on_failure));
        let gate = self.clone();
        let observer = move |observation: Observation<'_>| gate.observe(observation);
        let hooks = Hooks::new().observer_of(events, observer).screened(self.clone());
        #[cfg(feature = "client")]
        let hooks = {
            let gate = self.clone();
            hooks.at_start(move |launch, settings| gate.prepare_session(launch, settings))
        };
        EVENTS.iter().filter(|row| row.handler.is_some()).fold(hooks, |hooks, row| {
            let gate = self.clone();
            let handler = move |input: &Input| gate.handle(row, gate.request(input), input);
            hooks.handle(NAME, row.kind, row.on_failure, handler)
        })
    }

    /// Like [`hooks`](Self::hooks), after rules of your own. The policy judges the input that they
    /// rewrite, and masking sees the output that they replace.
    pub fn hooks_with(&self, before: Rules<PreToolUse>, after: Rules<PostToolUse>) -> Hooks {
        let mut hooks =
            Hooks::new().matcher(Matcher::new("*", before)).matcher(Matcher::new("*", after));
        hooks.append(self.hooks());
        hooks
    }

    /// Learns the directory and the variables of a session that a client is about to start.
    #[cfg(feature = "client")]
    fn prepare_session(&self, launch: &Launch, settings: &Settings) -> Result<(), HookError> {
        let environment = Environment::of(launch, settings)?;
        let enforcers = &self.enforcers;
        enforcers.add_vars(environment.all_vars());
        enforcers.cover(environment.places.start())?;
        // Callbacks hear of no fork, so its original must be clean before it is read.
        if masking::has_stopped_transcripts(&enforcers.places).unwrap_or_default() {
            enforcers.best("").masking.strike_out_stopped();
        }
        Ok(())
    }

    fn observe(&self, observation: Observation<'_>) -> Result<(), HookError> {
        let trail = match observation {
            Observation::Event(input) => {
                if Row::of(input).is_some_and(|row| row.handler.is_none()) {
                    // There is nothing to refuse. If the failure lasts, the next call is.
                    let _ = self.request(input);
                }
                self.enforcers.best(input.session_id()).trail()
            }
            Observation::Started(run) | Observation::Ended { run, .. } => {
                self.enforcers.best(run.input().session_id()).last_trail()
            }
            Observation::Message(frame) => {
                self.enforcers.best(frame.text("session_id").unwrap_or_default()).last_trail()
            }
        };
        trail?.observe(observation)
    }
}

impl Screen for Gate {
    fn answer(&self, input: &Input, answer: &mut Answer) {
        self.enforcers.best(input.session_id()).masking.screen(answer);
    }

    fn mcp_failure(&self, reply: &Object, session_id: &str) -> Option<Object> {
        masking::mcp::mask(reply, self, session_id)
    }
}
