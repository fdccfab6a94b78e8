//! The conditions under which a rule applies.

use std::fmt;

use glob::Pattern;
use hookgate_effects::Effect;

use super::circumstances::{Circumstances, Doubt};
use super::pattern::Role;
use crate::agent::claude::tools;

#[derive(Clone, Debug, Default)]
pub(super) struct Conditions {
    /// All must hold. `tool`, `input` and `agent_type` are among them.
    pub(super) when: Vec<Condition>,
    pub(super) unless: Vec<Condition>,
}

#[derive(Clone, Debug)]
pub(super) struct Condition {
    pub(super) fact: Fact,
    pub(super) patterns: Vec<Pattern>,
    /// What it does to a call that the condition holds.
    pub(super) role: Role,
}

/// Something about a call that a condition looks at.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Fact {
    Tool,
    /// The kind of subagent, of which the main agent has none.
    Subagent,
    /// The kind of subagent, or `main`.
    Agent,
    /// A field of the input, by its dotted key.
    Input(String),
    Env(String),
    Branch,
}

impl fmt::Display for Fact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool => formatter.write_str("tool"),
            Self::Subagent | Self::Agent => formatter.write_str("agent_type"),
            Self::Input(key) => write!(formatter, "input.{key}"),
            Self::Env(name) => write!(formatter, "env.{name}"),
            Self::Branch => formatter.write_str("branch"),
        }
    }
}

/// Yes, no, or why neither can be said.
pub(super) type Truth = Result<bool, Doubt>;

impl Conditions {
    pub(super) fn is_empty(&self) -> bool {
        self.when.is_empty() && self.unless.is_empty()
    }

    /// Whether they hold for a rule with this role.
    pub(super) fn hold(
        &self,
        role: Role,
        circumstances: &Circumstances<'_>,
        effect: Option<&Effect>,
    ) -> Truth {
        let varies = |condition: &Condition| matches!(condition.fact, Fact::Env(_) | Fact::Branch);
        let programs = match effect {
            _ if !self.when.iter().chain(&self.unless).any(varies) => vec![None],
            Some(Effect::Run(run)) => vec![Some(run)],
            // Which of the call's programs has the effect is not known.
            _ => circumstances.programs(),
        };
        let truths = programs.into_iter().map(|run| {
            let test = |condition: &Condition| {
                let values = circumstances.values(&condition.fact, run, effect)?;
                Ok(condition.fits(&values))
            };
            let excused = match role {
                _ if self.unless.is_empty() => Ok(false),
                Role::Restricts => all(self.unless.iter().map(test)),
                // A value that is missing could be the one that the rule must not allow.
                Role::Excuses => all(self.unless.iter().map(|condition| {
                    let values = circumstances.values(&condition.fact, run, effect)?;
                    Ok(values.is_empty() || condition.fits(&values))
                })),
            };
            all(self.when.iter().map(test).chain([not(excused)]))
        });
        if role == Role::Restricts { not(all(truths.map(not))) } else { all(truths) }
    }

    /// Whether a condition looks at the top-level `field` of a call of `tool`.
    pub(super) fn test_field(&self, tool: &str, field: &str) -> bool {
        let names = tools::names(tool);
        let reads = |key: &str| key == field || key.split('.').next() == Some(field);
        self.when.iter().all(|condition| condition.fact != Fact::Tool || condition.fits(&names))
            && (self.when.iter().chain(&self.unless))
                .any(|condition| matches!(&condition.fact, Fact::Input(key) if reads(key)))
    }
}

impl Condition {
    /// One value is enough to restrict a call, and it takes all to excuse one.
    fn fits(&self, values: &[String]) -> bool {
        let fits = |value: &String| {
            self.patterns.iter().any(|pattern| self.role.case().fits(pattern, value))
        };
        let needs_all = self.role == Role::Excuses && self.fact != Fact::Tool;
        values.iter().any(fits) && (!needs_all || values.iter().all(fits))
    }
}

fn not(truth: Truth) -> Truth {
    truth.map(|holds| !holds)
}

/// No if any is, whatever the doubts about the others.
fn all(truths: impl Iterator<Item = Truth>) -> Truth {
    let mut outcome = Ok(true);
    for truth in truths {
        match truth {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(_) => outcome = truth,
        }
    }
    outcome
}
