//! What becomes of a call that the policy does not let through, and of one that a person has decided.

use std::path::Path;

use hookgate_effects::Effect;
use hookgate_mask::Masker;
use hookgate_sdk::hook::HookError;
use hookgate_sdk::json::strings;
use hookgate_sdk::outcome::Approval;
use hookgate_sdk::{Decision, Object, Verdict};
use jiff::Timestamp;

use super::case::{Case, Retry, Ruling, Start};
use super::ledger::Precedent;
use super::subject::{Attempt, CANNOT_TELL};
use super::wording::{self, WayPast};
use super::{Ledger, StoppedCall, refusals};
use crate::event::{Reply, Stage};
use crate::gate::judge;
use crate::gate::request::Request;
use crate::policy::Judgement;

/// The longest input that is kept of a call that is not parked. Every call reads the ledger.
const MAX_KEPT_INPUT: usize = 1024;

const ALREADY_STARTED: &str = "hookgate: this call was approved once, and another run of this \
    session has started it already.\nCheck what it has done before you make it again.";

impl Request<'_> {
    /// The directory that a person was shown for this call, if the session is now in another.
    pub(in crate::gate) fn shown_directory<'l>(&self, ledger: &'l Ledger) -> Option<&'l str> {
        let shown = ledger.case(self.event.call_id()?)?.call.cwd.as_str();
        if shown == self.directory() { None } else { Some(shown) }
    }

    /// What has gone before this call, on which the policy gives `verdicts`. An approval is used up.
    pub(in crate::gate) fn precedent(
        &self,
        ledger: &Ledger,
        judgement: &Judgement,
        verdicts: &[Verdict],
    ) -> Result<Precedent, HookError> {
        let attempt = Attempt::new(self.event, judgement, verdicts);
        if ledger.has_rulings() {
            let state = &self.session.state;
            let gate = self.gate.id;
            let precedent =
                state.update(|ledger: &mut Ledger| ledger.use_ruling(gate, &attempt))?;
            if !matches!(precedent, Precedent::None) {
                // An approval that came back unused after a power cut would run its call twice.
                state.sync::<Ledger>()?;
                return Ok(precedent);
            }
        }
        if self.may_ask_on_retry(judgement, verdicts) && ledger.expects_retry(&attempt) {
            return Ok(Precedent::Retry);
        }
        Ok(Precedent::None)
    }

    /// Only a person may be asked about a refused call, since a program may approve everything. And
    /// only about a built-in rule's: whoever writes `deny` could have written `ask`.
    fn may_ask_on_retry(&self, judgement: &Judgement, verdicts: &[Verdict]) -> bool {
        // That is either a setting that somebody wrote, or a syntax error for the model to mend.
        let denies_the_unknown = verdicts
            .iter()
            .any(|verdict| verdict.rule == CANNOT_TELL && verdict.decision == Some(Decision::Deny));
        self.capabilities.is_attended
            && self.capabilities.can_ask
            && !denies_the_unknown
            && self.event.stage == Stage::BeforeCall
            && judge::decision(verdicts) == Some(Decision::Deny)
            && !judgement.has_written_denial()
    }

    /// Makes the policy's `reply` final. `is_final` if no person may let the call through.
    pub(in crate::gate) fn settle(
        &self,
        reply: &mut Reply,
        precedent: Precedent,
        judgement: &Judgement,
        is_final: bool,
    ) -> Result<(), HookError> {
        match precedent {
            Precedent::Ruling(ruling) => ruling.apply(reply),
            Precedent::AlreadyStarted => refuse_second_start(reply),
            Precedent::Retry => {
                let case = self.case(reply, judgement, false, false)?;
                self.record(case)?;
                reply.decision = Some(Decision::Ask);
                reply.reason = Some(judge::stakes(&reply.verdicts));
                wording::explain_ask(reply, self.event.call_id().unwrap_or_default());
            }
            Precedent::None => self.stop(reply, judgement, is_final)?,
        }
        Ok(())
    }

    /// Gives `reply` the kind of stop that holds here, and keeps the call for a person to decide.
    fn stop(
        &self,
        reply: &mut Reply,
        judgement: &Judgement,
        is_final: bool,
    ) -> Result<(), HookError> {
        let Some(decision) = reply.decision else { return Ok(()) };
        let id = self.event.call_id().unwrap_or_default();
        if decision == Decision::Allow || self.event.stage != Stage::BeforeCall {
            return Ok(());
        }
        let wants_parking =
            decision == Decision::Defer || (decision == Decision::Ask && self.gate.parks_asks);
        let parks = wants_parking && self.capabilities.can_defer;
        let mut case = self.case(reply, judgement, is_final, parks)?;
        let mut way_past = WayPast::Approval;
        if is_final {
            way_past = WayPast::None;
        } else if self.may_ask_on_retry(judgement, &reply.verdicts) {
            way_past = WayPast::Prompt;
            case.retry = Retry::AfterNextPrompt;
        }

        let decision = match self.record(case)? {
            Recorded::AlreadyStarted => {
                refuse_second_start(reply);
                return Ok(());
            }
            Recorded::NotParked(obstacle) => {
                judge::tell_person(reply, &format!("This needs a person, and {obstacle}."));
                Decision::Deny
            }
            Recorded::AsItIs if parks => Decision::Defer,
            Recorded::AsItIs if !self.capabilities.can_ask => Decision::Deny,
            Recorded::AsItIs if decision == Decision::Defer => Decision::Ask,
            Recorded::AsItIs => decision,
        };
        reply.decision = Some(decision);
        if decision == Decision::Deny {
            // The model mends a syntax error by itself, so the person needs no way past that.
            let is_syntax_error = |effect: &Effect| matches!(effect, Effect::SyntaxError(_));
            let tells_person =
                self.capabilities.is_attended && !judgement.effects.iter().any(is_syntax_error);
            wording::explain_refusal(reply, id, way_past, tells_person);
        } else {
            wording::explain_ask(reply, id);
        }
        Ok(())
    }

    /// Stores `case`. What other processes have done to the ledger meanwhile is checked again under
    /// its lock.
    fn record(&self, mut case: Case) -> Result<Recorded, HookError> {
        let (state, id) = (&self.session.state, case.call.tool_use_id.clone());
        let repository = self.enforcer.places.repository();
        // A note of an earlier stop of this very call must be replaced where it is.
        let is_plain_refusal = case.call.decision == Decision::Deny && case.retry == Retry::Never;
        if is_plain_refusal && state.get::<Ledger>()?.is_none_or(|it| it.case(&id).is_none()) {
            refusals::add(state, repository, case)?;
            return Ok(Recorded::AsItIs);
        }
        Ok(state.update(|ledger: &mut Ledger| {
            if !case.is_final && ledger.was_started_elsewhere(&Start(self.gate.id, id.clone())) {
                return Recorded::AlreadyStarted;
            }
            let mut recorded = Recorded::AsItIs;
            if case.call.is_parked && self.event.subagent.is_some() {
                recorded = Recorded::NotParked("a subagent's call cannot wait for one");
            } else if case.call.is_parked && ledger.has_other_parked(&id) {
                recorded = Recorded::NotParked("another call is waiting already");
            }
            if matches!(recorded, Recorded::NotParked(_)) {
                case.unpark();
            }
            ledger.repository = repository.into();
            ledger.add(case);
            recorded
        })?)
    }

    /// The ledger's note of this call, with its secrets masked.
    fn case(
        &self,
        reply: &Reply,
        judgement: &Judgement,
        is_final: bool,
        is_parked: bool,
    ) -> Result<Case, HookError> {
        let tool_call = self.event.call.as_ref().ok_or("the event names no call")?;
        let masker = self.enforcer.masking.cached_masker();
        let mut input = None;
        if is_parked || tool_call.input.as_json().len() <= MAX_KEPT_INPUT {
            input = Some(masked(&tool_call.input, &masker)?);
        }
        let call = StoppedCall {
            session_id: self.event.session_id.into(),
            tool_use_id: tool_call.id.unwrap_or_default().into(),
            time: Timestamp::now(),
            tool: tool_call.tool.into(),
            input,
            cwd: self.directory().into(),
            decision: reply.decision.unwrap_or(Decision::Deny),
            reason: masker.mask(&judge::stakes(&reply.verdicts)).text().into(),
            is_parked,
        };
        Ok(Case {
            call,
            subject: Attempt::new(self.event, judgement, &reply.verdicts).subject(),
            is_final,
            ruling: None,
            spent_on: None,
            is_refused: true,
            retry: Retry::Never,
        })
    }

    fn directory(&self) -> &str {
        self.event.cwd.and_then(Path::to_str).unwrap_or_default()
    }
}

/// How a stopped call went into the ledger.
enum Recorded {
    AsItIs,
    /// It was to be parked, and could not be for this reason.
    NotParked(&'static str),
    /// It did not, since another process has just let it through.
    AlreadyStarted,
}

fn refuse_second_start(reply: &mut Reply) {
    reply.decision = Some(Decision::Deny);
    reply.reason = Some(ALREADY_STARTED.into());
}

fn masked(input: &Object, masker: &Masker) -> Result<Object, HookError> {
    match strings::edit(input.as_json(), |leaf| Some(masker.mask(&leaf.text).text().to_owned())) {
        Some(json) => Ok(json.parse()?),
        None => Ok(input.clone()),
    }
}

impl Ruling {
    /// Puts the person's decision in the place of the policy's, whose verdicts stay on record.
    fn apply(self, reply: &mut Reply) {
        let (decision, verb) = match self.approved {
            Some(_) => (Decision::Allow, "approved"),
            None => (Decision::Deny, "rejected"),
        };
        reply.decision = Some(decision);
        let super::Statement { by: stated_by, reason } = self.statement;
        let name = stated_by.as_ref().unwrap_or(&self.by);
        let why = reason.as_ref().map(|reason| format!(" Their reason: {reason}"));
        reply.reason =
            Some(format!("hookgate: {name} has {verb} this call.{}", why.unwrap_or_default()));
        reply.approval = Some(Approval { by: self.by, time: self.time, stated_by, reason });
    }
}
