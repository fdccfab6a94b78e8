//! One event at the gate, and what the gate does with each kind.

use std::path::PathBuf;
use std::sync::Arc;

use hookgate_effects::Made;
use hookgate_sdk::Decision;
use hookgate_sdk::event::{Answer, Event, EventError, Input, UserPromptSubmit};
use hookgate_sdk::hook::HookError;
use hookgate_sdk::internal::kind_of;

use super::approval::{Ledger, Stops};
use super::enforcer::Enforcer;
use super::judge;
use super::session::{Grants, Handiwork, OpenCall, Session};
use crate::agent::claude::tools;
use crate::policy::{Effect, Judgement};
use crate::{Places, trail, undo};

const PINNED: &str = "The policy's files changed while a call ran, so their earlier text is in \
    force too, until the user edits them again or starts a new session.";

const FREES_HOME: &str =
    "A yes may also let this call's other programs delete anywhere in the home directory.";

#[derive(Clone)]
pub(super) struct Request<'a> {
    pub(super) input: &'a Input,
    pub(super) enforcer: Arc<Enforcer>,
    pub(super) session: Session,
    pub(super) stops: Stops,
}

impl Request<'_> {
    pub(super) fn judge_prompt(&self) -> Result<Answer, HookError> {
        let (input, Enforcer { policy, masking, .. }) = (self.input, &*self.enforcer);
        self.read::<UserPromptSubmit>()?;
        let judgement = judge::judgement(policy, input, &Made::default());
        let verdicts =
            judgement.verdicts().iter().cloned().chain(masking.before(input, &judgement));
        let answer = judge::answer(kind_of::<UserPromptSubmit>(), policy, verdicts.collect());
        if answer.decision.is_none() {
            // A prompt closes the call that was parked.
            Ledger::unpark(&self.session.state, |_| true)?;
        }
        Ok(answer)
    }

    /// A resumed session has forgotten its `cd`, so a call that was parked is taken back there.
    pub(super) fn judge_call<E: Event>(&self) -> Result<Answer, HookError> {
        self.read::<E>()?;
        let ledger = &self.session.state.get()?.unwrap_or_default();
        let Some(shown) = self.shown_directory(ledger) else {
            return self.judge_in::<E>(ledger, None);
        };
        let can_go_there = match self.input.command() {
            Some(_) => self.enforcer.masking.has_prefix,
            None => !matches!(self.input.tool_name(), Some("Glob" | "Grep")),
        };
        if !can_go_there {
            let reason =
                format!("hookgate: this call was parked in `{shown}`; go there and try again");
            return Ok(Answer::refusal(kind_of::<E>(), self.input, reason));
        }
        let input = &Input::new(self.input.fields().with("cwd", shown));
        Request { input, ..self.clone() }.judge_in::<E>(ledger, Some(shown.into()))
    }

    fn judge_in<E: Event>(
        &self,
        ledger: &Ledger,
        directory: Option<PathBuf>,
    ) -> Result<Answer, HookError> {
        let Enforcer { policy, masking, places, .. } = &*self.enforcer;
        let (input, state) = (self.input, &self.session.state);
        let judgement = judge::judgement(policy, input, &Handiwork::of(state, places)?);
        let mut verdicts = state.get::<Grants>()?.unwrap_or_default().verdicts(&judgement, places);
        let unsafe_to_run = masking.before(input, &judgement);
        let is_final =
            unsafe_to_run.as_ref().is_some_and(|verdict| verdict.decision == Some(Decision::Deny))
                || judgement.organisation_decision() == Some(Decision::Deny);
        verdicts.extend(unsafe_to_run);

        let ruling = if is_final { None } else { self.ruling(ledger, &judgement, &verdicts)? };
        let may_run = judge::decision(&verdicts) < Some(Decision::Deny);
        if ruling.as_ref().map_or(may_run, |ruling| ruling.approved.is_some())
            && policy.keeps_undo_points()
        {
            let mask = |text: &str| masking.last_masker().mask(text).text().to_owned();
            verdicts.extend(undo::before_call(input, mask, &judgement, policy, places));
        }
        let mut answer = judge::answer(kind_of::<E>(), policy, verdicts);
        answer.effects = Some(trail::listed_effects(&judgement.effects()));
        if answer.decision == Some(Decision::Ask) && may_free_home(&judgement, places) {
            answer.reason = answer.reason.map(|reason| format!("{reason} {FREES_HOME}"));
        }
        match ruling {
            Some(ruling) => ruling.apply(&mut answer),
            None => self.stop(&mut answer, &judgement, is_final)?,
        }
        if answer.decision < Some(Decision::Defer) {
            let mut call = OpenCall::new(input, &judgement, &answer.verdicts);
            call.directory = directory;
            call.is_surveyed = policy.keeps_undo_points() && undo::is_opaque(&judgement.effects());
            self.open(&judgement, &call)?;
            answer.input = masking.input_for_prefix(input);
        } else if self.session.pin.holds_earlier() {
            answer.reason = answer.reason.map(|reason| format!("{reason}\n{PINNED}"));
        }
        Ok(answer)
    }

    /// Notes a call that may now run, if it can change a file.
    fn open(&self, judgement: &Judgement, call: &OpenCall) -> Result<(), HookError> {
        if self.input.tool_name().is_none_or(tools::changes_nothing) {
            return Ok(());
        }
        if Made::is_news(&judgement.effects) {
            self.session.state.update(|made: &mut Made| made.note(&judgement.effects))?;
        }
        Ok(self.session.activity.open(self.input, call)?)
    }

    pub(super) fn mask_output(&self) -> Result<Answer, HookError> {
        Ok(self.enforcer.masking.output(&self.read()?).0)
    }

    pub(super) fn note_failure(&self) -> Result<Answer, HookError> {
        Ok(self.enforcer.masking.failure(&self.read()?).0)
    }

    pub(super) fn check_batch(&self) -> Result<Answer, HookError> {
        let answer = self.enforcer.masking.batch(&self.read()?).0;
        let ended = self.input.fields().objects("tool_calls");
        let has_ended = |id: &str| ended.iter().any(|call| call.text("tool_use_id") == Some(id));
        Ledger::unpark(&self.session.state, has_ended)?;
        Ok(answer)
    }

    pub(super) fn check_compaction(&self) -> Result<Answer, HookError> {
        Ok(self.enforcer.masking.compaction(self.input).0)
    }

    pub(super) fn start_session(&self) -> Result<Answer, HookError> {
        self.enforcer.masking.session_start(self.input)
    }

    pub(super) fn end_session(&self) -> Result<Answer, HookError> {
        self.enforcer.masking.session_end(self.input)
    }

    fn read<E: Event>(&self) -> Result<E, EventError> {
        E::read(self.input.fields().clone())
    }
}

/// The kernel lets an entry of a directory be replaced only by freeing all that lies in it.
fn may_free_home(judgement: &Judgement, places: &Places) -> bool {
    let (effects, home) = (judgement.effects(), places.resolve(places.home(), "".as_ref()));
    let is_in_home = |effect| match effect {
        Effect::Write(file) | Effect::Delete(file) => file.path().parent() == Some(&home),
        _ => false,
    };
    undo::is_opaque(&effects) && effects.iter().any(is_in_home)
}
