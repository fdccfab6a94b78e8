//! The sessions that a command covers, read one after another.

use std::path::Path;

use anyhow::{Result, bail};
use hookgate::policy::Policy;
use hookgate::secret::Masker;
use hookgate::trail::{Entry, History, HookRun, Reader, Session, Status};
use hookgate::{Places, Secrets};
use jiff::Timestamp;

use crate::ui::bar::Bar;
use crate::ui::clock;

/// Which sessions to cover.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Sessions")]
pub(crate) struct Scope {
    /// Only this session, of any project; the start of its id is enough
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Every project, not only the current one
    #[arg(long)]
    all: bool,
    /// From this time on: `2h`, `3 days`, `today`, `2026-03-01`, `2026-03-01 14:30`, or RFC 3339
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    since: Option<Timestamp>,
}

/// A reader, and the sessions that it found.
pub(crate) struct Source {
    pub(crate) reader: Reader,
    pub(crate) sessions: Vec<Session>,
    pub(crate) progress: Bar,
    since: Timestamp,
    /// Where it looked, to finish a sentence about what was not found.
    pub(crate) looked: String,
}

impl Scope {
    pub(crate) fn of_session(id: &str) -> Self {
        Self { session: Some(id.into()), ..Self::default() }
    }

    /// Finds the sessions. It is an error if one was named and is not there.
    pub(crate) fn open(&self, places: &Places) -> Result<Source> {
        let source = self.find(places)?;
        if source.sessions.is_empty() && self.session.is_some() && self.since.is_none() {
            bail!("there is nothing {}", source.looked);
        }
        Ok(source)
    }

    /// Finds the sessions that there are so far.
    pub(crate) fn find(&self, places: &Places) -> Result<Source> {
        let since = self.since.unwrap_or(Timestamp::MIN);
        let own = places.clone();
        let reader = Reader::new(places)?.masking(move |project| masker(&own, project));
        let trail = places.trail().display();
        let (reader, looked) = match &self.session {
            Some(id) => (reader.session(id), format!("for session `{id}` in {trail}")),
            None if self.all => (reader.all_projects(), format!("in {trail}")),
            None => {
                let project = places.project().display();
                (reader, format!("for {project} in {trail}; `--all` covers every project"))
            }
        };
        let reader = reader.since(since);
        let sessions = reader.sessions()?;
        let progress = Bar::for_reading(sessions.iter().map(Session::size).sum());
        let bar = progress.clone();
        let reader = reader.on_progress(move |bytes| bar.advance(bytes));
        Ok(Source { reader, sessions, progress, since, looked })
    }
}

impl Source {
    /// Reads one session, with a warning if its chain is broken.
    pub(crate) fn read(&self, session: &Session) -> Result<History> {
        let history = self.reader.read(session)?;
        if !history.is_intact() {
            let id = session.id();
            let warning =
                format!("the trail of session {id} was altered; `hookgate verify` says where");
            self.progress.clear();
            crate::ui::output::note(&warning);
        }
        Ok(history)
    }

    /// The entries of `history` that lie in the covered time and are worth showing.
    pub(crate) fn entries(&self, history: &History) -> Result<impl Iterator<Item = Result<Entry>>> {
        let covered = history.entries()?.filter(|it| !it.as_ref().is_ok_and(|it| !self.covers(it)));
        Ok(covered.map(|entry| Ok(entry?)))
    }

    pub(crate) fn covers(&self, entry: &Entry) -> bool {
        entry.time() >= self.since && !is_routine(entry)
    }
}

/// A PostToolBatch follows every call, so it is worth showing only if a hook did something there.
fn is_routine(entry: &Entry) -> bool {
    let idle = |hook: &HookRun| {
        matches!(hook.status, Status::Started | Status::Answered)
            && hook.decision.is_none()
            && !hook.stopped
    };
    matches!(entry, Entry::Event(it) if it.event == "PostToolBatch" && it.hooks.iter().all(idle))
}

/// The places of the same user in another project.
pub(crate) fn in_project(places: &Places, project: &Path) -> Result<Places> {
    if project == places.project() {
        return Ok(places.clone());
    }
    let var = |name: &str| match name {
        "CLAUDE_PROJECT_DIR" => Some(project.into()),
        _ => std::env::var_os(name),
    };
    Ok(Places::from_vars(&std::env::current_dir()?, var)?)
}

/// A masker of the secrets of `project`, unless some of them cannot be known.
fn masker(places: &Places, project: &Path) -> Option<Masker> {
    let places = in_project(places, project).ok()?;
    let policy = Policy::discover(&places, None).ok()?;
    Secrets::new(&policy, &places).masker().ok().cloned()
}
