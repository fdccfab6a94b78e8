//! The record of how a hook's run, or `can_use_tool`, ended.

use std::collections::BTreeSet;

use hookgate_sdk::event::{Answer, ToolRequest};
use hookgate_sdk::hook::{Ending, Run};
use hookgate_sdk::outcome::{Approval, Cause, Decider};
use hookgate_sdk::{Decision, Object, Verdict};
use jiff::Timestamp;

use super::identity;
use super::observed::Observed;
use crate::trail::format::effects;
use crate::trail::format::identity::Identity;
use crate::trail::format::input::{Input, MAX_FIELDS};
use crate::trail::format::parts::{HookRun, Mask, Permission, RuleVerdict, Status};
use crate::trail::format::record::{self, Record};
use crate::trail::format::scrub::Text;

/// The most verdicts that a record holds.
const MAX_VERDICTS: usize = 64;
/// The most masked secrets that a record names.
const MAX_MASKS: usize = 32;

impl Observed<'_> {
    pub(crate) fn ended(&self, run: &Run, ending: &Ending, answer: Option<&Answer>) -> Record {
        let (status, error) = match ending {
            Ending::Answered => (Status::Answered, None),
            Ending::Failed(cause) => (Status::Failed, Some(self.scrubber.prose(cause))),
            Ending::TimedOut => (Status::TimedOut, None),
            Ending::Cancelled => (Status::Cancelled, None),
        };
        let rewritten = answer.and_then(Answer::updated_input);
        let rewritten = rewritten
            .filter(|&input| Some(input) != self.event.call.as_ref().map(|call| &call.input));
        let rewritten = rewritten.map(|input| Input::of(input, self.scrubber).into());
        let effects = answer.and_then(|answer| answer.effects.as_deref());
        let effects = effects.filter(|_| self.event.call.is_some());
        let effects = effects.map(|found| effects::scrubbed(found, self.scrubber));
        let record = Record { rewritten, effects, ..self.about() };
        if run.event() == ToolRequest::NAME {
            return Record {
                permission: Some(self.permission(run, status, answer).into()),
                ..record
            };
        }
        let verdicts = answer.map_or(&[][..], Answer::verdicts);
        let hook = HookRun {
            event: Text::literal(run.event()),
            name: self.scrubber.name(run.callback_id()),
            pid: std::process::id(),
            matcher: run.matcher().map(|matcher| self.scrubber.name(matcher)),
            time: start_of(run),
            status,
            elapsed_us: run.elapsed().as_micros().try_into().ok(),
            decision: answer.and_then(Answer::decision),
            reason: self.reason(answer),
            rule: self.rule(answer),
            verdicts: self.verdicts(verdicts),
            verdicts_omitted: verdicts.len().saturating_sub(MAX_VERDICTS),
            policy: answer.and_then(Answer::policy_hash).map(|hash| self.scrubber.name(hash)),
            rewrote: self.rewrote(answer),
            masked: answer.map_or(0, Answer::masked),
            masks: self.masks(answer),
            approval: self.approval(answer),
            stopped: answer.is_some_and(Answer::stops),
            error,
        };
        let identity = record.effects.is_some().then(|| self.identity().into());
        Record { hook: Some(hook.into()), identity, ..record }
    }

    /// The agent that makes a call, and its branch and model, which may change within a session.
    fn identity(&self) -> Identity {
        Identity {
            agent: Some(Text::literal(self.event.agent)),
            branch: self.event.cwd.and_then(|cwd| identity::branch(cwd, self.scrubber)),
            model: self.event.fields.text("model").map(|model| self.scrubber.name(model)),
            ..Identity::default()
        }
    }

    /// The rule whose verdict `answer` gives.
    fn rule(&self, answer: Option<&Answer>) -> Option<Text> {
        let deciding = Verdict::deciding(answer?.verdicts())?;
        // An ask may be parked or, where it cannot be, refused.
        let both_stop = deciding.decision.min(answer?.decision()) >= Some(Decision::Ask);
        let is_its = deciding.decision == answer?.decision() || (both_stop && !answer?.by_person());
        is_its.then(|| self.scrubber.name(&deciding.rule))
    }

    fn approval(&self, answer: Option<&Answer>) -> Option<Approval<Text>> {
        let Approval { by, time, stated_by, reason } = answer?.approval.as_ref()?;
        Some(Approval {
            by: self.scrubber.name(by),
            time: *time,
            stated_by: stated_by.as_ref().map(|name| self.scrubber.name(name)),
            reason: reason.as_ref().map(|reason| self.scrubber.prose(reason)),
        })
    }

    fn masks(&self, answer: Option<&Answer>) -> Vec<Mask> {
        let masks = answer.into_iter().flat_map(|answer| &answer.masks).take(MAX_MASKS);
        let name = |text| self.scrubber.name(text);
        masks.map(|mask| Mask { name: name(&mask.name), origin: name(&mask.origin) }).collect()
    }

    pub(super) fn permission(
        &self,
        run: &Run,
        status: Status,
        answer: Option<&Answer>,
    ) -> Permission {
        let refusal = answer.filter(|answer| answer.decision() == Some(Decision::Deny));
        let rule = self.rule(refusal.filter(|answer| !answer.nobody_to_ask));
        let by_rule = rule.is_some();
        let by = |answer: &Answer| {
            if by_rule {
                Decider::Rule
            } else if answer.by_person() || answer.approval.is_some() {
                Decider::Person
            } else {
                Decider::Program
            }
        };
        let elapsed = (status != Status::Started).then(|| run.elapsed().as_micros());
        Permission {
            time: start_of(run),
            status,
            elapsed_us: elapsed.and_then(|micros| micros.try_into().ok()),
            decision: answer.and_then(Answer::decision),
            by: answer.map(by),
            cause: answer.and_then(|answer| answer.nobody_to_ask.then_some(Cause::NobodyToAsk)),
            approval: self.approval(answer),
            rule,
            reason: self.reason(answer),
            rewrote: self.rewrote(answer),
            judged_again: answer.is_some_and(Answer::judged_again),
        }
    }

    fn reason(&self, answer: Option<&Answer>) -> Option<Text> {
        answer?.reason().map(|reason| self.scrubber.prose(reason))
    }

    fn verdicts(&self, verdicts: &[Verdict]) -> Vec<RuleVerdict> {
        let mut sorted: Vec<_> = verdicts.iter().collect();
        sorted.sort_by_key(|verdict| (std::cmp::Reverse(verdict.decision), &verdict.rule));
        let kept = sorted.into_iter().take(MAX_VERDICTS).map(|verdict| RuleVerdict {
            rule: self.scrubber.name(&verdict.rule),
            decision: verdict.decision,
            observed: verdict.observed,
            reason: verdict.reason.as_deref().map(|reason| self.scrubber.prose(reason)),
            file: verdict.source.as_ref().map(|source| self.scrubber.prose(&source.file)),
            line: verdict.source.as_ref().map(|source| source.line),
            origin: Some(verdict.origin),
        });
        kept.collect()
    }

    /// The names of the fields that `answer` adds, changes or drops.
    fn rewrote(&self, answer: Option<&Answer>) -> Vec<Text> {
        let mut names = BTreeSet::new();
        if let Some((old, new)) = self
            .event
            .call
            .as_ref()
            .map(|call| &call.input)
            .zip(answer.and_then(Answer::updated_input))
        {
            let value = |of: &Object, key| of.get::<serde_json::Value>(key);
            let differs = |key| old.raw(key) != new.raw(key) && value(old, key) != value(new, key);
            let keys = old.keys().take(MAX_FIELDS).chain(new.keys().take(MAX_FIELDS));
            names.extend(keys.filter(|&key| differs(key)));
        }
        names.extend(answer.and_then(|answer| answer.output.as_ref()).map(|_| "tool_response"));
        names.into_iter().take(MAX_FIELDS).map(|name| self.scrubber.name(name)).collect()
    }
}

fn start_of(run: &Run) -> Timestamp {
    let now = record::now();
    record::to_micros(now.checked_sub(run.elapsed()).unwrap_or(now))
}
