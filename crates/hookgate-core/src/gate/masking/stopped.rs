//! Conversations that were stopped with a secret in their history, and the copies made of them.
//!
//! A fork has a new id and does not say where it came from. So the secret is taken out of the
//! transcript as soon as that has it, and until then every fork in the repository is stopped too.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use hookgate_mask::Masker;
use serde::{Deserialize, Serialize};

use crate::Places;
use crate::agent::{Agent, Transcripts};
use crate::event::{GateEvent, History};
use crate::store::{Durability, Entry, OnDamage, Repair, SessionState, StateError};

/// How many are remembered for one repository.
const MAX_STOPPED: usize = 64;

#[derive(Default, Serialize, Deserialize)]
struct Stopped(Vec<Conversation>);

impl Entry for Stopped {
    const NAME: &'static str = "stopped-conversations";
    const ON_DAMAGE: OnDamage = OnDamage::Repair {
        loss: "Do not fork a conversation of this project that was stopped for a secret: its \
               transcript may still hold that. The conversation itself stays stopped.",
    };
    const DURABILITY: Durability = Durability::Synced;
}

#[derive(Serialize, Deserialize)]
struct Conversation {
    /// The call whose result holds the secret.
    tool_use_id: String,
    /// `None` once the secret is taken out of it.
    transcript: Option<PathBuf>,
}

/// Blocks the conversation of `event`, whose call `tool_use_id` has a secret in its result.
pub(super) fn stop(
    places: &Places,
    event: &GateEvent<'_>,
    tool_use_id: &str,
    reason: &str,
) -> Result<(), StateError> {
    SessionState::open(places, event.session_id).block(reason)?;
    // A subagent's history goes into no fork.
    let Some(transcript) = event.transcript.filter(|_| event.subagent.is_none()) else {
        return Ok(());
    };
    SessionState::shared(places).update(|Stopped(stopped)| {
        stopped.truncate(MAX_STOPPED - 1);
        stopped.insert(
            0,
            Conversation { tool_use_id: tool_use_id.into(), transcript: Some(transcript.into()) },
        );
    })
}

/// Whether a transcript may still hold a secret. If that cannot be told, the answer is yes.
pub(in crate::gate) fn has_unredacted_transcripts(places: &Places) -> bool {
    match SessionState::shared(places).get() {
        Ok(Some(Stopped(stopped))) => {
            stopped.iter().any(|conversation| conversation.transcript.is_some())
        }
        Ok(None) => false,
        Err(_) => true,
    }
}

/// Takes the secrets out of the transcripts that have their results by now.
pub(super) fn redact(
    transcripts: &dyn Transcripts,
    places: &Places,
    masker: &Masker,
) -> Result<(), StateError> {
    SessionState::shared(places).update(|Stopped(stopped)| {
        for Conversation { tool_use_id, transcript } in stopped {
            transcript.take_if(|file| match transcripts.redact(file, tool_use_id, masker) {
                Ok(has_result) => has_result,
                Err(error) => error.kind() == ErrorKind::NotFound,
            });
        }
    })
}

/// Whether the session that `event` begins may have copied a stopped conversation's secret.
pub(super) fn is_copy(
    agent: &dyn Agent,
    places: &Places,
    event: &GateEvent<'_>,
    masker: &Masker,
) -> Result<bool, StateError> {
    let Some(transcripts) = agent.transcripts() else { return Ok(false) };
    let Stopped(stopped) = match SessionState::shared(places).get() {
        Ok(stopped) => stopped.unwrap_or_default(),
        // The start of a session cannot be refused, so the fork must not be left unmarked.
        Err(_) if event.history == History::Forked => return Ok(true),
        Err(error) => return Err(error),
    };
    if stopped.is_empty() {
        return Ok(false);
    }
    let Some(copy) = event.transcript.and_then(|file| fs::read(file).ok()) else {
        return Ok(event.history == History::Forked && has_unredacted_transcripts(places));
    };
    Ok(stopped
        .iter()
        .any(|conversation| transcripts.has_secret(&copy, &conversation.tool_use_id, masker)))
}

/// Mends the list in a repository's `state`.
pub(in crate::gate) fn repair(state: &SessionState) -> Result<Option<Repair>, StateError> {
    state.repair::<Stopped>()
}
