//! The points at which a conversation is sent to the model, and may have to be stopped instead.

use hookgate_sdk::HookError;
use hookgate_sdk::event::{
    Answer, Input, Output, PostToolBatch, PostToolBatchOutput, PreCompactOutput, SessionEnd,
    SessionStart,
};
use hookgate_sdk::internal::kind_of;
use serde::{Deserialize, Serialize};

use super::watched::WatchedFiles;
use super::{Masking, cannot_mask, git_status, stopped, unmasked};
use crate::Places;
use crate::policy::Judgement;
use crate::secret::Care;
use crate::state::{Entry, SessionState, StateError};

const WAY_ON: &str = "Any further request would send it to the model. Once Claude Code has ended, go \
    on without the secret by `claude --resume --fork-session`, or start anew, as with /clear.";

const COPIED: &str = "it is a copy of a conversation that holds a secret";

/// Why the instructions that this process of Claude Code has loaded must not be sent.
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
}

impl Masking {
    pub(super) fn before_prompt(
        &self,
        input: &Input,
        judgement: &Judgement,
    ) -> Result<Option<String>, HookError> {
        self.strike_out_stopped();
        self.forget::<LastStop>(input)?;
        let masker = self.secrets().refresh(Care::Thorough)?.clone();
        let imports = self.imports(&masker);
        let prompt = input.fields().text("prompt").unwrap_or_default().trim_start();
        let in_command = || {
            let (name, arguments) = prompt.split_once(char::is_whitespace).unwrap_or((prompt, ""));
            imports.in_command(name.strip_prefix('/')?, arguments, input.cwd()?)
        };
        let brought =
            || in_command().or_else(|| judgement.files_read().find_map(|file| imports.above(file)));
        let found =
            self.hindrance(input)?.or_else(|| unmasked::in_prompt(input, judgement, &masker));
        let found = found.or_else(|| brought().map(|complaint| format!("{complaint}.")));
        Ok(found.or(WatchedFiles::of(&self.places, input).pending_leak(&masker)?))
    }

    /// The last look at results before they are sent. A secret among them ends the conversation,
    /// since ending the turn would only keep it for the next prompt.
    pub(in crate::gate) fn batch(&self, batch: &PostToolBatch) -> PostToolBatchOutput {
        if !self.enabled {
            return Output::default();
        }
        // Without all values the known ones still count.
        let failure = self.secrets().last_masker().err().map(cannot_mask);
        let masker = self.secrets().known().clone();
        let cause = match unmasked::in_results(batch.tool_calls(), &masker) {
            Some((tool_use_id, found)) => {
                Some(match stopped::stop(&self.places, batch, tool_use_id, &found) {
                    Ok(()) => format!("{found}. {WAY_ON}"),
                    Err(error) => {
                        format!("{found}. Use /clear, and never resume this conversation: {error}")
                    }
                })
            }
            None => (WatchedFiles::of(&self.places, batch).pending_leak(&masker))
                .unwrap_or_else(|error| Some(cannot_mask(error)))
                .or(failure),
        };
        let Some(reason) = cause.map(|cause| format!("hookgate stopped the turn: {cause}")) else {
            return Output::default();
        };
        let _ = self.state(batch).set(&LastStop(Some(reason.clone())));
        Output::block(reason)
    }

    /// Compaction sends the whole conversation to a model.
    pub(in crate::gate) fn compaction(&self, event: &Input) -> PreCompactOutput {
        let check = || {
            self.secrets().masker()?;
            self.hindrance(event)
        };
        let reason = self.enabled.then(check).and_then(|checked| match checked {
            Ok(found) => found.map(|found| format!("hookgate: {found}")),
            Err(error) => Some(cannot_mask(error)),
        });
        reason.map_or_else(Output::default, Output::block)
    }

    /// Nothing can be refused here, so what the session has loaded is noted for its first prompt.
    pub(in crate::gate) fn session_start(&self, start: &Input) -> Result<Answer, HookError> {
        let answer = Answer::new(kind_of::<SessionStart>());
        if !self.enabled {
            return Ok(answer);
        }
        if stopped::is_copy(&self.places, start, &self.masker())? {
            self.state(start).block(COPIED)?;
        }
        self.strike_out_stopped();
        self.forget::<Loaded>(start)?;
        self.hindrance(start).map(|_| answer)
    }

    /// Says why the last turn was stopped where nobody may have seen it: `claude -p` shows nothing,
    /// and a terminal with a stopped conversation is closed at once.
    pub(in crate::gate) fn session_end(&self, end: &Input) -> Result<Answer, HookError> {
        self.strike_out_stopped();
        let is_attended =
            self.places.var("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|flag| flag == "1");
        let is_unseen = !is_attended || self.state(end).blocked()?.is_some();
        let system_message = self.forget::<LastStop>(end)?.0.filter(|_| is_unseen);
        Ok(Answer { system_message, ..Answer::new(kind_of::<SessionEnd>()) })
    }

    /// Takes the secrets out of stopped conversations' transcripts. A failure leaves them pending.
    pub(in crate::gate) fn strike_out_stopped(&self) {
        if stopped::are_pending(&self.places).unwrap_or_default()
            && let Ok(Some(masker)) = self.current()
        {
            let _ = stopped::strike_out(&self.places, &masker);
        }
    }

    /// What is in the conversation already, and must not be sent.
    fn hindrance(&self, input: &Input) -> Result<Option<String>, HookError> {
        let state = self.state(input);
        let loaded = state.get::<Loaded>()?.unwrap_or_default().0;
        if let found @ Some(_) = stoppage(&self.places, input.session_id())?.or(loaded) {
            return Ok(found);
        }
        let masker = self.secrets().known().clone();
        let imported = self.imports(&masker).at_start().map(|complaint| {
            format!("{complaint}, or list that file in the setting `claudeMdExcludes`")
        });
        let Some(complaint) = imported.or_else(|| git_status::complaint(&self.places, &masker))
        else {
            return Ok(None);
        };
        // Mending the cause does not take the secret out of a running Claude Code.
        let loaded = Loaded(Some(format!("{complaint}. Then start Claude Code again.")));
        state.set(&loaded)?;
        Ok(loaded.0)
    }

    /// Empties an entry, and gives what it held. Most sessions never have it, and write nothing.
    fn forget<E: Entry + Default>(&self, input: &Input) -> Result<E, HookError> {
        let state = self.state(input);
        Ok(if state.get::<E>()?.is_some() { state.update(std::mem::take)? } else { E::default() })
    }
}

/// Why the conversation was stopped and how to go on, if it was.
pub(in crate::gate) fn stoppage(
    places: &Places,
    session_id: &str,
) -> Result<Option<String>, StateError> {
    let reason = SessionState::open(places, session_id).blocked()?;
    Ok(reason.map(|reason| format!("this conversation was stopped, since {reason}. {WAY_ON}")))
}
