//! The few lines with which a run ends.

use std::io::{self, Write};

use anyhow::Result;
use hookgate::Places;
use hookgate_core::trail::{Call, Entry, Head, Outcome};
use serde::Serialize;

use super::source::SessionArgs;
use super::tally::Tally;
use crate::ui::terminal::plain;
use crate::ui::tone::Tone;
use crate::ui::wording;

/// How many stopped calls are named.
const MAX_NAMED: usize = 5;
/// How many characters of each are shown.
const SUBJECT_SHOWN: usize = 60;

/// What the calls of some sessions came to, and the head of each session's trail.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Summary {
    #[serde(flatten)]
    tally: Tally,
    sessions: Vec<Sealed>,
    #[serde(skip)]
    named: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Sealed {
    session_id: String,
    head: Option<Head>,
}

impl Summary {
    /// Reads the trails of `sessions`. One that has no trail is left out.
    pub(crate) fn of(places: &Places, sessions: &[impl AsRef<str>]) -> Result<Self> {
        let mut summary = Self::default();
        for id in sessions.iter().map(AsRef::as_ref) {
            let source = SessionArgs::of_session(id).find(places)?;
            let Some(session) = source.sessions.iter().find(|found| found.id() == id) else {
                continue;
            };
            if summary.sessions.iter().any(|done| done.session_id == id) {
                continue;
            }
            let history = source.read(session)?;
            for entry in history.entries()? {
                if let Entry::Call(call) = entry? {
                    summary.add(&call);
                }
            }
            summary.sessions.push(Sealed { session_id: id.into(), head: history.head() });
        }
        Ok(summary)
    }

    fn add(&mut self, call: &Call) {
        self.tally.add(call);
        if call.outcome == Outcome::NotExecuted && self.named.len() < MAX_NAMED {
            let subject = plain(&wording::subject(call)).into_owned();
            let subject = console::truncate_str(&subject, SUBJECT_SHOWN, "…");
            let by = Some(wording::by(call)).filter(|by| !by.is_empty());
            let by = by.map(|by| format!(" ({by})")).unwrap_or_default();
            self.named.push(format!("{} {subject}{by}", call.tool));
        }
    }

    /// Writes it for people. It has colours, so give it a stream of `anstream`.
    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Tally { calls, outcomes, masked, .. } = &self.tally;
        let parts = outcomes.iter().map(|(&outcome, count)| {
            Tone::of_outcome(outcome).paint(&format!("{count} {}", wording::words(outcome)))
        });
        write!(out, "{}", Tone::Strong.paint(&wording::count(*calls, "tool call")))?;
        if *calls > 0 {
            write!(out, ": {}", parts.collect::<Vec<_>>().join(", "))?;
        }
        if *masked > 0 {
            write!(out, "; {} masked", wording::count(*masked, "secret"))?;
        }
        writeln!(out)?;
        for call in &self.named {
            writeln!(out, "  {} {}", Tone::Bad.paint("not executed:"), plain(call))?;
        }
        let stopped = outcomes.get(&Outcome::NotExecuted).copied().unwrap_or(0);
        if let more @ 1.. = stopped - self.named.len() as u64 {
            writeln!(out, "  and {more} more: `hookgate log --outcome not_executed`")?;
        }
        for Sealed { session_id, head } in &self.sessions {
            writeln!(out, "Session {}", plain(session_id))?;
            head.iter().try_for_each(|head| writeln!(out, "Trail head {head}"))?;
        }
        Ok(())
    }
}
