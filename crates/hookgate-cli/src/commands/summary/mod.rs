//! `hookgate summary`: what some sessions changed, were refused and cost.

mod report;
mod screen;

use std::process::ExitCode;

use anyhow::Result;
use hookgate::Places;
use report::Report;
use screen::Screen;

use crate::query::filter::Filter;
use crate::query::source::SessionArgs;
use crate::ui::output;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  hookgate summary --since today
  hookgate summary --markdown >> \"$GITHUB_STEP_SUMMARY\"")]
pub(crate) struct Args {
    /// Print it as JSON, with no list cut short
    #[arg(long)]
    json: bool,
    /// Print it as Markdown, for a CI job's summary
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    scope: SessionArgs,
    #[command(flatten)]
    filter: Filter,
}

pub(super) fn run(args: &Args, places: &Places) -> Result<ExitCode> {
    let source = args.scope.open(places)?.filtered(&args.filter, places)?;
    let mut report = Report::new([args.scope.options(), args.filter.options()].concat());
    for session in &source.sessions {
        let history = source.read(session)?;
        report.add(&history, source.entries(&history)?)?;
    }
    source.finish();
    if source.sessions.is_empty() {
        output::note(&format!("there are no calls {}", source.looked));
    }
    output::finding(false, |out| match (args.json, args.markdown) {
        (true, _) => output::json(out, &report),
        (_, true) => Screen::of(&report, places).write_markdown(out),
        _ => Screen::of(&report, places).write_text(out),
    })
}
