//! The trail as one page of HTML. It has no script and loads nothing: its filters are CSS.

use anyhow::{Result, ensure};
use askama::Template;
use hookgate::trail::{Entry, History};
use indexmap::IndexMap;
use jiff::Timestamp;

use super::timeline::{Stretch, Timeline};
use crate::query::summary::Tally;
use crate::ui::clock;
use crate::ui::story::Story;
use crate::ui::terminal::{plain, plain_lines};
use crate::ui::tone::Tone;
use crate::ui::wording;

/// The most calls and events on a page. Browsers labour beyond it.
const MAX_ITEMS: usize = 25_000;
/// How many characters of a subject are in a row. The details have all of it.
const SUBJECT_SHOWN: usize = 200;
const FACETS: [&str; 4] = ["Outcome", "Decision", "Tool", "Agent"];

#[derive(Default, Template)]
#[template(path = "trail.html")]
pub(super) struct Page {
    sessions: Vec<Section>,
    tally: Tally,
    items: usize,
    /// For each of [`FACETS`], its values and how many calls have each. Classes are made of their
    /// positions, so that no recorded text gets into the style sheet.
    facets: [IndexMap<String, usize>; FACETS.len()],
}

struct Section {
    id: String,
    project: String,
    began: String,
    took: String,
    head: String,
    intact: bool,
    timeline: Timeline,
    items: Vec<Item>,
}

/// A call or an event.
struct Item {
    number: usize,
    start: Timestamp,
    /// `None` for an event.
    end: Option<Timestamp>,
    classes: String,
    agent: String,
    name: String,
    subject: String,
    decision: Option<(Tone, String)>,
    outcome: Option<(Tone, String)>,
    story: Story,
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
        let mut items = entries.map(|entry| self.item(&entry?)).collect::<Result<Vec<_>>>()?;
        items.sort_by_key(|item| item.start);
        let ends = items.iter().map(|item| item.end.unwrap_or(item.start));
        let Some((first, end)) = items.first().zip(ends.max()) else { return Ok(()) };
        let stretches =
            items.iter().map(|it| Stretch { lane: &it.agent, start: it.start, end: it.end });
        let session = history.session();
        self.sessions.push(Section {
            id: session.id().into(),
            project: session.project().map(|it| it.display().to_string()).unwrap_or_default(),
            began: clock::full(first.start),
            took: clock::brief(clock::between(first.start, end)),
            head: history.head().map(String::from).unwrap_or_default(),
            intact: history.is_intact(),
            timeline: Timeline::new(&stretches.collect::<Vec<_>>()),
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
        let agent = wording::agent(entry.agent_id(), entry.agent_type());
        let (name, subject, classes, call) = match entry {
            Entry::Call(call) => {
                self.tally.add(call);
                let kind = call
                    .agent_id
                    .as_ref()
                    .map_or("main", |_| entry.agent_type().unwrap_or("agent"));
                let decision = wording::decision(call.decision);
                let values =
                    [wording::words(call.outcome), decision, call.tool.to_string(), kind.into()];
                (&call.tool, wording::subject(call), self.classes(values), Some(call))
            }
            Entry::Event(event) => {
                (&event.event, wording::pairs(wording::details(event)), "event".into(), None)
            }
        };
        Ok(Item {
            number: self.items,
            start: entry.time(),
            end: call.map(|_| clock::end(entry)),
            classes,
            agent,
            name: name.to_string(),
            subject: format!("{subject:.SUBJECT_SHOWN$}"),
            decision: entry.decision().map(|it| (Tone::of_decision(Some(it)), it.to_string())),
            outcome: call.map(|it| (Tone::of_outcome(it.outcome), wording::words(it.outcome))),
            story: Story::of(entry),
        })
    }

    /// Counts a call under each of its values, and gives the classes that stand for them.
    fn classes(&mut self, values: [String; FACETS.len()]) -> String {
        let facets = self.facets.iter_mut().zip(values).enumerate();
        let classes = facets.map(|(facet, (counts, value))| {
            let slot = counts.entry(value);
            let class = format!(" f{facet}-{}", slot.index());
            *slot.or_default() += 1;
            class
        });
        format!("call{}", String::from_iter(classes))
    }
}

impl Item {
    fn tone(&self) -> Tone {
        self.outcome.as_ref().or(self.decision.as_ref()).map_or(Tone::Quiet, |(tone, _)| *tone)
    }
}
