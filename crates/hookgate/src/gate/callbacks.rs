//! The gate as the hooks of a client.

use super::events::{EVENTS, Row};
use super::{Gate, NAME, masking};
use crate::event::{Input, PostToolUse, PreToolUse};
use crate::hook::{HookError, Observation, Observer};
use crate::{Hooks, Matcher, Rules};

impl Gate {
    /// Hooks that enforce the policy, mask secrets, and record every hook of their client.
    pub fn hooks(&self) -> Hooks {
        let [observing, screening, starting] = [(); 3].map(|()| self.clone());
        let events = EVENTS.iter().map(|row| (row.kind, row.on_failure));
        let hooks = Hooks::new()
            .observer_of(events, move |observation: Observation<'_>| observing.observe(observation))
            .screened(move |input, answer| {
                screening.enforcers.best(input.session_id()).masking.screen(answer);
            })
            .at_start(move |start, vars| {
                let enforcers = &starting.enforcers;
                enforcers.add_vars(vars);
                enforcers.cover(start)?;
                // Callbacks hear of no fork, so its original must be clean before it is read.
                if masking::has_stopped_transcripts(&enforcers.places).unwrap_or_default() {
                    enforcers.best("").masking.strike_out_stopped();
                }
                Ok(())
            });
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
