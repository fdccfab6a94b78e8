//! `hookgate export`: the trail as a page, or as OTLP traces.

mod collector;
mod page;
mod spans;
mod timeline;
mod tls;
mod variables;

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use askama::Template;
use collector::Collector;
use hookgate::Places;
use hookgate::trail::{Entry, History};
use page::Page;
use serde_json::json;
use spans::Trace;
use variables::Settings;

use crate::query::filter::Filter;
use crate::query::source::{Scope, Source};
use crate::ui::output;
use crate::ui::terminal;
use crate::ui::wording::count;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  hookgate export --output trail.html
  hookgate export --otlp http://localhost:4318 --all --since 1d")]
pub(crate) struct Args {
    /// Write the HTML page to this file, not to standard output
    #[arg(long, short, value_name = "FILE", conflicts_with = "otlp")]
    output: Option<PathBuf>,
    /// Send OTLP/HTTP traces instead, to URL or to where `OTEL_EXPORTER_OTLP_*` says
    #[arg(long, value_name = "URL")]
    otlp: Option<Option<String>>,
    /// Say as JSON how many spans were sent
    #[arg(long, requires = "otlp")]
    json: bool,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    filter: Filter,
}

pub(super) fn run(args: &Args, places: &Places) -> Result<ExitCode> {
    let source = args.scope.open(places)?;
    if source.sessions.is_empty() {
        output::note(&format!("there are no calls {}", source.looked));
    }
    match &args.otlp {
        Some(url) => traces(args, &source, Settings::from_env(url.as_deref())?),
        None => page(args, &source).map(|()| ExitCode::SUCCESS),
    }
}

impl Args {
    fn entries(
        &self,
        source: &Source,
        history: &History,
    ) -> Result<impl Iterator<Item = Result<Entry>>> {
        Ok(source
            .entries(history)?
            .filter(|it| !it.as_ref().is_ok_and(|it| !self.filter.passes(it))))
    }
}

fn page(args: &Args, source: &Source) -> Result<()> {
    ensure!(
        args.output.is_some() || !io::stdout().is_terminal(),
        "a page of HTML is of no use on a terminal; give `--output trail.html`, or `--otlp`"
    );
    let mut page = Page::default();
    for session in &source.sessions {
        let history = source.read(session)?;
        page.add(&history, args.entries(source, &history)?)?;
    }
    source.progress.finish();
    let write = |out: &mut dyn Write| page.write_into(out).and_then(|()| out.flush());
    let Some(path) = &args.output else { return Ok(write(&mut output::data())?) };
    let written = create(path).and_then(|file| write(&mut BufWriter::new(file)));
    written.with_context(|| format!("cannot write `{}`", path.display()))?;
    output::note(&format!("wrote {} to {}", count(page.calls(), "call"), path.display()));
    Ok(())
}

/// A new page is as private as the trail that it shows.
fn create(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path)
}

fn traces(args: &Args, source: &Source, settings: Settings) -> Result<ExitCode> {
    let mut collector = Collector::new(settings);
    let sent: Result<()> = source.sessions.iter().try_for_each(|session| {
        let history = source.read(session)?;
        let mut trace = Trace::new(&history);
        for entry in args.entries(source, &history)? {
            collector.push(trace.span(&entry?))?;
        }
        trace.finish().try_for_each(|span| Ok(collector.push(span)?))
    });
    let failure = match sent.and_then(|()| Ok(collector.flush()?)) {
        Err(error) if !error.is::<collector::Undelivered>() => return Err(error),
        sent => sent.err(),
    };
    source.progress.finish();
    failure.iter().for_each(terminal::print_error);
    let (accepted, rejected, url) = (collector.accepted, collector.rejected, collector.url());
    output::finding(failure.is_some() || rejected > 0, |out| match rejected {
        _ if args.json => {
            let complete = failure.is_none() && rejected == 0;
            let report = json!({"url": url, "accepted": accepted, "rejected": rejected, "complete": complete});
            output::json(out, &report)
        }
        0 => writeln!(out, "Sent {} to {url}.", count(accepted, "span")),
        _ => {
            writeln!(out, "Sent {} to {url}; it rejected {rejected} more.", count(accepted, "span"))
        }
    })
}
