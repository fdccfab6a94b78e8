//! Weighs what shows how a call ended against each other and against the recorded answers.

use hookgate_sdk::Decision;
use jiff::Timestamp;

use crate::agent::claude::events;
use crate::trail::format::record::{self, Record, ResultPart};
use crate::trail::{Call, Cause, Decider, Evidence, HookRun, Outcome, Status};

type Timed<'a> = (Timestamp, &'a ResultPart);

/// Whether `record` is a PostToolUse or a PostToolUseFailure, which only a tool that ran causes.
pub(crate) fn shows_run(record: &Record) -> bool {
    record
        .result
        .as_ref()
        .is_some_and(|result| result.evidence == Evidence::Event && result.outcome.ran())
}

/// Fills in the decision, who made it, and the outcome.
pub(crate) fn conclude(call: &mut Call, records: &[Record]) {
    let results =
        records.iter().filter_map(|record| Some((record.time, record.result.as_deref()?)));
    let results: Vec<Timed<'_>> = results.collect();
    let best = best(&results);
    let resumed = best.is_some_and(|(_, result)| result.outcome.ran());
    let gate = strictest(&call.hooks, record::is_gate, resumed).cloned();
    if let Some(hook) = &gate {
        (call.decision, call.rule, call.reason) =
            (hook.decision, hook.rule.clone(), hook.reason.clone());
    }

    let at_gate = || call.hooks.iter().filter(|hook| hook.is_at_gate());
    call.observed =
        at_gate().flat_map(|hook| &hook.verdicts).filter_map(|verdict| verdict.observed).max();
    let asked = call.permission.iter().map(|asked| &asked.approval);
    call.approval =
        at_gate().map(|hook| &hook.approval).chain(asked).flatten().next_back().cloned();
    // The policy has the last word on a rewrite that came with an approval.
    if let Some(asked) = call.permission.as_ref().filter(|asked| asked.rule.is_some() && !resumed) {
        (call.decision, call.rule, call.reason) =
            (asked.decision, asked.rule.clone(), asked.reason.clone());
    }

    let answer = final_answer(call, gate.as_ref());
    let stated = best.map(|(time, result)| (time, result.evidence, result.outcome));
    let implied =
        answer.and_then(|answer| Some((answer.time, Evidence::Answer, answer.implies()?)));
    // A call that was deferred and put again is governed by the later answer.
    let waits = |&(time, _, outcome): &(Timestamp, Evidence, Outcome)| {
        outcome == Outcome::Deferred && call.hooks.iter().any(|hook| hook.time > time)
    };
    if let Some((time, evidence, outcome)) = stated.filter(|stated| !waits(stated)).or(implied) {
        (call.ended, call.evidence, call.outcome) = (Some(time), Some(evidence), outcome);
    }

    let told = results.iter().rev().find_map(|(_, result)| result.decided_by);
    let answer = answer.filter(|answer| answer.explains(call.outcome, told));
    call.decided_by = answer.map_or(told, |answer| answer.by);
    if call.outcome == Outcome::NotExecuted {
        let stated = best.and_then(|(_, result)| result.cause);
        let unnamed =
            |cause: &Cause| matches!(cause, Cause::OtherHook | Cause::Person | Cause::Program);
        let ours = answer.map(|answer| answer.cause);
        call.cause = stated.filter(|cause| !unnamed(cause)).or(ours).or(stated);
    }

    let measured =
        || results.iter().filter(|(_, result)| result.outcome.ran()).map(|(_, result)| result);
    call.output = measured().find_map(|result| result.output.clone());
    call.duration_ms = measured().find_map(|result| result.duration_ms);
    call.exit_code = measured().find_map(|result| result.exit_code);
    if call.evidence == Some(Evidence::Task) || call.outcome == Outcome::Background {
        // What was measured was only the launch.
        call.duration_ms = None;
    }
}

/// Ends a deferred call if a prompt came later. Claude Code then drops it, and tells no hook.
pub(crate) fn close_deferred(call: &mut Call, prompts: &[Timestamp]) {
    let deferred = call.ended.filter(|_| call.outcome == Outcome::Deferred);
    if let Some(&prompted) = deferred.and_then(|time| prompts.iter().find(|&&later| later > time)) {
        (call.outcome, call.cause) = (Outcome::NotExecuted, Some(Cause::Cancelled));
        (call.ended, call.evidence, call.decided_by) =
            (Some(prompted), Some(Evidence::Event), None);
    }
}

/// The result that counts most. A tool that is known to have run is never said not to have.
fn best<'a>(results: &[Timed<'a>]) -> Option<Timed<'a>> {
    let known = results.iter().copied().filter(|(_, result)| result.outcome != Outcome::Unknown);
    let (tasks, others): (Vec<_>, Vec<_>) =
        known.partition(|(_, result)| result.evidence == Evidence::Task);
    let best = others.into_iter().max_by_key(|(_, result)| {
        let outcome = result.outcome;
        let rank = (outcome.ran(), outcome == Outcome::Interrupted, outcome != Outcome::Deferred);
        (rank, result.evidence == Evidence::Event, result.is_account())
    })?;
    let ended = tasks.last().copied().filter(|_| best.1.outcome == Outcome::Background);
    Some(ended.unwrap_or(best))
}

/// The hook whose answer won at an event. Of a hook that ran twice, the later run counts.
fn strictest(hooks: &[HookRun], at: fn(&str) -> bool, resumed: bool) -> Option<&HookRun> {
    let runs = || hooks.iter().filter(|hook| at(&hook.event));
    let repeated =
        |run: &HookRun| runs().any(|other| other.name == run.name && other.time > run.time);
    let lapsed =
        |run: &HookRun| run.decision == Some(Decision::Defer) && (resumed || repeated(run));
    let opinions = runs().filter(|run| run.decision.is_some() && !lapsed(run));
    opinions.rev().max_by_key(|run| run.decision)
}

/// The recorded answer that settled whether the call may run.
#[derive(Clone, Copy)]
struct FinalAnswer {
    time: Timestamp,
    decision: Decision,
    /// `None` where Claude Code withdrew the question.
    by: Option<Decider>,
    cause: Cause,
    /// Claude Code knows any hook as "a hook", and any answer to `can_use_tool` as the user's.
    known_as: Option<Decider>,
}

fn final_answer(call: &Call, gate: Option<&HookRun>) -> Option<FinalAnswer> {
    let withdrawn =
        |hook: &&HookRun| record::is_gate(&hook.event) && hook.status == Status::Cancelled;
    let asked = call.permission.as_ref().and_then(|answer| {
        let (by, cause) = (answer.by, answer.cause.unwrap_or(answer.by?.refusal()));
        let time = end(answer.time, answer.elapsed_us);
        Some(FinalAnswer {
            time,
            decision: answer.decision?,
            by,
            cause,
            known_as: Some(Decider::Person),
        })
    });
    let request = strictest(&call.hooks, |event| event == events::PERMISSION_REQUEST, false);
    // Claude Code puts the two questions together, and the first decision wins.
    let later =
        asked.into_iter().chain(request.and_then(FinalAnswer::of)).min_by_key(|answer| answer.time);
    let cancelled = call.hooks.iter().find(withdrawn).map(|hook| FinalAnswer {
        time: end(hook.time, hook.elapsed_us),
        decision: Decision::Deny,
        by: None,
        cause: Cause::Cancelled,
        known_as: None,
    });
    match gate.and_then(FinalAnswer::of) {
        Some(answer) if answer.decision >= Decision::Defer => Some(answer),
        answer => later.or(cancelled).or(answer),
    }
}

impl FinalAnswer {
    fn of(hook: &HookRun) -> Option<Self> {
        let by = match (&hook.approval, &hook.rule) {
            (Some(_), _) => Decider::Person,
            (None, Some(_)) => Decider::Rule,
            (None, None) => Decider::Hook,
        };
        let cause = if hook.status == Status::Answered { by.refusal() } else { Cause::HookFailed };
        let time = end(hook.time, hook.elapsed_us);
        Some(Self {
            time,
            decision: hook.decision?,
            by: Some(by),
            cause,
            known_as: Some(Decider::OtherHook),
        })
    }

    fn implies(self) -> Option<Outcome> {
        match self.decision {
            Decision::Deny => Some(Outcome::NotExecuted),
            Decision::Defer => Some(Outcome::Deferred),
            Decision::Allow | Decision::Ask => None,
        }
    }

    /// Whether this answer fits what happened, and what Claude Code says of who decided.
    fn explains(self, outcome: Outcome, told: Option<Decider>) -> bool {
        let fits = match self.decision {
            Decision::Allow => outcome != Outcome::NotExecuted,
            _ => self.implies() == Some(outcome),
        };
        let user = |told| if told == Decider::Program { Decider::Person } else { told };
        fits && told.is_none_or(|told| Some(user(told)) == self.known_as)
    }
}

fn end(start: Timestamp, elapsed_us: Option<u64>) -> Timestamp {
    start.checked_add(std::time::Duration::from_micros(elapsed_us.unwrap_or(0))).unwrap_or(start)
}
