//! The gate as a command hook: one process reads, answers and records one event.

use std::io;
use std::path::PathBuf;

use hookgate_sdk::event::Input;
use hookgate_sdk::hook::{Ending, Run, runner};
use hookgate_sdk::{Decision, Object};

use super::{EntryPoint, Gate, NAME, SettingsCheck, call_ids, refusal, ticket};
use crate::Places;
use crate::agent::claude::events::Row;
use crate::agent::{self, Agent, DecodeError, HookResponse, unreadable};
use crate::event::{GateEvent, Reply, Stage};
use crate::store::{SessionState, is_claimed_by_another};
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
    /// The agent that the hook was registered for. Without one, each event has to tell.
    pub agent: Option<String>,
    /// The path of the `hookgate` command.
    pub program: Option<PathBuf>,
    /// How the settings spell this hook, which tells it from others that get the same event.
    pub entry: Vec<u8>,
}

impl CommandHook {
    /// The largest event. A call that writes 10 MB makes one of 20 MB.
    pub const MAX_EVENT: usize = 128 << 20;

    /// The response to the event in `bytes`.
    pub fn respond(&self, bytes: Vec<u8>) -> HookResponse {
        let outline = unreadable::outline(&bytes);
        let (fields, fault) = match parse(bytes) {
            Ok(fields) => (fields, None),
            Err(cause) => (outline, Some(format!("cannot read the event: {cause}"))),
        };
        let mut response = match self.respond_to(fields, fault.as_deref()) {
            Ok(response) => response,
            Err(error) => return HookResponse::failure(fault.unwrap_or_else(|| error.to_string())),
        };
        let failure = fault.or(self.places.as_ref().err().map(io::Error::to_string));
        response.stderr = response.stderr.or(failure);
        response
    }

    /// `fault` says why `fields` are not the whole event, if they are not.
    fn respond_to(&self, fields: Object, fault: Option<&str>) -> Result<HookResponse, DecodeError> {
        let agent = match self.agent.as_deref() {
            Some(name) => {
                agent::named(name).ok_or_else(|| DecodeError::UnknownAgent(name.into()))?
            }
            None => agent::sender(&fields)?,
        };
        let encode = |event: &GateEvent<'_>, reply| {
            Ok(agent.encode(event, reply, &|name| std::env::var_os(name)))
        };
        let mut fields = agent.translate(fields);
        if agent.transcripts().is_none() {
            // The trail must not name a transcript that `verify` cannot read.
            fields = fields.with("transcript_path", serde_json::Value::Null);
        }
        let event = decode(agent, &fields, fault)?;
        let places = match &self.places {
            Ok(places) => places,
            Err(cause) => {
                return encode(&event, refusal(agent, &event, format!("hookgate: {cause}")));
            }
        };
        if fault.is_none() && self.is_answered_by_another(agent, &event, places) {
            return Ok(HookResponse::no_opinion());
        }
        let gate = Gate {
            settings_check: Some(self.settings_check),
            program: self.program.as_deref().map(Into::into),
            undo: Runtime::new(self.launcher.clone()).into(),
            ..Gate::discover(places, None)
        };
        ticket::discard(places, &event);
        let Some(id) = call_ids::assign(places, &event) else {
            return encode(&event, gate.reply_and_record(agent, &event));
        };
        let fields = fields.with("tool_use_id", id.as_str());
        let event = decode(agent, &fields, fault)?;
        let reply = gate.reply_and_record(agent, &event);
        if reply.decision == Some(Decision::Deny) {
            call_ids::forget(places, event.session_id, &id);
        }
        encode(&event, reply)
    }

    /// Whether another of hookgate's entries answers `event`, as when both the user's settings and
    /// the project's have one. If that cannot be told, this one must.
    fn is_answered_by_another(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        places: &Places,
    ) -> bool {
        let identity = agent.identity_of(event, &|name| std::env::var_os(name));
        identity.is_some_and(|identity| {
            is_claimed_by_another(identity.as_bytes(), &self.entry, places).unwrap_or(false)
        })
    }
}

fn decode<'a>(
    agent: &dyn Agent,
    fields: &'a Object,
    fault: Option<&str>,
) -> Result<GateEvent<'a>, DecodeError> {
    let mut event = agent.decode(fields)?;
    event.agent = agent.name();
    if let Some(fault) = fault {
        event.fault = Some(fault.into());
    }
    Ok(event)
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
