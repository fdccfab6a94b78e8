//! Turns what is observed into records, and appends them to their session's file.

mod answered;
mod append;
mod identity;
mod observed;

use std::path::PathBuf;
use std::sync::Arc;

use append::{Preface, append};
use hookgate_mask::Masker;
use hookgate_sdk::Object;
use hookgate_sdk::event::Answer;
use hookgate_sdk::hook::{Ending, Observation, Run};
use observed::Observed;

use super::Error;
use super::format::changes::Changes;
use super::format::file;
use super::format::identity::Identity;
use super::format::key::Key;
use super::format::locator::Locator;
use super::format::record::{self, Header, Record};
use super::format::scrub::{Scrubber, Text};
use crate::Places;
use crate::agent::Agent;
use crate::agent::claude::messages::MessageReader;
use crate::agent::claude::{Claude, events};
use crate::event::GateEvent;
use crate::undo::Point;

/// The most added directories that a session's first record names.
const MAX_ADDED: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct Writer {
    pub(super) places: Arc<Places>,
    pub(super) scrubber: Arc<Scrubber>,
}

impl Writer {
    pub(super) fn new(places: &Places, masker: Masker) -> Result<Self, Error> {
        let scrubber = Scrubber::new(masker, Key::of_writer(places.trail())?);
        Ok(Self { places: places.clone().into(), scrubber: scrubber.into() })
    }

    pub(super) fn with_masker(&self, masker: Masker) -> Self {
        Self {
            places: Arc::clone(&self.places),
            scrubber: self.scrubber.with_masker(masker).into(),
        }
    }

    pub(super) fn record(&self, observation: Observation<'_>) -> Result<(), Error> {
        match observation {
            Observation::Message(frame) => {
                let message = MessageReader::of_stream(frame);
                let record = |block| Record::of_block(message, block, &self.scrubber);
                let mut records: Vec<_> = message.blocks().map(record).collect();
                // A frame must not begin a file, as it does not say where the transcript is.
                let told = Identity::of_message(message, &self.scrubber);
                records.extend(told.filter(|_| self.path(frame).exists()).map(Record::of_identity));
                self.write(frame, records)
            }
            Observation::Event(input) => {
                self.record_event(&Claude, &events::read(input.fields()), None)
            }
            Observation::Started(run) => {
                let event = &events::read(run.input().fields());
                self.write(event.fields, vec![self.observed(event).started(run)])
            }
            Observation::Ended { run, ending, answer } => {
                self.record_answer(&events::read(run.input().fields()), run, ending, answer)
            }
        }
    }

    /// Records the arrival of `event`, and with the same write the start of its only `run`.
    pub(super) fn record_event(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        run: Option<&Run>,
    ) -> Result<(), Error> {
        let observed = self.observed(event);
        let mut records = observed.heard(agent);
        if let Some(run) = run {
            records.push(observed.started(run));
        }
        self.write(event.fields, records)
    }

    /// Records how a hook's `run` for `event` ended.
    pub(super) fn record_answer(
        &self,
        event: &GateEvent<'_>,
        run: &Run,
        ending: &Ending,
        answer: Option<&Answer>,
    ) -> Result<(), Error> {
        let record = self.observed(event).ended(run, ending, answer);
        self.locate(run);
        self.write(event.fields, vec![record])
    }

    /// Records what the call `id` was seen to change, which `event` has brought to light. Without a
    /// `point`, it has changed nothing.
    pub(super) fn record_changes(
        &self,
        event: &GateEvent<'_>,
        id: &str,
        point: Option<&Point>,
    ) -> Result<(), Error> {
        let changes = point.map(|point| Changes::of(point, &self.scrubber)).unwrap_or_default();
        let record = Record {
            time: record::now(),
            tool_use_id: Some(self.scrubber.id(id)),
            changes: Some(changes.into()),
            ..Record::default()
        };
        self.write(event.fields, vec![record])
    }

    fn observed<'a>(&'a self, event: &'a GateEvent<'a>) -> Observed<'a> {
        Observed { event, scrubber: &self.scrubber }
    }

    /// The file of the session that `source`, an event or a frame, belongs to.
    pub(super) fn path(&self, source: &Object) -> PathBuf {
        file::of_session(self.places.trail(), &self.session_id(source))
    }

    /// Appends `records` to the session that `source`, an event or a frame, belongs to.
    pub(super) fn write(&self, source: &Object, records: Vec<Record>) -> Result<(), Error> {
        if records.is_empty() {
            return Ok(());
        }
        let session_id = self.session_id(source);
        let own = |record| Record { session_id: session_id.clone(), ..record };
        let time = records.first().map_or_else(record::now, |first| first.time);
        let preface = |preface: Preface<'_>| {
            let blank = Record { time, ..Record::default() };
            own(match preface {
                Preface::Header => Record {
                    session: Some(self.header(source).into()),
                    identity: Some(identity::at_start(&self.places, &self.scrubber).into()),
                    ..blank
                },
                Preface::Torn(bytes) => Record { torn: Some(self.scrubber.digest(bytes)), ..blank },
            })
        };
        let path = file::of_session(self.places.trail(), &session_id);
        append(&path, records.into_iter().map(own).collect(), preface)
            .map_err(Error::writing(&path))
    }

    /// Notes which session has the call that `run` judged. Without that it is only slower to find.
    fn locate(&self, run: &Run) {
        if let Some(id) = run.input().tool_use_id().filter(|_| record::is_gate(run.event())) {
            let session = self.path(run.input().fields());
            let _ = Locator::of(&self.places).note(&self.scrubber.id(id), &session);
        }
    }

    fn session_id(&self, source: &Object) -> Text {
        self.scrubber.id(source.text("session_id").unwrap_or_default())
    }

    fn header(&self, source: &Object) -> Header {
        let workspace = self.places.workspace();
        let added = workspace.added().iter().map(PathBuf::as_path).take(MAX_ADDED);
        Header {
            workspace: [self.places.repository()]
                .into_iter()
                .chain(added)
                .map(Text::project)
                .collect(),
            project: Text::project(self.places.project()),
            transcript: source.text("transcript_path").map(|path| self.scrubber.prose(path)),
            hookgate: Text::literal(env!("CARGO_PKG_VERSION")),
        }
    }
}
