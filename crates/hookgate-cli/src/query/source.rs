//! The sessions that a command covers, read one after another.

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use hookgate::Places;
use hookgate_core::trail;
use hookgate_core::trail::{Entry, History, HookRun, PathQuery, Reader, Session, Status};
use indicatif::ProgressBar;
use jiff::Timestamp;

use super::filter::Filter;
use super::gaps::Gaps;
use crate::ui::{bar, clock, output};

/// Which sessions to cover.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Sessions")]
pub(crate) struct SessionArgs {
    /// Only this session, of any project; the start of its id is enough
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Every project, not only the current workspace
    #[arg(long)]
    all: bool,
    /// From this time on: `2h`, `3 days`, `today`, `2026-03-01`, `2026-03-01 14:30`, or RFC 3339
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    since: Option<Timestamp>,
    /// Read all trails in this folder and below it, not this machine's; may be repeated
    #[arg(long, value_name = "DIR")]
    trail: Vec<PathBuf>,
}

/// A reader, the sessions that it found, and which of their entries are wanted.
pub(crate) struct TrailSource {
    pub(crate) reader: Reader,
    pub(crate) sessions: Vec<Session>,
    pub(crate) progress: ProgressBar,
    /// Where it looked, to finish a sentence about what was not found.
    pub(crate) looked: String,
    since: Timestamp,
    filter: Filter,
    paths: Vec<PathQuery>,
    gaps: RefCell<Gaps>,
}

impl SessionArgs {
    pub(crate) fn of_session(id: &str) -> Self {
        Self { session: Some(id.into()), ..Self::default() }
    }

    /// The options that leave something out, as they could be typed.
    pub(crate) fn options(&self) -> Vec<String> {
        let session = self.session.iter().map(|id| format!("--session {id}"));
        session.chain(self.since.map(|since| format!("--since {}", clock::full(since)))).collect()
    }

    /// Finds the sessions. It is an error if one was named and is not there.
    pub(crate) fn open(&self, places: &Places) -> Result<TrailSource> {
        let source = self.find(places)?;
        if source.sessions.is_empty() && self.session.is_some() && self.since.is_none() {
            bail!("there is nothing {}", source.looked);
        }
        Ok(source)
    }

    /// Finds the sessions that there are so far.
    pub(crate) fn find(&self, places: &Places) -> Result<TrailSource> {
        self.find_by(places, Reader::sessions)
    }

    /// Finds those of the covered sessions that `list` gives.
    pub(crate) fn find_by(
        &self,
        places: &Places,
        list: impl FnOnce(&Reader) -> Result<Vec<Session>, trail::Error>,
    ) -> Result<TrailSource> {
        let since = self.since.unwrap_or(Timestamp::MIN);
        let mut reader = Reader::new(places)?.since(since);
        let mut trail = places.trail().display().to_string();
        if !self.trail.is_empty() {
            reader = reader.gathered(&self.trail);
            trail =
                Vec::from_iter(self.trail.iter().map(|dir| dir.display().to_string())).join(", ");
        }
        let (reader, looked) = match &self.session {
            Some(id) => (reader.session(id), format!("for session `{id}` in {trail}")),
            None if self.all || !self.trail.is_empty() => {
                (reader.all_projects(), format!("in {trail}"))
            }
            None => {
                let project = places.project().display();
                (reader, format!("for {project} in {trail}; `--all` covers every project"))
            }
        };
        let sessions = list(&reader)?;
        let progress = bar::for_reading(sessions.iter().map(Session::size).sum());
        let bar = progress.clone();
        let reader = reader.on_progress(move |bytes| bar.inc(bytes));
        let (filter, paths, gaps) = Default::default();
        Ok(TrailSource { reader, sessions, progress, looked, since, filter, paths, gaps })
    }
}

impl TrailSource {
    /// Wants only the entries that pass `filter`.
    pub(crate) fn filtered(self, filter: &Filter, places: &Places) -> Result<Self> {
        let paths = filter.path.iter().map(|glob| PathQuery::new(glob, places));
        let paths = paths.collect::<Result<_, _>>().context("cannot use `--path`")?;
        Ok(Self { filter: filter.clone(), paths, ..self })
    }

    /// Reads one session, with a warning if its chain is broken.
    pub(crate) fn read(&self, session: &Session) -> Result<History> {
        let history = self.reader.read(session)?;
        if !history.is_intact() {
            let id = session.id();
            let warning =
                format!("the trail of session {id} was altered; `hookgate verify` says where");
            self.progress.suspend(|| output::note(&warning));
        }
        Ok(history)
    }

    /// The entries of `history` that are wanted.
    pub(crate) fn entries(&self, history: &History) -> Result<impl Iterator<Item = Result<Entry>>> {
        let unwanted = |entry: &Entry| !self.wants(history.session(), entry);
        let wanted = history.entries()?.filter(move |entry| !entry.as_ref().is_ok_and(unwanted));
        Ok(wanted.map(|entry| Ok(entry?)))
    }

    pub(crate) fn wants(&self, session: &Session, entry: &Entry) -> bool {
        let passes = entry.time() >= self.since && !is_routine(entry) && self.filter.passes(entry);
        match entry {
            Entry::Call(call) if passes && !self.paths.is_empty() => {
                self.gaps.borrow_mut().add(call);
                self.paths.iter().any(|path| path.matches(call, session))
            }
            Entry::Call(call) if !passes && !self.filter.grep.is_empty() => {
                self.gaps.borrow_mut().add_searched(call);
                false
            }
            _ => passes,
        }
    }

    /// Ends the reading, and says what `--path` or `--grep` may have missed. Gives those sentences too.
    pub(crate) fn finish(&self) -> Vec<String> {
        self.progress.finish_and_clear();
        let gaps = self.gaps.take().sentences();
        gaps.iter().for_each(|gap| output::note(gap));
        gaps
    }
}

/// A PostToolBatch follows every call, so it is worth showing only if a hook did something there.
fn is_routine(entry: &Entry) -> bool {
    let idle = |hook: &HookRun| {
        matches!(hook.status, Status::Started | Status::Answered)
            && hook.decision.is_none()
            && !hook.stopped
    };
    matches!(entry, Entry::Event(event) if event.event == "PostToolBatch" && event.hooks.iter().all(idle))
}
