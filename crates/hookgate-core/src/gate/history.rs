//! Keeps a session's [`PastCalls`] up to date, if its policy has rules that remember.

use hookgate_sdk::Decision;
use hookgate_sdk::hook::HookError;
use hookgate_sdk::outcome::Outcome;

use super::request::Request;
use crate::event::{History, Reply, Stage, ToolCall};
use crate::policy::{Call, CallEnd, Judgement, PastCalls};
use crate::store::{Entry, OnDamage, digest};

impl Entry for PastCalls {
    const NAME: &'static str = "past-calls";
    const ON_DAMAGE: OnDamage = OnDamage::Repair {
        loss: "Rules with `after` or `allowance` now treat that session as one that has made no call.",
    };
}

impl Request<'_> {
    /// Judges the event's `call` in the light of the session's earlier ones, and notes it among them.
    ///
    /// Both happen under one lock, so two calls cannot both take the last of an allowance. If the
    /// call is then stopped, [`forget_call`](Self::forget_call) takes the note back.
    pub(super) fn judge_and_remember(&self, call: Call<'_>) -> Result<Judgement, HookError> {
        let policy = &self.enforcer.policy;
        if !policy.remembers() {
            return Ok(policy.judge(&call));
        }
        Ok(self.session.state.update(|past: &mut PastCalls| {
            // A call that is judged again, as after another hook rewrote it, has not run yet.
            if let Some(id) = self.event.call_id() {
                past.end(id, None, CallEnd::NotRun);
            }
            let call = call.after(Some(past));
            let judgement = policy.judge(&call);
            let marks = policy.marks(&call, &judgement, past);
            match &self.event.call {
                Some(call) if self.event.stage == Stage::BeforeCall => {
                    past.begin(call.id.unwrap_or_default(), call.command.map(digest), marks);
                }
                _ if judgement.decision() > Some(Decision::Allow) => {}
                // No event tells how a skill's command or a prompt's mention of a file has ended.
                _ => past.add_ended(marks, CallEnd::Failed, false),
            }
            judgement
        })?)
    }

    /// Notes that `call` is refused or parked, so that it counts for nothing.
    pub(super) fn forget_call(&self, call: &ToolCall<'_>) -> Result<(), HookError> {
        if self.enforcer.policy.remembers() {
            let forget =
                |past: &mut PastCalls| past.end(call.id.unwrap_or_default(), None, CallEnd::NotRun);
            self.session.state.update(forget)?;
        }
        Ok(())
    }

    /// Notes the ends of calls that the event shows. If that fails the turn stops, and `reply` keeps
    /// what masking has put there.
    pub(super) fn follow_past_calls(&self, reply: &mut Reply) {
        if let Err(cause) = self.note_ends() {
            reply.stop.get_or_insert(format!("hookgate: {cause}"));
        }
    }

    fn note_ends(&self) -> Result<(), HookError> {
        let event = self.event;
        let is_relevant = matches!(
            event.stage,
            Stage::AfterCall | Stage::AfterFailure | Stage::BeforeModel | Stage::SessionBegins
        );
        if !is_relevant || !self.enforcer.policy.remembers() {
            return Ok(());
        }
        Ok(self.session.state.update(|past: &mut PastCalls| {
            if let Some(call) = &event.call {
                let end =
                    if self.has_succeeded(call) { CallEnd::Succeeded } else { CallEnd::Failed };
                past.end(call.id.unwrap_or_default(), call.command.map(digest).as_deref(), end);
            }
            // A call that ran has had an event of its own by now.
            for call in &event.results {
                past.end(call.id.unwrap_or_default(), None, CallEnd::NotRun);
            }
            if event.all_calls_have_ended {
                past.end_all();
            }
            if event.history == History::Forked {
                past.note_fork();
            }
        })?)
    }

    fn has_succeeded(&self, call: &ToolCall<'_>) -> bool {
        let outcome = self.agent.result(self.event).map(|result| result.outcome);
        outcome == Some(Outcome::Succeeded) && !call.goes_on && !self.agent.may_hide_failure(call)
    }
}

/// A digest of what `call` does. The description of a command, which is worded anew each time,
/// plays no part.
pub(super) fn fingerprint(call: &ToolCall<'_>) -> String {
    digest([call.tool, call.command.unwrap_or(call.input.as_json())].join("\0"))
}
