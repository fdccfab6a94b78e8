//! The rules of a policy, described for people.

use std::fmt;

use hookgate_sdk::{Decision, Source};
use serde::Serialize;

use super::Authority;
use super::rule::{Line, Rule};
use super::rulebook::Rulebook;

/// One rule of a policy, and where it comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RuleInfo {
    /// Its id.
    pub id: String,
    /// What a call that it matches gets.
    pub decision: Decision,
    /// Whether it counts.
    pub status: Status,
    /// Whose rule it is.
    pub authority: Authority,
    /// Where it is written.
    pub source: Option<Source>,
    /// The overrides that amend it, and the rules that replace it.
    pub overridden_by: Vec<Source>,
    /// What the model is told to do instead.
    pub reason: Option<String>,
}

/// Whether a rule counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// It decides.
    Enforced,
    /// It only records what it would have decided.
    Observed,
    /// It was switched off or replaced.
    Off,
    /// It is an `allow` rule of the project.
    Ignored,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Enforced => "enforced",
            Self::Observed => "observed",
            Self::Off => "off",
            Self::Ignored => "ignored",
        })
    }
}

/// Every rule of `book`, in order of authority.
pub(super) fn list(book: &Rulebook) -> Vec<RuleInfo> {
    let in_force = book.all().map(|rule| {
        describe(rule, if rule.observes { Status::Observed } else { Status::Enforced })
    });
    let off = book.assembly.dropped.iter().map(|rule| describe(rule, Status::Off));
    let ignored = book.assembly.ignored.iter().map(|rule| describe(rule, Status::Ignored));
    let mut rules = Vec::new();
    // A file that is included twice has its rules twice.
    for rule in in_force.chain(off).chain(ignored) {
        if !rules.contains(&rule) {
            rules.push(rule);
        }
    }
    rules.sort_by_key(|rule| rule.authority);
    rules
}

fn describe(rule: &Rule, status: Status) -> RuleInfo {
    let provenance = &rule.provenance;
    RuleInfo {
        id: rule.id.clone(),
        decision: rule.decision,
        status,
        authority: provenance.authority,
        source: provenance.line.as_ref().map(Line::source),
        overridden_by: provenance.overrides.iter().map(|(_, line)| line.source()).collect(),
        reason: rule.reason.clone(),
    }
}
