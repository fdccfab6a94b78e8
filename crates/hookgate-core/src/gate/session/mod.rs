//! What the gate remembers of a session from one event to the next.

mod activity;
mod grants;
mod open_call;
mod pin;
pub(super) mod turn;

use std::path::Path;

use activity::Activity;
pub(super) use grants::Grants;
use hookgate_sdk::hook::HookError;
pub(super) use open_call::OpenCall;
pub(super) use pin::Pin;

use super::approval::Ledger;
use crate::Places;
use crate::agent::Agent;
use crate::event::{GateEvent, Stage};
use crate::policy::{PolicyError, Sources};
use crate::store::{SessionState, StateError};

#[derive(Clone, Debug)]
pub(super) struct Session {
    pub(super) state: SessionState,
    pub(super) pin: Pin,
    /// As it was before the event.
    pub(super) activity: Activity,
}

impl Session {
    pub(super) fn open(places: &Places, session_id: &str) -> Result<Self, HookError> {
        let state = SessionState::open(places, session_id);
        let activity = Activity::list(state.directory()?.join("activity"))?;
        Ok(Self { pin: state.get()?.unwrap_or_default(), state, activity })
    }

    /// Brings the pin up to date with the texts that `read_policy` gives, and then closes the calls
    /// that `event` ends. `own` are the places of this process.
    pub(super) fn follow(
        &mut self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        own: &Places,
        read_policy: impl Fn(&Places, Option<&Path>) -> Result<Sources, PolicyError>,
    ) -> Result<(), HookError> {
        let mut added = agent.added_directories(event, own);
        added.extend(own.added().iter().cloned());
        if matches!(event.stage, Stage::AfterCall | Stage::AfterFailure)
            && let Some(call) = self.activity.call(event)
        {
            // It has run, so whoever was asked has said yes.
            added.extend(call.new_repositories);
        }
        let advance = |pin: &mut Pin, activity: &Activity| {
            if event.stage == Stage::SessionBegins && event.all_calls_have_ended {
                pin.forget_move();
            }
            pin.locate(own, agent.moved_to(event));
            for directory in &added {
                pin.add_directory(directory, own);
            }
            let named = pin.current.as_ref().and_then(Sources::named);
            pin.advance(read_policy(&pin.places(own), named)?, activity);
            if event.prompt.is_some_and(|prompt| prompt.is_users) {
                pin.trust_background(activity);
            }
            Ok::<_, PolicyError>(())
        };
        let mut next = self.pin.clone();
        let mut advanced = advance(&mut next, &self.activity);
        if next != self.pin {
            // Another hook may have seen a later text meanwhile, so all is read again under a lock.
            self.pin = self.state.update(|pin: &mut Pin| {
                advanced = advance(pin, &self.activity.again()?);
                Ok::<_, HookError>(pin.clone())
            })??;
        }
        self.close_calls(event)?;
        Ok(advanced?)
    }

    fn close_calls(&self, event: &GateEvent<'_>) -> Result<(), StateError> {
        let activity = &self.activity;
        activity.sweep();
        if event.all_calls_have_ended
            || (event.stage == Stage::TurnEnds && event.subagent.is_none())
        {
            turn::set_under_way(&self.state, false)?;
        }
        match event.stage {
            _ if event.all_calls_have_ended => activity.close_all(),
            Stage::AfterCall | Stage::AfterFailure => {
                let call = activity.call(event).unwrap_or_default();
                activity.close_call(event, event.call.as_ref().is_some_and(|call| call.goes_on));
                // If this fails, `pending` only goes on listing the call as refused.
                let _ = Ledger::note_run(&self.state, event.call_id().unwrap_or_default());
                // It has run, so whoever was asked has said yes.
                if !call.writes_outside.is_empty() {
                    self.state.update(|grants: &mut Grants| grants.add(&call.writes_outside))?;
                }
                if !call.new_repositories.is_empty() {
                    // A policy that was made in code does not follow the workspace.
                    self.state.update(|grants: &mut Grants| grants.add(&call.new_repositories))?;
                }
            }
            Stage::BeforeModel => activity.close_batch(event),
            Stage::TurnEnds => activity.close_turn(event),
            _ => {}
        }
        Ok(())
    }
}
