//! What the chosen sessions come to. It serializes as `hookgate summary --json` prints it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use hookgate::Decision;
use hookgate_core::trail::{
    Call, Changes, EffectKind, Entry, Fault, Head, History, HookRun, Identity, Mask, Outcome, Text,
};
use hookgate_core::undo::ChangeKind;
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::query::gaps::Gaps;
use crate::query::tally::Tally;
use crate::ui::{clock, wording};

/// How many characters of a command are kept.
const COMMAND_KEPT: usize = 200;

#[derive(Default, Serialize)]
pub(super) struct Report {
    /// The options that leave something out.
    pub(super) filters: Vec<String>,
    #[serde(flatten)]
    pub(super) tally: Tally,
    /// The sum of each session's time from its first entry to its last.
    pub(super) duration_ms: u128,
    /// The sum over the sessions whose cost is known.
    pub(super) cost_usd: Option<f64>,
    pub(super) sessions: Vec<Covered>,
    #[serde(serialize_with = "values")]
    pub(super) files_changed: BTreeMap<Text, Changed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) damage: Vec<Damaging>,
    pub(super) failed_commands: Vec<Failed>,
    /// How many calls each rule refused or, where it was no rule, each other cause.
    pub(super) refusals: BTreeMap<String, u64>,
    pub(super) asks: BTreeMap<String, u64>,
    /// How many calls each rule in observe mode matched.
    pub(super) observed: BTreeMap<String, u64>,
    pub(super) secrets: BTreeSet<Mask>,
    pub(super) faults: Vec<Slipped>,
    #[serde(flatten)]
    pub(super) gaps: Gaps,
}

#[derive(Serialize)]
pub(super) struct Covered {
    pub(super) session_id: String,
    project: Option<String>,
    pub(super) started: Timestamp,
    ended: Timestamp,
    head: Option<Head>,
    pub(super) intact: bool,
    #[serde(flatten)]
    pub(super) identity: Identity,
}

#[derive(Serialize)]
pub(super) struct Changed {
    pub(super) path: Text,
    /// What was done to it last.
    pub(super) change: EffectKind,
    pub(super) recursive: bool,
}

#[derive(Serialize)]
pub(super) struct Failed {
    tool_use_id: Text,
    pub(super) command: String,
    pub(super) exit_code: Option<i64>,
}

/// A call that destroyed something that the user would miss.
#[derive(Serialize)]
pub(super) struct Damaging {
    pub(super) tool_use_id: Text,
    pub(super) command: String,
}

/// A call that got past the gate.
#[derive(Serialize)]
pub(super) struct Slipped {
    pub(super) tool_use_id: Text,
    pub(super) fault: Fault,
}

impl Report {
    pub(super) fn new(filters: Vec<String>) -> Self {
        Self { filters, ..Self::default() }
    }

    pub(super) fn add(
        &mut self,
        history: &History,
        entries: impl Iterator<Item = Result<Entry>>,
    ) -> Result<()> {
        let mut span = None;
        for entry in entries {
            let entry = entry?;
            let (start, end) = (entry.time(), clock::end(&entry));
            let (first, last) = span.unwrap_or((start, end));
            span = Some((start.min(first), end.max(last)));
            entry.into_call().inspect(|call| self.add_call(call));
        }
        let (session, identity) = (history.session(), history.identity());
        // An alteration may be the very reason why nothing is left to show.
        let altered = (!history.is_intact()).then(|| (session.started(), session.started()));
        let Some((started, ended)) = span.or(altered) else { return Ok(()) };
        self.duration_ms += clock::between(started, ended).as_millis();
        self.cost_usd = self.cost_usd.into_iter().chain(identity.cost_usd).reduce(|a, b| a + b);
        self.sessions.push(Covered {
            session_id: session.id().into(),
            project: session.project().map(|project| project.display().to_string()),
            started,
            ended,
            head: history.head(),
            intact: history.is_intact(),
            identity: identity.clone(),
        });
        Ok(())
    }

    fn add_call(&mut self, call: &Call) {
        self.tally.add(call);
        self.gaps.add(call);
        let tool_use_id = || call.tool_use_id.clone();
        self.faults.extend(call.fault().map(|fault| Slipped { tool_use_id: tool_use_id(), fault }));
        self.secrets.extend(call.hooks.iter().flat_map(|hook| &hook.masks).cloned());
        self.count_rules(call);
        let is_command = call.input.contains_key("command");
        if is_command && call.outcome == Outcome::Failed {
            let command = shortened(call);
            self.failed_commands.push(Failed {
                tool_use_id: tool_use_id(),
                command,
                exit_code: call.exit_code,
            });
        }
        // A command that fails may have done part of its work. A file tool has not.
        if call.outcome.ran() && (is_command || call.outcome != Outcome::Failed) {
            self.add_changes(call);
        }
        if let Some(changes) = &call.changes {
            self.add_seen_changes(changes);
            if changes.damage {
                self.damage.push(Damaging { tool_use_id: tool_use_id(), command: shortened(call) });
            }
        }
    }

    fn count_rules(&mut self, call: &Call) {
        let count =
            |counts: &mut BTreeMap<String, u64>, name| *counts.entry(name).or_default() += 1;
        if call.is_refused() {
            let rule = call.rule.as_ref().filter(|_| call.decision > Some(Decision::Allow));
            count(&mut self.refusals, rule.map_or_else(|| wording::by(call), Text::to_string));
        }
        // A call that was parked and then approved ends with another decision.
        let asks = |hook: &&HookRun| matches!(hook.decision, Some(Decision::Ask | Decision::Defer));
        if let Some(hook) = call.hooks.iter().find(asks) {
            count(&mut self.asks, hook.rule.as_ref().unwrap_or(&hook.name).to_string());
        }
        let verdicts = call.hooks.iter().flat_map(|hook| &hook.verdicts);
        let observing = verdicts.filter(|verdict| verdict.observed.is_some());
        for rule in BTreeSet::from_iter(observing.map(|verdict| &verdict.rule)) {
            count(&mut self.observed, rule.to_string());
        }
    }

    fn add_changes(&mut self, call: &Call) {
        for effect in call.effects.iter().flatten() {
            let changes = matches!(effect.kind, EffectKind::Write | EffectKind::Delete);
            if changes && !Path::new(&*effect.target).starts_with("/dev") {
                let (path, change, recursive) =
                    (effect.target.clone(), effect.kind, effect.recursive);
                self.files_changed.insert(path.clone(), Changed { path, change, recursive });
            }
        }
    }

    /// What was seen outranks what the call said.
    fn add_seen_changes(&mut self, changes: &Changes) {
        for file in &changes.files {
            let is_deleted = file.change == ChangeKind::Deleted;
            let change = if is_deleted { EffectKind::Delete } else { EffectKind::Write };
            let path = file.path.clone();
            self.files_changed.insert(path.clone(), Changed { path, change, recursive: false });
        }
        if let Some(more) = &changes.more {
            let (path, change) = (more.beneath.clone(), EffectKind::Write);
            self.files_changed.insert(path.clone(), Changed { path, change, recursive: true });
        }
    }
}

fn shortened(call: &Call) -> String {
    console::truncate_str(&wording::subject(call), COMMAND_KEPT, "…").into()
}

fn values<S: Serializer>(
    files: &BTreeMap<Text, Changed>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(files.values())
}
