//! `hookgate why`: one call's whole story.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use hookgate::Places;
use hookgate_core::trail::Entry;
use hookgate_core::undo::Store;

use crate::query::source::{SessionArgs, TrailSource};
use crate::ui::story::Story;
use crate::ui::terminal::{plain, plain_lines};
use crate::ui::tone::Tone;
use crate::ui::{output, wording};

/// How many calls are kept of those that an id may mean.
const MAX_CANDIDATES: usize = 8;
/// The width of the column of times.
const MARGIN: usize = 12;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  hookgate why toolu_01HZ4xq")]
pub(crate) struct Args {
    /// The call's id as `hookgate log` shows it, or a unique start of it
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: String,
    /// Print the call as `hookgate log --json` does
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scope: SessionArgs,
}

pub(super) fn run(args: &Args, places: &Places) -> Result<ExitCode> {
    let mut out = output::text();
    // A call that was put again in a forked session has a story in each.
    for (at, entry) in find(args, places)?.iter().enumerate() {
        if args.json {
            output::json(&mut out, entry)?;
        } else {
            write!(out, "{}", if at > 0 { "\n" } else { "" })?;
            tell(entry, &mut out)?;
            tell_of_point(entry, places, &mut out)?;
        }
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn find(args: &Args, places: &Places) -> Result<Vec<Entry>> {
    let wanted = args.id.trim();
    let hinted = args.scope.find_by(places, |reader| reader.sessions_with_call(wanted))?;
    if let Some(found) = search(&hinted, wanted)? {
        return Ok(found);
    }
    let source = args.scope.open(places)?;
    search(&source, wanted)?
        .with_context(|| format!("there is no call `{wanted}` {}", source.looked))
}

fn search(source: &TrailSource, wanted: &str) -> Result<Option<Vec<Entry>>> {
    let (mut exact, mut begun, mut total) = (Vec::new(), Vec::new(), 0_u64);
    for session in &source.sessions {
        for entry in source.entries(&source.read(session)?)? {
            let Entry::Call(call) = entry? else { continue };
            if call.is_meant_by(wanted) {
                total += 1;
                let found = if call.tool_use_id == wanted { &mut exact } else { &mut begun };
                if found.len() < MAX_CANDIDATES {
                    found.push(call);
                }
            }
        }
    }
    let found = match begun.first() {
        _ if !exact.is_empty() => exact,
        None => return Ok(None),
        Some(first) if begun.iter().all(|call| call.tool_use_id == first.tool_use_id) => begun,
        Some(_) => {
            let listed = begun.iter().map(|call| {
                let subject = format!("{:.60}", wording::subject(call));
                format!("\n  {}", plain(&format!("{}  {}  {subject}", call.tool_use_id, call.tool)))
            });
            bail!("`{wanted}` begins {total} ids; give more of one:{}", String::from_iter(listed));
        }
    };
    Ok(Some(found.into_iter().map(Entry::Call).collect()))
}

fn tell(entry: &Entry, out: &mut dyn Write) -> io::Result<()> {
    let story = Story::of(entry);
    let identity = match entry {
        Entry::Call(call) => wording::identity(&call.identity),
        Entry::Event(_) => Vec::new(),
    };
    let sections = [
        ("Call", &story.facts),
        ("Session", &identity),
        ("Input", &story.input),
        ("Input that ran", &story.ran_input),
        ("Effects", &story.effects),
        ("Changes", &story.changes),
    ];
    for (title, fields) in sections.into_iter().filter(|(_, fields)| !fields.is_empty()) {
        writeln!(out, "{}", Tone::Strong.paint(title))?;
        let width = fields.iter().map(|(name, _)| name.len()).fold(MARGIN, usize::max);
        for (name, value) in fields {
            let name = Tone::Quiet.paint(&format!("{name:width$}"));
            writeln!(out, "  {name} {}", indented(value, width))?;
        }
        writeln!(out)?;
    }
    writeln!(out, "{}", Tone::Strong.paint("Story"))?;
    for step in &story.steps {
        let offset = Tone::Quiet.paint(&format!("{:MARGIN$}", step.offset));
        writeln!(out, "  {offset} {}: {}", plain(&step.actor), step.tone.paint(&step.result))?;
        for note in &step.notes {
            writeln!(out, "  {:MARGIN$} {}", "", indented(note, MARGIN))?;
        }
    }
    Ok(())
}

fn tell_of_point(entry: &Entry, places: &Places, out: &mut dyn Write) -> io::Result<()> {
    let (Entry::Call(call), store) = (entry, Store::new(places)) else { return Ok(()) };
    let survey = |point| store.survey(&point);
    let told = match store.point(&call.tool_use_id).and_then(|point| point.map(survey).transpose())
    {
        Ok(None) => return Ok(()),
        Ok(Some(survey)) if !survey.history.is_empty() => format!(
            "This call has an undo point. `hookgate undo {}` would bring back {} and {}.",
            call.tool_use_id,
            wording::count(survey.changed.len(), "file"),
            survey.history.join(", ")
        ),
        Ok(Some(survey)) => format!(
            "This call has an undo point. `hookgate undo {}` would bring back {}.",
            call.tool_use_id,
            wording::count(survey.changed.len(), "file")
        ),
        Err(error) => error.to_string(),
    };
    writeln!(out, "\n{}\n  {}", Tone::Strong.paint("Undo"), plain(&told))
}

/// `text` with its later lines in the column of values, where they cannot pass for a step.
fn indented(text: &str, width: usize) -> String {
    plain_lines(text).replace('\n', &format!("\n  {:width$} ", ""))
}
