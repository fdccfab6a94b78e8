//! Checks that a trail is intact, and that it is complete.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::chain::Break;
use super::reader::Scope;
use super::report::{Checked, Fault, Finding, Report};
use super::session;
use super::transcript::Transcript;
use crate::Decision;
use crate::agent::claude::messages::transcript;
use crate::trail::{Call, Error, Head, History, Reader, Session};

/// How many calls that may be copies from another session are held, to look for them there.
const MAX_COPIES: usize = 100_000;
/// How many sessions a sentence names.
const MAX_NAMED: usize = 3;

impl Reader {
    /// Checks each session's chain, looks for each of `heads` in the chains, and compares the
    /// calls with Claude Code's transcripts where those are still there.
    pub fn verify(&self, heads: &[Head]) -> Result<Report, Error> {
        let mut check = Check { missing: heads.iter().copied().collect(), ..Check::default() };
        let sessions = self.sessions()?;
        for session in &sessions {
            check.session(self.unread(session), heads)?;
        }
        let everyone = self.list(Timestamp::MIN)?;
        check.strays(self, &sessions, &everyone)?;
        check.copies(self, &everyone)?;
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
    /// Sessions without a trail that ended before the project's trail began.
    older: Vec<String>,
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
            finding(&call).into_iter().for_each(|finding| self.report.add(finding));
        }
        self.earlier(&history, |_| true)?;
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

    fn earlier(&mut self, history: &History, counts: impl Fn(&Call) -> bool) -> Result<(), Error> {
        for entry in history.select(|slot| slot.earlier)? {
            match entry?.into_call().filter(&counts).as_ref().and_then(finding) {
                Some(found) if self.doubtful.len() < MAX_COPIES => self.doubtful.push(found),
                Some(found) => self.report.add(found),
                None => {}
            }
        }
        Ok(())
    }

    /// Looks through the transcripts of the covered projects for sessions that have no trail.
    fn strays(
        &mut self,
        reader: &Reader,
        covered: &[Session],
        all: &[Session],
    ) -> Result<(), Error> {
        let mut projects: Vec<&Path> = covered.iter().filter_map(Session::project).collect();
        match &reader.scope {
            Scope::Sessions(_) => return Ok(()),
            Scope::Project(root) => projects.push(root),
            Scope::All => {}
        }
        projects.sort();
        projects.dedup();
        let mut seen: HashSet<String> = all.iter().map(|session| session.id.clone()).collect();
        for project in projects {
            let own = || all.iter().filter(|session| session.project() == Some(project));
            let began = own().next().map_or(Timestamp::MIN, Session::started);
            for (id, path, modified) in transcripts(reader, project, own()) {
                if modified < reader.since || !seen.insert(id.clone()) {
                    continue;
                }
                if modified < began {
                    self.older.push(id);
                    continue;
                }
                let mut history = History::new(reader, Session::stray(id), Transcript::new(path));
                history.read_transcript();
                if let Some(cause) = &history.no_transcript {
                    let path = history.transcript.path().display();
                    self.report.unchecked.push(format!("Cannot read `{path}`: {cause}."));
                }
                // Directories whose names differ only in punctuation share their transcripts' one.
                let inside = |cwd: &str| Path::new(cwd).starts_with(project);
                self.earlier(&history, |call| call.cwd.as_deref().is_none_or(inside))?;
            }
        }
        Ok(())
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
        self.doubtful.drain(..).for_each(|finding| self.report.add(finding));
        Ok(())
    }

    fn finish(self) -> Report {
        let Self { mut report, older, .. } = self;
        let those = |wanted: fn(&Checked) -> bool| {
            report
                .sessions
                .iter()
                .filter(|checked| wanted(checked))
                .map(|checked| checked.session_id.clone())
                .collect()
        };
        let gaps: [(Vec<String>, &str); 3] = [
            (
                those(|checked| checked.anchored < checked.records),
                "Whether the end was cut off or the whole rewritten, as no head that was kept \
                 elsewhere vouches for the last record",
            ),
            (
                those(|checked| !checked.compared),
                "Whether a call ran without the gate seeing it, as Claude Code's transcript is \
                 gone or cannot all be read",
            ),
            (older, "What ran before this project's trail began"),
        ];
        let gaps = gaps.into_iter().filter(|(ids, _)| !ids.is_empty());
        report.unchecked.extend(gaps.map(|(ids, gap)| format!("{gap}: {}.", named(&ids))));
        report
    }
}

/// The id, path and time of each transcript that lies where those of `project` do.
fn transcripts<'a>(
    reader: &Reader,
    project: &Path,
    sessions: impl Iterator<Item = &'a Session>,
) -> Vec<(String, PathBuf, Timestamp)> {
    let usual = transcript::directory(&reader.claude_config, project);
    let named = sessions.filter_map(|session| session.transcript.as_deref()?.parent());
    // The user may have moved Claude Code's directory, but a project's name in it stays the same.
    let named = named.filter(|dir| dir.file_name() == usual.file_name());
    let dirs: std::collections::BTreeSet<&Path> = named.chain([usual.as_path()]).collect();
    let mut paths = Vec::new();
    dirs.into_iter().for_each(|dir| transcript::find(dir, 0, &mut paths));
    let described = paths.into_iter().filter_map(|path| {
        let id = path.file_stem()?.to_string_lossy().into_owned();
        let modified = session::modified(&path.metadata().ok()?);
        Some((id, path, modified))
    });
    described.collect()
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
    let (fault, what) = match call.decision {
        _ if !call.outcome.ran() => return None,
        _ if !call.gated => (Fault::Ungated, "ran without the gate seeing it"),
        Some(Decision::Deny) => (Fault::RanDenied, "ran although the gate denied it"),
        _ => return None,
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
