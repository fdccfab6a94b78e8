//! Puts each change down to a call, and keeps track of which files are the agent's own work.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use super::{Watch, new_id};
use crate::undo::entry::{Entry, SessionKey};
use crate::undo::point::{Blame, Cause, Change, Damage, Findings, Record};
use crate::undo::snapshot::Scope;
use crate::undo::storage::{Digest, OpenCall, Start};

/// A call that has been open for longer may have been killed with its agent, or may be waiting for
/// a person. Either way, the user may be editing meanwhile.
const MAX_FOREGROUND: SignedDuration = SignedDuration::from_mins(15);
/// A call that has been open for longer is closed.
const MAX_OPEN: SignedDuration = SignedDuration::from_hours(48);
const MAX_OPEN_CALLS: usize = 64;

const BETWEEN_CALLS: &str = "(no call was running)";

/// How likely an open call is to have made a change. The later ones are likelier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Suspicion {
    Distant,
    LongRunning,
    Foreground,
    JustEnded,
    /// It runs in the foreground, and changes only the paths that it names.
    NamesThePath,
}

impl Watch<'_> {
    pub(super) fn blame(&mut self, findings: Findings, ending: Option<&str>) -> io::Result<()> {
        if !findings.is_empty() {
            let calls = self.ledger.open_calls.clone();
            let (shares, between_calls) = self.share_out(findings, &calls, ending);
            for (call, share) in calls.iter().zip(shares) {
                self.add_to_point(call, share)?;
            }
            self.keep_losses_between_calls(between_calls);
        }
        self.close_forgotten_calls(ending)
    }

    /// Returns the share of each of `calls`, and what none of them can have done.
    fn share_out(
        &mut self,
        findings: Findings,
        calls: &[OpenCall],
        ending: Option<&str>,
    ) -> (Vec<Share>, Findings) {
        let moved = MovedFiles::among(&findings);
        let Findings { changes, repositories, checkouts, is_root_removed } = findings;
        let about_git =
            Findings { repositories, checkouts, is_root_removed, ..Findings::default() };
        let mut shares: Vec<_> = calls.iter().map(|_| Share::default()).collect();
        let mut between_calls = Findings::default();
        // All working trees share their history, so a call in a distant one is as likely to change it.
        let has_ended = |position: &usize| ending == Some(calls[*position].heading.id.as_str());
        let ended = (0..calls.len()).find(has_ended).filter(|&it| calls[it].scope == Scope::Whole);
        match ended.or(suspects(calls, Path::new(""), ending).first().map(|&(_, it)| it)) {
            Some(likeliest) => shares[likeliest].findings = about_git,
            None => between_calls = about_git,
        }
        for (path, mut change) in changes {
            let suspects = suspects(calls, &path, ending);
            let Some((&(suspicion, likeliest), others)) = suspects.split_first() else {
                between_calls.changes.insert(path, change);
                continue;
            };
            if suspicion <= Suspicion::LongRunning {
                change.blame = Blame::Unsure;
            }
            let session = calls[likeliest].session;
            let is_one_session = others.iter().all(|&(_, other)| calls[other].session == session);
            if change.blame == Blame::Certain
                && calls[likeliest].heading.cause == Cause::Call
                && is_one_session
                && is_own_work(&change, session, &moved)
                && let Some(entry) = self.snapshot.top.entry_mut(&path)
            {
                entry.author = session;
            }
            for &(_, other) in others {
                let shared = Change { blame: Blame::Shared, ..change.clone() };
                shares[other].findings.changes.insert(path.clone(), shared);
                shares[likeliest].has_overlap = true;
            }
            shares[likeliest].findings.changes.insert(path, change);
        }
        (shares, between_calls)
    }

    fn add_to_point(&mut self, call: &OpenCall, share: Share) -> io::Result<()> {
        if share.findings.is_empty() {
            return Ok(());
        }
        let earlier = self.take_point(&call.heading)?;
        let mut record = earlier.unwrap_or_else(|| Record::new(call.heading.clone()));
        record.findings.extend(share.findings);
        record.has_overlap |= share.has_overlap;
        self.points.insert(record.heading.order, record);
        Ok(())
    }

    /// The user's own edits are not undo's business. But a process that a call left behind may have
    /// destroyed something, so a loss gets a point all the same. Nobody is told of it.
    fn keep_losses_between_calls(&mut self, findings: Findings) {
        let has_old_versions = findings.changes.values().any(|change| change.before.is_some());
        if !has_old_versions {
            return;
        }
        let root = &self.store.root;
        let heading = self.heading(&new_id("between"), Cause::BetweenCalls, BETWEEN_CALLS, root);
        let mut call = OpenCall::new(heading.clone(), Scope::Whole);
        call.since = self.ledger.last_look.unwrap_or(call.since);
        let mut record = Record { findings, ..Record::new(heading) };
        self.assess(&mut record, &call);
        record.history_losses.retain(|_, loss| loss.is_damage);
        record.findings.repositories.retain(|path, _| record.history_losses.contains_key(path));
        record.findings.checkouts.clear();
        let has_lost_history = !record.history_losses.is_empty();
        record.findings.changes.retain(|_, change| {
            let is_deleted_history =
                change.is_history() && (change.after.is_none() || has_lost_history);
            // A user who rewrites a file, or reverts one, means to.
            is_deleted_history || change.damage.is_some_and(|damage| damage < Damage::Reverted)
        });
        self.points.insert(record.heading.order, record);
    }

    /// Closes the calls whose end nobody will report.
    fn close_forgotten_calls(&mut self, ending: Option<&str>) -> io::Result<()> {
        self.ledger.last_look = Some(Timestamp::now());
        let surplus = self.ledger.open_calls.len().saturating_sub(MAX_OPEN_CALLS);
        let mut forgotten = Vec::new();
        for (position, call) in self.ledger.open_calls.iter().enumerate() {
            let id = &call.heading.id;
            // `hookgate undo` holds the lock while it runs, so an open call of its own was killed.
            let is_dead = call.session.is_none() || position < surplus || age(call) > MAX_OPEN;
            if is_dead && Some(id.as_str()) != ending {
                forgotten.push(id.clone());
            }
        }
        forgotten.iter().try_for_each(|id| self.close(id).map(drop))
    }
}

#[derive(Default)]
struct Share {
    findings: Findings,
    has_overlap: bool,
}

fn age(call: &OpenCall) -> SignedDuration {
    Timestamp::now().duration_since(call.since)
}

/// The positions of the calls that may have changed `path`, the likeliest first.
fn suspects(calls: &[OpenCall], path: &Path, ending: Option<&str>) -> Vec<(Suspicion, usize)> {
    let mut suspects = Vec::new();
    for (position, call) in calls.iter().enumerate().filter(|(_, call)| call.scope.covers(path)) {
        let has_just_ended = ending == Some(call.heading.id.as_str());
        if matches!(call.start, Start::Awaited(_)) && !has_just_ended {
            continue;
        }
        let names_its_paths = call.scope != Scope::Whole;
        let suspicion = if call.is_distant {
            Suspicion::Distant
        } else if call.is_background || (!has_just_ended && age(call) > MAX_FOREGROUND) {
            Suspicion::LongRunning
        } else if has_just_ended && names_its_paths {
            return vec![(Suspicion::NamesThePath, position)];
        } else if has_just_ended {
            Suspicion::JustEnded
        } else {
            Suspicion::Foreground
        };
        suspects.push((suspicion, position));
    }
    suspects.sort_unstable_by(|ours, theirs| theirs.cmp(ours));
    let near = suspects.iter().filter(|(suspicion, _)| *suspicion != Suspicion::Distant).count();
    suspects.truncate(near.max(1));
    suspects
}

/// A file is a session's own if it was absent or as committed, and only that session has changed it
/// since. An edit on top of the user's unsaved changes leaves the file the user's.
fn is_own_work(change: &Change, session: Option<SessionKey>, moved: &MovedFiles) -> bool {
    let was_free = change.before.as_ref().is_none_or(|before| is_free(before, session));
    was_free && !change.after.as_ref().is_some_and(|after| moved.is_from_another(after, session))
}

fn is_free(before: &Entry, session: Option<SessionKey>) -> bool {
    before.is_in_git() || (before.author.is_some() && before.author == session)
}

/// The unsaved files that have left their place. Where one turns up again, it keeps its author.
struct MovedFiles {
    by_digest: HashSet<(Digest, Option<SessionKey>)>,
    by_stamp: HashSet<(u64, i64, Option<SessionKey>)>,
    authors: HashSet<Option<SessionKey>>,
}

impl MovedFiles {
    fn among(findings: &Findings) -> Self {
        let (by_digest, by_stamp, authors) = Default::default();
        let mut moved = Self { by_digest, by_stamp, authors };
        for before in findings.changes.values().filter_map(|change| change.before.as_ref()) {
            if before.size() > 0 && !before.is_in_git() {
                moved.by_digest.extend(before.digest().map(|digest| (digest, before.author)));
                moved.by_stamp.insert((before.stamp.inode, before.stamp.modified, before.author));
                moved.authors.insert(before.author);
            }
        }
        moved
    }

    fn is_from_another(&self, entry: &Entry, session: Option<SessionKey>) -> bool {
        self.authors.iter().filter(|author| **author != session).any(|&author| {
            self.by_stamp.contains(&(entry.stamp.inode, entry.stamp.modified, author))
                || entry.digest().is_some_and(|digest| self.by_digest.contains(&(digest, author)))
        })
    }
}
