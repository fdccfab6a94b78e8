//! `hookgate pending`.

use std::io::{self, Write};
use std::process::ExitCode;

use hookgate::Places;
use hookgate_core::approval::{Approvals, StoppedCall};

use crate::ui::terminal::plain;
use crate::ui::{clock, output, wording};

/// List the calls that wait for a person
///
/// `hookgate run --on-ask defer` parks such calls, as does a rule that says `defer`.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  hookgate pending\n  hookgate pending --json")]
pub(crate) struct Pending {
    /// Print a JSON object for each call
    #[arg(long)]
    json: bool,
}

impl Pending {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let calls = Approvals::of(&Places::from_env()?).pending()?;
        output::finding(false, |out| {
            if self.json {
                return calls.iter().try_for_each(|call| output::json(out, call));
            }
            calls.iter().try_for_each(|call| describe(out, call))?;
            match calls.is_empty() {
                true => writeln!(out, "No call is waiting."),
                false => {
                    writeln!(out, "Decide one with `hookgate approve ID` or `hookgate reject ID`.")
                }
            }
        })
    }
}

/// The input is shown whole, since that is what an approval is for.
fn describe(out: &mut dyn Write, call: &StoppedCall) -> io::Result<()> {
    let (id, time) = (plain(&call.tool_use_id), clock::full(call.time));
    writeln!(out, "{id}  {}  {time}\n    {}", plain(&call.tool), plain(&call.reason))?;
    let input = call.input.as_ref().and_then(|input| input.deserialize().ok()).unwrap_or_default();
    let place =
        [("directory".into(), call.cwd.clone()), ("session".into(), call.session_id.clone())];
    for (name, value) in wording::fields(&input).into_iter().chain(place) {
        writeln!(out, "    {:12} {}", plain(&name), plain(&wording::unpadded(&value)))?;
    }
    writeln!(out)
}
