//! Stores the command of a call that is [wrapped](crate::agent::wrapper), until the call has ended.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use hookgate_effects::Effect;
use hookgate_sdk::hook::HookError;
use serde::{Deserialize, Serialize};

use super::request::Request;
use crate::agent::wrapper::{self, Wrapping};
use crate::event::{GateEvent, Stage, ToolCall};
use crate::policy::Judgement;
use crate::store::{Durability, prune_files, read_json, write_json};
use crate::{Places, confine, executable};

/// How long the ticket of a call is kept whose end no event has shown.
const MAX_AGE: Duration = Duration::from_secs(24 * 60 * 60);

/// A command that the gate has let through, and that `hookgate guarded` is to run.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ticket {
    /// The session that has asked for it.
    pub session_id: String,
    /// The command, as the model wrote it.
    pub command: String,
    /// Why it is wrapped.
    pub wrapping: Wrapping,
}

impl Ticket {
    /// The ticket that is called `name`.
    ///
    /// # Errors
    ///
    /// If there is none, or it cannot be read.
    pub fn read(places: &Places, name: &str) -> io::Result<Self> {
        let directory = directory(places);
        let ticket =
            if wrapper::is_ticket(name) { read_json(&directory.join(name))? } else { None };
        ticket.ok_or_else(|| {
            io::Error::other(format!(
                "`{}` has no command `{name}`; commands need the same HOME and XDG_STATE_HOME as \
                 the agent's hooks",
                directory.display()
            ))
        })
    }

    /// Stores it, and returns its name.
    fn write(&self, places: &Places) -> Result<String, HookError> {
        let directory = directory(places);
        prune_files(&directory, MAX_AGE);
        let name = format!("{:012x}", getrandom::u64().map_err(io::Error::other)? >> 16);
        write_json(&directory.join(&name), self, Durability::Buffered)?;
        Ok(name)
    }
}

impl Request<'_> {
    /// The command that the agent has to run for `call`, if that is not the one it has proposed.
    pub(super) fn wrapped_command(
        &self,
        call: &ToolCall<'_>,
        judgement: &Judgement,
    ) -> Result<Option<String>, HookError> {
        let Some(command) = call.command else { return Ok(None) };
        let wrapping = self.capabilities.wrapping;
        let is_needed = wrapping == Wrapping::Everything || self.needs_confinement(judgement);
        let program = self.gate.program.as_deref().and_then(|program| spelling(program, wrapping));
        let Some(program) = program.filter(|_| is_needed && self.agent.can_wrap(call)) else {
            // A model may copy the wrapper of an earlier call, which must not run again.
            return Ok(wrapper::ticket_in(self.event.fields).map(|_| command.into()));
        };
        let session_id = self.event.session_id.into();
        let name =
            Ticket { session_id, command: command.into(), wrapping }.write(self.gate.places())?;
        let wrapped = wrapper::wrap(program, &name, command);
        Ok(Some(wrapped.ok_or("hookgate's own path cannot be written in a command")?))
    }

    fn needs_confinement(&self, judgement: &Judgement) -> bool {
        self.enforcer.policy.confines()
            && confine::is_supported()
            && judgement.effects.iter().any(Effect::may_change_unnamed_files)
    }
}

/// Deletes the ticket of the call whose end `event` shows.
pub(super) fn discard(places: &Places, event: &GateEvent<'_>) {
    let has_ended = matches!(event.stage, Stage::AfterCall | Stage::AfterFailure)
        && event.call.as_ref().is_some_and(|call| !call.goes_on);
    if has_ended && let Some(name) = wrapper::ticket_in(event.fields) {
        // One that stays is deleted when it is old.
        let _ = fs::remove_file(directory(places).join(name));
    }
}

/// How a wrapped command names `program`. `None` if it cannot.
fn spelling(program: &Path, wrapping: Wrapping) -> Option<&str> {
    let is_on_path = || {
        let found = executable::find(executable::NAME.as_ref(), &executable::search_path());
        found.is_some_and(|it| {
            it.is_absolute() && it.canonicalize().ok() == program.canonicalize().ok()
        })
    };
    match wrapping {
        // Gemini CLI distrusts a command with a path that an earlier output has shown.
        Wrapping::Scripts | Wrapping::ScriptsByName if is_on_path() => Some(executable::NAME),
        // A login shell, which Codex uses, may have another `PATH` than the hook.
        Wrapping::Scripts | Wrapping::Everything => program.to_str(),
        Wrapping::ScriptsByName | Wrapping::Never => None,
    }
}

fn directory(places: &Places) -> PathBuf {
    places.state().join("tickets")
}
