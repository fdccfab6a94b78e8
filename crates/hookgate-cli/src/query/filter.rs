//! Which calls to show.

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use hookgate_core::trail::{Call, Entry};
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::ui::clock;

const DECISIONS: [&str; 5] = ["allow", "ask", "defer", "deny", "none"];
const OUTCOMES: [&str; 7] =
    ["succeeded", "failed", "not_executed", "interrupted", "deferred", "background", "unknown"];

/// A call must pass each option that is given, with any of that option's values.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Filters")]
pub(crate) struct Filter {
    /// Only calls by this agent: `main`, a subagent's type or the start of its id, or a program such as `codex`
    #[arg(long, value_delimiter = ',')]
    agent: Vec<String>,
    /// Only calls of this tool; a final `*` stands for any ending
    #[arg(long, value_delimiter = ',')]
    tool: Vec<String>,
    /// Only calls that hookgate answered in this way
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of(&DECISIONS))]
    decision: Vec<String>,
    /// Only calls with this outcome
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of(&OUTCOMES))]
    outcome: Vec<String>,
    /// Only calls that read, write or delete such a file, however they spell it; may be repeated
    #[arg(long, value_name = "GLOB", value_parser = NonEmptyStringValueParser::new())]
    pub(super) path: Vec<String>,
    /// Only calls with this text in their input, effects, rule or reason, in any letter case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(super) grep: Vec<String>,
    /// Only calls before this time, written as for `--since`
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    until: Option<Timestamp>,
}

impl Filter {
    /// The options that are given, as they could be typed.
    pub(crate) fn options(&self) -> Vec<String> {
        let given = self.of_calls().into_iter().chain([("agent", &self.agent)]);
        let given = given
            .flat_map(|(name, values)| values.iter().map(move |value| format!("--{name} {value}")));
        given.chain(self.until.map(|until| format!("--until {}", clock::full(until)))).collect()
    }

    /// The options that only a call can pass.
    fn of_calls(&self) -> [(&str, &Vec<String>); 5] {
        let Self { tool, decision, outcome, path, grep, .. } = self;
        [
            ("tool", tool),
            ("decision", decision),
            ("outcome", outcome),
            ("path", path),
            ("grep", grep),
        ]
    }

    /// Whether `entry` passes all options but `--path`. An event does not, once only certain calls
    /// are asked for.
    pub(super) fn passes(&self, entry: &Entry) -> bool {
        let by_agent = |wanted: &str| match entry.agent_id() {
            None => wanted.eq_ignore_ascii_case("main"),
            Some(id) => {
                let kind = entry.agent_type().unwrap_or("agent");
                // The table shows the two together.
                let shown = wanted.strip_prefix(kind).and_then(|rest| rest.strip_prefix(':'));
                wanted.eq_ignore_ascii_case(kind) || id.starts_with(shown.unwrap_or(wanted))
            }
        };
        let own = match entry {
            Entry::Call(call) => self.passes_call(call),
            Entry::Event(_) => self.of_calls().iter().all(|(_, values)| values.is_empty()),
        };
        let by_program = |wanted: &str| matches!(entry, Entry::Call(call) if call.identity.agent.as_deref() == Some(wanted));
        own && any(&self.agent, |wanted| by_agent(wanted) || by_program(wanted))
            && self.until.is_none_or(|until| entry.time() < until)
    }

    fn passes_call(&self, call: &Call) -> bool {
        let of_tool = |wanted: &str| match wanted.strip_suffix('*') {
            Some(start) => {
                call.tool.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
            }
            None => call.tool.eq_ignore_ascii_case(wanted),
        };
        let decision = || call.decision.map_or("none".into(), |decision| decision.to_string());
        any(&self.tool, of_tool)
            && any(&self.decision, |wanted| wanted == decision())
            && any(&self.outcome, |wanted| wanted == call.outcome.to_string())
            && (self.grep.is_empty()
                || self.grep.iter().any(|text| mentions(call, &text.to_lowercase())))
    }
}

fn mentions(call: &Call, lowercase: &str) -> bool {
    let has = |text: &str| text.to_lowercase().contains(lowercase);
    let inputs = [&call.input].into_iter().chain(&call.ran_input);
    let targets = call.effects.iter().flatten().map(|effect| &effect.target);
    let words = [&call.tool].into_iter().chain(&call.rule).chain(&call.reason);
    inputs.flat_map(Map::values).any(|value| holds(value, &has))
        || words.chain(targets).any(|text| has(text))
}

fn holds(value: &Value, has: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => has(text),
        Value::Array(items) => items.iter().any(|item| holds(item, has)),
        Value::Object(members) => members.values().any(|member| holds(member, has)),
        other => has(&other.to_string()),
    }
}

fn any(wanted: &[String], fits: impl Fn(&str) -> bool) -> bool {
    wanted.is_empty() || wanted.iter().any(|wanted| fits(wanted.trim()))
}

fn one_of(names: &'static [&'static str]) -> impl TypedValueParser<Value = String> {
    PossibleValuesParser::new(names).map(|name| name.to_lowercase())
}
