//! The examples that a rule carries, and whether they hold.

use std::collections::BTreeMap;

use hookgate_effects::Walk;
use hookgate_sdk::{Object, Source};

use super::circumstances::{Circumstances, Session};
use super::format::{self, Compiled, Context};
use super::history::{self, CallEnd, PastCalls};
use super::judgement::Ruling;
use super::rule::{Line, Rule};
use super::rulebook::{Rulebook, packs};
use super::tool_tables::Description;
use super::{Authority, Call};
use crate::agent::claude::tools;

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
    pub(super) line: Line,
    pub(super) should_match: bool,
    pub(super) tool: String,
    pub(super) input: Object,
    pub(super) agent_type: Option<String>,
    pub(super) env: BTreeMap<String, String>,
    pub(super) branch: Option<String>,
    /// The calls that the session has made before.
    pub(super) after: Vec<Self>,
    /// For one of those, whether it failed.
    pub(super) has_failed: bool,
}

/// Tries the examples of each file, or with no file those of the built-in rules, on the rules as
/// they are written.
pub(super) fn check(book: &Rulebook) -> Vec<Example> {
    let sources = &book.sources;
    let files = sources.in_order().into_iter().filter_map(|(name, file)| {
        let top = sources.tops.iter().find(|top| top.path == *name);
        let subdirectory = top.map_or("", |top| &top.subdirectory);
        let context = Context {
            name,
            authority: Authority::User,
            subdirectory,
            observes: false,
            is_proofread: false,
        };
        format::compile(&file.text, context).ok()
    });
    let built_in = sources.tops.is_empty().then(packs::in_full).into_iter().flatten();
    let tried = files.chain(built_in).flat_map(|Compiled { rules, examples, .. }| {
        examples.into_iter().map(move |(index, example)| example.try_on(&rules[index], book))
    });
    tried.collect()
}

impl ExampleSpec {
    /// A call of the shell, as yet with no command.
    pub(super) fn new(line: Line, should_match: bool) -> Self {
        let (tool, input, env) = (tools::SHELL.into(), Object::default(), BTreeMap::new());
        Self {
            line,
            should_match,
            tool,
            input,
            agent_type: None,
            env,
            branch: None,
            after: Vec::new(),
            has_failed: false,
        }
    }

    pub(super) fn with_command(self, command: &str) -> Self {
        Self { input: self.input.with("command", command), ..self }
    }

    /// The earlier calls as `rule` remembers them. They share this example's environment and branch.
    fn past(&self, rule: &Rule, book: &Rulebook) -> PastCalls {
        let (places, mut past) = (book.places(), PastCalls::stated());
        let session = Session::Stated { env: &self.env, branch: self.branch.as_deref() };
        for earlier in &self.after {
            let call = &Call::new(&earlier.tool, &earlier.input, places.project());
            let effects = &call.effects(places, &mut Default::default());
            let end = if earlier.has_failed { CallEnd::Failed } else { CallEnd::Succeeded };
            let walk = &Walk::default();
            let circumstances = Circumstances { call, effects, places, session, walk };
            history::remember_stated(&mut past, rule, &circumstances, &book.dirs(effects), end);
        }
        past
    }

    fn try_on(&self, rule: &Rule, book: &Rulebook) -> Example {
        let (places, past) = (book.places(), self.past(rule, book));
        let call = Call::new(&self.tool, &self.input, places.project()).after(Some(&past));
        let call = &call.agent_type(self.agent_type.as_deref());
        let description = Description::of([book].into_iter(), &self.tool);
        let call = &call.described(&description);
        let effects = &call.effects(places, &mut Default::default());
        let session = Session::Stated { env: &self.env, branch: self.branch.as_deref() };
        let walk = &Walk::default();
        let ruling = Ruling::of(
            &[rule],
            &Circumstances { call, effects, places, session, walk },
            &book.dirs(effects),
        );
        let command = self.input.text("command").filter(|_| self.tool == tools::SHELL);
        Example {
            rule: rule.id.clone(),
            source: self.line.source(),
            call: command
                .map_or_else(|| format!("{} {}", self.tool, self.input.as_json()), Into::into),
            should_match: self.should_match,
            holds: ruling.found.is_empty() != self.should_match,
        }
    }
}
