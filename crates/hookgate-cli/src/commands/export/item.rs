//! A call or an event as a row of the page.

use std::time::Duration;

use hookgate_core::trail::{Alteration, Call, Entry, Outcome};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::ui::story::Story;
use crate::ui::tone::Tone;
use crate::ui::{clock, wording};

/// How many characters of a subject are in a row. The details have all of it.
const SUBJECT_SHOWN: usize = 200;

/// A shorter wait before a call runs is only the time that its hooks took.
const NOTABLE_WAIT: Duration = Duration::from_secs(1);

pub(super) struct Item {
    /// What a link to it ends in. It is the same in every export.
    pub(super) anchor: String,
    pub(super) start: Timestamp,
    /// `None` for an event.
    pub(super) end: Option<Timestamp>,
    /// How long the tool itself ran. Before that the call waited, as for an approval.
    pub(super) ran: Duration,
    /// How long that wait was, if it is worth saying.
    pub(super) waited: Option<String>,
    /// How much of its subject the row leaves out.
    pub(super) omitted: Option<String>,
    /// What it changed, in a few words.
    pub(super) changed: Option<String>,
    /// What it destroyed that the user would mind.
    pub(super) damage: Option<String>,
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
        let mut item = Self {
            anchor,
            start: entry.time(),
            end: None,
            ran: Duration::ZERO,
            waited: None,
            omitted: if hidden > 0 { Some(wording::count(hidden, "more character")) } else { None },
            changed: None,
            damage: None,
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
            flags: Vec::new(),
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
        let whole = clock::between(call.time, self.end.unwrap_or(end));
        let asked = call.permission.as_ref().and_then(|permission| permission.elapsed_us);
        // Where the agent has not measured the run, the time until the result holds the wait too.
        self.ran = match call.duration_ms {
            Some(_) => took.unwrap_or_default(),
            None => {
                took.unwrap_or_default().saturating_sub(Duration::from_micros(asked.unwrap_or(0)))
            }
        };
        if took.is_some() {
            self.took = clock::brief(self.ran);
        }
        let wait = whole.saturating_sub(self.ran);
        if wait >= NOTABLE_WAIT {
            self.waited = Some(format!("waited {}", clock::brief(wait)));
        }
        self.add_changes(call);
        self.tags.extend(call.rule.as_ref().map(|rule| (self.tone, format!("rule {rule}"))));
        self.tags
            .extend(call.observed.map(|observed| (Tone::Quiet, format!("observed: {observed}"))));
        let outcome =
            if call.is_refused() { "refused".into() } else { wording::words(call.outcome) };
        self.tags.push((Tone::of_outcome(call.outcome), outcome));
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
        if call.altered.values().any(|how| *how == Alteration::Cut) {
            self.classes += " cut";
        }
    }

    fn add_changes(&mut self, call: &Call) {
        let Some(changes) = &call.changes else { return };
        let count =
            changes.files.len() as u64 + changes.more.as_ref().map_or(0, |more| more.count as u64);
        if count > 0 {
            self.changed = Some(format!("changed {}", wording::count(count, "file")));
        }
        let damaged = changes.files.iter().filter(|file| file.damage);
        let mut losses: Vec<String> = changes.history.iter().map(ToString::to_string).collect();
        for file in damaged {
            let name = file.path.rsplit('/').next().unwrap_or_default();
            losses.push(format!("{} {name}", file.change));
        }
        self.damage = match &losses[..] {
            [] => None,
            [only] => Some(format!("damage: {only}")),
            [first, rest @ ..] => Some(format!("damage: {first}, and {} more", rest.len())),
        };
    }
}

/// A fork has calls with the ids of its parent's, so the session is part of it.
fn anchor(session: &str, id: &str) -> String {
    let legible: String =
        id.chars().filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c)).collect();
    format!("{legible}-{}", const_hex::encode(&Sha256::digest(format!("{session}\n{id}"))[..4]))
}
