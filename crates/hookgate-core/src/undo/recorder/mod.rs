//! What the gate calls around each call of an agent's. It knows nothing of any one agent.

mod after;
mod before;
mod session;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub(crate) use after::Ending;
pub(crate) use before::PlannedCall;
use hookgate_effects::Effect;
use jiff::Timestamp;
use session::Notice;
pub(super) use session::UndoSession;

use super::background::{Job, Launcher};
use super::coverage;
use super::entry::{Omission, SessionKey};
use super::settings::{UndoSettings, stores_directory};
use super::storage::{self, OpenCall, PROMPT, RootStore};
use super::summary::Point;
use super::watch::Watch;
use crate::{Places, store};

/// How long a call waits for the copying of ignored files that it does not name.
const WAIT_BEFORE: Duration = Duration::from_millis(250);
const WAIT_AFTER: Duration = Duration::from_millis(50);

/// What undo has to say at an event.
#[derive(Debug, Default)]
pub(crate) struct Report {
    /// The calls that have ended and have changed something.
    pub(crate) points: Vec<Point>,
    /// The ids of the scripts and builds that have ended and have changed nothing.
    pub(crate) idle_calls: Vec<String>,
    /// The files that the call names and that have no copy.
    pub(crate) unprotected: Vec<(PathBuf, Omission)>,
    /// What the person should know beside damage, such as why undo cannot do its work. A session
    /// hears each warning once.
    pub(crate) warnings: Vec<String>,
    /// Whether all the work that the call would lose lies where undo has just looked.
    pub(crate) covers_loss: bool,
}

/// What all sessions of one process share.
#[derive(Debug, Default)]
pub(crate) struct Runtime {
    launcher: Launcher,
    /// The notices that could not be saved, as on a full disk, each with its session's id.
    unsaved: Mutex<Vec<(String, Notice)>>,
}

impl Runtime {
    pub(crate) fn new(launcher: Launcher) -> Self {
        Self { launcher, unsaved: Mutex::default() }
    }

    fn unsaved(&self) -> MutexGuard<'_, Vec<(String, Notice)>> {
        self.unsaved.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Undo for one session. A failure refuses nothing, because a full disk must not stop the commands
/// that would make room. It becomes a warning in the [`Report`].
#[derive(Debug)]
pub(crate) struct Recorder<'a> {
    pub(crate) places: &'a Places,
    pub(crate) session_id: &'a str,
    pub(crate) runtime: &'a Runtime,
}

impl Recorder<'_> {
    /// Whether a call with these effects needs [`before_call`](Self::before_call) at all.
    pub(crate) fn may_change_files(effects: &[Effect]) -> bool {
        coverage::changed_targets(effects).next().is_some() || coverage::is_open_ended(effects)
    }

    /// Starts the first snapshot in the background, while the user types and the model thinks.
    pub(crate) fn at_session_start(
        &self,
        budget: u64,
        secret_files: impl FnOnce() -> Vec<PathBuf>,
    ) -> Report {
        let mut report = Report::default();
        if self.session().has_begun {
            return report;
        }
        let settings = UndoSettings::new(self.places);
        let mut roots =
            coverage::whole_roots(self.places, &settings, &coverage::near_roots(self.places, &[]));
        roots.retain(|root| {
            let made = RootStore::following_renames(&settings.stores, root).create();
            made.map_err(|error| report.fail(root, &error)).is_ok()
        });
        self.remember(|session| session.has_begun = true);
        self.runtime.launcher.launch(Job::first_look(settings, &roots, budget, &secret_files()));
        report
    }

    /// Notes the time, for `hookgate undo --since prompt`.
    pub(crate) fn at_prompt(&self) {
        let store = RootStore::at(&stores_directory(self.places), self.places.project());
        // Without the note, `--since prompt` says that it knows of no prompt.
        let _ = storage::write(&store.path(PROMPT), &Timestamp::now());
    }

    fn finish(
        &self,
        mut watch: Watch<'_>,
        settings: &UndoSettings,
        report: &mut Report,
    ) -> io::Result<()> {
        let saved = watch.save();
        report.warnings.append(&mut watch.warnings);
        let (store, has_work) = (watch.store, saved.is_ok() && watch.has_background_work());
        drop(watch);
        // A job that is running already will find the new work too.
        if has_work && store.try_background_lock().is_ok() {
            self.runtime.launcher.launch(Job::catch_up(settings.clone(), &store.root));
        }
        saved
    }

    /// This session's open calls that are `wanted`, for each store that has any.
    fn open_calls(&self, wanted: impl Fn(&OpenCall) -> bool) -> Vec<(RootStore, Vec<OpenCall>)> {
        let session = Some(SessionKey::of(self.session_id));
        let mut found = Vec::new();
        for root in self.session().roots {
            let store = RootStore::at(&stores_directory(self.places), &root);
            let mut calls = store.peek_ledger().unwrap_or_default().open_calls;
            calls.retain(|call| call.session == session && wanted(call));
            if !calls.is_empty() {
                found.push((store, calls));
            }
        }
        found
    }

    fn session(&self) -> UndoSession {
        UndoSession::read(self.places, self.session_id)
    }

    fn remember(&self, change: impl FnOnce(&mut UndoSession)) -> bool {
        UndoSession::update(self.places, self.session_id, change)
    }
}

impl Report {
    fn fail(&mut self, root: &Path, error: &io::Error) {
        self.covers_loss = false;
        self.idle_calls.clear();
        let (root, cause) = (root.display(), store::with_advice(error));
        self.warnings
            .push(format!("undo is not protecting `{root}`: {cause}. Run `hookgate doctor`"));
    }
}
