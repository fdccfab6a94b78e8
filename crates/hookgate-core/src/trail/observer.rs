//! The observer that keeps the trail. It alone both writes and reads.

use std::sync::{Arc, Mutex, PoisonError};

use hookgate_mask::Masker;
use hookgate_sdk::event::Answer;
use hookgate_sdk::hook::{Ending, HookError, Observation, Observer, Run};

use super::write::Writer;
use super::{Error, Reader, Session};
use crate::Places;
use crate::agent::Agent;
use crate::agent::claude::events;
use crate::event::{GateEvent, Stage};
use crate::policy::Policy;
use crate::secret::Secrets;
use crate::undo::Point;

/// The longest file that is read back when its session ends. Claude Code waits little for that
/// hook, and readers can still ask the transcript.
const MAX_SETTLED: u64 = 32 * 1024 * 1024;

/// Records every event, hook run and call that it observes.
///
/// Any number of threads and processes may write to one trail. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Trail {
    writer: Writer,
    /// The project's secrets, unless a gate keeps track of them.
    secrets: Option<Arc<Mutex<Secrets>>>,
}

impl Trail {
    /// Opens the trail in [`Places::trail`], and makes it if need be. It masks what looks like a
    /// secret, and the secrets in the environment and in the project's secret files.
    ///
    /// # Errors
    ///
    /// If the trail's directory or its key cannot be made.
    pub fn open(places: &Places) -> Result<Self, Error> {
        // A program with no gate may never notice a broken policy, and must still be recorded.
        let policy = Policy::discover(places, None).unwrap_or_else(|_| Policy::starter(places));
        let secrets = Some(Arc::new(Mutex::new(Secrets::new(&policy, places))));
        Ok(Self { secrets, ..Self::with_masker(places, Masker::new())? })
    }

    pub(crate) fn with_masker(places: &Places, masker: Masker) -> Result<Self, Error> {
        Ok(Self { writer: Writer::new(places, masker)?, secrets: None })
    }

    /// Records the arrival of `event` at a command hook, and the start of the hook's `run`.
    pub(crate) fn record_event(
        &self,
        agent: &dyn Agent,
        event: &GateEvent<'_>,
        run: Option<&Run>,
    ) -> Result<(), Error> {
        let writer = self.writer();
        writer.record_event(agent, event, run)?;
        settle(&writer, event)
    }

    /// Records what a command hook has answered.
    pub(crate) fn record_answer(
        &self,
        event: &GateEvent<'_>,
        run: &Run,
        ending: &Ending,
        answer: &Answer,
    ) -> Result<(), Error> {
        self.writer().record_answer(event, run, ending, Some(answer))
    }

    /// Records what the call `id` was seen to change. Without a `point`, it has changed nothing.
    pub(crate) fn record_changes(
        &self,
        event: &GateEvent<'_>,
        id: &str,
        point: Option<&Point>,
    ) -> Result<(), Error> {
        self.writer().record_changes(event, id, point)
    }

    /// A writer that masks the secrets that there are now.
    fn writer(&self) -> Writer {
        let Some(secrets) = &self.secrets else { return self.writer.clone() };
        let mut secrets = secrets.lock().unwrap_or_else(PoisonError::into_inner);
        // Where not all values can be learnt, some are better than none.
        let _ = secrets.masker();
        self.writer.with_masker(secrets.known().clone())
    }
}

impl Observer for Trail {
    fn observe(&self, observation: Observation<'_>) -> Result<(), HookError> {
        let writer = self.writer();
        writer.record(observation)?;
        match observation {
            Observation::Event(input) => Ok(settle(&writer, &events::read(input.fields()))?),
            _ => Ok(()),
        }
    }
}

/// If `event` ends its session, writes down what only the transcript tells. Claude Code deletes
/// transcripts in time, and they stay behind when a trail is taken off a CI machine.
fn settle(writer: &Writer, event: &GateEvent<'_>) -> Result<(), Error> {
    if event.stage != Stage::SessionEnds {
        return Ok(());
    }
    let event = event.fields;
    let path = writer.path(event);
    let metadata = path.metadata().map_err(Error::reading(&path))?;
    if metadata.len() > MAX_SETTLED {
        return Ok(());
    }
    let reader = Reader::with_scrubber(&writer.places, Arc::clone(&writer.scrubber));
    writer.write(event, reader.read(&Session::read(&path, &metadata)?)?.into_learnt())
}
