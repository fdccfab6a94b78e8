//! Finds the sessions of a trail and reads them.

use std::collections::HashMap;
use std::fmt;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookgate_mask::Masker;
use jiff::Timestamp;

use super::transcript::Transcript;
use super::{listing, session};
use crate::Places;
use crate::agent::claude::messages::transcript;
use crate::policy::Policy;
use crate::secret::Secrets;
use crate::trail::format::file;
use crate::trail::format::key::Key;
use crate::trail::format::locator::Locator;
use crate::trail::format::scrub::Scrubber;
use crate::trail::{Call, Error, History, Session};

/// Reads a trail. It covers one workspace's sessions unless it is told otherwise, and changes none.
///
/// ```no_run
/// use hookgate::trail::Reader;
///
/// let reader = Reader::new(&hookgate::Places::from_env()?)?;
/// for call in reader.calls()? {
///     println!("{} {}", call.tool, call.outcome);
/// }
/// assert!(reader.verify(&[])?.passed());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Reader {
    pub(super) places: Arc<Places>,
    /// The folders that are read in place of this machine's trail.
    pub(super) gathered: Arc<[PathBuf]>,
    pub(super) scope: Coverage,
    pub(super) since: Timestamp,
    pub(super) scrubber: Arc<Scrubber>,
    /// Whether that scrubber knows the secrets of the sessions that are read.
    knows_secrets: bool,
    progress: Option<Arc<dyn Fn(u64) + Send + Sync>>,
}

#[derive(Clone, Debug)]
pub(super) enum Coverage {
    Workspace,
    Sessions(String),
    All,
}

impl Reader {
    /// A reader of the sessions that began anywhere in the workspace of `places`.
    ///
    /// # Errors
    ///
    /// If the trail has no key, and the system gives no random bytes for a passing one.
    pub fn new(places: &Places) -> Result<Self, Error> {
        let mut masker = Masker::new();
        masker.add_vars(std::env::vars_os());
        let scrubber = Scrubber::new(masker, Key::of_reader(places.trail())?);
        Ok(Self { knows_secrets: false, ..Self::with_scrubber(places, scrubber.into()) })
    }

    pub(crate) fn with_scrubber(places: &Places, scrubber: Arc<Scrubber>) -> Self {
        Self {
            places: places.clone().into(),
            gathered: Arc::default(),
            scope: Coverage::Workspace,
            since: Timestamp::MIN,
            scrubber,
            knows_secrets: true,
            progress: None,
        }
    }

    /// Covers every project.
    #[must_use]
    pub fn all_projects(self) -> Self {
        Self { scope: Coverage::All, ..self }
    }

    /// Covers the session with this id or, if there is none, those whose ids begin so. They may
    /// be of any project.
    #[must_use]
    pub fn session(self, id: &str) -> Self {
        Self { scope: Coverage::Sessions(id.into()), ..self }
    }

    /// Covers every session in these folders and those below them, in place of this machine's.
    #[must_use]
    #[doc(hidden)]
    pub fn gathered(self, folders: &[PathBuf]) -> Self {
        Self { gathered: folders.into(), ..self.all_projects() }
    }

    /// Leaves out the sessions whose files have not been written to since `time`.
    #[must_use]
    pub fn since(self, time: Timestamp) -> Self {
        Self { since: time, ..self }
    }

    /// Tells `advanced` how many more bytes have been read. A file is read twice: once to check
    /// it, and once for its entries.
    #[must_use]
    #[doc(hidden)]
    pub fn on_progress(self, advanced: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(advanced)), ..self }
    }

    /// The sessions that it covers, the oldest first. One whose first record is damaged is
    /// counted to every project, so that an edit cannot hide it.
    ///
    /// # Errors
    ///
    /// If a directory or a file cannot be read.
    pub fn sessions(&self) -> Result<Vec<Session>, Error> {
        self.covered(self.candidates()?, |_, _| true)
    }

    /// Those of the [`sessions`](Self::sessions) whose files have another length than `sizes` has
    /// for them, which it brings up to date. No other file is opened.
    ///
    /// # Errors
    ///
    /// If a directory or a file cannot be read.
    #[doc(hidden)]
    pub fn grown(&self, sizes: &mut HashMap<PathBuf, u64>) -> Result<Vec<Session>, Error> {
        let grew =
            |path: &Path, now: &Metadata| sizes.insert(path.into(), now.len()) != Some(now.len());
        self.covered(self.candidates()?, grew)
    }

    /// Those of the [`sessions`](Self::sessions) that are known to have a call which
    /// [`id` means](Call::is_meant_by). This takes no longer for more sessions. If there are none,
    /// a session may still have one.
    ///
    /// # Errors
    ///
    /// If a file cannot be read.
    #[doc(hidden)]
    pub fn sessions_with_call(&self, id: &str) -> Result<Vec<Session>, Error> {
        let names =
            Locator::of(&self.places).find(id).into_iter().filter(|_| self.gathered.is_empty());
        self.covered(names.map(|name| self.places.trail().join(name)).collect(), |_, _| true)
    }

    /// Reads one session, and fills the gaps in it from Claude Code's transcript.
    ///
    /// # Errors
    ///
    /// If its file cannot be read, or is in a later format.
    pub fn read(&self, session: &Session) -> Result<History, Error> {
        let mut history = self.unread(session);
        history.advance(&mut |_, _| {})?;
        Ok(history)
    }

    /// Every call that it covers. For a long trail, take the [`entries`](History::entries) of
    /// one session after another instead.
    ///
    /// # Errors
    ///
    /// As [`sessions`](Self::sessions) and [`read`](Self::read).
    pub fn calls(&self) -> Result<Vec<Call>, Error> {
        let mut calls = Vec::new();
        for session in self.sessions()? {
            for entry in self.read(&session)?.entries()? {
                calls.extend(entry?.into_call());
            }
        }
        Ok(calls)
    }

    pub(super) fn unread(&self, session: &Session) -> History {
        let usual = || {
            let project = session.project().unwrap_or(Path::new(""));
            file::of_session(
                &transcript::directory(self.places.claude_config(), project),
                &session.id,
            )
        };
        let named = session.transcript.clone().filter(|path| path.exists());
        History::new(self, session.clone(), Transcript::new(named.unwrap_or_else(usual)))
    }

    /// The path of every session, of any project.
    pub(super) fn files(&self) -> Result<Vec<PathBuf>, Error> {
        let mut paths = Vec::new();
        for folder in &*self.gathered {
            listing::walk(folder, listing::MAX_DEPTH, &mut paths)?;
        }
        let own = self.places.trail();
        if self.gathered.is_empty() && own.try_exists().map_err(Error::reading(own))? {
            listing::walk(own, 0, &mut paths)?;
        }
        Ok(paths)
    }

    /// The files that may hold a covered session. A session's id is looked for by their names.
    fn candidates(&self) -> Result<Vec<PathBuf>, Error> {
        let (Coverage::Sessions(id), []) = (&self.scope, &*self.gathered) else {
            return self.files();
        };
        let exact = file::of_session(self.places.trail(), id);
        if exact.is_file() {
            return Ok(vec![exact]);
        }
        let fits = |name: &str| name.starts_with(id) || name.starts_with(file::HASHED);
        let mut paths = self.files()?;
        paths.retain(|path| fits(&path.file_name().unwrap_or_default().to_string_lossy()));
        Ok(paths)
    }

    fn covered(
        &self,
        paths: Vec<PathBuf>,
        mut wanted: impl FnMut(&Path, &Metadata) -> bool,
    ) -> Result<Vec<Session>, Error> {
        let mut sessions = listing::sessions(paths, |path, metadata| {
            session::modified(metadata) >= self.since && wanted(path, metadata)
        })?;
        if !self.gathered.is_empty() {
            listing::winnow(&mut sessions);
        }
        match &self.scope {
            Coverage::Workspace if !sessions.is_empty() => {
                let workspace = self.places.workspace();
                sessions.retain(|session| session.is_of(&self.places, &workspace));
            }
            Coverage::Sessions(id) if sessions.iter().any(|session| session.id == *id) => {
                sessions.retain(|session| session.id == *id);
            }
            Coverage::Sessions(start) => sessions.retain(|session| session.id.starts_with(start)),
            Coverage::Workspace | Coverage::All => {}
        }
        Ok(sessions)
    }

    /// The scrubber for inputs in the transcript of `session`, if all its secrets can be known.
    pub(super) fn scrubber_of(&self, session: &Session) -> Option<Arc<Scrubber>> {
        if self.knows_secrets {
            return Some(Arc::clone(&self.scrubber));
        }
        let places = self.places.starting_in(session.project()?);
        let mut secrets = Secrets::new(&Policy::discover(&places, None).ok()?, &places);
        Some(self.scrubber.with_masker(secrets.masker().ok()?.clone()).into())
    }

    pub(super) fn advanced(&self, bytes: u64) {
        if let Some(advanced) = &self.progress {
            advanced(bytes);
        }
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Reader");
        fields
            .field("trail", &self.places.trail())
            .field("scope", &self.scope)
            .finish_non_exhaustive()
    }
}
