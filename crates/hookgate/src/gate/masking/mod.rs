//! Keeps secrets from the model: replaces them where Claude Code allows it, and stops the turn
//! where it does not.

mod unmasked;
mod watched;
mod write_back;

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use watched::WatchedFiles;

use crate::credential::placeholder;
use crate::event::{
    Answer, Input, Output, PostToolBatch, PostToolBatchOutput, PostToolUse, PostToolUseFailure,
    PostToolUseFailureOutput, PostToolUseOutput, PreCompact, PreCompactOutput, kind_of,
};
use crate::policy::{Judgement, Policy};
use crate::secret::Masker;
use crate::secret::project::{Care, Secrets, SecretsError};
use crate::state::SessionState;
use crate::{Decision, HookError, JsonError, Places, Verdict};

/// The name under which masking's verdicts are recorded.
const RULE: &str = "mask-secrets";

/// The largest file that is searched for placeholders or secrets.
const MAX_SEARCHED: u64 = 64 << 20;

const BLOCKED: &str = "hookgate: this conversation holds a tool result with a secret that could not \
    be masked, and any further request would send it to the model. Start a new one with /clear.";

const READ_AGAIN: &str = "hookgate: Read this file once more before anything else changes it. \
    Otherwise a secret near the change could not be masked, and the turn would be stopped.";

#[derive(Debug)]
pub(super) struct Masking {
    enabled: bool,
    places: Places,
    secrets: Mutex<Secrets>,
}

impl Masking {
    pub(super) fn new(policy: &Policy, places: &Places, vars: &[(OsString, OsString)]) -> Self {
        let mut secrets = Secrets::new(policy, places);
        secrets.add_vars(vars.iter().cloned());
        let secrets = Mutex::new(secrets);
        Self { enabled: policy.masks(), places: places.clone(), secrets }
    }

    /// All values that can be found, for the trail. It is masked whatever the policy says.
    pub(super) fn masker(&self) -> Masker {
        let mut secrets = self.secrets();
        let _ = secrets.masker();
        secrets.known().clone()
    }

    /// A refusal of a call or a prompt, if it would let a secret out or destroy one.
    pub(super) fn before(&self, input: &Input, judgement: &Judgement) -> Option<Verdict> {
        let refusal = if input.tool_name().is_some() {
            self.before_call(input, judgement)
        } else {
            self.before_prompt(input, judgement)
        };
        let reason = refusal.unwrap_or_else(|error| Some(cannot_mask(error)))?;
        let decision = Some(Decision::Deny);
        Some(Verdict {
            rule: RULE.into(),
            decision,
            reason: Some(reason),
            source: None,
            observed: None,
            origin: crate::Origin::BuiltIn,
        })
    }

    fn before_call(
        &self,
        call: &Input,
        judgement: &Judgement,
    ) -> Result<Option<String>, HookError> {
        if !self.enabled {
            return Ok(None);
        }
        // The call has just been recorded, which took a look at the files.
        let masker = self.secrets().last_masker()?.clone();
        let cwd = call.cwd().map(|cwd| cwd.join(".env"));
        write_back::files_written(judgement)
            .chain(cwd.as_deref())
            .for_each(|file| self.secrets().expect(file));
        Ok(write_back::refusal(call, judgement, &masker))
    }

    fn before_prompt(
        &self,
        input: &Input,
        judgement: &Judgement,
    ) -> Result<Option<String>, HookError> {
        if !self.enabled {
            return Ok(None);
        }
        if self.state(input).blocked()?.is_some() {
            return Ok(Some(BLOCKED.into()));
        }
        let masker = self.secrets().refresh(Care::Thorough)?.clone();
        let changed = WatchedFiles::of(&self.places, input).pending_leak(&masker)?;
        let changed = changed.map(|pending_leak| format!("hookgate: {pending_leak}"));
        Ok(changed.or_else(|| unmasked::in_prompt(input, judgement, &masker)))
    }

    /// The output with its secrets replaced, or withheld if that cannot be done.
    pub(super) fn output(&self, call: &PostToolUse) -> PostToolUseOutput {
        let masked = match self.for_output(call) {
            Ok(None) => return Output::default(),
            Ok(Some(masker)) => self.mask(call, &masker).map_err(cannot_mask),
            Err(error) => Err(cannot_mask(error)),
        };
        let withheld =
            |reason| Output::new(Answer::refusal(kind_of::<PostToolUse>(), call, reason));
        masked.unwrap_or_else(withheld)
    }

    fn mask(&self, call: &PostToolUse, masker: &Masker) -> Result<PostToolUseOutput, JsonError> {
        let mut count = 0;
        let mut output = call.edit_text(|text| {
            let masked = masker.mask(text);
            count += masked.count();
            masked.text().into()
        })?;
        output.0.masked = count + filtered(call);
        // If the file could not be noted, reading it is the only protection that is left.
        let is_exposed = WatchedFiles::of(&self.places, call).update(call, masker).unwrap_or(true);
        Ok(if is_exposed { output.context(READ_AGAIN) } else { output })
    }

    /// An error cannot be replaced, so this only counts what the shell filter masked in it.
    pub(super) fn failure(&self, call: &PostToolUseFailure) -> PostToolUseFailureOutput {
        let mut output = PostToolUseFailureOutput::default();
        if self.enabled && call.tool_name() == "Bash" {
            output.0.masked = placeholder::spans(call.error().as_bytes()).count();
        }
        output
    }

    /// The last look at results before they are sent. A secret among them ends the conversation,
    /// since ending the turn would only keep it for the next prompt.
    pub(super) fn batch(&self, batch: &PostToolBatch) -> PostToolBatchOutput {
        if !self.enabled {
            return Output::default();
        }
        // Without all values the known ones still count, since they block the conversation.
        let failure = self.secrets().last_masker().err().map(cannot_mask);
        let masker = self.secrets().known().clone();
        let Some(found) = unmasked::in_results(batch.tool_calls(), &masker) else {
            let stop =
                |pending_leak| Output::block(format!("hookgate stopped the turn: {pending_leak}"));
            let pending_leak = WatchedFiles::of(&self.places, batch).pending_leak(&masker);
            let pending_leak =
                pending_leak.unwrap_or_else(|error| Some(error.to_string())).or(failure);
            return pending_leak.map_or_else(Output::default, stop);
        };
        let advice = match self.state(batch).block(&found) {
            Ok(()) => "Start a new conversation with /clear.",
            Err(_) => "Do not go on with this conversation, which would send it: use /clear.",
        };
        Output::block(format!("hookgate stopped the turn: {found}. {advice}"))
    }

    /// Compaction sends the whole conversation to a model.
    pub(super) fn compaction(&self, event: &PreCompact) -> PreCompactOutput {
        if !self.enabled {
            return Output::default();
        }
        if !matches!(self.state(event).blocked(), Ok(None)) {
            return Output::block(BLOCKED);
        }
        self.secrets().masker().err().map(cannot_mask).map_or_else(Output::default, Output::block)
    }

    fn state(&self, input: &Input) -> SessionState {
        SessionState::open(&self.places, input.session_id())
    }

    /// A masker for the files as they are now, unless masking is off.
    pub(super) fn current(&self) -> Result<Option<Masker>, SecretsError> {
        self.enabled.then(|| self.secrets().masker().cloned()).transpose()
    }

    /// A masker for the output of `call`, unless masking is off.
    fn for_output(&self, call: &Input) -> Result<Option<Masker>, SecretsError> {
        if !self.enabled {
            return Ok(None);
        }
        let (mut secrets, mut care) = (self.secrets(), Care::Routine);
        secrets.set_session(call.session_id());
        for text in unmasked::texts(call.fields(), "tool_response") {
            care = care.max(secrets.preview(text.as_bytes()));
        }
        secrets.refresh(care).cloned().map(Some)
    }

    /// A panic while files are read leaves nothing half done that a second look would not mend.
    fn secrets(&self) -> MutexGuard<'_, Secrets> {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn cannot_mask(cause: impl std::fmt::Display) -> String {
    format!("hookgate cannot mask secrets: {cause}")
}

/// How many secrets the shell filter had masked before the output came here.
fn filtered(call: &PostToolUse) -> usize {
    let response = call.fields().object("tool_response");
    let saved = response.and_then(|it| content(it.text("persistedOutputPath")?.as_ref()));
    let is_background = call.file_path().is_some_and(|path| {
        path.extension().is_some_and(|it| it == "output")
            && path.parent().is_some_and(|it| it.ends_with("tasks"))
    });
    let shown = response.filter(|_| call.tool_name() == "Bash" || is_background);
    let text = saved.as_deref().or(shown.map(|it| it.as_json()));
    text.map_or(0, |text| placeholder::spans(text.as_bytes()).count())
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
