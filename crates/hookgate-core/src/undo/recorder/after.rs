//! Closes calls: the look after each, whichever event shows that it has ended.

use std::io;

use super::{Recorder, Report, WAIT_AFTER};
use crate::undo::point::Record;
use crate::undo::scan::Waits;
use crate::undo::settings::UndoSettings;
use crate::undo::snapshot::Scope;
use crate::undo::storage::{OpenCall, Start};
use crate::undo::summary::{Part, Point};
use crate::undo::watch::{NO_WAITING, Watch};

/// Which of a session's calls have ended. `agent` is a subagent, or `None` for the main thread.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Ending<'a> {
    /// The call has returned, with success or not. Its command may go on in the background.
    Returned { id: &'a str, goes_on: bool },
    /// The call will not run.
    Refused { id: &'a str },
    /// The agent has all its results, so the calls that have not returned were refused.
    Batch { agent: Option<&'a str> },
    /// The agent's turn has just ended, or has been interrupted.
    Turn { agent: Option<&'a str> },
    /// The main thread's calls ended some time ago, and no event said so.
    Unnoticed,
    /// A command in the background has ended. Nothing tells which, so some may go on.
    Background { goes_on: bool },
    /// None of its calls runs any more.
    Session,
}

impl Recorder<'_> {
    /// Finds out what the calls that have ended really did. For a call that several of `endings`
    /// include, the first counts.
    pub(crate) fn after(&self, endings: &[Ending<'_>]) -> Report {
        let mut report = Report::default();
        if endings.is_empty() {
            return report;
        }
        let ending_of = |call: &OpenCall| endings.iter().copied().find(|it| it.includes(call));
        let mut parts = Vec::new();
        for (store, calls) in self.open_calls(|call| ending_of(call).is_some()) {
            let settings = UndoSettings::new(self.places);
            let closed = Watch::open(&store, &settings).and_then(|mut watch| {
                for (ending, call) in
                    calls.into_iter().filter_map(|call| Some((ending_of(&call)?, call)))
                {
                    let is_compared = call.scope == Scope::Whole
                        && matches!(ending, Ending::Returned { goes_on: false, .. });
                    if is_compared && !report.idle_calls.contains(&call.heading.id) {
                        report.idle_calls.push(call.heading.id.clone());
                    }
                    let record = end_call(&mut watch, call, ending)?;
                    parts.extend(record.map(|record| Part::new(&store, record)));
                }
                self.finish(watch, &settings, &mut report)
            });
            if let Err(error) = closed {
                report.fail(&store.root, &error);
            }
        }
        report.points = Point::group(parts);
        report.idle_calls.retain(|id| report.points.iter().all(|point| point.id() != id));
        report
    }
}

fn end_call(
    watch: &mut Watch<'_>,
    mut call: OpenCall,
    ending: Ending<'_>,
) -> io::Result<Option<Record>> {
    let id = call.heading.id.clone();
    // Another hook of the same session may have closed it since the ledger was read.
    if watch.open_call(&id).is_none() {
        return Ok(None);
    }
    let has_run = match ending {
        Ending::Returned { .. } => true,
        Ending::Refused { .. } => false,
        // A skill's command has no event of its own after it.
        Ending::Batch { .. } => call.start == Start::Seen,
        _ => !matches!(call.start, Start::Awaited(_)),
    };
    if matches!(ending, Ending::Unnoticed | Ending::Session) {
        // The user has had time to edit files since, just as beside a background command.
        let same = watch.ledger.open_calls.iter_mut().filter(|open| open.heading.id == id);
        same.for_each(|open| open.is_background = true);
    }
    if has_run {
        watch.look(&call.scope, Waits { others: WAIT_AFTER, ..NO_WAITING }, Some(&id))?;
    }
    let record = watch.close(&id)?;
    if matches!(
        ending,
        Ending::Returned { goes_on: true, .. } | Ending::Background { goes_on: true }
    ) {
        call.is_background = true;
        call.start = Start::Seen;
        watch.ledger.open_calls.push(call);
    }
    Ok(record)
}

impl Ending<'_> {
    fn includes(&self, call: &OpenCall) -> bool {
        match *self {
            Self::Returned { id, .. } | Self::Refused { id } => call.heading.id == id,
            Self::Batch { agent } | Self::Turn { agent } => {
                !call.is_background && call.agent.as_deref() == agent
            }
            Self::Unnoticed => !call.is_background && call.agent.is_none(),
            Self::Background { .. } => call.is_background,
            Self::Session => true,
        }
    }
}
