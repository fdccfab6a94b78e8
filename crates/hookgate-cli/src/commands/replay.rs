//! `hookgate replay`: which past verdicts another policy would change.

use std::collections::hash_map::{Entry as Slot, HashMap};
use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use hookgate::{Decision, Object, Origin, Places, Verdict};
use hookgate_core::policy;
use hookgate_core::policy::{CallEnd, PastCalls, Policy};
use hookgate_core::trail::{Call, Entry, HookRun, Outcome, RuleVerdict};
use jiff::Timestamp;
use serde::Serialize;

use crate::query::filter::Filter;
use crate::query::source::SessionArgs;
use crate::ui::output;
use crate::ui::terminal::plain;
use crate::ui::tone::Tone;
use crate::ui::wording::{self, count};

/// How many characters of a call's subject the report keeps.
const SUBJECT_KEPT: usize = 200;
/// The gate's own rule about masked text, which stands under any policy.
const MASKING_RULE: &str = "mask-secrets";

#[derive(Debug, clap::Args)]
#[command(after_help = "Calls are judged against the files as they are now. Nothing is executed.
Exits with 1 if a verdict would change.

Example:
  hookgate replay --policy stricter.toml --since '7 days'")]
pub(crate) struct Args {
    /// The policy to try, in place of the project's; your own user policy still applies
    #[arg(long, value_name = "FILE")]
    policy: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scope: SessionArgs,
    #[command(flatten)]
    filter: Filter,
}

#[derive(Default, Serialize)]
struct Report {
    /// How many calls were judged again.
    judged: u64,
    changed: Vec<Case<Change>>,
    /// What would change further if the rules in observe mode were enforced.
    observed: Vec<Case<Change>>,
    unjudged: Vec<Case<Obstacle>>,
    unused_rules: Vec<String>,
    /// How many calls never reached the gate, and so have no verdict.
    ungated: u64,
    /// How many prompts a policy judged. Their text is not kept.
    prompts: u64,
    #[serde(skip)]
    matched: HashSet<String>,
}

#[derive(Serialize)]
struct Case<T> {
    time: Timestamp,
    session_id: String,
    tool_use_id: String,
    tool: String,
    subject: String,
    #[serde(flatten)]
    found: T,
}

#[derive(Serialize)]
struct Change {
    before: Option<Decision>,
    after: Option<Decision>,
    /// The rule that decides now or, if none does, the one that did.
    rule: Option<String>,
}

#[derive(Serialize)]
struct Obstacle {
    because: String,
}

pub(super) fn run(args: &Args, places: &Places) -> Result<ExitCode> {
    let file = std::path::absolute(&args.policy)?;
    let load = |project: &Path| Policy::discover(&places.starting_in(project), Some(&file));
    let own = Policy::discover(places, Some(&args.policy))?;
    let mut policies = HashMap::from([(places.project(), own.clone())]);
    let source = args.scope.open(places)?.filtered(&args.filter, places)?;
    let mut report = Report::default();
    for session in &source.sessions {
        let project = session.project().unwrap_or(places.project());
        let policy = match policies.entry(project) {
            Slot::Occupied(known) => known.into_mut(),
            Slot::Vacant(slot) => slot.insert(load(project)?),
        };
        // The calls that a filter leaves out are still the past of those that it wants.
        let mut past = PastCalls::stated();
        let history = source.read(session)?;
        for entry in history.entries()? {
            let entry = entry?;
            let is_wanted = source.wants(history.session(), &entry);
            let Entry::Call(call) = &entry else {
                report.prompts += u64::from(is_wanted && entry.hooks().iter().any(has_policy));
                continue;
            };
            if is_wanted {
                report.add(call, policy, &past)?;
            }
            if policy.remembers() {
                remember(call, policy, &mut past)?;
            }
        }
    }
    source.finish();
    if source.sessions.is_empty() {
        output::note(&format!("there are no calls {}", source.looked));
    }
    let unused = own.rule_ids().filter(|&id| !report.matched.contains(id));
    report.unused_rules = BTreeSet::from_iter(unused.map(String::from)).into_iter().collect();
    output::finding(!report.changed.is_empty(), |out| {
        if args.json { output::json(out, &report) } else { report.write(out) }
    })
}

impl Report {
    fn add(&mut self, call: &Call, policy: &Policy, past: &PastCalls) -> Result<()> {
        if !call.gated {
            self.ungated += 1;
            return Ok(());
        }
        if let Some(because) = obstacle(call, policy) {
            self.unjudged.push(Case::new(call, Obstacle { because }));
            return Ok(());
        }
        let (input, cwd) = (Object::new(&call.input)?, call.cwd.as_deref().unwrap_or("."));
        let again = policy::Call::new(&call.tool, &input, cwd.as_ref());
        let again = again.of_agent(call.identity.agent.as_deref());
        let again = again.agent_type(call.agent_type.as_deref()).after(Some(past));
        let judgement = match policy.judge_recorded(&again, call.identity.branch.as_deref()) {
            Ok(judgement) => judgement,
            Err(unrecorded) => {
                self.unjudged.push(Case::new(call, Obstacle { because: unrecorded.to_string() }));
                return Ok(());
            }
        };
        self.judged += 1;
        self.matched.extend(judgement.verdicts().iter().map(|verdict| verdict.rule.clone()));

        let (by_policy, by_others) = recorded(call);
        let before = by_policy.and_then(|verdict| verdict.decision).max(by_others);
        let after = judgement.decision().max(by_others);
        if before != after {
            let now = Verdict::deciding(judgement.verdicts()).map(|verdict| verdict.rule.clone());
            let rule = now.or(by_policy.map(|verdict| verdict.rule.to_string()));
            self.changed.push(Case::new(call, Change { before, after, rule }));
        }
        let observing = judgement.verdicts().iter().max_by_key(|verdict| verdict.observed);
        if let Some(verdict) = observing.filter(|verdict| verdict.observed > after) {
            let (before, after, rule) = (after, verdict.observed, Some(verdict.rule.clone()));
            self.observed.push(Case::new(call, Change { before, after, rule }));
        }
        Ok(())
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let shown = |decision| Tone::of_decision(decision).paint(&wording::decision(decision));
        let change = |case: &Case<Change>| {
            let Change { before, after, rule } = &case.found;
            let rule = plain(rule.as_deref().unwrap_or_default());
            case.lines(&format!("{} -> {}, by rule {rule}", shown(*before), shown(*after)))
        };
        section("Would change", self.changed.iter().map(change), out)?;
        section("Only observed", self.observed.iter().map(change), out)?;
        let unjudged = self.unjudged.iter().map(|case| case.lines(&plain(&case.found.because)));
        section("Cannot be judged again", unjudged, out)?;
        section(
            if self.unjudged.is_empty() {
                "Rules that never matched"
            } else {
                "Rules that never matched, of the calls that were judged"
            },
            self.unused_rules.iter().map(|id| plain(id).into()),
            out,
        )?;

        write!(
            out,
            "{} judged again: {} would change.",
            count(self.judged, "call"),
            self.changed.len()
        )?;
        let left_out = [
            (self.unjudged.len() as u64, "call", "of which not enough is recorded"),
            (self.ungated, "call", "that never reached the gate"),
            (self.prompts, "prompt", "whose text is not kept"),
        ];
        let left_out = left_out.iter().filter(|(number, ..)| *number > 0);
        let parts = left_out.map(|(number, thing, why)| format!("{} {why}", count(*number, thing)));
        match parts.collect::<Vec<_>>().join(", ") {
            parts if parts.is_empty() => writeln!(out),
            parts => writeln!(out, "\nLeft out: {parts}."),
        }
    }
}

impl<T> Case<T> {
    fn new(call: &Call, found: T) -> Self {
        Self {
            time: call.time,
            session_id: call.session_id.to_string(),
            tool_use_id: call.tool_use_id.to_string(),
            tool: call.tool.to_string(),
            subject: format!("{:.SUBJECT_KEPT$}", wording::subject(call)),
            found,
        }
    }

    fn lines(&self, found: &str) -> String {
        let call = format!("{}  {}", self.tool, self.subject);
        format!("{}  {}\n    {found}", Tone::Quiet.paint(&self.tool_use_id), plain(&call))
    }
}

fn section(
    title: &str,
    items: impl ExactSizeIterator<Item = String>,
    out: &mut dyn Write,
) -> io::Result<()> {
    if items.len() == 0 {
        return Ok(());
    }
    writeln!(out, "{}", Tone::Strong.paint(title))?;
    items.into_iter().try_for_each(|item| writeln!(out, "  {item}"))?;
    writeln!(out)
}

/// Adds `call` to `past` as it really ended, whatever `policy` would have said to it.
fn remember(call: &Call, policy: &Policy, past: &mut PastCalls) -> Result<()> {
    let end = match call.outcome {
        Outcome::NotExecuted | Outcome::Deferred => return Ok(()),
        Outcome::Succeeded if call.ran_as_judged != Some(false) => CallEnd::Succeeded,
        _ => CallEnd::Failed,
    };
    let (input, cwd) = (Object::new(&call.input)?, call.cwd.as_deref().unwrap_or("."));
    let made = policy::Call::new(&call.tool, &input, cwd.as_ref());
    let made = made.of_agent(call.identity.agent.as_deref()).agent_type(call.agent_type.as_deref());
    let has_changed_files = call.changes.as_ref().map(|changes| changes.paths().next().is_some());
    policy.remember_recorded(past, &made, call.identity.branch.as_deref(), end, has_changed_files);
    Ok(())
}

/// Why the input that `policy` would look at is not known.
fn obstacle(call: &Call, policy: &Policy) -> Option<String> {
    let matters = |field: &str| field == wording::REST || policy.depends_on(&call.tool, field);
    let altered = call.altered.iter().find(|(field, _)| matters(field));
    let judging = call.hooks.iter().filter(|hook| has_policy(hook));
    let rewritten = judging.flat_map(|hook| &hook.rewrote).find(|field| matters(field));
    let rewritten = rewritten.map(|field| format!("`{field}` was rewritten before it was judged."));
    altered.map(|(field, how)| wording::altered(field, *how)).or(rewritten)
}

fn has_policy(hook: &HookRun) -> bool {
    hook.policy.is_some()
}

/// The strictest verdict of the policy that was in force, and the strictest decision of all else
/// at the gate, which would stand under any policy.
fn recorded(call: &Call) -> (Option<&RuleVerdict>, Option<Decision>) {
    let of_code = |verdict: &RuleVerdict| match (verdict.origin, &verdict.file) {
        (Some(origin), _) => origin != Origin::Policy,
        // An older record does not say. Only masking's own verdicts have no file.
        (None, file) => {
            file.as_ref().map_or(verdict.rule == MASKING_RULE, |file| file.ends_with(".rs"))
        }
    };
    let at_gate = call.hooks.iter().filter(|hook| hook.is_at_gate());
    let (judging, others): (Vec<_>, Vec<_>) = at_gate.partition(|hook| has_policy(hook));
    // A deferred call is judged again when it is resumed, and the last judgement counts.
    let verdicts = || judging.last().into_iter().flat_map(|hook| &hook.verdicts);
    let by_code = verdicts().filter(|verdict| of_code(verdict)).map(|verdict| verdict.decision);
    let by_others = by_code.chain(others.iter().map(|hook| hook.decision)).max().flatten();
    (verdicts().find(|verdict| !of_code(verdict)), by_others)
}
