//! `hookgate log --follow`: prints each call when its outcome is known, and again if that changes.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use hookgate_core::trail::{Entry, History, Outcome, Session};
use jiff::Timestamp;

use super::Printer;
use crate::query::source::TrailSource;
use crate::ui::clock;

const POLL: Duration = Duration::from_millis(200);
/// Among many sessions the pause is this many times the look at their files, so as to stay idle.
const REST: u32 = 60;
/// How long a call's outcome is waited for before the call is shown without one.
const PATIENCE: Duration = Duration::from_secs(3);
/// How long after a session's last record its transcript is still watched.
const LINGER: Duration = Duration::from_secs(30);

pub(super) struct Follower<'a> {
    source: &'a TrailSource,
    printer: Printer<'a>,
    sessions: BTreeMap<PathBuf, Followed>,
}

struct Followed {
    history: History,
    /// When its file was last seen to grow.
    grew: Option<Instant>,
    hasher: RandomState,
    /// For each entry that was shown, a hash of what was said of it.
    shown: HashMap<u64, u64>,
    /// Entries that are not over yet.
    waiting: Vec<Entry>,
}

impl<'a> Follower<'a> {
    pub(super) fn new(source: &'a TrailSource, printer: Printer<'a>) -> Self {
        Self { source, printer, sessions: BTreeMap::new() }
    }

    pub(super) fn run(mut self) -> Result<Infallible> {
        let sessions = &self.source.sessions;
        sessions.iter().try_for_each(|session| self.look_at(session))?;
        self.printer.flush()?;
        self.source.finish();
        let mut sizes =
            sessions.iter().map(|session| (session.path().into(), session.size())).collect();
        loop {
            let began = Instant::now();
            let grown = self.source.reader.grown(&mut sizes)?;
            let listing = began.elapsed();
            grown.iter().try_for_each(|session| self.look_at(session))?;
            for followed in self.sessions.values_mut().filter(|followed| followed.is_live()) {
                followed.refresh(self.source)?;
                followed.release(&mut self.printer)?;
            }
            self.printer.flush()?;
            std::thread::sleep((REST * listing).clamp(POLL, PATIENCE));
        }
    }

    fn look_at(&mut self, session: &Session) -> Result<()> {
        let Self { source, printer, sessions } = self;
        let Some(followed) = sessions.get_mut(session.path()) else {
            let mut followed = Followed::new(source.read(session)?);
            let Followed { history, hasher, shown, waiting, .. } = &mut followed;
            for entry in source.entries(history)? {
                match entry? {
                    entry if is_early(&entry) => waiting.push(entry),
                    entry => show(&entry, history, hasher, shown, printer)?,
                }
            }
            sessions.insert(session.path().into(), followed);
            return Ok(());
        };
        followed.grew = Some(Instant::now());
        Ok(())
    }
}

impl Followed {
    fn new(history: History) -> Self {
        let (grew, hasher, shown, waiting) = Default::default();
        Self { history, grew, hasher, shown, waiting }
    }

    fn is_live(&self) -> bool {
        !self.waiting.is_empty() || self.grew.is_some_and(|grew| grew.elapsed() < LINGER)
    }

    /// Reads on, and has the entries that changed wait in place of what they were.
    fn refresh(&mut self, source: &TrailSource) -> Result<()> {
        let Self { history, hasher, waiting, .. } = self;
        let mut changed = match history.refresh() {
            Err(_) if !history.session().path().exists() => Vec::new(),
            changed => changed?,
        };
        let keys: Vec<_> = changed.iter().map(|entry| identity(entry, hasher)).collect();
        waiting.retain(|entry| !keys.contains(&identity(entry, hasher)));
        changed.retain(|entry| source.wants(history.session(), entry));
        waiting.extend(changed);
        Ok(())
    }

    /// Shows the waiting entries that are over, or have waited long enough.
    fn release(&mut self, printer: &mut Printer<'_>) -> Result<()> {
        let Self { history, hasher, shown, waiting, .. } = self;
        waiting.sort_by_key(Entry::time);
        let mut due = waiting.extract_if(.., |entry| !is_early(entry));
        due.try_for_each(|entry| show(&entry, history, hasher, shown, printer))
    }
}

fn show(
    entry: &Entry,
    history: &History,
    hasher: &RandomState,
    shown: &mut HashMap<u64, u64>,
    printer: &mut Printer<'_>,
) -> Result<()> {
    let end = if let Entry::Call(call) = entry { Some((call.outcome, call.cause)) } else { None };
    let said = hasher.hash_one((entry.decision(), end));
    if shown.insert(identity(entry, hasher), said) == Some(said) {
        return Ok(());
    }
    printer.print(history.session(), entry)
}

fn identity(entry: &Entry, hasher: &RandomState) -> u64 {
    match entry {
        Entry::Call(call) => hasher.hash_one(&call.tool_use_id),
        Entry::Event(event) => hasher.hash_one((&event.event, event.time)),
    }
}

fn is_early(entry: &Entry) -> bool {
    let open = matches!(entry, Entry::Call(call) if call.outcome == Outcome::Unknown);
    open && entry.time() <= Timestamp::now()
        && clock::between(entry.time(), Timestamp::now()) < PATIENCE
}
