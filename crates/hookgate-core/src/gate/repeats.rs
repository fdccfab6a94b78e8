//! Ends the turn of an agent that keeps making a call which is refused.

use std::collections::BTreeMap;

use hookgate_sdk::Decision;
use serde::{Deserialize, Serialize};

use super::history::fingerprint;
use super::request::Request;
use crate::event::{Reply, Stage};
use crate::policy::split_reason;
use crate::store::{Entry, OnDamage, StateError};

/// How often in a row the same call may be refused before the turn ends.
const MAX_REFUSALS: u32 = 5;

/// How the notice to the person starts. `hookgate run` gives that notice as the cause of its failure.
pub const LOOP_NOTICE: &str = "hookgate has ended the turn";

/// The latest call of each agent, if it was stopped. The key is a subagent's id, or empty.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Repeats(BTreeMap<String, Repeat>);

#[derive(Debug, Default, Serialize, Deserialize)]
struct Repeat {
    fingerprint: String,
    /// The id of its last try, which counts once however often it is judged.
    last_id: Option<String>,
    tries: u32,
    /// What the person was told of it, with secrets masked.
    reason: String,
}

impl Entry for Repeats {
    const NAME: &'static str = "repeats";
    const ON_DAMAGE: OnDamage = OnDamage::StartAfresh;
}

impl Request<'_> {
    /// Counts the tries of a stopped call, and turns `reply` into a stop after the last of them.
    ///
    /// An ask counts until its call has run. So the turn ends only before the model is asked again,
    /// when it is known that nobody said yes.
    pub(super) fn end_loop(&self, reply: &mut Reply) {
        // The call stays refused if the count cannot be kept, as on a full disk.
        let _ = self.count_tries(reply);
    }

    fn count_tries(&self, reply: &mut Reply) -> Result<(), StateError> {
        let (event, state) = (self.event, &self.session.state);
        let agent = event.subagent_id().unwrap_or_default();
        if event.stage == Stage::BeforeCall {
            let is_stopped = matches!(reply.decision, Some(Decision::Ask | Decision::Deny));
            let Some(call) = event.call.as_ref().filter(|_| is_stopped) else { return Ok(()) };
            let mut reason = split_reason(reply.reason.as_deref().unwrap_or_default()).0.to_owned();
            self.gate.mask_note(event.session_id, &mut reason);
            let fingerprint = fingerprint(call);
            return state.update(|Repeats(repeats): &mut Repeats| {
                let repeat = repeats.entry(agent.into()).or_default();
                if repeat.fingerprint != fingerprint {
                    *repeat = Repeat { fingerprint, ..Repeat::default() };
                }
                if call.id != repeat.last_id.as_deref() {
                    repeat.tries += 1;
                }
                repeat.last_id = call.id.map(str::to_owned);
                repeat.reason = reason;
            });
        }
        let breaks_the_row =
            matches!(event.stage, Stage::AfterCall | Stage::AfterFailure | Stage::Prompt);
        if !breaks_the_row && event.stage != Stage::BeforeModel {
            return Ok(());
        }
        let Repeats(repeats) = state.get()?.unwrap_or_default();
        let Some(repeat) = repeats.get(agent) else { return Ok(()) };
        if !breaks_the_row {
            if repeat.tries < MAX_REFUSALS || reply.decision.is_some() {
                return Ok(());
            }
            let Repeat { tries, reason, .. } = repeat;
            let notice = format!(
                "{LOOP_NOTICE}, since the same call was refused {tries} times in a row. {reason}"
            );
            reply.notify_person(&notice);
            reply.decision = Some(Decision::Deny);
            reply.reason = Some(notice);
        }
        state.update(|Repeats(repeats): &mut Repeats| {
            repeats.remove(agent);
        })
    }
}
