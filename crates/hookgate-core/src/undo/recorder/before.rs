//! Opens a call: the look before it, and another if its command starts much later.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hookgate_effects::Effect;
use jiff::{SignedDuration, Timestamp};

use super::{Recorder, Report, WAIT_AFTER, WAIT_BEFORE};
use crate::undo::coverage::{self, Coverage};
use crate::undo::entry::SessionKey;
use crate::undo::point::Cause;
use crate::undo::scan::Waits;
use crate::undo::settings::UndoSettings;
use crate::undo::storage::{Ledger, OpenCall, RootStore, Start};
use crate::undo::stored_path::StoredPath;
use crate::undo::watch::Watch;

/// If a command starts later than this after the last look, as after a question to the user, the
/// files are looked at again. The user may have edited them meanwhile.
const MAX_START_DELAY: SignedDuration = SignedDuration::from_secs(1);

/// How many characters of its description a point keeps.
const MAX_DESCRIPTION: usize = 100;

/// A call that is about to run.
#[derive(Debug)]
pub(crate) struct PlannedCall<'a> {
    pub(crate) id: &'a str,
    /// The subagent that makes it.
    pub(crate) agent: Option<&'a str>,
    /// The command, or the tool and its file. Secrets must have been masked.
    pub(crate) description: String,
    pub(crate) cwd: Option<&'a Path>,
    pub(crate) effects: &'a [Effect],
    /// Whether a person is asked about the work that it would lose.
    pub(crate) is_loss_approved: bool,
    /// Its command, if the shell prefix will report that to [`Recorder::command_starts`].
    pub(crate) awaited_command: Option<&'a str>,
}

impl Recorder<'_> {
    /// Brings the snapshots up to date, and opens the call. `secret_files` are absolute.
    pub(crate) fn before_call(
        &self,
        call: &PlannedCall<'_>,
        budget: u64,
        secret_files: &[PathBuf],
    ) -> Report {
        let settings = UndoSettings::new(self.places);
        let parts = coverage::of_call(call.effects, call.cwd, secret_files, self.places, &settings);
        let known = self.session().roots;
        if parts.keys().any(|root| !known.contains(root.as_os_str())) {
            self.remember(|session| session.roots.extend(parts.keys().map(StoredPath::new)));
        }
        let covers_loss = coverage::covers_loss(call.effects, &parts);
        let mut report = Report { covers_loss, ..Report::default() };
        for (root, part) in parts {
            let store = RootStore::following_renames(&settings.stores, &root);
            let opened = store.create().and_then(|()| {
                let mut watch = Watch::open(&store, &settings)?;
                watch.configure(budget, secret_files);
                self.open_call(&mut watch, call, part, &mut report)?;
                self.finish(watch, &settings, &mut report)
            });
            if let Err(error) = opened {
                report.fail(&root, &error);
            }
        }
        report
    }

    fn open_call(
        &self,
        watch: &mut Watch<'_>,
        call: &PlannedCall<'_>,
        Coverage { scope, named, is_distant }: Coverage,
        report: &mut Report,
    ) -> io::Result<()> {
        // A call that is judged again, as after another hook rewrote it, has not run yet.
        let session = Some(SessionKey::of(self.session_id));
        let is_same = |open: &OpenCall| open.heading.id == call.id && open.session == session;
        if watch.ledger.open_calls.iter().any(is_same) {
            watch.close(call.id)?;
        }
        let is_script = coverage::is_open_ended(call.effects);
        let others = if is_script && !is_distant { WAIT_BEFORE } else { Duration::ZERO };
        watch.look(&scope, Waits { named: &named, others }, None)?;
        let unprotected = watch.unprotected(&named).into_iter();
        report
            .unprotected
            .extend(unprotected.map(|(path, cause)| (watch.store.root.join(path), cause)));
        let cause = if coverage::runs_undo(call.effects) { Cause::Undo } else { Cause::Call };
        let heading =
            watch.heading(call.id, cause, &shortened(&call.description), self.places.project());
        // Every project finds the home's store without that, and the list would grow for ever.
        if !watch.is_home() {
            watch.ledger.projects.insert(heading.project.clone());
        }
        watch.ledger.open_calls.push(OpenCall {
            session,
            agent: call.agent.map(str::to_owned),
            named,
            is_distant,
            is_loss_approved: call.is_loss_approved,
            is_history_judged: coverage::is_history_judged(call.effects, call.is_loss_approved),
            start: call.awaited_command.map_or(Start::Unreported, Start::awaited),
            ..OpenCall::new(heading, scope)
        });
        Ok(())
    }

    /// Notes that `command` starts now. If that fails, what the user has changed since its call was
    /// judged is put down to the call, and is still kept.
    pub(crate) fn command_starts(&self, command: &str) {
        let awaited = Start::awaited(command);
        for (store, calls) in self.open_calls(|call| call.start == awaited) {
            let _ = calls.last().map(|call| self.note_start(&store, call));
        }
    }

    fn note_start(&self, store: &RootStore, call: &OpenCall) -> io::Result<()> {
        let start = |ledger: &mut Ledger| {
            for open in ledger.open_calls.iter_mut().filter(|open| open.heading == call.heading) {
                open.start = Start::Seen;
                open.since = Timestamp::now();
            }
        };
        if Timestamp::now().duration_since(call.since) < MAX_START_DELAY {
            return store.update_ledger(start);
        }
        let settings = UndoSettings::new(self.places);
        let mut watch = Watch::open(store, &settings)?;
        watch.look(&call.scope, Waits { named: &call.named, others: WAIT_AFTER }, None)?;
        start(&mut watch.ledger);
        watch.save()
    }
}

fn shortened(description: &str) -> String {
    let description = description.trim();
    match description.char_indices().nth(MAX_DESCRIPTION) {
        Some((end, _)) => format!("{}…", &description[..end]),
        None => description.to_owned(),
    }
}
