//! Which calls to show.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hookgate::trail::{Call, Entry};
use jiff::Timestamp;

use crate::ui::clock;

const DECISIONS: [&str; 5] = ["allow", "ask", "defer", "deny", "none"];
const OUTCOMES: [&str; 7] =
    ["succeeded", "failed", "not_executed", "interrupted", "deferred", "background", "unknown"];

/// A call must pass each option that is given, with any of that option's values.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Filters")]
pub(crate) struct Filter {
    /// Only calls by this agent: `main`, a subagent's type, or the start of its id
    #[arg(long, value_delimiter = ',')]
    agent: Vec<String>,
    /// Only calls of this tool; a final `*` stands for any ending
    #[arg(long, value_delimiter = ',')]
    tool: Vec<String>,
    /// Only calls with this decision at the gate
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of(&DECISIONS))]
    decision: Vec<String>,
    /// Only calls with this outcome
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of(&OUTCOMES))]
    outcome: Vec<String>,
    /// Only calls before this time, written as for `--since`
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    until: Option<Timestamp>,
}

impl Filter {
    /// Whether `entry` is wanted. An event is not, once only certain calls are asked for.
    pub(crate) fn passes(&self, entry: &Entry) -> bool {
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
            Entry::Event(_) => [&self.tool, &self.decision, &self.outcome].map(Vec::len) == [0; 3],
        };
        own && any(&self.agent, by_agent) && self.until.is_none_or(|until| entry.time() < until)
    }

    fn passes_call(&self, call: &Call) -> bool {
        let of_tool = |wanted: &str| match wanted.strip_suffix('*') {
            Some(start) => {
                call.tool.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start))
            }
            None => call.tool.eq_ignore_ascii_case(wanted),
        };
        let decision = || call.decision.map_or("none".into(), |decision| decision.to_string());
        any(&self.tool, of_tool)
            && any(&self.decision, |wanted| wanted == decision())
            && any(&self.outcome, |wanted| wanted == call.outcome.to_string())
    }
}

fn any(wanted: &[String], fits: impl Fn(&str) -> bool) -> bool {
    wanted.is_empty() || wanted.iter().any(|wanted| fits(wanted.trim()))
}

fn one_of(names: &'static [&'static str]) -> impl TypedValueParser<Value = String> {
    PossibleValuesParser::new(names).map(|name| name.to_lowercase())
}
