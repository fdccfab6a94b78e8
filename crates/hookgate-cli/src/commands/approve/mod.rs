//! `hookgate approve` and `hookgate reject`.

pub(super) mod person;

use std::process::ExitCode;

use hookgate::Places;
use hookgate_core::approval::{Approvals, Extent, StoppedCall};

use crate::ui::output;
use crate::ui::terminal::plain;

/// Let a waiting call run, or lift a refusal for the same call's next try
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
}

/// Refuse a waiting call, or withdraw an approval that has not been used up
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  hookgate reject toolu_01A9")]
pub(crate) struct Reject {
    /// The call's id, or enough of its start
    id: String,
}

impl Approve {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let places = Places::from_env()?;
        let extent = if self.session { Extent::Session } else { Extent::Once };
        let call = Approvals::of(&places).approve(&self.id, &person::name(&places)?, extent)?;
        report("Approved", &call, "Ask the agent to try the same call again.")
    }
}

impl Reject {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let places = Places::from_env()?;
        let call = Approvals::of(&places).reject(&self.id, &person::name(&places)?)?;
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
