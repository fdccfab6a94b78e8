//! One rule, and whether it speaks of an effect.

use std::path::PathBuf;
use std::sync::Arc;

use glob::{MatchOptions, Pattern};

use super::Call;
use super::command_pattern::CommandPattern;
use super::example::ExampleSpec;
use super::path_pattern::BaseDirs;
use super::paths::Paths;
use crate::effect::{Effect, has_gap};
use crate::{Decision, Object, Places, Source};

/// The id of the built-in rule that protects the policy and the trail.
pub(super) const GUARD: &str = "hookgate-files";

#[derive(Debug)]
pub(super) struct Rule {
    pub(super) id: String,
    pub(super) line: Option<Line>,
    pub(super) decision: Decision,
    pub(super) reason: Option<String>,
    /// False for an `allow` rule of the project.
    pub(super) counts: bool,
    /// Whether the files under `read` hold secrets to mask.
    pub(super) secret: bool,
    pub(super) subject: Subject,
    pub(super) conditions: Conditions,
    pub(super) claims: Vec<ExampleSpec>,
}

/// A [`Source`] that shares its file's name with the others.
#[derive(Debug)]
pub(super) struct Line {
    pub(super) file: Arc<str>,
    pub(super) number: u32,
}

impl Line {
    pub(super) fn source(&self) -> Source {
        Source { file: self.file.to_string(), line: self.number }
    }
}

#[derive(Debug)]
pub(super) enum Subject {
    Paths(Paths),
    Commands {
        listed: Vec<CommandPattern>,
        except: Vec<CommandPattern>,
    },
    Hosts {
        listed: Vec<Pattern>,
        except: Vec<Pattern>,
    },
    Downloads,
    /// The call as a whole, whatever its effects.
    Call,
}

/// The calls that a rule applies to. An empty list sets no condition.
#[derive(Debug, Default)]
pub(super) struct Conditions {
    pub(super) tools: Vec<Pattern>,
    pub(super) input: Vec<(String, Vec<Pattern>)>,
    pub(super) agent_types: Vec<Pattern>,
}

impl Rule {
    pub(super) fn guard(policies: &[PathBuf], places: &Places) -> Self {
        let mut anchors = BaseDirs::new(places);
        let usual = [
            places.user_policy(),
            places.project_policy(),
            places.trail().to_owned(),
            places.state().to_owned(),
        ];
        let delete: Vec<_> =
            policies.iter().chain(&usual).flat_map(|it| anchors.exactly(it)).collect();
        // The cache says which files to mask. Without it, they are found again.
        let write = [delete.clone(), anchors.exactly(places.cache())].concat();
        Self {
            id: GUARD.into(),
            line: None,
            decision: Decision::Deny,
            reason: Some("Only the user may change hookgate's own files. Ask them to.".into()),
            counts: true,
            secret: false,
            subject: Subject::Paths(Paths { delete, write, ..Paths::default() }),
            conditions: Conditions::default(),
            claims: Vec::new(),
        }
    }

    pub(super) fn paths(&self) -> Option<&Paths> {
        if let Subject::Paths(paths) = &self.subject { Some(paths) } else { None }
    }

    pub(super) fn allows(&self) -> bool {
        self.decision == Decision::Allow
    }

    /// Whether the rule speaks of `effect`. A doubt counts against the call: a rule that restricts
    /// matches what may be listed, and one that allows only what surely is.
    pub(super) fn matches(&self, effect: &Effect) -> bool {
        let allows = self.allows();
        match (&self.subject, effect) {
            (Subject::Paths(paths), Effect::File(access, target)) if allows => {
                paths.covers_all(*access, target)
            }
            (Subject::Paths(paths), Effect::File(access, target)) => paths.is_hit(*access, target),
            (Subject::Commands { listed, except }, Effect::Run(run)) if allows => {
                !run.altered
                    && listed.iter().any(|pattern| pattern.surely_matches(run))
                    && !except.iter().any(|pattern| pattern.may_match(run))
            }
            (Subject::Commands { listed, except }, Effect::Run(run)) => {
                listed.iter().any(|pattern| pattern.may_match(run))
                    && !except.iter().any(|pattern| pattern.surely_matches(run))
            }
            (Subject::Hosts { listed, except }, Effect::Fetch(host)) => {
                let among = |list: &[Pattern]| list.iter().any(|pattern| pattern.matches(host));
                among(listed) && if has_gap(host) { !allows } else { !among(except) }
            }
            (Subject::Downloads, Effect::RunDownload(_)) => true,
            _ => false,
        }
    }

    pub(super) fn applies_to(&self, call: &Call<'_>) -> bool {
        let Conditions { tools, input, agent_types } = &self.conditions;
        let field_fits = |(key, list): &(String, Vec<Pattern>)| {
            let values = call.tool().map(|(_, input)| field(input, key)).unwrap_or_default();
            let fitting = values.iter().filter(|value| self.lists(list, value)).count();
            fitting > 0 && (!self.allows() || fitting == values.len())
        };
        (tools.is_empty() || call.tool().is_some_and(|(name, _)| self.names_tool(name)))
            && (agent_types.is_empty()
                || call.agent_type.is_some_and(|it| self.lists(agent_types, it)))
            && input.iter().all(field_fits)
    }

    /// Whether a condition looks at the top-level `field` of a call of `tool`.
    pub(super) fn tests_field(&self, tool: &str, field: &str) -> bool {
        let Conditions { tools, input, .. } = &self.conditions;
        (tools.is_empty() || self.names_tool(tool))
            && input.iter().any(|(key, _)| key == field || key.split('.').next() == Some(field))
    }

    fn names_tool(&self, name: &str) -> bool {
        let tools = &self.conditions.tools;
        self.lists(tools, name) || (name == "Monitor" && self.lists(tools, "Bash"))
    }

    fn lists(&self, patterns: &[Pattern], text: &str) -> bool {
        let options = MatchOptions { case_sensitive: self.allows(), ..MatchOptions::new() };
        patterns.iter().any(|pattern| pattern.matches_with(text, options))
    }
}

impl Conditions {
    pub(super) fn is_empty(&self) -> bool {
        self.tools.is_empty() && self.input.is_empty() && self.agent_types.is_empty()
    }
}

/// The texts at a dotted `key`: a string, the items of an array, or any other value as JSON.
fn field(input: &Object, key: &str) -> Vec<String> {
    let text =
        |value: serde_json::Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    if let Some(items) = input.get::<Vec<serde_json::Value>>(key) {
        return items.into_iter().map(text).collect();
    }
    if let Some(value) = input.text(key).or_else(|| input.raw(key)) {
        return vec![value.into()];
    }
    let Some((outer, inner)) = key.split_once('.') else { return Vec::new() };
    let objects = input.object(outer).into_iter().chain(input.objects(outer));
    objects.flat_map(|object| field(object, inner)).collect()
}
