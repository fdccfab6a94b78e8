//! `hookgate pending`.

use std::io::{self, Write};
use std::process::ExitCode;

use hookgate::Places;
use hookgate_core::approval::{Approvals, Overview, StoppedCall};

use crate::ui::terminal::plain;
use crate::ui::{clock, output, wording};

/// List the calls that wait for a person, and the latest refusals
///
/// A call waits if `hookgate run --on-ask defer` or a rule that says `defer` has parked it.
/// Approvals that can still be used are listed too.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  hookgate pending
  hookgate pending --json             the calls that wait
  hookgate pending --json --refused   the latest refusals")]
pub(crate) struct Pending {
    /// Print a JSON object for each call that waits
    #[arg(long)]
    json: bool,
    /// With --json, print the latest refusals instead
    #[arg(long, requires = "json")]
    refused: bool,
    /// Every project, not only the current workspace. Decide those calls with `--all` too
    #[arg(long)]
    all: bool,
}

impl Pending {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let overview =
            Approvals::of(&Places::from_env()?).of_all_workspaces(self.all).overview()?;
        for error in &overview.unreadable {
            output::note(&format!("one session is left out, since {error}"));
        }
        output::finding(false, |out| {
            if self.json {
                let calls = if self.refused { &overview.refused } else { &overview.waiting };
                return calls.iter().try_for_each(|call| output::json(out, call));
            }
            list(out, &overview)
        })
    }
}

/// What waits comes last, where the terminal still shows it.
fn list(out: &mut dyn Write, overview: &Overview) -> io::Result<()> {
    let sections = [
        ("Approved. Withdraw one with `hookgate reject ID`:", &overview.approved),
        (
            "Refused lately. Allow one with `hookgate approve ID`, and have the agent try again:",
            &overview.refused,
        ),
        (
            "Waiting. Decide one with `hookgate approve ID` or `hookgate reject ID`:",
            &overview.waiting,
        ),
    ];
    for (heading, calls) in sections {
        if !calls.is_empty() {
            writeln!(out, "{heading}\n")?;
            calls.iter().try_for_each(|call| describe(out, call))?;
        }
    }
    if sections.iter().all(|(_, calls)| calls.is_empty()) {
        writeln!(out, "No call is waiting, and none was refused lately.")?;
    }
    Ok(())
}

/// The input is shown whole, since that is what an approval is for.
fn describe(out: &mut dyn Write, call: &StoppedCall) -> io::Result<()> {
    let (id, time) = (plain(&call.tool_use_id), clock::full(call.time));
    writeln!(out, "{id}  {}  {time}\n    {}", plain(&call.tool), plain(&call.reason))?;
    let mut fields = match call.input.as_ref().map(|input| input.deserialize()) {
        Some(Ok(input)) => wording::fields(&input),
        Some(Err(_)) | None => vec![("input".into(), format!("see `hookgate why {id}`"))],
    };
    fields.push(("directory".into(), call.cwd.clone()));
    fields.push(("session".into(), call.session_id.clone()));
    for (name, value) in fields {
        writeln!(out, "    {:12} {}", plain(&name), plain(&wording::unpadded(&value)))?;
    }
    writeln!(out)
}
