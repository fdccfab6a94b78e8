//! `hookgate log`: tool calls, a row each.

mod follow;

use std::io::{IsTerminal, Write, stdout};
use std::process::ExitCode;

use anyhow::Result;
use follow::Follower;
use hookgate::Places;
use hookgate_core::trail::{Entry, Session};
use indicatif::ProgressBar;

use crate::query::filter::Filter;
use crate::query::source::{SessionArgs, TrailSource};
use crate::ui::output;
use crate::ui::table::Table;

#[derive(Debug, Default, clap::Args)]
#[command(after_help = "Examples:
  hookgate log --decision deny,ask --since 2h
  hookgate log --tool 'mcp__*' --outcome failed --all
  hookgate log --path 'migrations/**' --trail ci-artifacts
  hookgate log --follow --json")]
pub(crate) struct Args {
    /// Print a JSON object a line
    #[arg(long)]
    json: bool,
    /// Keep printing calls as they happen
    #[arg(long, short)]
    follow: bool,
    /// Also show prompts, compaction, and the start and end of subagents and sessions
    #[arg(long)]
    events: bool,
    #[command(flatten)]
    scope: SessionArgs,
    #[command(flatten)]
    filter: Filter,
}

pub(super) fn run(args: &Args, places: &Places) -> Result<ExitCode> {
    let mut out: Box<dyn Write> =
        if args.json { Box::new(output::data()) } else { Box::new(output::text()) };
    if args.follow {
        let source = args.scope.find(places)?.filtered(&args.filter, places)?;
        match Follower::new(&source, Printer::new(args, &source, &mut out)).run()? {}
    }
    write(args, places, &mut out)?;
    Ok(ExitCode::SUCCESS)
}

/// Writes the table that `hookgate log` prints. It has colours, so give it a stream of `anstream`.
pub(crate) fn write_log(places: &Places, out: &mut dyn Write) -> Result<()> {
    write(&Args::default(), places, out)
}

fn write(args: &Args, places: &Places, out: &mut dyn Write) -> Result<()> {
    let source = args.scope.open(places)?.filtered(&args.filter, places)?;
    let mut printer = Printer::new(args, &source, out);
    for session in &source.sessions {
        for entry in source.entries(&source.read(session)?)? {
            printer.print(session, &entry?)?;
        }
    }
    printer.flush()?;
    source.finish();
    if !printer.printed {
        let passing = if source.sessions.is_empty() { "" } else { "matching " };
        output::note(&format!("there are no {passing}calls {}", source.looked));
    }
    Ok(())
}

/// Prints the entries that the options ask for, as rows or as JSON.
pub(super) struct Printer<'a> {
    args: &'a Args,
    out: &'a mut dyn Write,
    /// The progress bar, until the first row is due on the screen where it is drawn.
    bar: Option<ProgressBar>,
    table: Table,
    printed: bool,
}

impl<'a> Printer<'a> {
    fn new(args: &'a Args, source: &TrailSource, out: &'a mut dyn Write) -> Self {
        let bar = stdout().is_terminal().then(|| source.progress.clone());
        Self { args, out, bar, table: Table::default(), printed: false }
    }

    pub(super) fn print(&mut self, session: &Session, entry: &Entry) -> Result<()> {
        if !self.args.events && matches!(entry, Entry::Event(_)) {
            return Ok(());
        }
        self.bar.take().inspect(|bar| bar.finish_and_clear());
        self.printed = true;
        if self.args.json {
            Ok(output::json(self.out, entry)?)
        } else {
            Ok(self.table.add(session, entry, self.out)?)
        }
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.table.flush(self.out)?;
        Ok(self.out.flush()?)
    }
}
