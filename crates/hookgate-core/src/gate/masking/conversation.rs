//! The points at which a conversation is sent to the model, and may have to be stopped instead.

use hookgate_mask::Masker;
use hookgate_sdk::{Decision, HookError};
use serde::{Deserialize, Serialize};

use super::followed::Precautions;
use super::{FollowedFiles, Masking, cannot_mask, failed_edit, pasted, stopped, unmasked};
use crate::Places;
use crate::agent::{Agent, Capabilities};
use crate::event::{GateEvent, Reply};
use crate::policy::Judgement;
use crate::secret::ScanDepth;
use crate::store::{Entry, OnDamage, SessionState, StateError};

const COPIED: &str = "it is a copy of a conversation that holds a secret";

/// Why the instructions that this process of the agent has loaded must not be sent.
#[derive(Default, Serialize, Deserialize)]
struct Loaded(Option<String>);

impl Entry for Loaded {
    const NAME: &'static str = "loaded-instructions";
}

/// Why the last turn was stopped, unless another has begun.
#[derive(Default, Serialize, Deserialize)]
struct LastStop(Option<String>);

impl Entry for LastStop {
    const NAME: &'static str = "last-stop";
    const ON_DAMAGE: OnDamage = OnDamage::StartAfresh;
}

impl Masking {
    pub(super) fn prompt_refusal(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        judgement: &Judgement,
        capabilities: Capabilities,
    ) -> Result<Option<String>, HookError> {
        self.redact_transcripts(agent);
        self.take::<LastStop>(event)?;
        let masker = self.secrets().refresh(ScanDepth::Thorough)?.clone();
        if let Some(reason) = self.secret_in_conversation(agent, event)? {
            return Ok(Some(reason));
        }
        // Any refusal drops the notice of a changed file, so this one need never be a second.
        let notice = match FollowedFiles::of(agent, &self.places, event) {
            Some(followed) => followed.prompt_refusal(&masker, capabilities.is_attended)?,
            None => None,
        };
        // A secret file that the prompt mentions is the policy's to refuse, with its own advice.
        if judgement.decision() == Some(Decision::Deny) {
            return Ok(None);
        }
        let attachments = agent.attachments(event, &self.places, &self.plugins);
        if let Some(reason) = unmasked::in_attachments(&attachments, &masker) {
            return Ok(Some(reason));
        }
        if let Some(prompt) = event.prompt
            && prompt.is_users
            && capabilities.is_attended
            && let Some(reason) = pasted::refusal(prompt.text, &masker, &self.state(event))?
        {
            return Ok(Some(reason));
        }
        Ok(notice)
    }

    /// The last look at results before they are sent. A secret among them ends the conversation,
    /// since ending the turn would only keep it for the next prompt.
    pub(in crate::gate) fn check_results(&self, agent: &dyn Agent, event: &GateEvent<'_>) -> Reply {
        if !self.enabled {
            return Reply::default();
        }
        // Without all values the known ones still count.
        let failure = self.secrets().last_masker().err().map(cannot_mask);
        let masker = self.secrets().known().clone();
        let leak = unmasked::in_results(&event.results, &masker, &self.policy);
        let cause = match &leak {
            Some((call_id, found)) => match stopped::stop(&self.places, event, call_id, found) {
                Ok(()) => format!("{found}. {}", way_on(agent)),
                Err(error) => {
                    format!("{found}. Start a new conversation, and never resume this one: {error}")
                }
            },
            None => match failure {
                Some(cause) => cause,
                None => match self.take_precautions(agent, event, &masker) {
                    Ok(Precautions { stop: Some(cause), .. }) => cause,
                    Ok(Precautions { context, .. }) => {
                        return Reply { context, ..Reply::default() };
                    }
                    Err(error) => cannot_mask(error),
                },
            },
        };
        let reason = format!("hookgate stopped the turn: {cause}");
        // The note only serves to repeat the reason when the session ends.
        let _ = self.state(event).set(&LastStop(Some(reason.clone())));
        Reply { stops_conversation: leak.is_some(), ..Reply::deny(reason) }
    }

    /// Prepares for a request whose results hold no secret.
    fn take_precautions(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        masker: &Masker,
    ) -> Result<Precautions, StateError> {
        let advice = failed_edit::advice(&event.results, masker);
        // This comes last, so that little can change between it and the agent's look at the files.
        let mut precautions = match FollowedFiles::of(agent, &self.places, event) {
            Some(followed) => followed.before_model(masker, &self.policy)?,
            None => Precautions::default(),
        };
        precautions.context.extend(advice);
        Ok(precautions)
    }

    /// Compaction sends the whole conversation to a model.
    pub(in crate::gate) fn check_compaction(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
    ) -> Reply {
        if !self.enabled {
            return Reply::default();
        }
        let scanned = self.secrets().masker().map(drop).map_err(HookError::from);
        match scanned.and_then(|()| self.secret_in_conversation(agent, event)) {
            Ok(None) => Reply::default(),
            Ok(Some(found)) => Reply::deny(format!("hookgate: {found}")),
            Err(error) => Reply::deny(cannot_mask(error)),
        }
    }

    /// Nothing can be refused here, so what the session has loaded is noted for its first prompt.
    pub(in crate::gate) fn begin_session(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        capabilities: Capabilities,
    ) -> Result<Reply, HookError> {
        if !self.enabled {
            return Ok(Reply::default());
        }
        if stopped::is_copy(agent, &self.places, event, &self.masker())? {
            self.state(event).block(COPIED)?;
        }
        self.redact_transcripts(agent);
        self.take::<Loaded>(event)?;
        self.secret_in_conversation(agent, event)?;
        if let Some(followed) = FollowedFiles::of(agent, &self.places, event) {
            followed.restore()?;
            // A program's prompt follows at once. A person may first run a build.
            if !capabilities.is_attended {
                followed.hold_changes_back(&self.cached_masker())?;
            }
        }
        Ok(Reply::default())
    }

    /// Says why the last turn was stopped where nobody may have seen it: an unattended run shows
    /// nothing, and a terminal with a stopped conversation is closed at once.
    pub(in crate::gate) fn end_session(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        capabilities: Capabilities,
    ) -> Result<Reply, HookError> {
        self.redact_transcripts(agent);
        let is_unseen = !capabilities.is_attended || self.state(event).blocked()?.is_some();
        let system_message = self.take::<LastStop>(event)?.0.filter(|_| is_unseen);
        Ok(Reply { system_message, ..Reply::default() })
    }

    /// Takes the secrets out of the transcripts of stopped conversations.
    pub(in crate::gate) fn redact_transcripts(&self, agent: &dyn Agent) {
        if let Some(transcripts) = agent.transcripts()
            && super::has_unredacted_transcripts(&self.places)
            && let Ok(Some(masker)) = self.current()
        {
            // After a failure they stay on the list, and their forks are stopped too.
            let _ = stopped::redact(transcripts, &self.places, &masker);
        }
    }

    /// Says which secret the conversation holds already, if it holds one.
    fn secret_in_conversation(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
    ) -> Result<Option<String>, HookError> {
        if let Some(reason) = stop_reason(agent, &self.places, event.session_id)? {
            return Ok(Some(reason));
        }
        let state = self.state(event);
        if let Some(Loaded(Some(reason))) = state.get()? {
            return Ok(Some(reason));
        }
        let masker = self.secrets().known().clone();
        let found = unmasked::in_attachments(&agent.instructions(&self.places), &masker);
        if found.is_some() {
            // Mending the cause does not take the secret out of an agent that is running.
            state.set(&Loaded(found.clone()))?;
        }
        Ok(found)
    }

    /// Empties an entry, and returns what it held. Most sessions never have it, and write nothing.
    fn take<E: Entry + Default>(&self, event: &GateEvent<'_>) -> Result<E, HookError> {
        let state = self.state(event);
        if state.get::<E>()?.is_none() {
            return Ok(E::default());
        }
        Ok(state.update(std::mem::take)?)
    }
}

/// Why the conversation was stopped and how to go on, if it was.
pub(in crate::gate) fn stop_reason(
    agent: &dyn Agent,
    places: &Places,
    session_id: &str,
) -> Result<Option<String>, StateError> {
    let reason = SessionState::open(places, session_id).blocked()?;
    Ok(reason
        .map(|reason| format!("this conversation was stopped, since {reason}. {}", way_on(agent))))
}

fn way_on(agent: &dyn Agent) -> String {
    let way =
        agent.transcripts().map_or("Start a new conversation.", |transcripts| transcripts.way_on());
    format!("Any further request would send it to the model. {way}")
}
