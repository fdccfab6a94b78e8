//! The trail as one page of HTML. It loads nothing, and may run no script but its own.

use std::time::Duration;

use anyhow::{Result, ensure};
use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use hookgate_core::trail::{Call, Entry, Finding, History, Outcome, Report};
use indexmap::IndexMap;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::item::Item;
use super::timeline::{Stretch, Timeline};
use crate::query::tally::Tally;
use crate::ui::terminal::{plain, plain_lines};
use crate::ui::tone::Tone;
use crate::ui::{clock, wording};

const SCRIPT: &str = include_str!("../../../templates/trail.js");
const STYLE: &str = include_str!("../../../templates/trail.css");
/// The most calls and events on a page. Browsers labour beyond it.
const MAX_ITEMS: usize = 25_000;
/// From so many on, rows are laid out only as they come into view.
const MANY_ITEMS: usize = 2000;
/// How many rows are laid out together. A browser then has few boxes to watch as it scrolls.
const ROWS_PER_BATCH: usize = 50;
/// How many altered sessions the warning links to. Each one's heading says so too.
const MAX_NAMED: usize = 5;
/// How many of `verify`'s findings are shown before the rest is folded away.
const MAX_UNFOLDED: usize = 5;
const FACETS: [&str; 5] = ["Show", "Outcome", "Decision", "Tool", "Agent"];

#[derive(Default, Template)]
#[template(path = "trail.html")]
pub(super) struct Page {
    /// The options that leave something out.
    pub(super) filters: Vec<String>,
    /// What those options may have missed.
    pub(super) gaps: Vec<String>,
    /// What `hookgate verify` says of the same sessions.
    pub(super) report: Report,
    /// How many sessions were chosen, also those with nothing to show.
    chosen: usize,
    sessions: Vec<Section>,
    tally: Tally,
    /// How many calls got past the gate.
    faults: usize,
    /// How many calls did damage.
    damaging: usize,
    /// The longest that any call ran. Each row's bar is a share of this.
    longest_run: Duration,
    items: usize,
    /// For each of [`FACETS`], its values and how many calls have each. Classes are made of their
    /// positions, so that no recorded text becomes one.
    facets: [IndexMap<String, usize>; FACETS.len()],
}

struct Section {
    id: String,
    about: Vec<(String, String)>,
    intact: bool,
    /// Whether it goes on past midnight, so that a time of day is not enough.
    spans_days: bool,
    timeline: Timeline,
    items: Vec<Item>,
}

impl Page {
    pub(super) fn calls(&self) -> u64 {
        self.tally.calls
    }

    pub(super) fn add(
        &mut self,
        history: &History,
        entries: impl Iterator<Item = Result<Entry>>,
    ) -> Result<()> {
        self.chosen += 1;
        let mut items = entries.map(|entry| self.item(&entry?)).collect::<Result<Vec<_>>>()?;
        if items.is_empty() && history.is_intact() {
            return Ok(());
        }
        items.sort_by_key(|item| item.start);
        let stretch = |item| {
            let Item { agent, start, end, ran, .. }: &Item = item;
            Stretch { lane: agent, start: *start, end: *end, ran: *ran }
        };
        let timeline = Timeline::new(&items.iter().map(stretch).collect::<Vec<_>>());
        let id = history.session().id().into();
        self.sessions.push(Section {
            id,
            about: about(history),
            intact: history.is_intact(),
            spans_days: clock::date(history.session().started()) != clock::date(history.ended()),
            timeline,
            items,
        });
        Ok(())
    }

    fn item(&mut self, entry: &Entry) -> Result<Item> {
        self.items += 1;
        ensure!(
            self.items <= MAX_ITEMS,
            "a page holds at most {MAX_ITEMS} calls and events; choose fewer with `--session`, \
             `--since` or a filter, or use `--otlp`"
        );
        let mut item = Item::of(entry);
        if let Entry::Call(call) = entry {
            self.tally.add(call);
            self.longest_run = self.longest_run.max(item.ran);
            self.damaging += usize::from(item.damage.is_some());
            self.faults += usize::from(call.fault().is_some());
            for (facet, value) in facets(call, &item) {
                let slot = self.facets[facet].entry(value);
                item.classes += &format!(" f{facet}-{}", slot.index());
                *slot.or_default() += 1;
            }
        }
        Ok(item)
    }

    /// How many calls had each outcome. The refused ones are counted apart, and not again here.
    fn outcomes(&self) -> Vec<(Outcome, u64)> {
        let mut outcomes = self.tally.outcomes.clone();
        if let Some(not_executed) = outcomes.get_mut(&Outcome::NotExecuted) {
            *not_executed -= self.tally.refused;
        }
        outcomes.into_iter().filter(|(_, count)| *count > 0).collect()
    }

    /// The findings that are shown at once, and those that are folded away.
    fn findings(&self) -> (&[Finding], &[Finding]) {
        self.report.findings.split_at(self.report.findings.len().min(MAX_UNFOLDED))
    }

    /// How long `item` ran, in percent of the longest run on the page.
    fn share(&self, item: &Item) -> f64 {
        100.0 * item.ran.as_secs_f64() / self.longest_run.as_secs_f64().max(f64::EPSILON)
    }

    /// The altered sessions, each with its position on the page.
    fn altered(&self) -> Vec<(usize, &Section)> {
        self.sessions.iter().enumerate().filter(|(_, session)| !session.intact).collect()
    }
}

impl Section {
    /// `time` as the rows and the timeline of this session show it.
    fn when(&self, time: &Timestamp) -> String {
        if self.spans_days {
            format!("{} {}", clock::date(*time), clock::of_day(*time))
        } else {
            clock::of_day(*time)
        }
    }
}

/// The values that a call is filtered by, each with its position in [`FACETS`].
fn facets(call: &Call, item: &Item) -> Vec<(usize, String)> {
    let shown = [
        (call.is_refused(), "refused"),
        (!item.flags.is_empty(), "flagged"),
        (item.damage.is_some(), "damage"),
    ];
    let shown = shown.into_iter().filter(|(applies, _)| *applies).map(|(_, name)| (0, name.into()));
    let others = [
        wording::words(call.outcome),
        wording::decision(call.decision),
        item.name.clone(),
        item.agent.clone(),
    ];
    shown.chain((1..).zip(others)).collect()
}

fn about(history: &History) -> Vec<(String, String)> {
    let session = history.session();
    let own = [
        ("project", session.project().map(|project| project.display().to_string())),
        ("began", Some(clock::full(session.started()))),
        ("lasted", Some(clock::brief(clock::between(session.started(), history.ended())))),
    ];
    let own = own.into_iter().filter_map(|(name, text)| Some((name.into(), text?)));
    let head = history.head().map(|head| ("trail head".into(), head.into()));
    own.chain(wording::identity(history.identity())).chain(head).collect()
}

/// How a content security policy names an inline script or style sheet.
fn permit(source: &str) -> String {
    format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(source)))
}
