//! Checks that a trail is intact, and that it is complete.

use std::collections::HashSet;
use std::fs;

use super::chain::Break;
use super::listing;
use super::reader::Coverage;
use super::report::{Checked, Fault, Finding, Report};
use super::strays::{self, Stray};
use crate::trail::format::file;
use crate::trail::{Call, Error, Head, History, Reader, Session};

/// How many calls that may be copies from another session are held, to look for them there.
const MAX_COPIES: usize = 100_000;
/// How many sessions a sentence names.
const MAX_NAMED: usize = 3;

impl Reader {
    /// Checks each session's chain, looks for each of `heads` in the chains, and compares the
    /// calls with Claude Code's transcripts where those are still there.
    ///
    /// # Errors
    ///
    /// As [`sessions`](Self::sessions) and [`read`](Self::read). A fault in the trail is no error.
    pub fn verify(&self, heads: &[Head]) -> Result<Report, Error> {
        let pruned = fs::read_to_string(self.places.trail().join(file::PRUNED)).unwrap_or_default();
        let mut check = Check {
            missing: heads.iter().copied().collect(),
            pruned: pruned.lines().map(String::from).collect(),
            ..Check::default()
        };
        for session in &self.sessions()? {
            check.session(self.unread(session), heads)?;
        }
        let has_strays = self.gathered.is_empty() && !matches!(self.scope, Coverage::Sessions(_));
        if has_strays || !check.doubtful.is_empty() {
            let all = listing::sessions(self.files()?, |_, _| true)?;
            if has_strays {
                strays::find(self, &all)
                    .into_iter()
                    .try_for_each(|stray| check.stray(self, stray))?;
            }
            check.copies(self, &all)?;
        }
        for head in heads.iter().filter(|head| check.missing.remove(head)) {
            let message = format!(
                "no record has the head {head}: its session was cut short, rewritten or removed, \
                 or is not among those checked"
            );
            check.report.add(Finding::new(Fault::HeadNotFound, message));
        }
        Ok(check.finish())
    }
}

#[derive(Default)]
struct Check {
    report: Report,
    missing: HashSet<Head>,
    /// Calls that only a transcript has. A fork's transcript begins with copies of such calls.
    doubtful: Vec<Finding>,
    /// Those of them that were copied into their transcript, by their session and their id.
    copied: HashSet<(Option<String>, Option<String>)>,
    /// Sessions that were resumed here from a transcript which was made elsewhere.
    moved_here: Vec<String>,
    /// Sessions without a trail that ended before the project's trail began.
    older: Vec<String>,
    /// The sessions whose trail was deleted on purpose, and those of them that have a transcript.
    pruned: HashSet<String>,
    forgotten: Vec<String>,
    /// Sessions with a rewritten call whose record is not that of today's gate.
    unclear: Vec<String>,
}

impl Check {
    fn session(&mut self, mut history: History, heads: &[Head]) -> Result<(), Error> {
        let mut anchored = 0;
        history.advance(&mut |head, seq| {
            if heads.contains(&head) {
                self.missing.remove(&head);
                anchored = seq;
            }
        })?;
        if let Some(broken) = history.chain.broken {
            self.report.add(break_in(&history.session, broken));
        }
        let mut calls = 0;
        for entry in history.entries()? {
            let Some(call) = entry?.into_call() else { continue };
            calls += 1;
            match finding(&call) {
                // Without effects the record is from a release that did not count this as a fault,
                // or from a program with no gate.
                Some(found) if found.fault == Fault::RanRewritten && call.effects.is_none() => {
                    self.unclear.push(history.session.id.clone());
                }
                found => found.into_iter().for_each(|found| self.report.add(found)),
            }
        }
        self.earlier(&history)?;
        self.report.sessions.push(Checked {
            records: history.chain.records,
            calls,
            head: history.head(),
            intact: history.is_intact(),
            anchored,
            compared: history.no_transcript.is_none() && history.transcript.skipped == 0,
            torn_bytes: history.torn,
            session_id: history.session.id,
            file: history.session.path,
        });
        Ok(())
    }

    fn earlier(&mut self, history: &History) -> Result<(), Error> {
        if self.pruned.contains(&history.session.id) {
            self.forgotten.push(history.session.id.clone());
            return Ok(());
        }
        for entry in history.select(|slot| slot.earlier)? {
            let Some(call) = entry?.into_call() else { continue };
            let Some(found) = finding(&call) else { continue };
            if self.doubtful.len() >= MAX_COPIES {
                self.report.add(found);
                continue;
            }
            if history.head().is_some() && history.transcript.was_made_after(call.time) {
                self.copied.insert((found.session_id.clone(), found.tool_use_id.clone()));
            }
            self.doubtful.push(found);
        }
        Ok(())
    }

    fn stray(&mut self, reader: &Reader, stray: Stray) -> Result<(), Error> {
        if stray.is_older && !self.pruned.contains(&stray.id) {
            self.older.push(stray.id);
            return Ok(());
        }
        let mut history = History::new(reader, Session::stray(stray.id), stray.transcript);
        history.read_transcript();
        if let Some(cause) = &history.no_transcript {
            let path = history.transcript.path().display();
            self.report.unchecked.push(format!("Cannot read `{path}`: {cause}."));
        }
        self.earlier(&history)
    }

    /// Reports the doubtful calls that no session's gate saw.
    fn copies(&mut self, reader: &Reader, all: &[Session]) -> Result<(), Error> {
        for session in all {
            if self.doubtful.is_empty() {
                break;
            }
            let index = reader.read(session)?.index;
            let gated = |id: &str| index.call(id).is_some_and(|slot| slot.gated);
            self.doubtful.retain(|finding| !finding.tool_use_id.as_deref().is_some_and(gated));
        }
        for finding in self.doubtful.drain(..) {
            if self.copied.contains(&(finding.session_id.clone(), finding.tool_use_id.clone())) {
                self.moved_here.extend(finding.session_id);
            } else {
                self.report.add(finding);
            }
        }
        Ok(())
    }

    fn finish(self) -> Report {
        let Self { mut report, older, forgotten, mut unclear, mut moved_here, .. } = self;
        moved_here.dedup();
        unclear.dedup();
        let those = |wanted: fn(&Checked) -> bool| {
            report
                .sessions
                .iter()
                .filter(|checked| wanted(checked))
                .map(|checked| checked.session_id.clone())
                .collect()
        };
        let gaps: [(Vec<String>, &str); 6] = [
            (
                those(|checked| checked.anchored < checked.records),
                "Whether the end was cut off or the whole rewritten, as no head that was kept \
                 elsewhere vouches for the last record",
            ),
            (
                those(|checked| !checked.compared),
                "Whether a call ran without the gate seeing it, as the agent's transcript is \
                 gone or cannot all be read",
            ),
            (older, "What ran before this project's trail began"),
            (moved_here, "What ran before it was resumed here, as the earlier trail is elsewhere"),
            (forgotten, "What ran in the time whose trail was pruned"),
            (unclear, "Whether the policy lets through a call that ran with a rewritten input"),
        ];
        let gaps = gaps.into_iter().filter(|(ids, _)| !ids.is_empty());
        report.unchecked.extend(gaps.map(|(ids, gap)| format!("{gap}: {}.", named(&ids))));
        report
    }
}

fn break_in(session: &Session, Break { fault, seq, line }: Break) -> Finding {
    let what = match fault {
        Fault::Removed => "was removed",
        Fault::Reordered => "is out of order",
        _ => "was edited",
    };
    let message = format!("record {seq} {what}, at line {line} of {}", session.path.display());
    let session_id = Some(session.id.clone());
    Finding { session_id, seq: Some(seq), line: Some(line), ..Finding::new(fault, message) }
}

fn finding(call: &Call) -> Option<Finding> {
    let fault = call.fault()?;
    let what = match fault {
        Fault::RanDenied => "ran although the gate denied it",
        Fault::RanRewritten => "ran with another input than the gate judged",
        _ => "ran without the gate seeing it",
    };
    let Call { tool, tool_use_id: id, session_id: session, .. } = call;
    Some(Finding {
        session_id: Some(session.to_string()),
        tool_use_id: Some(id.to_string()),
        ..Finding::new(fault, format!("the {tool} call {id} of session {session} {what}"))
    })
}

fn named(ids: &[String]) -> String {
    match ids.split_at_checked(MAX_NAMED) {
        Some((first, more @ [_, ..])) => {
            format!("sessions {} and {} more", first.join(", "), more.len())
        }
        _ if ids.len() == 1 => format!("session {}", ids.concat()),
        _ => format!("sessions {}", ids.join(", ")),
    }
}
