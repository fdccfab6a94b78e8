//! `hookgate export`: the trail as a page, or as OTLP traces.

mod answer;
mod collector;
mod item;
mod page;
mod spans;
mod timeline;
mod tls;
mod variables;

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use askama::Template;
use collector::Collector;
use hookgate::Places;
use page::Page;
use serde_json::json;
use spans::Trace;
use tempfile::NamedTempFile;
use variables::ExportSettings;

use crate::query::filter::Filter;
use crate::query::source::{SessionArgs, TrailSource};
use crate::ui::wording::count;
use crate::ui::{output, terminal};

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
    /// Also send the calls' inputs, and the effects and reasons that quote them
    #[arg(long, requires = "otlp")]
    arguments: bool,
    /// Leave them out, even if `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT` asks for them
    #[arg(long, requires = "otlp", conflicts_with = "arguments")]
    no_arguments: bool,
    /// Say as JSON how many spans were sent
    #[arg(long, requires = "otlp")]
    json: bool,
    #[command(flatten)]
    scope: SessionArgs,
    #[command(flatten)]
    filter: Filter,
}

pub(super) fn run(args: &Args, places: &Places) -> Result<ExitCode> {
    let source = args.scope.open(places)?.filtered(&args.filter, places)?;
    if source.sessions.is_empty() {
        output::note(&format!("there are no calls {}", source.looked));
    }
    match &args.otlp {
        Some(url) => traces(args, &source, ExportSettings::from_env(url.as_deref())?),
        None => page(args, &source).map(|()| ExitCode::SUCCESS),
    }
}

fn page(args: &Args, source: &TrailSource) -> Result<()> {
    ensure!(
        args.output.is_some() || !io::stdout().is_terminal(),
        "a page of HTML is of no use on a terminal; give `--output trail.html`, or `--otlp`"
    );
    let mut page = Page::default();
    page.filters = [args.scope.options(), args.filter.options()].concat();
    for session in &source.sessions {
        let history = source.read(session)?;
        page.add(&history, source.entries(&history)?)?;
    }
    page.report = source.reader.verify(&[])?;
    page.gaps = source.finish();
    let write = |out: &mut dyn Write| page.write_into(out).and_then(|()| out.flush());
    let Some(path) = &args.output else { return Ok(write(&mut output::data())?) };
    replace(path, write).with_context(|| format!("cannot write `{}`", path.display()))?;
    output::note(&format!("wrote {} to {}", count(page.calls(), "call"), path.display()));
    Ok(())
}

/// Puts what `write` writes in the place of `path`, once all of it is on the disk. A new page is
/// as private as the trail that it shows.
fn replace(path: &Path, write: impl Fn(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return write(&mut BufWriter::new(File::create(path)?));
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let draft = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    write(&mut BufWriter::new(draft.as_file()))?;
    old.map_or(Ok(()), |old| draft.as_file().set_permissions(old.permissions()))?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(&path).map(drop)?)
}

fn traces(args: &Args, source: &TrailSource, settings: ExportSettings) -> Result<ExitCode> {
    let with_content = args.arguments || (settings.content && !args.no_arguments);
    let mut collector = Collector::new(settings);
    let sent: Result<()> = source.sessions.iter().try_for_each(|session| {
        let history = source.read(session)?;
        let mut trace = Trace::new(&history);
        for entry in history.entries()? {
            let entry = entry?;
            trace.enclose(&entry);
            if source.wants(session, &entry) {
                collector.push(trace.span(&entry, with_content))?;
            }
        }
        trace.finish().try_for_each(|span| Ok(collector.push(span)?))
    });
    let failure = match sent.and_then(|()| Ok(collector.flush()?)) {
        Err(error) if !error.is::<collector::Undelivered>() => return Err(error),
        sent => sent.err(),
    };
    source.finish();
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
