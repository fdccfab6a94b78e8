//! `hookgate prune`: deletes whole old sessions, after listing them.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use hookgate::Places;
use hookgate_core::approval::Approvals;
use hookgate_core::trail;
use hookgate_core::trail::{Reader, Session};
use jiff::Timestamp;

use crate::ui::terminal::plain;
use crate::ui::wording::count;
use crate::ui::{clock, output};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  hookgate prune --before '90 days'
  hookgate prune --before 2026-01-01 --all --yes")]
pub(crate) struct Args {
    /// Sessions whose last record is older than this: `90 days`, `2026-03-01`, or RFC 3339
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    before: Timestamp,
    /// Every project, not only the current workspace
    #[arg(long)]
    all: bool,
    /// Delete without asking
    #[arg(long, short)]
    yes: bool,
}

pub(super) fn run(args: &Args, places: &Places) -> Result<ExitCode> {
    let reader = Reader::new(places)?;
    let reader = if args.all { reader.all_projects() } else { reader };
    let (mut old, mut out) = (Vec::new(), output::text());
    let waiting = Approvals::of(places).parked_sessions()?;
    // A damaged session is counted to every project, and may be another's.
    let own = |session: &Session| args.all || session.project().is_some();
    for session in reader.sessions()?.into_iter().filter(own) {
        if session.started() >= args.before {
            break;
        }
        let history = reader.read(&session)?;
        if waiting.iter().any(|id| id == session.id()) {
            output::note(&format!("session {} is kept, since a call waits in it", session.id()));
        } else if history.ended() < args.before {
            let (ended, size) = (clock::full(history.ended()), count(session.size(), "byte"));
            let project = session.project().unwrap_or("-".as_ref()).display();
            let state = if history.is_intact() { "" } else { "  (altered)" };
            writeln!(
                out,
                "{}",
                plain(&format!("{}  {ended}  {size}  {project}{state}", session.id()))
            )?;
            old.push(session);
        }
    }
    out.flush()?;
    if old.is_empty() {
        let hint = if args.all { "" } else { "; `--all` covers every project" };
        writeln!(out, "No session ended before {}{hint}.", clock::full(args.before))?;
    } else if args.yes
        || output::confirm(&format!("Delete {} for good?", count(old.len(), "session")))?
    {
        writeln!(out, "Deleted {}.", count(trail::prune(places, &old)?, "session"))?;
    } else {
        writeln!(out, "Nothing was deleted. Answer `y`, or give `--yes`.")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
