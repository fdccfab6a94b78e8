//! `hookgate approve` and `hookgate reject`.

pub(super) mod person;

use std::process::ExitCode;

use hookgate::Places;
use hookgate_core::approval::{Approvals, Extent, Statement, StoppedCall};

use crate::ui::output;
use crate::ui::terminal::plain;

/// The longest `--by` or `--reason`. Every call of the session reads them.
const MAX_STATEMENT_BYTES: usize = 4096;

/// Let a call run that is waiting for you, or that was refused and will be tried again
///
/// It holds for that tool, input and directory, in that session, and expires if it is unused for 7
/// days. The organisation's denials cannot be lifted, and the agent cannot run this for itself.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  hookgate approve toolu_01A9             the call may run once
  hookgate approve toolu_01A9 --session   as often as its session makes it")]
pub(crate) struct Approve {
    /// The call's id, or enough of its start
    id: String,
    /// For the rest of the call's session
    #[arg(long)]
    session: bool,
    #[command(flatten)]
    options: Options,
}

/// Refuse a waiting call, or withdraw an approval that has not been used up
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  hookgate reject toolu_01A9")]
pub(crate) struct Reject {
    /// The call's id, or enough of its start
    id: String,
    #[command(flatten)]
    options: Options,
}

/// What `approve` and `reject` both take.
#[derive(Debug, clap::Args)]
struct Options {
    /// Who has decided, for the trail, which also records your user name
    #[arg(long, value_name = "NAME", value_parser = one_line)]
    by: Option<String>,
    /// Why, for the trail and the agent
    #[arg(long, value_name = "TEXT", value_parser = one_line)]
    reason: Option<String>,
    /// Look for the call in every project, not only the current workspace
    #[arg(long)]
    all: bool,
}

impl Options {
    fn approvals(self, places: &Places) -> Approvals<'_> {
        let statement = Statement { by: self.by, reason: self.reason };
        Approvals::of(places).of_all_workspaces(self.all).stating(statement)
    }
}

/// `text` with each run of blanks and line breaks as one space.
fn one_line(text: &str) -> Result<String, String> {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ");
    if line.is_empty() {
        return Err("it is empty".into());
    }
    if line.len() > MAX_STATEMENT_BYTES {
        return Err(format!("it is longer than {MAX_STATEMENT_BYTES} bytes"));
    }
    Ok(line)
}

impl Approve {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let places = Places::from_env()?;
        let extent = if self.session { Extent::Session } else { Extent::Once };
        let call =
            self.options.approvals(&places).approve(&self.id, &person::name(&places)?, extent)?;
        report("Approved", &call, "Ask the agent to try the same call again.")
    }
}

impl Reject {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let places = Places::from_env()?;
        let call = self.options.approvals(&places).reject(&self.id, &person::name(&places)?)?;
        report("Rejected", &call, "The policy decides if it is tried again.")
    }
}

fn report(verb: &str, call: &StoppedCall, if_not_parked: &str) -> anyhow::Result<ExitCode> {
    let next = if call.is_parked {
        let session = plain(&call.session_id);
        format!("Go on with `hookgate run --resume {session}`, with the same options.")
    } else {
        if_not_parked.into()
    };
    let (id, reason) = (plain(&call.tool_use_id), plain(&call.reason));
    output::finding(false, |out| writeln!(out, "{verb} {id}. {reason}\n{next}"))
}
