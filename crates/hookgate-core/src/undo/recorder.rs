//! What the gate calls around each call of an agent's. It knows nothing of any one agent.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hookgate_effects::Effect;
use jiff::{SignedDuration, Timestamp};

use super::background::{Job, Launcher};
use super::coverage::{self, Coverage};
use super::entry::{Omission, SessionKey};
use super::point::{Cause, Record};
use super::scan::Waits;
use super::session::{Notice, UndoSession};
use super::settings::{Settings, stores_directory};
use super::snapshot::Scope;
use super::storage::{self, Ledger, OpenCall, PROMPT, RootStore, Start};
use super::stored_path::StoredPath;
use super::summary::{Part, Point};
use super::watch::{NO_WAITING, Watch};
use crate::Places;
use crate::store;

/// How long a call waits for the copying of ignored files that it does not name.
const WAIT_BEFORE: Duration = Duration::from_millis(300);
const WAIT_AFTER: Duration = Duration::from_millis(100);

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

/// Which of a session's calls have ended. `agent` is a subagent, or `None` for the main thread.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Ending<'a> {
    /// The call has returned, with success or not. Its command may go on in the background.
    Returned {
        id: &'a str,
        goes_on: bool,
    },
    /// The call will not run.
    Refused {
        id: &'a str,
    },
    /// The agent has all its results, so the calls that have not returned were refused.
    Batch {
        agent: Option<&'a str>,
    },
    /// The agent's turn has just ended, or has been interrupted.
    Turn {
        agent: Option<&'a str>,
    },
    /// The main thread's calls ended some time ago, and no event said so.
    Unnoticed,
    /// A command in the background has ended. Nothing tells which, so some may go on.
    Background {
        goes_on: bool,
    },
    Session,
}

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
        let settings = Settings::new(self.places);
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

    /// Brings the snapshots up to date, and opens the call. `secret_files` are absolute.
    pub(crate) fn before_call(
        &self,
        call: &PlannedCall<'_>,
        budget: u64,
        secret_files: &[PathBuf],
    ) -> Report {
        let settings = Settings::new(self.places);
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
        let settings = Settings::new(self.places);
        let mut watch = Watch::open(store, &settings)?;
        watch.look(&call.scope, Waits { named: &call.named, others: WAIT_AFTER }, None)?;
        start(&mut watch.ledger);
        watch.save()
    }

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
            let settings = Settings::new(self.places);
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

    /// Keeps the warnings of `report`, and the notice that each of its points `needs`, until
    /// [`take_notices`](Self::take_notices) is called. Not every event's reply is shown.
    pub(crate) fn queue(&self, report: &Report, needs: impl Fn(&Point) -> Option<String>) {
        let damage =
            report.points.iter().filter_map(needs).map(|text| Notice { text, is_damage: true });
        let warnings = report.warnings.iter().map(|warning| format!("hookgate: {warning}."));
        let notices: Vec<_> =
            damage.chain(warnings.map(|text| Notice { text, is_damage: false })).collect();
        if notices.is_empty() {
            return;
        }
        let is_saved = self.remember(|session| {
            for notice in &notices {
                if notice.is_damage || session.warnings.insert(store::digest(&notice.text)) {
                    session.notices.push(notice.clone());
                }
            }
        });
        if !is_saved {
            let id = self.session_id;
            self.runtime
                .unsaved()
                .extend(notices.into_iter().map(|notice| (id.to_owned(), notice)));
        }
    }

    pub(crate) fn take_notices(&self) -> Vec<Notice> {
        let mut notices = self.session().notices;
        if !notices.is_empty() {
            // If this fails they are told again, which is better than never.
            self.remember(|session| notices = std::mem::take(&mut session.notices));
        }
        let mut unsaved = self.runtime.unsaved();
        notices.extend(unsaved.extract_if(.., |(id, _)| id == self.session_id).map(|(_, it)| it));
        notices
    }

    fn finish(
        &self,
        mut watch: Watch<'_>,
        settings: &Settings,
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

impl Report {
    fn fail(&mut self, root: &Path, error: &io::Error) {
        self.covers_loss = false;
        self.idle_calls.clear();
        let (root, cause) = (root.display(), store::with_advice(error));
        self.warnings
            .push(format!("undo is not protecting `{root}`: {cause}. Run `hookgate doctor`"));
    }
}

fn shortened(description: &str) -> String {
    let description = description.trim();
    match description.char_indices().nth(MAX_DESCRIPTION) {
        Some((end, _)) => format!("{}…", &description[..end]),
        None => description.to_owned(),
    }
}
