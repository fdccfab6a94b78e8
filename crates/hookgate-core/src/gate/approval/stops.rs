//! What becomes of a call that the policy does not let through, and of one that a person has decided.

use std::path::Path;

use hookgate_sdk::hook::HookError;
use hookgate_sdk::json::strings;
use hookgate_sdk::{Decision, Object, Verdict};
use jiff::Timestamp;

use super::ledger::{Ruling, Subject};
use super::{Ledger, StoppedCall};
use crate::event::{Reply, Stage};
use crate::gate::judge;
use crate::gate::request::Request;
use crate::gate::session::objections;
use crate::policy::Judgement;

impl Request<'_> {
    /// The directory that a person was shown for this call, if the session is now in another.
    pub(in crate::gate) fn shown_directory<'l>(&self, ledger: &'l Ledger) -> Option<&'l str> {
        let shown = self.event.call_id().and_then(|id| ledger.directory_of(id));
        let now = self.event.cwd.and_then(Path::to_str).unwrap_or_default();
        shown.filter(|shown| *shown != now)
    }

    /// Uses up what a person has said of this call, on which the policy gives `verdicts`.
    pub(in crate::gate) fn ruling(
        &self,
        ledger: &Ledger,
        judgement: &Judgement,
        verdicts: &[Verdict],
    ) -> Result<Option<Ruling>, HookError> {
        let (state, id) = (&self.session.state, self.event.call_id().unwrap_or_default());
        if !ledger.has_rulings() {
            return Ok(None);
        }
        let (subject, decision) =
            (Subject::new(self.event, judgement, verdicts), judge::decision(verdicts));
        Ok(state
            .update(|ledger: &mut Ledger| ledger.spend(self.gate.id, id, &subject, decision))?)
    }

    /// Gives `reply` the stop that holds here, and keeps the call for a person to decide.
    pub(in crate::gate) fn stop(
        &self,
        reply: &mut Reply,
        judgement: &Judgement,
        is_final: bool,
    ) -> Result<(), HookError> {
        let (Some(decision), Some(id)) = (reply.decision, self.event.call_id()) else {
            return Ok(());
        };
        if decision == Decision::Allow || self.event.stage != Stage::BeforeCall {
            return Ok(());
        }
        let (defers, parks_asks) = (self.capabilities.can_defer, self.gate.parks_asks);
        let parks =
            defers && (decision == Decision::Defer || decision == Decision::Ask && parks_asks);
        let mut call = self.stopped_call(id, decision, reply, parks)?;
        let obstacle = self.session.state.update(|ledger: &mut Ledger| {
            let obstacle = match self.event.subagent_id() {
                Some(_) => Some("a subagent's call cannot wait for one"),
                None => ledger.has_other_parked(id).then_some("another call is waiting already"),
            };
            call.is_parked &= obstacle.is_none();
            call.input.take_if(|_| obstacle.is_some());
            ledger.repository = self.enforcer.places.repository().into();
            ledger.add(call, Subject::new(self.event, judgement, &reply.verdicts), is_final);
            obstacle
        })?;
        reply.decision = Some(match (parks, obstacle) {
            (true, None) => Decision::Defer,
            (true, Some(obstacle)) => {
                let reason = reply.reason.take().unwrap_or_default();
                reply.reason = Some(format!("{reason}\nThis needs a person, and {obstacle}."));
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
        reply: &Reply,
        is_parked: bool,
    ) -> Result<StoppedCall, HookError> {
        let masker = self.enforcer.masking.cached_masker();
        let mask = |text: &str| masker.mask(text).text().to_owned();
        let masked = |input: &Object| {
            let edited = strings::edit(input.as_json(), |leaf| Some(mask(&leaf.text)));
            edited.map_or_else(|| Ok(input.clone()), |json| json.parse())
        };
        let stakes = objections(&reply.verdicts)
            .map(|verdict| verdict.reason.as_deref().and_then(|reason| reason.lines().next()));
        Ok(StoppedCall {
            session_id: self.event.session_id.into(),
            tool_use_id: id.into(),
            time: Timestamp::now(),
            tool: self.event.call.as_ref().map_or("", |call| call.tool).into(),
            input: self
                .event
                .call
                .as_ref()
                .map(|call| &call.input)
                .filter(|_| is_parked)
                .map(masked)
                .transpose()?,
            cwd: self.event.cwd.and_then(Path::to_str).unwrap_or_default().into(),
            decision,
            reason: mask(&Vec::from_iter(stakes.flatten()).join(" ")),
            is_parked,
        })
    }
}

impl Ruling {
    /// Puts the person's decision in the place of the policy's, whose verdicts stay on record.
    pub(in crate::gate) fn apply(self, reply: &mut Reply) {
        let (decision, verb) = match self.approved {
            Some(_) => (Decision::Allow, "approved"),
            None => (Decision::Deny, "rejected"),
        };
        reply.decision = Some(decision);
        reply.reason = Some(format!("hookgate: {} has {verb} this call.", self.by));
        reply.approval = Some(hookgate_sdk::outcome::Approval { by: self.by, time: self.time });
    }
}
