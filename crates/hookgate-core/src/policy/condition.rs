//! The conditions under which a rule applies.

use std::fmt;
use std::iter::once_with;

use glob::Pattern;
use hookgate_effects::Effect;

use super::circumstances::{Circumstances, Doubt, Unknown};
use super::history::{After, Allowance};
use super::pattern::{BaseDirs, Role};
use crate::agent::claude::tools;

#[derive(Clone, Debug, Default)]
pub(super) struct Conditions {
    /// All must hold. `tool`, `input` and `agent_type` are among them.
    pub(super) when: Vec<Condition>,
    pub(super) unless: Vec<Condition>,
    pub(super) when_after: Option<Box<After>>,
    pub(super) unless_after: Option<Box<After>>,
    pub(super) allowance: Option<Allowance>,
}

#[derive(Clone, Debug)]
pub(super) struct Condition {
    pub(super) fact: Fact,
    pub(super) test: Test,
    /// What it does to a call that the condition holds.
    pub(super) role: Role,
}

/// What a condition wants of a fact's value.
#[derive(Clone, Debug)]
pub(super) enum Test {
    Patterns(Vec<Pattern>),
    Above(f64),
    Below(f64),
    /// For a fact that is `true` or `false`.
    Flag(bool),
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
    PushesDefaultBranch,
    StaysInWorkspace,
}

impl fmt::Display for Fact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool => formatter.write_str("tool"),
            Self::Subagent | Self::Agent => formatter.write_str("agent_type"),
            Self::Input(key) => write!(formatter, "input.{key}"),
            Self::Env(name) => write!(formatter, "env.{name}"),
            Self::Branch => formatter.write_str("branch"),
            Self::PushesDefaultBranch => formatter.write_str("pushes_default_branch"),
            Self::StaysInWorkspace => formatter.write_str("stays_in_workspace"),
        }
    }
}

/// Yes, no, or why neither can be said.
pub(super) type Truth = Result<bool, Doubt>;

impl Conditions {
    pub(super) fn is_empty(&self) -> bool {
        self.when.is_empty() && self.unless.is_empty() && !self.remember()
    }

    /// Whether they depend on the session's earlier calls.
    pub(super) fn remember(&self) -> bool {
        self.afters().next().is_some() || self.allowance.is_some()
    }

    pub(super) fn afters(&self) -> impl Iterator<Item = &After> {
        self.when_after.iter().chain(&self.unless_after).map(|after| &**after)
    }

    /// Whether they hold for a rule with this role.
    pub(super) fn hold(
        &self,
        role: Role,
        circumstances: &Circumstances<'_>,
        effect: Option<&Effect>,
        dirs: &BaseDirs,
    ) -> Truth {
        if self.allowance.as_ref().is_some_and(|allowance| !allowance.is_used_up(circumstances)) {
            return Ok(false);
        }
        let varies = |condition: &Condition| {
            matches!(
                condition.fact,
                Fact::Env(_) | Fact::Branch | Fact::PushesDefaultBranch | Fact::StaysInWorkspace
            )
        };
        let programs = match effect {
            _ if !self.when.iter().chain(&self.unless).any(varies) => vec![None],
            Some(Effect::Run(run)) => vec![Some(run)],
            // Which of the call's programs has the effect is not known.
            _ => circumstances.programs(),
        };
        let truths = programs.into_iter().map(|run| {
            let test = |condition: &Condition| {
                let values = circumstances.values(&condition.fact, run, effect)?;
                condition.fits(&values)
            };
            let holds = |after: &Option<Box<After>>| {
                Ok(after.as_ref().is_none_or(|after| after.holds(circumstances, effect, dirs)))
            };
            // An `after` may have to look at every file, so it comes last and only if needed.
            let when = all(self.when.iter().map(test).chain(once_with(|| holds(&self.when_after))));
            if matches!(when, Ok(false)) || (self.unless.is_empty() && self.unless_after.is_none())
            {
                return when;
            }
            let unless = self.unless.iter().map(|condition| {
                let values = circumstances.values(&condition.fact, run, effect)?;
                // A value that is missing could be the one that the rule must not allow.
                if role == Role::Excuses && values.is_empty() {
                    return Ok(true);
                }
                condition.fits(&values)
            });
            let excused = all(unless.chain(once_with(|| holds(&self.unless_after))));
            all([when, not(excused)].into_iter())
        });
        if role == Role::Restricts { not(all(truths.map(not))) } else { all(truths) }
    }

    /// Whether a condition looks at the top-level `field` of a call of `tool`.
    pub(super) fn test_field(&self, tool: &str, field: &str) -> bool {
        let names = tools::names(tool);
        let reads = |key: &str| key == field || key.split('.').next() == Some(field);
        let fits_tool = |condition: &Condition| {
            condition.fact != Fact::Tool || matches!(condition.fits(&names), Ok(true))
        };
        self.when.iter().all(fits_tool)
            && (self.when.iter().chain(&self.unless))
                .any(|condition| matches!(&condition.fact, Fact::Input(key) if reads(key)))
    }
}

impl Condition {
    /// One value is enough to restrict a call, and it takes all to excuse one.
    fn fits(&self, values: &[String]) -> Truth {
        let truths = values.iter().map(|value| self.fits_one(value));
        if self.role == Role::Excuses && self.fact != Fact::Tool && !values.is_empty() {
            return all(truths);
        }
        not(all(truths.map(not)))
    }

    fn fits_one(&self, value: &str) -> Truth {
        let number = || {
            let number = value.trim().parse::<f64>().ok().filter(|number| number.is_finite());
            number.ok_or_else(|| Doubt { fact: self.fact.clone(), cause: Unknown::NoNumber })
        };
        Ok(match &self.test {
            Test::Patterns(patterns) => {
                patterns.iter().any(|pattern| self.role.case().fits(pattern, value))
            }
            Test::Above(bound) => number()? > *bound,
            Test::Below(bound) => number()? < *bound,
            Test::Flag(flag) => value == flag.to_string(),
        })
    }

    /// For a comparison, words such as "`input.amount` is above 100".
    pub(super) fn comparison(&self) -> Option<String> {
        match self.test {
            Test::Above(bound) => Some(format!("`{}` is above {bound}", self.fact)),
            Test::Below(bound) => Some(format!("`{}` is below {bound}", self.fact)),
            Test::Patterns(_) | Test::Flag(_) => None,
        }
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
