//! `hookgate policy`: which rules are in force, and whose are they?

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use hookgate::{Places, Source};
use hookgate_core::policy;
use hookgate_core::policy::{Policy, READY_MADE, RuleInfo, Status};
use serde_json::{Value, json};

use super::check::ensure_sound;
use crate::ui::terminal::plain;
use crate::ui::{columns, output};

/// List every rule in force, with its origin and what overrides it
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  hookgate policy
  hookgate policy --schema > hookgate.schema.json")]
pub(crate) struct Args {
    /// Use this policy in place of the project's
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Print the JSON Schema of a policy file instead, for editors
    #[arg(long, conflicts_with_all = ["policy", "json"])]
    schema: bool,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitCode> {
    if args.schema {
        return output::finding(false, |out| writeln!(out, "{:#}", policy::schema()));
    }
    let policy = Policy::discover(&Places::from_env()?, args.policy.as_deref())?;
    let code = output::finding(false, |out| {
        if args.json { output::json(out, &as_json(&policy)) } else { list(out, &policy) }
    })?;
    ensure_sound(&policy).map(|()| code)
}

fn switches(policy: &Policy) -> [(&'static str, bool); 4] {
    [
        ("mask_secrets", policy.masks()),
        ("confine", policy.confines()),
        ("sandbox", policy.sandboxes()),
        ("undo", policy.keeps_undo_points()),
    ]
}

fn cannot_tell(policy: &Policy) -> String {
    policy.cannot_tell().map_or("pass".into(), |decision| decision.to_string())
}

fn list(out: &mut dyn Write, policy: &Policy) -> io::Result<()> {
    columns::write(out, ["RULE", "DECISION", "ORIGIN", "SOURCE"], policy.rules().iter().map(row))?;
    writeln!(out, "\ncannot_tell = \"{}\"", cannot_tell(policy))?;
    for (key, is_on) in switches(policy) {
        writeln!(out, "{key} = {is_on}")?;
    }
    writeln!(out, "undo_budget = \"{}\"", bytesize::ByteSize(policy.undo_budget()))?;
    let names: Vec<_> = policy.not_secret().collect();
    if !names.is_empty() {
        writeln!(out, "not_secret = {names:?}")?;
    }
    for tool in policy.described_tools() {
        writeln!(out, "[tool.{tool:?}]")?;
    }
    writeln!(out, "\nReady-made rules, for `include`:")?;
    for set in READY_MADE {
        let state = if policy.sources().includes(set) { "included" } else { "off" };
        writeln!(out, "  {} ({state}): {}", set.name, set.purpose())?;
    }
    notes(policy).iter().try_for_each(|note| writeln!(out, "\n{}", plain(note)))
}

/// A sentence for each thing in the policy that does not count, or not everywhere.
fn notes(policy: &Policy) -> Vec<String> {
    let mut notes = policy.notes().to_vec();
    if policy.sandboxes() {
        notes.extend(policy.host_limits().gaps);
    }
    notes
}

fn row(rule: &RuleInfo) -> [String; 4] {
    let decision = match rule.status {
        Status::Enforced => rule.decision.to_string(),
        Status::Off => rule.status.to_string(),
        status => format!("{} ({status})", rule.decision),
    };
    let written = rule.source.as_ref().map_or("always in force".into(), Source::to_string);
    let overrides = rule.overridden_by.iter().map(|source| format!(", overridden by {source}"));
    let source = [written].into_iter().chain(overrides).collect::<String>();
    [rule.id.clone(), decision, rule.authority.to_string(), source]
}

fn as_json(policy: &Policy) -> Value {
    let place = |source: &Source| json!({"file": source.file, "line": source.line});
    let rules = policy.rules().into_iter().map(|rule| {
        json!({
            "rule": rule.id,
            "decision": rule.decision,
            "status": rule.status,
            "origin": rule.authority,
            "file": rule.source.as_ref().map(|source| &source.file),
            "line": rule.source.as_ref().map(|source| source.line),
            "overridden_by": Vec::from_iter(rule.overridden_by.iter().map(place)),
            "reason": rule.reason,
        })
    });
    let ready_made = READY_MADE.iter().map(|set| {
        json!({"name": set.name, "purpose": set.purpose(), "included": policy.sources().includes(set)})
    });
    let mut report = json!({
        "ready_made": Vec::from_iter(ready_made),
        "rules": Vec::from_iter(rules),
        "cannot_tell": cannot_tell(policy),
        "not_secret": Vec::from_iter(policy.not_secret()),
        "tools": policy.described_tools(),
        "notes": notes(policy),
    });
    for (key, is_on) in switches(policy) {
        report[key] = is_on.into();
    }
    report
}
