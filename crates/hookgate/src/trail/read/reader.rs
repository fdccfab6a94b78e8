//! Finds the sessions of a trail and reads them.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::session;
use super::transcript::Transcript;
use crate::Places;
use crate::agent::claude::messages::transcript;
use crate::secret::Masker;
use crate::trail::format::file;
use crate::trail::format::key::Key;
use crate::trail::format::scrub::{self, Scrubber};
use crate::trail::{Call, Error, History, Session};

/// Reads a trail. It covers one project's sessions unless it is told otherwise, and writes nothing.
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
    pub(crate) dir: PathBuf,
    pub(crate) claude_config: PathBuf,
    pub(crate) scope: Scope,
    pub(crate) since: Timestamp,
    pub(crate) scrubber: Arc<Scrubber>,
    masking: Option<Arc<Masking>>,
    progress: Option<Arc<dyn Fn(u64) + Send + Sync>>,
}

type Masking = dyn Fn(&Path) -> Option<Masker> + Send + Sync;

#[derive(Clone, Debug)]
pub(crate) enum Scope {
    Project(PathBuf),
    Sessions(String),
    All,
}

impl Reader {
    /// A reader of the project's sessions, and of those begun in a directory below it.
    pub fn new(places: &Places) -> Result<Self, Error> {
        let scrubber = Scrubber::new(scrub::usual_masker(), Key::of_reader(places.trail())?);
        Ok(Self::with_scrubber(places, scrubber.into()))
    }

    pub(crate) fn with_scrubber(places: &Places, scrubber: Arc<Scrubber>) -> Self {
        Self {
            dir: places.trail().into(),
            claude_config: places.claude_config().into(),
            scope: Scope::Project(places.project().to_string_lossy().into_owned().into()),
            since: Timestamp::MIN,
            scrubber,
            masking: None,
            progress: None,
        }
    }

    /// Covers every project.
    #[must_use]
    pub fn all_projects(self) -> Self {
        Self { scope: Scope::All, ..self }
    }

    /// Covers the session with this id or, if there is none, those whose ids begin so. They may
    /// be of any project.
    #[must_use]
    pub fn session(self, id: &str) -> Self {
        Self { scope: Scope::Sessions(id.into()), ..self }
    }

    /// Leaves out the sessions whose files have not been written to since `time`.
    #[must_use]
    pub fn since(self, time: Timestamp) -> Self {
        Self { since: time, ..self }
    }

    /// Masks the calls that only Claude Code's transcript has with the masker that `of_project`
    /// gives for their project. If it gives none, their inputs are withheld.
    ///
    /// Without this, they are masked as [`Trail::open`](crate::trail::Trail::open) would mask them.
    #[must_use]
    pub fn masking(
        self,
        of_project: impl Fn(&Path) -> Option<Masker> + Send + Sync + 'static,
    ) -> Self {
        Self { masking: Some(Arc::new(of_project)), ..self }
    }

    /// Tells `advanced` how many more bytes have been read. A file is read twice: once to check
    /// it, and once for its entries.
    #[must_use]
    pub fn on_progress(self, advanced: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(advanced)), ..self }
    }

    /// The sessions that it covers, the oldest first. One whose first record is damaged is
    /// counted to every project, so that an edit cannot hide it.
    pub fn sessions(&self) -> Result<Vec<Session>, Error> {
        let mut sessions = self.list(self.since)?;
        match &self.scope {
            Scope::Project(root) => {
                sessions.retain(|session| {
                    session.project().is_none_or(|project| project.starts_with(root))
                });
            }
            Scope::Sessions(id) if sessions.iter().any(|session| session.id == *id) => {
                sessions.retain(|session| session.id == *id);
            }
            Scope::Sessions(start) => sessions.retain(|session| session.id.starts_with(start)),
            Scope::All => {}
        }
        Ok(sessions)
    }

    /// Reads one session, and fills the gaps in it from Claude Code's transcript.
    pub fn read(&self, session: &Session) -> Result<History, Error> {
        let mut history = self.unread(session);
        history.advance(&mut |_, _| {})?;
        Ok(history)
    }

    /// Every call that it covers. For a long trail, take the [`entries`](History::entries) of
    /// one session after another instead.
    pub fn calls(&self) -> Result<Vec<Call>, Error> {
        let mut calls = Vec::new();
        for session in self.sessions()? {
            for entry in self.read(&session)?.entries()? {
                calls.extend(entry?.into_call());
            }
        }
        Ok(calls)
    }

    pub(crate) fn unread(&self, session: &Session) -> History {
        let usual = || {
            let project = session.project().unwrap_or(Path::new(""));
            file::of_session(&transcript::directory(&self.claude_config, project), &session.id)
        };
        let named = session.transcript.clone().filter(|path| path.exists());
        History::new(self, session.clone(), Transcript::new(named.unwrap_or_else(usual)))
    }

    /// The sessions of all projects that were written to since `since`, the oldest first.
    pub(crate) fn list(&self, since: Timestamp) -> Result<Vec<Session>, Error> {
        let listing = match self.dir.read_dir() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing.map_err(Error::reading(&self.dir))?,
        };
        let mut sessions = Vec::new();
        for entry in listing {
            let path = entry.map_err(Error::reading(&self.dir))?.path();
            if path.extension().is_none_or(|extension| extension != file::EXTENSION) {
                continue;
            }
            let metadata = match path.metadata() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                metadata => metadata.map_err(Error::reading(&path))?,
            };
            if metadata.is_file() && metadata.len() > 0 && session::modified(&metadata) >= since {
                sessions.push(Session::read(&path, &metadata)?);
            }
        }
        sessions.sort_by(|a, b| (a.started, &a.path).cmp(&(b.started, &b.path)));
        Ok(sessions)
    }

    /// The scrubber for inputs in the transcript of `session`, if its secrets are known.
    pub(crate) fn scrubber_of(&self, session: &Session) -> Option<Arc<Scrubber>> {
        let Some(of_project) = &self.masking else { return Some(Arc::clone(&self.scrubber)) };
        Some(self.scrubber.with_masker(of_project(session.project()?)?).into())
    }

    pub(crate) fn advanced(&self, bytes: u64) {
        if let Some(advanced) = &self.progress {
            advanced(bytes);
        }
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Reader");
        fields.field("dir", &self.dir).field("scope", &self.scope).finish_non_exhaustive()
    }
}
