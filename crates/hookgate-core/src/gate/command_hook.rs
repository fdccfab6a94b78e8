//! The gate as a command hook: one process reads, answers and records one event.

use std::io;

use hookgate_sdk::event::Input;
use hookgate_sdk::hook::{Ending, Run, runner};
use hookgate_sdk::{Decision, Object};

use super::{EntryPoint, Gate, NAME, SettingsCheck, refusal};
use crate::Places;
use crate::agent::claude::events::Row;
use crate::agent::{self, Agent, HookResponse, unreadable};
use crate::event::{GateEvent, Reply, Stage};
use crate::store::SessionState;
use crate::trail::Trail;
use crate::undo::{Launcher, Runtime};

/// What `hookgate hook` does with the bytes on its standard input.
#[derive(Debug)]
pub struct CommandHook {
    /// The places of the session. Without them, all that can be refused is refused.
    pub places: io::Result<Places>,
    /// Says why a session must not load the settings that are now on disk, if it must not.
    pub settings_check: SettingsCheck,
    /// Where undo does what no call waits for. This process ends too soon for a thread.
    pub launcher: Launcher,
}

impl CommandHook {
    /// The largest event. A call that writes 10 MB makes one of 20 MB.
    pub const MAX_EVENT: usize = 128 << 20;

    /// The response to the event in `bytes`, of whichever agent has sent it.
    pub fn respond(&self, bytes: Vec<u8>) -> HookResponse {
        let outline = unreadable::outline(&bytes);
        let (fields, fault) = match parse(bytes) {
            Ok(fields) => (fields, None),
            Err(cause) => (outline, Some(format!("cannot read the event: {cause}"))),
        };
        let decoded = agent::sender(&fields).and_then(|agent| Ok((agent, agent.decode(&fields)?)));
        let (agent, mut event) = match decoded {
            Ok(decoded) => decoded,
            Err(error) => return HookResponse::failure(fault.unwrap_or_else(|| error.to_string())),
        };
        if fault.is_some() {
            event.fault.clone_from(&fault);
        }
        let reply = match &self.places {
            Ok(places) => {
                let gate = Gate {
                    settings_check: Some(self.settings_check),
                    undo: Runtime::new(self.launcher.clone()).into(),
                    ..Gate::discover(places, None)
                };
                gate.reply_and_record(agent, &event)
            }
            Err(cause) => refusal(agent, &event, format!("hookgate: {cause}")),
        };
        let mut response = agent.encode(&event, reply, &|name| std::env::var_os(name));
        let failure = fault.or(self.places.as_ref().err().map(io::Error::to_string));
        response.stderr = response.stderr.or(failure);
        response
    }
}

fn parse(bytes: Vec<u8>) -> Result<Object, String> {
    if bytes.len() > CommandHook::MAX_EVENT {
        return Err(format!("it is larger than {} MiB", CommandHook::MAX_EVENT >> 20));
    }
    Object::from_bytes(bytes).map_err(|error| error.to_string())
}

impl Gate {
    /// The reply to `event`, which has been recorded. Any failure or panic becomes a refusal where
    /// there is something to refuse.
    pub(crate) fn reply_and_record(&self, agent: &dyn Agent, event: &GateEvent<'_>) -> Reply {
        let request = runner::catch(|| self.request(agent, event, EntryPoint::CommandHook));
        let trail = runner::catch(|| Ok(self.trail(event.session_id)?));
        let record = |write: &dyn Fn(&Trail) -> Result<(), crate::trail::Error>| {
            let trail = trail.as_ref().map_err(Clone::clone)?;
            runner::catch(|| Ok(write(trail)?))
        };
        let row = Row::named(event.name).filter(|_| event.stage.is_answered());
        let Some(row) = row else {
            // There is nothing to refuse here. If the failure lasts, the next call is refused.
            let _ = record(&|trail| trail.record_event(agent, event, None));
            return Reply::default();
        };

        // What could let a tool run must not go unrecorded. An output is masked all the same.
        let needs_record = row.kind.gates;
        let unrecorded =
            |failure| Reply::deny(format!("refused because it could not be recorded: {failure}"));
        let input = Input::new(event.fields.clone());
        let run = Run::of_command_hook(NAME, row.kind, event.stage.on_failure(), input);
        if let Err(failure) = record(&|trail| trail.record_event(agent, event, Some(&run)))
            && needs_record
        {
            return unrecorded(failure);
        }
        let decided = runner::catch(|| self.decide(agent, event, request.map_err(Into::into)));
        if event.stage == Stage::BeforeModel && (event.fault.is_some() || decided.is_err()) {
            self.block_unchecked_results(event);
        }
        let (reply, ending) = match decided {
            Ok(reply) => (reply, Ending::Answered),
            Err(failure) => {
                // After a call, an error could quote the very output that is being withheld.
                let reason = if needs_record {
                    format!("refused because a hook failed: {failure}")
                } else {
                    "a hook failed".into()
                };
                (refusal(agent, event, reason), Ending::Failed(failure.to_string()))
            }
        };
        let answer = reply.clone().into_answer(row.kind);
        match record(&|trail| trail.record_answer(event, &run, &ending, &answer)) {
            Err(failure) if needs_record && reply.decision != Some(Decision::Deny) => {
                unrecorded(failure)
            }
            _ => reply,
        }
    }

    /// Results that nobody has checked would be sent with the next prompt, so none may follow.
    fn block_unchecked_results(&self, event: &GateEvent<'_>) {
        let cause = event.fault.as_deref().unwrap_or("its results could not be checked");
        // If the state cannot be written, the next prompt is refused for that.
        let _ = SessionState::open(self.places(), event.session_id)
            .block(&format!("hookgate: {cause}"));
    }
}
