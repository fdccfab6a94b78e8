//! A call or an event as a row of the page.

use hookgate_core::trail::{Call, Entry, Outcome};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::ui::story::Story;
use crate::ui::tone::Tone;
use crate::ui::{clock, wording};

/// How many characters of a subject are in a row. The details have all of it.
const SUBJECT_SHOWN: usize = 200;

pub(super) struct Item {
    /// What a link to it ends in. It is the same in every export.
    pub(super) anchor: String,
    pub(super) start: Timestamp,
    /// `None` for an event.
    pub(super) end: Option<Timestamp>,
    pub(super) classes: String,
    pub(super) agent: String,
    pub(super) name: String,
    pub(super) subject: String,
    pub(super) took: String,
    pub(super) tone: Tone,
    pub(super) tags: Vec<(Tone, String)>,
    /// Why the row must not be taken at its word.
    pub(super) flags: Vec<(Tone, String)>,
    pub(super) story: Story,
}

impl Item {
    pub(super) fn of(entry: &Entry) -> Self {
        let tone = Tone::of_decision(entry.decision());
        let (anchor, name, subject) = match entry {
            Entry::Call(call) => {
                (anchor(&call.session_id, &call.tool_use_id), &call.tool, wording::subject(call))
            }
            Entry::Event(event) => {
                let own = format!("{}-{}", event.event, event.time.as_microsecond());
                (
                    anchor(&event.session_id, &own),
                    &event.event,
                    wording::pairs(wording::details(event)),
                )
            }
        };
        let hidden = subject.chars().count().saturating_sub(SUBJECT_SHOWN);
        let cut = (hidden > 0).then(|| (Tone::Doubtful, wording::count(hidden, "more character")));
        let mut item = Self {
            anchor,
            start: entry.time(),
            end: None,
            classes: "event".into(),
            agent: wording::agent(entry.agent_id(), entry.agent_type()),
            name: name.to_string(),
            subject: format!("{subject:.SUBJECT_SHOWN$}{}", if hidden > 0 { "…" } else { "" }),
            took: String::new(),
            tone,
            tags: entry
                .decision()
                .map(|decision| (tone, decision.to_string()))
                .into_iter()
                .collect(),
            flags: cut.into_iter().collect(),
            story: Story::of(entry),
        };
        if let Entry::Call(call) = entry {
            item.add_call(call, clock::end(entry));
        }
        item
    }

    fn add_call(&mut self, call: &Call, end: Timestamp) {
        let took = clock::took(call);
        let measured = took.and_then(|took| call.time.checked_add(took).ok());
        self.end = measured.max(Some(end));
        self.took = took.map(clock::brief).unwrap_or_default();
        self.tags.extend(call.rule.as_ref().map(|rule| (self.tone, format!("rule {rule}"))));
        self.tags
            .extend(call.observed.map(|observed| (Tone::Quiet, format!("observed: {observed}"))));
        self.tags.push((Tone::of_outcome(call.outcome), wording::words(call.outcome)));
        let cause = call.cause.map(|_| wording::by(call)).filter(|by| !by.starts_with("rule "));
        self.tags.extend(cause.map(|cause| (Tone::Quiet, cause)));

        self.flags.extend(call.fault().map(|fault| (Tone::Bad, wording::fault(fault).into())));
        let ran = call.ran_input.as_ref().filter(|_| call.fault().is_none());
        self.flags.extend(ran.map(|_| (Tone::Doubtful, "rewritten before it ran".into())));
        self.flags.extend(
            wording::is_padded(call).then(|| (Tone::Doubtful, "padded with blanks".into())),
        );
        (self.tone, self.classes) = match call.outcome {
            _ if call.fault().is_some() || call.is_refused() => (Tone::Bad, "call alarm".into()),
            Outcome::NotExecuted => (Tone::Quiet, "call".into()),
            outcome => (Tone::of_outcome(outcome), "call".into()),
        };
    }
}

/// A fork has calls with the ids of its parent's, so the session is part of it.
fn anchor(session: &str, id: &str) -> String {
    let legible: String =
        id.chars().filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c)).collect();
    format!("{legible}-{}", const_hex::encode(&Sha256::digest(format!("{session}\n{id}"))[..4]))
}
