//! The observer that writes the trail.

use std::path::Path;
use std::sync::Arc;

use super::append::{Preface, append};
use super::key::Key;
use super::observed::Observed;
use super::record::{self, Header, Record};
use super::scrub::{self, Scrubber, Text};
use super::{Error, Evidence, Reader, Session, file};
use crate::agent::claude::messages::Account;
use crate::hook::{HookError, Observation, Observer, Run};
use crate::secret::Masker;
use crate::{Object, Places};

/// The longest file that is read back when its session ends. Claude Code waits little for that
/// hook, and readers can still ask the transcript.
const MAX_SETTLED: u64 = 32 * 1024 * 1024;

/// Records every event, hook run and call that it observes.
///
/// Any number of threads and processes may write to one trail. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Trail {
    places: Arc<Places>,
    scrubber: Arc<Scrubber>,
}

impl Trail {
    /// Opens the trail in [`Places::trail`], and makes it if need be. It masks what looks like a
    /// secret, and the secrets in this process's environment.
    pub fn open(places: &Places) -> Result<Self, Error> {
        Self::with_masker(places, scrub::usual_masker())
    }

    /// Like [`open`](Self::open), with a masker of your own.
    pub fn with_masker(places: &Places, masker: Masker) -> Result<Self, Error> {
        let scrubber = Scrubber::new(masker, Key::of_writer(places.trail())?);
        Ok(Self { places: places.clone().into(), scrubber: scrubber.into() })
    }

    /// Records a run's event and its start with one write, where it is the event's only run.
    pub(crate) fn observe_only_run(&self, run: &Run) -> Result<(), HookError> {
        let observed = Observed { input: run.input(), scrubber: &self.scrubber };
        let mut records = observed.heard();
        records.push(observed.started(run));
        Ok(self.write(run.input().fields(), records)?)
    }

    /// Appends `records` to the session that `source`, an event or a frame, belongs to.
    fn write(&self, source: &Object, records: Vec<Record>) -> Result<(), Error> {
        if records.is_empty() {
            return Ok(());
        }
        let session_id = self.session_id(source);
        let own = |record| Record { session_id: session_id.clone(), ..record };
        let time = records.first().map_or_else(record::now, |first| first.time);
        let preface = |preface: Preface<'_>| {
            let blank = Record { time, ..Record::default() };
            own(match preface {
                Preface::Header => Record { session: Some(self.header(source).into()), ..blank },
                Preface::Torn(bytes) => Record { torn: Some(self.scrubber.digest(bytes)), ..blank },
            })
        };
        let path = file::of_session(self.places.trail(), &session_id);
        append(&path, records.into_iter().map(own).collect(), preface)
            .map_err(Error::writing(&path))
    }

    fn session_id(&self, source: &Object) -> Text {
        self.scrubber.id(source.text("session_id").unwrap_or_default())
    }

    fn header(&self, source: &Object) -> Header {
        Header {
            project: Text::project(self.places.project()),
            transcript: source.text("transcript_path").map(|path| self.scrubber.prose(path)),
            hookgate: Text::literal(env!("CARGO_PKG_VERSION")),
        }
    }

    fn frame(&self, frame: &Object) -> Vec<Record> {
        let scrubber = &*self.scrubber;
        let account = Account { message: frame, evidence: Evidence::Stream, scrubber };
        account.blocks().map(|block| account.record(block)).chain(account.ending()).collect()
    }

    /// What only the transcript tells of the session at `path`. Claude Code deletes transcripts
    /// in time, and they stay behind when a trail is taken off a CI machine.
    fn unsettled(&self, path: &Path) -> Result<Vec<Record>, Error> {
        let metadata = path.metadata().map_err(Error::reading(path))?;
        if metadata.len() > MAX_SETTLED {
            return Ok(Vec::new());
        }
        let reader = Reader::with_scrubber(&self.places, Arc::clone(&self.scrubber));
        Ok(reader.read(&Session::read(path, &metadata)?)?.into_learnt())
    }
}

impl Observer for Trail {
    fn observe(&self, observation: Observation<'_>) -> Result<(), HookError> {
        let observed = |input| Observed { input, scrubber: &self.scrubber };
        match observation {
            Observation::Message(frame) => self.write(frame, self.frame(frame))?,
            Observation::Started(run) => {
                self.write(run.input().fields(), vec![observed(run.input()).started(run)])?;
            }
            Observation::Ended { run, ending, answer } => {
                let record = observed(run.input()).ended(run, ending, answer);
                self.write(run.input().fields(), vec![record])?;
            }
            Observation::Event(input) => {
                let event = input.fields();
                self.write(event, observed(input).heard())?;
                if input.event() == Some("SessionEnd") {
                    let path = file::of_session(self.places.trail(), &self.session_id(event));
                    self.write(event, self.unsettled(&path)?)?;
                }
            }
        }
        Ok(())
    }
}
