//! What the gate remembers of a session from one event to the next.

mod activity;
mod grants;
mod handiwork;
mod open_call;
mod pin;

use std::path::{Path, PathBuf};

use activity::Activity;
pub(super) use grants::Grants;
pub(super) use handiwork::Handiwork;
use handiwork::Runs;
use hookgate_sdk::event::Input;
use hookgate_sdk::hook::HookError;
pub(super) use open_call::{OpenCall, objection_digests, objections};
pub(super) use pin::Pin;

use crate::Places;
use crate::agent::claude::environment;
use crate::policy::{PolicyError, Sources};
use crate::state::{SessionState, StateError};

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

    /// Brings the pin up to date with what `read` gives, and then closes what `input` ends.
    pub(super) fn follow(
        &mut self,
        input: &Input,
        own: &Places,
        read: impl Fn(&Places, Option<&Path>) -> Result<Sources, PolicyError>,
    ) -> Result<(), HookError> {
        let added = added_directories(input, own);
        let advance = |pin: &mut Pin, activity: &Activity| {
            pin.start = Some(own.start().into());
            for directory in &added {
                pin.added.extend((!pin.added.contains(directory)).then(|| directory.clone()));
            }
            let named = pin.current.as_ref().and_then(Sources::named);
            pin.advance(read(&pin.places(own), named)?, activity);
            if is_users_prompt(input) {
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
                std::io::Result::Ok(pin.clone())
            })??;
        }
        self.close(input)?;
        Ok(advanced?)
    }

    fn close(&self, input: &Input) -> Result<(), StateError> {
        let (activity, fields) = (&self.activity, input.fields());
        activity.sweep();
        match input.event().unwrap_or_default() {
            "PostToolUse" | "PostToolUseFailure" => {
                let call = activity.call(input).unwrap_or_default();
                activity.close_call(input, goes_on(input));
                // It has run, so whoever was asked has said yes.
                if !call.writes_outside.is_empty() {
                    self.state.update(|grants: &mut Grants| grants.add(&call.writes_outside))?;
                }
                if call.is_surveyed {
                    self.state.update(|runs: &mut Runs| runs.add(input))?;
                }
            }
            "PostToolBatch" => activity.close_batch(input),
            "Stop" if fields.raw("background_tasks") == Some("[]") => activity.close_all(),
            "Stop" | "SubagentStop" | "Interrupt" => activity.close_turn(input),
            "SessionStart" if fields.text("source") == Some("resume") => activity.close_all(),
            _ => {}
        }
        Ok(())
    }
}

/// The directories that the user gives the session at `input`.
fn added_directories(input: &Input, places: &Places) -> Vec<PathBuf> {
    match input.event() {
        Some("SessionStart") => environment::added_directories(places),
        Some("DirectoryAdded") => Vec::from_iter(input.fields().text("directory").map(Into::into)),
        _ => Vec::new(),
    }
}

fn is_users_prompt(input: &Input) -> bool {
    let prompt =
        input.fields().text("prompt").filter(|_| input.event() == Some("UserPromptSubmit"));
    prompt.is_some_and(|prompt| !prompt.contains("<task-notification>"))
}

/// Whether the command of the call that has returned goes on in the background.
fn goes_on(input: &Input) -> bool {
    let response = input.command().and_then(|_| input.fields().object("tool_response"));
    response.is_some_and(|response| {
        response.text("backgroundTaskId").or(response.text("taskId")).is_some()
    })
}
