//! One entry's story: what it was about, and what happened to it in order.

use std::time::Duration;

use hookgate::Decision;
use hookgate_core::trail::{
    Alteration, Approval, Call, Cause, Decider, Entry, Evidence, HookRun, Outcome, Permission,
    RuleVerdict, Status, Text,
};
use jiff::Timestamp;

use super::tone::Tone;
use super::{clock, wording};

pub(crate) struct Story {
    /// Who made it, when and where.
    pub(crate) facts: Vec<(String, String)>,
    /// A call's input, or an event's fields.
    pub(crate) input: Vec<(String, String)>,
    /// The input that ran, if it was another.
    pub(crate) ran_input: Vec<(String, String)>,
    /// What the call would do.
    pub(crate) effects: Vec<(String, String)>,
    /// What it was seen to do to the files.
    pub(crate) changes: Vec<(String, String)>,
    pub(crate) steps: Vec<Step>,
}

pub(crate) struct Step {
    time: Timestamp,
    /// How long after the first step it began.
    pub(crate) offset: String,
    pub(crate) actor: String,
    pub(crate) tone: Tone,
    pub(crate) result: String,
    pub(crate) notes: Vec<String>,
}

impl Story {
    pub(crate) fn of(entry: &Entry) -> Self {
        let agent = match (entry.agent_id(), entry.agent_type()) {
            (Some(id), Some(kind)) => format!("{kind} {id}"),
            (id, _) => id.unwrap_or("main").into(),
        };
        let mut story = Self {
            facts: vec![("time".into(), clock::full(entry.time())), ("agent".into(), agent)],
            input: Vec::new(),
            ran_input: Vec::new(),
            effects: Vec::new(),
            changes: Vec::new(),
            steps: entry.hooks().iter().map(hook).collect(),
        };
        match entry {
            Entry::Call(call) => story.add_call(call),
            Entry::Event(event) => story.input = wording::details(event),
        }
        story.steps.sort_by_key(|step| step.time);
        for step in &mut story.steps {
            step.offset = format!("+{}", clock::brief(clock::between(entry.time(), step.time)));
        }
        story
    }

    fn add_call(&mut self, call: &Call) {
        let facts = [
            ("id", Some(&call.tool_use_id)),
            ("session", Some(&call.session_id)),
            ("directory", call.cwd.as_ref()),
            ("mode", call.permission_mode.as_ref()),
        ];
        let known = facts.iter().filter_map(|&(name, text)| Some((name.into(), text?.to_string())));
        self.facts.extend(known);
        self.changes = call.changes.iter().flat_map(wording::changes).collect();
        self.effects = call.effects.iter().flatten().map(wording::effect).collect();
        self.input = wording::fields(&call.input);
        self.ran_input = call.ran_input.iter().flat_map(wording::fields).collect();

        let altered = call.altered.iter().filter(|(_, how)| **how != Alteration::Digested);
        let mut notes: Vec<_> = altered.map(|(key, how)| wording::altered(key, *how)).collect();
        if !call.gated {
            notes.push("It never reached the gate.".into());
        }
        let attempt = Step::new(call.time, "Model", Tone::Plain, format!("called {}", call.tool));
        self.steps.insert(0, Step { notes, ..attempt });
        self.steps.extend(call.permission.as_ref().map(permission));
        let last = self.steps.iter().map(|step| step.time).max().unwrap_or(call.time);
        self.steps.push(outcome(call, last));
    }
}

impl Step {
    fn new(time: Timestamp, actor: &str, tone: Tone, result: String) -> Self {
        Self { time, offset: String::new(), actor: actor.into(), tone, result, notes: Vec::new() }
    }
}

fn hook(run: &HookRun) -> Step {
    let matcher = run.matcher.as_ref().map(|matcher| format!(" on `{matcher}`"));
    let actor = format!("{} hook {}{}", run.event, run.name, matcher.unwrap_or_default());
    let result = answer(run.status, wording::decision(run.decision), run.elapsed_us);
    let mut notes: Vec<_> = run.verdicts.iter().map(verdict).collect();
    if run.verdicts_omitted > 0 {
        notes.push(format!("and {}", wording::count(run.verdicts_omitted, "more verdict")));
    }
    let given =
        |reason: &&Text| run.verdicts.iter().all(|verdict| verdict.reason.as_ref() != Some(reason));
    notes.extend(run.reason.as_ref().filter(given).map(|reason| format!("Reason: {reason}")));
    notes.extend(run.error.as_ref().map(|error| format!("Error: {error}")));
    notes.extend(rewrote(&run.rewrote));
    notes.extend(
        (run.masked > 0).then(|| format!("Masked {}.", wording::count(run.masked, "secret"))),
    );
    notes.extend(run.masks.iter().map(|mask| format!("  {} from {}", mask.name, mask.origin)));
    notes.extend(approval(run.approval.as_ref(), run.decision));
    if run.stopped {
        notes.push("Ended the turn.".into());
    }
    notes.extend(run.policy.as_ref().map(|hash| format!("Policy {hash:.12}")));
    Step { notes, ..Step::new(run.time, &actor, Tone::of_decision(run.decision), result) }
}

fn verdict(verdict: &RuleVerdict) -> String {
    let place =
        verdict.file.as_ref().zip(verdict.line).map(|(file, line)| format!(" ({file}:{line})"));
    let reason = verdict.reason.as_ref().map(|reason| format!("\n{reason}"));
    let (place, reason) = (place.unwrap_or_default(), reason.unwrap_or_default());
    let decision = match verdict.observed {
        Some(observed) => format!("observed only, and would {observed}"),
        None => wording::decision(verdict.decision),
    };
    format!("Rule {}{place}: {decision}{reason}", verdict.rule)
}

fn approval(approval: Option<&Approval<Text>>, decision: Option<Decision>) -> Option<String> {
    let done = if decision == Some(Decision::Deny) { "Rejected" } else { "Approved" };
    let Approval { by, time, stated_by, reason } = approval?;
    let who = match stated_by {
        Some(name) => format!("{name}, as stated by {by},"),
        None => by.to_string(),
    };
    let why = reason.as_ref().map(|reason| format!(" Their reason: {reason}"));
    Some(format!("{done} by {who} at {}.{}", clock::full(*time), why.unwrap_or_default()))
}

fn permission(asked: &Permission) -> Step {
    let by = match (&asked.rule, asked.cause, asked.by) {
        (Some(rule), ..) => format!(" by rule {rule}"),
        (_, Some(cause), _) => format!(" with {}", wording::words(cause)),
        (.., by) => by.map(|by| format!(" by a {by}")).unwrap_or_default(),
    };
    let result = answer(asked.status, wording::decision(asked.decision) + &by, asked.elapsed_us);
    let mut notes = Vec::from_iter(asked.reason.as_ref().map(|reason| format!("Reason: {reason}")));
    notes.extend(approval(asked.approval.as_ref(), asked.decision));
    notes.extend(rewrote(&asked.rewrote));
    if asked.judged_again {
        notes.push("The rules judged the new input too.".into());
    }
    Step {
        notes,
        ..Step::new(asked.time, "can_use_tool", Tone::of_decision(asked.decision), result)
    }
}

fn answer(status: Status, decision: String, elapsed_us: Option<u64>) -> String {
    let took = clock::brief(Duration::from_micros(elapsed_us.unwrap_or(0)));
    match status {
        Status::Answered => format!("{decision}, in {took}"),
        Status::Started => "no answer is recorded".into(),
        Status::Cancelled => format!("cancelled after {took}"),
        _ => format!("{} after {took}, so {decision}", wording::words(status)),
    }
}

fn rewrote(fields: &[Text]) -> Option<String> {
    let names: Vec<_> = fields.iter().map(|field| format!("`{field}`")).collect();
    (!names.is_empty()).then(|| format!("Rewrote {}.", names.join(", ")))
}

fn outcome(call: &Call, last: Timestamp) -> Step {
    let mut result = wording::words(call.outcome);
    result.extend(call.exit_code.map(|code| format!(" with exit code {code}")));
    let ran_for = call.duration_ms.map(|millis| clock::brief(Duration::from_millis(millis)));
    result.extend(ran_for.map(|duration| format!(", after running for {duration}")));
    let judged = call.ran_as_judged.map(|same| {
        if same {
            "The input that ran is the input that was judged.".into()
        } else {
            "The input that ran is NOT the input that was judged.".into()
        }
    });
    let output = call.output.as_ref().map(|output| format!("Output {}", wording::digest(output)));
    let evidence = call.evidence.map(|evidence| format!("Known from {}.", source(evidence)));
    let notes = [explanation(call), judged, output, evidence].into_iter().flatten().collect();
    let time = call.ended.unwrap_or(last);
    Step { notes, ..Step::new(time, "Outcome", Tone::of_outcome(call.outcome), result) }
}

/// Why the call was let through, or why not.
fn explanation(call: &Call) -> Option<String> {
    let who = call.decided_by.map(|by| match (by, &call.rule) {
        (Decider::Rule, Some(rule)) => format!("Rule {rule}"),
        (Decider::OtherHook, _) => "A hook that the trail does not see".into(),
        (Decider::ClaudeCode, _) => "Claude Code's own rules or mode".into(),
        (by, _) => format!("A {by}"),
    });
    Some(match (call.outcome, call.cause) {
        (_, Some(Cause::NobodyToAsk)) => "It needed approval, and there was nobody to ask.".into(),
        (_, Some(Cause::HookFailed)) => "A hook failed, or gave no answer in time.".into(),
        (_, Some(Cause::InvalidInput)) => "The tool refused its input.".into(),
        (_, Some(Cause::UnknownTool)) => "There is no such tool, or it is switched off.".into(),
        (_, Some(Cause::Cancelled)) => "The turn was stopped before the tool started.".into(),
        (Outcome::Unknown, _) => "Nothing shows whether it ran.".into(),
        (Outcome::NotExecuted, _) => {
            format!("{} refused it.", who.or_else(|| call.cause.map(wording::words))?)
        }
        (Outcome::Deferred, _) => format!("{} deferred it.", who?),
        _ => format!("{} let it run.", who?),
    })
}

fn source(evidence: Evidence) -> String {
    match evidence {
        Evidence::Answer => "the recorded answer alone".into(),
        Evidence::Batch => "what the model was told".into(),
        Evidence::Transcript => "Claude Code's transcript".into(),
        Evidence::Stream => "the message stream".into(),
        Evidence::Event => "the agent's hook event".into(),
        Evidence::Task => "the notice of the task's end".into(),
        other => other.to_string(),
    }
}
