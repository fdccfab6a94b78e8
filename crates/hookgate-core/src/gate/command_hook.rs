//! The gate in a command hook: one event, answered and recorded by one call.

use hookgate_sdk::event;
use hookgate_sdk::event::{Answer, Event, Input};
use hookgate_sdk::hook::{HookError, Observation, Observer, runner};
use hookgate_sdk::internal::kind_of;

use super::events::Row;
use super::{Gate, NAME};
use crate::Places;
use crate::agent::claude::environment;
use crate::state::SessionState;
use crate::trail::Trail;

impl Gate {
    /// Answers and records one event, as a command hook does. A failure becomes a refusal where
    /// there is something to refuse.
    pub fn answer(&self, input: &Input) -> Answer {
        let mut gate = self.clone();
        gate.stops.defers = environment::honours_defer(self.places());
        let request = runner::catch(|| gate.request(input)).map_err(Into::into);
        let trail = runner::catch(|| Ok(self.enforcers.best(input.session_id()).trail()?));
        run(input, trail.map_err(|cause| cause.to_string()), |row| self.handle(row, request, input))
    }

    /// The answer to an event that cannot be read, or for which there are no `places`: a refusal
    /// that names `cause`, where there is something to refuse. It is recorded if that can be done.
    pub fn answer_failure(input: &Input, cause: &str, places: Option<&Places>) -> Answer {
        let session = input.session_id();
        let trail =
            places.map(|places| Self::discover(places, None).enforcers.best(session).trail());
        let trail = trail.and_then(Result::ok).ok_or_else(|| cause.to_owned());
        // Results that nobody has checked would be sent with the next prompt.
        if let Some(places) = places.filter(|_| input.event() == Some(event::PostToolBatch::NAME)) {
            let _ = SessionState::open(places, session).block(cause);
        }
        run(input, trail, |row| super::refuse(row, input, cause.into()))
    }
}

fn run(
    input: &Input,
    trail: Result<Trail, String>,
    answer: impl FnOnce(&Row) -> Result<Answer, HookError>,
) -> Answer {
    let observer = move |observation: Observation<'_>| {
        let trail = trail.as_ref().map_err(Clone::clone)?;
        match observation {
            Observation::Started(run) => trail.observe_only_run(run),
            _ => trail.observe(observation),
        }
    };
    let Some(row) = Row::of(input).filter(|row| row.handler.is_some()) else {
        let _ = runner::catch(|| observer.observe(Observation::Event(input)));
        return Answer::new(kind_of::<event::Notification>());
    };
    runner::run_once(NAME, row.kind, row.on_failure, input, observer, || answer(row))
}
