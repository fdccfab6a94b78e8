//! Keeps secrets from the model: replaces them where Claude Code allows it, and stops the turn
//! where it does not.

mod commands;
mod conversation;
mod git_status;
mod imports;
pub(crate) mod mcp;
mod output;
mod quoting;
mod stopped;
mod unmasked;
mod watched;
mod write_back;

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(super) use conversation::stoppage;
use hookgate_effects::{Behaviour, Effect};
use hookgate_mask::Masker;
use hookgate_sdk::event::{
    Answer, Input, Output, PostToolUse, PostToolUseFailure, PostToolUseFailureOutput,
    PostToolUseOutput,
};
use hookgate_sdk::internal::kind_of;
use hookgate_sdk::{Decision, HookError, Object, Verdict};
use imports::Imports;
use output::Tally;
pub(super) use stopped::are_pending as has_stopped_transcripts;
use watched::WatchedFiles;

use crate::Places;
use crate::policy::{Judgement, Policy};
use crate::secret::{Care, Secrets, SecretsError};
use crate::state::SessionState;

/// The name under which masking's verdicts are recorded.
const RULE: &str = "mask-secrets";

/// The largest file that is searched for placeholders or secrets.
const MAX_SEARCHED: u64 = 64 << 20;

const PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";

const READ_AGAIN: &str = "hookgate: Read this file once more before anything else changes it. \
    Otherwise a secret near the change could not be masked, and the turn would be stopped.";

#[derive(Debug)]
pub(super) struct Masking {
    enabled: bool,
    /// Whether commands go through the shell prefix.
    pub(super) has_prefix: bool,
    policy: Policy,
    places: Places,
    /// The plugins that a client has Claude Code load.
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
        let secrets = Mutex::new(secrets);
        let added = vars.iter().rfind(|(name, _)| name == PREFIX).map(|(_, value)| value.clone());
        let prefix = added.or_else(|| places.var(PREFIX));
        let has_prefix = prefix.is_some_and(|prefix| Path::new(&prefix).ends_with("hookgate"));
        Self {
            enabled: policy.masks(),
            has_prefix,
            policy: policy.clone(),
            places: places.clone(),
            plugins: plugins.into(),
            secrets,
        }
    }

    /// All values that can be found, for the trail. It is masked whatever the policy says.
    pub(super) fn masker(&self) -> Masker {
        let mut secrets = self.secrets();
        let _ = secrets.masker();
        secrets.known().clone()
    }

    /// Like [`masker`](Self::masker), but a look that went well is not repeated.
    pub(super) fn last_masker(&self) -> Masker {
        let mut secrets = self.secrets();
        let _ = secrets.last_masker();
        secrets.known().clone()
    }

    /// An objection to a call or a prompt, if it would let a secret out or destroy one.
    pub(super) fn before(&self, input: &Input, judgement: &Judgement) -> Option<Verdict> {
        let objection = match input.tool_name() {
            Some(_) => self.before_call(input, judgement),
            None if !self.enabled => Ok(None),
            None => {
                self.before_prompt(input, judgement).map(|reason| Some(Decision::Deny).zip(reason))
            }
        };
        let (decision, reason) = match objection {
            Ok(objection) => {
                objection.map(|(decision, reason)| (decision, format!("hookgate: {reason}")))?
            }
            Err(error) => (Decision::Deny, cannot_mask(error)),
        };
        Some(Verdict::new(hookgate_sdk::Origin::BuiltIn, RULE, Some(decision), Some(reason)))
    }

    fn before_call(
        &self,
        call: &Input,
        judgement: &Judgement,
    ) -> Result<Option<(Decision, String)>, HookError> {
        if !self.enabled {
            return Ok(None);
        }
        // The call has just been recorded, which took a look at the files.
        let masker = self.secrets().last_masker()?.clone();
        let here = call.cwd().map(|cwd| cwd.join(".env"));
        write_back::files_written(judgement)
            .chain(here.as_deref())
            .for_each(|file| self.secrets().expect(file));
        if shows_history(judgement) {
            self.secrets().remember_history()?;
        }
        let imported = self
            .imports(&masker)
            .with_call(call)
            .map(|complaint| format!("{complaint}, or ask the user to."));
        let refusal = write_back::refusal(call, judgement, &masker).or(imported);
        let question = || write_back::spill(call, judgement, &masker, &self.policy, &self.places);
        Ok(Some(Decision::Deny).zip(refusal).or_else(|| Some(Decision::Ask).zip(question())))
    }

    /// The input that `call` needs in order to get through the shell prefix, if it is another.
    pub(super) fn input_for_prefix(&self, call: &Input) -> Option<Object> {
        self.has_prefix.then(|| quoting::shortened(call))?
    }

    /// The output with its secrets replaced, or withheld if that cannot be done.
    pub(super) fn output(&self, call: &PostToolUse) -> PostToolUseOutput {
        let withheld = |error| Answer::refusal(kind_of::<PostToolUse>(), call, cannot_mask(error));
        let masked = self.enabled.then(|| self.mask(call).unwrap_or_else(withheld));
        masked.map_or_else(Output::default, Output::new)
    }

    fn mask(&self, call: &PostToolUse) -> Result<Answer, HookError> {
        let (masker, mut tally) = (self.masker_for(call)?, Tally::default());
        let mut answer = tally.mask(call, &masker)?;
        tally.report(&mut answer, &self.state(call), call.agent_id());
        // If the file could not be noted, reading it is the only protection that is left.
        let is_exposed = WatchedFiles::of(&self.places, call).update(call, &masker).unwrap_or(true);
        answer.context.extend(is_exposed.then(|| READ_AGAIN.into()));
        Ok(answer)
    }

    /// An error cannot be replaced, so this only tells what the shell filter masked in it.
    pub(super) fn failure(&self, call: &PostToolUseFailure) -> PostToolUseFailureOutput {
        let (mut output, mut tally) = (PostToolUseFailureOutput::default(), Tally::default());
        if self.enabled && output::is_filtered(call.tool_name()) {
            tally.add_filtered(call.error(), self.secrets().known());
            tally.report(&mut output.0, &self.state(call), call.agent_id());
        }
        output
    }

    /// Masks what any hook's `answer` tells the model.
    pub(super) fn screen(&self, answer: &mut Answer) {
        let texts = answer.context.iter_mut().chain(&mut answer.reason).chain(&mut answer.stop);
        for text in texts.filter(|_| self.enabled) {
            *text = self.last_masker().mask(text).text().to_owned();
        }
    }

    fn imports<'a>(&'a self, masker: &'a Masker) -> Imports<'a> {
        Imports { places: &self.places, plugins: &self.plugins, masker }
    }

    fn state(&self, input: &Input) -> SessionState {
        SessionState::open(&self.places, input.session_id())
    }

    /// A masker for the files as they are now, unless masking is off.
    pub(super) fn current(&self) -> Result<Option<Masker>, SecretsError> {
        self.enabled.then(|| self.secrets().masker().cloned()).transpose()
    }

    fn masker_for(&self, call: &Input) -> Result<Masker, SecretsError> {
        let (mut secrets, mut care) = (self.secrets(), Care::Routine);
        secrets.set_session(call.session_id());
        for text in unmasked::texts(call.fields(), "tool_response") {
            care = care.max(secrets.preview(text.as_bytes()));
        }
        secrets.refresh(care).cloned()
    }

    /// A panic while files are read leaves nothing half done that a second look would not mend.
    fn secrets(&self) -> MutexGuard<'_, Secrets> {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner)
    }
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

fn is_too_large(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > MAX_SEARCHED)
}

/// The text of a regular file, up to [`MAX_SEARCHED`].
fn content(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    file.take(MAX_SEARCHED).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
