//! The files that a session has made: those that its calls named, and those that its scripts left.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use hookgate_effects::{Authorship, Made, birth};
use serde::{Deserialize, Serialize};

use crate::Places;
use crate::event::GateEvent;
use crate::store::{Entry, SessionState, StateError};
use crate::undo::Store;

/// How many of the latest runs count.
const MAX_RUNS: usize = 64;

/// How long after a command has ended the gate may hear of it.
const LATENCY: Duration = Duration::from_millis(250);

impl Entry for Made {
    const NAME: &'static str = "made";
}

/// The commands that may have made files which they do not name, the latest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Runs(VecDeque<Run>);

impl Entry for Runs {
    const NAME: &'static str = "runs";
}

#[derive(Debug, Serialize, Deserialize)]
struct Run {
    tool_use_id: String,
    start: SystemTime,
    end: SystemTime,
    /// The files that its undo point lists. `None` if that cannot be read.
    #[serde(skip)]
    found: OnceLock<Option<BTreeSet<PathBuf>>>,
}

impl Runs {
    /// Takes in the command whose end `event` reports.
    pub(super) fn add(&mut self, event: &GateEvent<'_>) {
        let (end, took) = (SystemTime::now(), event.fields.get("duration_ms"));
        let start = took
            .and_then(|took| end.checked_sub(Duration::from_millis(took).saturating_add(LATENCY)));
        if let Some((start, id)) = start.zip(event.call_id()) {
            self.0.truncate(MAX_RUNS - 1);
            self.0.push_front(Run { tool_use_id: id.into(), start, end, found: OnceLock::new() });
        }
    }
}

#[derive(Debug)]
pub(in crate::gate) struct Handiwork<'a> {
    made: Made,
    state: &'a SessionState,
    places: &'a Places,
    /// Only a call that would discard a file needs them.
    runs: OnceLock<Runs>,
}

impl<'a> Handiwork<'a> {
    pub(in crate::gate) fn of(
        state: &'a SessionState,
        places: &'a Places,
    ) -> Result<Self, StateError> {
        Ok(Self { made: state.get()?.unwrap_or_default(), state, places, runs: OnceLock::new() })
    }
}

impl Authorship for Handiwork<'_> {
    /// A program that rewrites a file often makes it anew, so it must also not have been there.
    fn holds(&self, path: &Path) -> bool {
        let by_run = |born: SystemTime| {
            let Runs(runs) =
                self.runs.get_or_init(|| self.state.get().ok().flatten().unwrap_or_default());
            runs.iter().filter(|run| (run.start..=run.end).contains(&born)).any(|run| {
                let read = || Store::new(self.places).files_before(&run.tool_use_id).ok();
                run.found
                    .get_or_init(read)
                    .as_ref()
                    .is_some_and(|found| !path.ancestors().any(|it| found.contains(it)))
            })
        };
        self.made.holds(path) || birth(path).is_some_and(by_run)
    }
}
