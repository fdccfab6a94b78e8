//! `hookgate verify`: whether the trail is intact, and complete.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use hookgate::Places;
use hookgate_core::trail::{Checked, Head, Report};
use serde::Serialize;

use crate::query::source::SessionArgs;
use crate::ui::output;
use crate::ui::terminal::plain;
use crate::ui::tone::Tone;
use crate::ui::wording::count;

#[derive(Debug, clap::Args)]
#[command(after_help = "Exits with 1 if it finds a fault, or has nothing to check.

Examples:
  hookgate verify
  hookgate verify --head \"$(cat head-from-ci.txt)\"")]
pub(crate) struct Args {
    /// The hash of a session's last record, as `run` printed it. It must still be in the trail; may be repeated
    #[arg(long, value_name = "HASH")]
    head: Vec<Head>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scope: SessionArgs,
}

#[derive(Serialize)]
struct Verdict<'a> {
    passed: bool,
    #[serde(flatten)]
    report: &'a Report,
}

pub(super) fn run(args: &Args, places: &Places) -> Result<ExitCode> {
    let source = args.scope.find(places)?;
    let mut report = source.reader.verify(&args.head)?;
    source.finish();
    if report.sessions.is_empty() {
        // A named session that is gone is a finding if its head was given, and else a wrong call.
        if report.findings.is_empty() {
            args.scope.open(places)?;
        }
        report.unchecked.push(format!("Anything, as there are no records {}.", source.looked));
    }
    let passed = report.passed();
    output::finding(!passed, |out| {
        if args.json {
            output::json(out, &Verdict { passed, report: &report })
        } else {
            write(&report, out)
        }
    })
}

fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    report.sessions.iter().try_for_each(|checked| session(checked, out))?;
    for finding in &report.findings {
        writeln!(out, "{} {}", Tone::Bad.paint("Fault:"), plain(&finding.message))?;
    }
    if report.findings_omitted > 0 {
        writeln!(out, "and {}", count(report.findings_omitted, "more fault"))?;
    }
    for gap in &report.unchecked {
        writeln!(out, "{} {}", Tone::Doubtful.paint("Not checked:"), plain(gap))?;
    }
    let sessions = count(report.sessions.len(), "session");
    let last = match report.findings.len() as u64 + report.findings_omitted {
        0 if report.sessions.is_empty() => Tone::Bad.paint("There was nothing to check."),
        0 => Tone::Good.paint(&format!("No fault found in {sessions}.")),
        faults if report.sessions.is_empty() => {
            Tone::Bad.paint(&format!("{} found.", count(faults, "fault")))
        }
        faults => Tone::Bad.paint(&format!("{} found in {sessions}.", count(faults, "fault"))),
    };
    writeln!(out, "{last}")
}

fn session(checked: &Checked, out: &mut dyn Write) -> io::Result<()> {
    let name = Tone::Strong.paint(&format!("Session {}", checked.session_id));
    let chain = if checked.intact { Tone::Good.paint("intact") } else { Tone::Bad.paint("broken") };
    let (records, calls) = (count(checked.records, "record"), count(checked.calls, "call"));
    writeln!(out, "{name}: {chain}, {records}, {calls}")?;
    checked.head.iter().try_for_each(|head| writeln!(out, "  Trail head {head}"))?;
    if checked.anchored > 0 && checked.intact {
        writeln!(out, "  The given head vouches for records 1 to {}.", checked.anchored)?;
    }
    if checked.torn_bytes > 0 {
        let bytes = count(checked.torn_bytes, "byte");
        writeln!(out, "  The file ends with {bytes} of a record that was never finished.")?;
    }
    writeln!(out)
}
