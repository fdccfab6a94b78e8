//! The observer that keeps the trail. It alone both writes and reads.

use std::sync::Arc;

use super::format::scrub;
use super::write::Writer;
use super::{Error, Reader, Session};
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
pub struct Trail(Writer);

impl Trail {
    /// Opens the trail in [`Places::trail`], and makes it if need be. It masks what looks like a
    /// secret, and the secrets in this process's environment.
    ///
    /// # Errors
    ///
    /// If the trail's directory or its key cannot be made.
    pub fn open(places: &Places) -> Result<Self, Error> {
        Self::with_masker(places, scrub::usual_masker())
    }

    pub(crate) fn with_masker(places: &Places, masker: Masker) -> Result<Self, Error> {
        Writer::new(places, masker).map(Self)
    }

    /// Records a run's event and its start with one write, where it is the event's only run.
    pub(crate) fn observe_only_run(&self, run: &Run) -> Result<(), HookError> {
        Ok(self.0.record_with_event(run)?)
    }

    /// Writes down what only the transcript tells of the session of `event`. Claude Code deletes
    /// transcripts in time, and they stay behind when a trail is taken off a CI machine.
    fn settle(&self, event: &Object) -> Result<(), Error> {
        let path = self.0.path(event);
        let metadata = path.metadata().map_err(Error::reading(&path))?;
        if metadata.len() > MAX_SETTLED {
            return Ok(());
        }
        let reader = Reader::with_scrubber(&self.0.places, Arc::clone(&self.0.scrubber));
        self.0.write(event, reader.read(&Session::read(&path, &metadata)?)?.into_learnt())
    }
}

impl Observer for Trail {
    fn observe(&self, observation: Observation<'_>) -> Result<(), HookError> {
        self.0.record(observation)?;
        match observation {
            Observation::Event(input) if input.event() == Some("SessionEnd") => {
                Ok(self.settle(input.fields())?)
            }
            _ => Ok(()),
        }
    }
}
