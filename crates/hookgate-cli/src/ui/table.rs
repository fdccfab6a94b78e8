//! Calls as a table, a row each. It is written a page at a time, so its length has no limit.

use std::io::{self, Write};

use console::{Term, measure_text_width, truncate_str};
use hookgate_core::trail::{Entry, Fault, Session};
use jiff::civil::Date;

use super::terminal::plain;
use super::tone::Tone;
use super::{clock, wording};

const HEADINGS: [&str; COLUMNS] =
    ["TIME", "ID", "AGENT", "TOOL", "DECISION", "OUTCOME", "BY", "INPUT"];
const COLUMNS: usize = 8;
const ID: usize = 1;
const AGENT: usize = 2;
const GAP: &str = "  ";
/// How many rows are measured together.
const PAGE: usize = 1000;
/// The widest column, but for the last.
const MAX_WIDTH: usize = 40;
/// The last column gets this much even on a narrow terminal.
const MIN_INPUT_WIDTH: usize = 24;
/// How much of an id is shown after its last `_`, unless more is needed to tell two apart.
const ID_SHOWN: usize = 8;

type Row = [(Tone, String); COLUMNS];

#[derive(Default)]
pub(crate) struct Table {
    /// The session and day that the latest heading names.
    under: Option<(String, Date)>,
    heading: Option<String>,
    rows: Vec<Row>,
    widths: [usize; COLUMNS],
}

impl Table {
    pub(crate) fn add(
        &mut self,
        session: &Session,
        entry: &Entry,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let day = clock::date(entry.time());
        if self.under.as_ref().is_none_or(|(id, date)| (&**id, *date) != (session.id(), day)) {
            self.flush(out)?;
            let project = session.project().map(|path| format!("  {}", path.display()));
            self.heading = Some(format!(
                "{}{}{}",
                if self.under.is_some() { "\n" } else { "" },
                Tone::Strong.paint(&format!("Session {}", session.id())),
                Tone::Quiet.paint(&format!("  {day}{}", project.unwrap_or_default()))
            ));
            self.under = Some((session.id().into(), day));
        }
        self.rows.push(row(entry).map(|(tone, text)| (tone, plain(&text).into_owned())));
        if self.rows.len() < PAGE { Ok(()) } else { self.flush(out) }
    }

    pub(crate) fn flush(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let mut rows = std::mem::take(&mut self.rows);
        shorten_ids(&mut rows);
        // The column of agents is left out until there is more than the main one.
        let agents = self.widths[AGENT] > 0 || rows.iter().any(|row| row[AGENT].1 != "main");
        let headings = HEADINGS.map(|heading| (Tone::Quiet, heading.to_owned()));
        let before = self.widths;
        for row in rows.iter().chain([&headings]).filter(|_| !rows.is_empty()) {
            for column in (0..COLUMNS - 1).filter(|&column| agents || column != AGENT) {
                let width = measure_text_width(&row[column].1).min(MAX_WIDTH);
                self.widths[column] = self.widths[column].max(width);
            }
        }
        let heading = self.heading.take();
        heading.iter().try_for_each(|heading| writeln!(out, "{heading}"))?;
        let headings = (heading.is_some() || before != self.widths).then_some(&headings);
        let terminal = Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
        headings.into_iter().chain(&rows).try_for_each(|row| self.write(row, terminal, out))
    }

    fn write(&self, row: &Row, terminal: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
        let ([cells @ .., (tone, input)], mut used) = (row, 0);
        for ((tone, text), width) in cells.iter().zip(self.widths).filter(|&(_, width)| width > 0) {
            let text = truncate_str(text, width, "…");
            let padding = width.saturating_sub(measure_text_width(&text));
            write!(out, "{}{:padding$}{GAP}", tone.paint(&text), "")?;
            used += width + GAP.len();
        }
        let room = terminal.map_or(usize::MAX, |all| all.saturating_sub(used).max(MIN_INPUT_WIDTH));
        writeln!(out, "{}", tone.paint(&truncate_str(input, room, "…")))
    }
}

fn row(entry: &Entry) -> Row {
    let time = (Tone::Quiet, clock::of_day(entry.time()));
    let agent = (Tone::Plain, wording::agent(entry.agent_id(), entry.agent_type()));
    let decided = entry.decision();
    let decision =
        (Tone::of_decision(decided), decided.map_or("-".into(), |decision| decision.to_string()));
    let blank = || (Tone::Plain, String::new());
    match entry {
        Entry::Call(call) => [
            time,
            (Tone::Quiet, call.tool_use_id.to_string()),
            agent,
            (Tone::Plain, call.tool.to_string()),
            decision,
            (Tone::of_outcome(call.outcome), call.outcome.to_string()),
            (Tone::Plain, wording::by(call)),
            // As in `verify`, a rewrite is a fault only in a record that has effects.
            match call
                .fault()
                .filter(|&fault| fault != Fault::RanRewritten || call.effects.is_some())
            {
                Some(fault) => {
                    (Tone::Bad, format!("[{}] {}", wording::fault(fault), wording::subject(call)))
                }
                None => (Tone::Plain, wording::subject(call)),
            },
        ],
        Entry::Event(event) => {
            let name = (Tone::Quiet, event.event.to_string());
            let details = (Tone::Quiet, wording::pairs(wording::details(event)));
            [time, blank(), agent, name, decision, blank(), blank(), details]
        }
    }
}

/// Cuts each id to a prefix that no other id in `rows` has.
fn shorten_ids(rows: &mut [Row]) {
    let mut sorted: Vec<String> = rows.iter().map(|row| row[ID].1.clone()).collect();
    sorted.sort();
    sorted.dedup();
    for (_, id) in rows.iter_mut().map(|row| &mut row[ID]) {
        let at = sorted.partition_point(|other| other < id);
        let neighbours = sorted[at.saturating_sub(1)..].iter().take(3).filter(|other| *other != id);
        let shared =
            |other: &String| other.bytes().zip(id.bytes()).take_while(|(a, b)| a == b).count();
        let usual = id.rfind('_').map_or(0, |at| at + 1) + ID_SHOWN;
        let length = neighbours.map(|other| shared(other) + 1).fold(usual, usize::max);
        let end = (length..id.len()).find(|&end| id.is_char_boundary(end));
        id.truncate(end.unwrap_or(id.len()));
    }
}
