//! The examples that a rule carries, and whether they hold.

use super::rule::{Line, Rule};
use super::{Call, Judgement};
use crate::{Object, Places, Source};

/// One example of a rule, after it was tried.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Example {
    /// The rule's id.
    pub rule: String,
    /// Where the example is written.
    pub source: Source,
    /// The command, or the tool's name and input.
    pub call: String,
    /// Whether it is listed under `match` rather than `pass`.
    pub should_match: bool,
    /// Whether the rule did what the example says.
    pub holds: bool,
}

/// An example as it is written.
#[derive(Debug)]
pub(super) struct ExampleSpec {
    pub(super) matches: bool,
    pub(super) line: Line,
    pub(super) sample: Sample,
}

#[derive(Debug)]
pub(super) enum Sample {
    Command(String),
    Call { tool: String, input: Object, agent_type: Option<String> },
}

pub(super) fn check(rule: &Rule, places: &Places) -> Vec<Example> {
    let tried = rule.claims.iter().map(|claim| {
        let (tool, input, agent_type, shown) = match &claim.sample {
            Sample::Command(command) => {
                ("Bash", Object::default().with("command", command.as_str()), None, command.clone())
            }
            Sample::Call { tool, input, agent_type } => (
                tool.as_str(),
                input.clone(),
                agent_type.as_deref(),
                format!("{tool} {}", input.as_json()),
            ),
        };
        let call = Call::new(tool, &input, places.project()).agent_type(agent_type);
        let judgement = Judgement::reach(&[rule], None, &call, call.effects(places), places);
        Example {
            rule: rule.id.clone(),
            source: claim.line.source(),
            call: shown,
            should_match: claim.matches,
            holds: judgement.decision().is_some() == claim.matches,
        }
    });
    tried.collect()
}
