//! What becomes of a call that the policy does not let through, and of one that a person has decided.

use hookgate_sdk::event::{Answer, PreToolUse};
use hookgate_sdk::hook::HookError;
use hookgate_sdk::internal::kind_of;
use hookgate_sdk::json::strings;
use hookgate_sdk::{Decision, Object, Verdict};
use jiff::Timestamp;

use super::ledger::{Ruling, Subject};
use super::{Ledger, StoppedCall};
use crate::gate::judge;
use crate::gate::request::Request;
use crate::gate::session::objections;
use crate::policy::Judgement;

/// How a door can stop a call, short of denying it.
#[derive(Clone, Copy, Debug)]
pub(in crate::gate) struct Stops {
    /// Whether Claude Code honours a `defer` here.
    pub(in crate::gate) defers: bool,
    /// Whether an ask is parked, as nobody is there to answer it.
    pub(in crate::gate) parks_asks: bool,
    /// Tells this gate from every other.
    pub(in crate::gate) gate: u64,
}

impl Request<'_> {
    /// The directory that a person was shown for this call, if the session is now in another.
    pub(in crate::gate) fn shown_directory<'l>(&self, ledger: &'l Ledger) -> Option<&'l str> {
        let shown = self.input.tool_use_id().and_then(|id| ledger.directory_of(id));
        let now = self.input.fields().text("cwd").unwrap_or_default();
        shown.filter(|shown| *shown != now)
    }

    /// Uses up what a person has said of this call, on which the policy gives `verdicts`.
    pub(in crate::gate) fn ruling(
        &self,
        ledger: &Ledger,
        judgement: &Judgement,
        verdicts: &[Verdict],
    ) -> Result<Option<Ruling>, HookError> {
        let (state, id) = (&self.session.state, self.input.tool_use_id().unwrap_or_default());
        if !ledger.has_rulings() {
            return Ok(None);
        }
        let (subject, decision) =
            (Subject::new(self.input, judgement, verdicts), judge::decision(verdicts));
        Ok(state
            .update(|ledger: &mut Ledger| ledger.spend(self.stops.gate, id, &subject, decision))?)
    }

    /// Gives `answer` the stop that holds here, and keeps the call for a person to decide.
    pub(in crate::gate) fn stop(
        &self,
        answer: &mut Answer,
        judgement: &Judgement,
        is_final: bool,
    ) -> Result<(), HookError> {
        let (Some(decision), Some(id)) = (answer.decision, self.input.tool_use_id()) else {
            return Ok(());
        };
        if decision == Decision::Allow || answer.kind != kind_of::<PreToolUse>() {
            return Ok(());
        }
        let Stops { defers, parks_asks, .. } = self.stops;
        let parks =
            defers && (decision == Decision::Defer || decision == Decision::Ask && parks_asks);
        let mut call = self.stopped_call(id, decision, answer, parks)?;
        let hindrance = self.session.state.update(|ledger: &mut Ledger| {
            let hindrance = match self.input.agent_id() {
                Some(_) => Some("a subagent's call cannot wait for one"),
                None => ledger.has_other_parked(id).then_some("another call is waiting already"),
            };
            call.is_parked &= hindrance.is_none();
            call.input.take_if(|_| hindrance.is_some());
            ledger.repository = self.enforcer.places.repository().into();
            ledger.add(call, Subject::new(self.input, judgement, &answer.verdicts), is_final);
            hindrance
        })?;
        answer.decision = Some(match (parks, hindrance) {
            (true, None) => Decision::Defer,
            (true, Some(hindrance)) => {
                let reason = answer.reason.take().unwrap_or_default();
                answer.reason = Some(format!("{reason}\nThis needs a person, and {hindrance}."));
                Decision::Deny
            }
            (false, _) if decision == Decision::Defer => Decision::Ask,
            (false, _) => decision,
        });
        Ok(())
    }

    fn stopped_call(
        &self,
        id: &str,
        decision: Decision,
        answer: &Answer,
        is_parked: bool,
    ) -> Result<StoppedCall, HookError> {
        let masker = self.enforcer.masking.last_masker();
        let mask = |text: &str| masker.mask(text).text().to_owned();
        let masked = |input: &Object| {
            let edited = strings::edit(input.as_json(), |leaf| Some(mask(&leaf.text)));
            edited.map_or_else(|| Ok(input.clone()), |json| json.parse())
        };
        let stakes = objections(answer.verdicts())
            .map(|verdict| verdict.reason.as_deref().and_then(|reason| reason.lines().next()));
        Ok(StoppedCall {
            session_id: self.input.session_id().into(),
            tool_use_id: id.into(),
            time: Timestamp::now(),
            tool: self.input.tool_name().unwrap_or_default().into(),
            input: self.input.tool_input().filter(|_| is_parked).map(masked).transpose()?,
            cwd: self.input.fields().text("cwd").unwrap_or_default().into(),
            decision,
            reason: mask(&Vec::from_iter(stakes.flatten()).join(" ")),
            is_parked,
        })
    }
}

impl Ruling {
    /// Puts the person's decision in the place of the policy's, whose verdicts stay on record.
    pub(in crate::gate) fn apply(self, answer: &mut Answer) {
        let (decision, verb) = match self.approved {
            Some(_) => (Decision::Allow, "approved"),
            None => (Decision::Deny, "rejected"),
        };
        answer.decision = Some(decision);
        answer.reason = Some(format!("hookgate: {} has {verb} this call.", self.by));
        answer.by_person = true;
        answer.approval = Some(hookgate_sdk::outcome::Approval { by: self.by, time: self.time });
    }
}
