//! Keeps secrets from the model. It replaces them where the agent allows that, and refuses the call
//! or the prompt, or stops the turn, where it does not.

mod conversation;
mod failed_edit;
mod followed;
mod output;
mod pasted;
pub(super) mod stopped;
mod unmasked;
mod write_back;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(feature = "client")]
pub(super) use conversation::stop_reason;
pub(super) use followed::{
    FollowedFiles, Launch, after_other_hook, after_users_command, give_times_back,
};
use hookgate_effects::{Behaviour, Effect};
use hookgate_mask::Masker;
use hookgate_sdk::{Decision, HookError, Origin, Verdict};
use output::Tally;
pub(super) use stopped::has_unredacted_transcripts;

use crate::Places;
use crate::agent::{Agent, Capabilities};
use crate::event::{GateEvent, Reply};
use crate::judge::question_about_git;
use crate::policy::{Judgement, Policy};
use crate::secret::{ScanDepth, Secrets, SecretsError};
use crate::store::SessionState;

/// The name under which masking's verdicts are recorded.
const RULE: &str = "mask-secrets";

/// Why a call or a prompt must not simply go on.
type Objection = (Decision, String);

#[derive(Debug)]
pub(super) struct Masking {
    enabled: bool,
    policy: Policy,
    places: Places,
    /// The plugins that a client has the agent load.
    plugins: Vec<PathBuf>,
    secrets: Mutex<Secrets>,
}

impl Masking {
    pub(super) fn new(
        policy: &Policy,
        places: &Places,
        vars: &[(OsString, OsString)],
        plugins: &[PathBuf],
    ) -> Self {
        let mut secrets = Secrets::new(policy, places);
        secrets.add_vars(vars.iter().cloned());
        Self {
            enabled: policy.masks(),
            policy: policy.clone(),
            places: places.clone(),
            plugins: plugins.into(),
            secrets: Mutex::new(secrets),
        }
    }

    /// Scans for secrets, and returns all that could be found. This is for the trail, which is
    /// masked whatever the policy says.
    pub(super) fn masker(&self) -> Masker {
        let mut secrets = self.secrets();
        // A failure refuses the call elsewhere. Its record is masked with the values that are known.
        let _ = secrets.masker();
        secrets.known().clone()
    }

    /// Returns the masker of the last scan, and scans again only if that failed.
    pub(super) fn cached_masker(&self) -> Masker {
        let mut secrets = self.secrets();
        let _ = secrets.last_masker();
        secrets.known().clone()
    }

    /// The secret files that the last scan has found, whether masking is on or not.
    pub(super) fn secret_files(&self) -> Vec<PathBuf> {
        let mut secrets = self.secrets();
        // One file that cannot be read does not hide the others.
        let _ = secrets.last_masker();
        secrets.secret_file_paths()
    }

    /// A masker for the files as they are now, unless masking is off.
    pub(super) fn current(&self) -> Result<Option<Masker>, SecretsError> {
        if !self.enabled {
            return Ok(None);
        }
        Ok(Some(self.secrets().masker()?.clone()))
    }

    /// Masks a text that a hook sends to the model beside its verdict.
    pub(super) fn mask_note(&self, text: &mut String) {
        if self.enabled {
            *text = self.cached_masker().mask(text).text().to_owned();
        }
    }

    /// An objection to a prompt that would bring a secret along.
    pub(super) fn judge_prompt(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        judgement: &Judgement,
        capabilities: Capabilities,
    ) -> Option<Verdict> {
        if !self.enabled {
            return None;
        }
        let refusal = self.prompt_refusal(agent, event, judgement, capabilities);
        verdict(refusal.map(|reason| Some((Decision::Deny, reason?))))
    }

    /// An objection to a call that would let a secret out, or destroy one.
    pub(super) fn judge_call(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        judgement: &Judgement,
    ) -> Option<Verdict> {
        if !self.enabled {
            return None;
        }
        verdict(self.call_objection(agent, event, judgement))
    }

    fn call_objection(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        judgement: &Judgement,
    ) -> Result<Option<Objection>, HookError> {
        let Some(call) = &event.call else { return Ok(None) };
        // The call has just been recorded, which scanned the files.
        let masker = self.secrets().last_masker()?.clone();
        let env_file = event.cwd.map(|cwd| cwd.join(".env"));
        for file in write_back::files_written(judgement).chain(env_file.as_deref()) {
            self.secrets().expect(file);
        }
        if shows_history(judgement) {
            self.secrets().remember_history()?;
        }
        if let Some(reason) = write_back::refusal(call, judgement, &masker) {
            return Ok(Some((Decision::Deny, reason)));
        }
        let attachments = agent.attachments(event, &self.places, &self.plugins);
        if let Some(reason) = unmasked::in_attachments(&attachments, &masker) {
            return Ok(Some((Decision::Deny, reason)));
        }
        if let Some(followed) = FollowedFiles::of(agent, &self.places, event) {
            followed.before_call(judgement)?;
        }
        let question = write_back::spill(call, judgement, &masker, &self.policy, &self.places)
            .or_else(|| question_about_git(&judgement.effects, &masker, &self.policy));
        Ok(question.map(|reason| (Decision::Ask, reason)))
    }

    /// Replaces the secrets in a call's output, or withholds it if they are not all known.
    pub(super) fn mask_output(&self, agent: &dyn Agent, event: &GateEvent<'_>) -> Reply {
        if !self.enabled {
            return Reply::default();
        }
        let noted = FollowedFiles::of(agent, &self.places, event).map(|files| files.after_call());
        let masker = match self.masker_for_output(event) {
            Ok(masker) => masker,
            Err(error) => return super::refusal(agent, event, cannot_mask(error)),
        };
        let masker = match &event.call {
            Some(call) if !self.policy.masks_patterns_of(call.tool) => masker.without_patterns(),
            _ => masker,
        };
        let mut tally = Tally::default();
        let output = agent.edit_output(event, &mut |text| tally.mask(text, &masker));
        tally.add_filtered(&agent.filtered_output(event).unwrap_or_default(), &masker);
        let mut reply =
            Reply { output, ..tally.into_reply(&self.state(event), event.subagent_id()) };
        if let Some(Err(_)) = noted {
            // If the file could not be noted, reading it is the only protection that is left.
            reply.context.push("hookgate: Read this file once more before you go on.".into());
        }
        reply
    }

    /// An error cannot be replaced, so this only tells what the shell prefix masked in it.
    pub(super) fn note_failure(&self, agent: &dyn Agent, event: &GateEvent<'_>) -> Reply {
        let mut tally = Tally::default();
        if self.enabled
            && let Some(error) = agent.filtered_output(event)
        {
            tally.add_filtered(&error, self.secrets().known());
        }
        tally.into_reply(&self.state(event), event.subagent_id())
    }

    fn masker_for_output(&self, event: &GateEvent<'_>) -> Result<Masker, SecretsError> {
        let mut secrets = self.secrets();
        secrets.set_session(event.session_id);
        let mut care = ScanDepth::Routine;
        let output = event.call.as_ref().and_then(|call| call.output);
        for text in unmasked::texts(output.unwrap_or("null")) {
            care = care.max(secrets.preview(text.as_bytes()));
        }
        secrets.refresh(care).cloned()
    }

    fn state(&self, event: &GateEvent<'_>) -> SessionState {
        SessionState::open(&self.places, event.session_id)
    }

    /// A panic while files are read leaves nothing half done that a second scan would not mend.
    fn secrets(&self) -> MutexGuard<'_, Secrets> {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// If it cannot be told whether a secret would get out, the verdict is to refuse.
fn verdict(objection: Result<Option<Objection>, HookError>) -> Option<Verdict> {
    let (decision, reason) = match objection {
        Ok(None) => return None,
        Ok(Some((decision, reason))) => (decision, format!("hookgate: {reason}")),
        Err(error) => (Decision::Deny, cannot_mask(error)),
    };
    Some(Verdict::new(Origin::BuiltIn, RULE, Some(decision), Some(reason)))
}

fn cannot_mask(cause: impl std::fmt::Display) -> String {
    format!("hookgate cannot mask secrets: {cause}")
}

/// Whether the call has git print the text of files from its history.
fn shows_history(judgement: &Judgement) -> bool {
    let shows =
        |effect: &Effect| matches!(effect, Effect::Run(run) if run.does(Behaviour::ShowsHistory));
    judgement.effects.iter().any(shows)
}
