//! What a check of the trail found. It serializes as `hookgate verify --json` prints it.

use std::path::PathBuf;

use serde::Serialize;

use crate::trail::Head;

/// The most findings that a report lists. Any more are counted.
const MAX_FINDINGS: usize = 1000;

/// What [`Reader::verify`](crate::trail::Reader::verify) found, and what it could not check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The sessions that were checked.
    pub sessions: Vec<Checked>,
    /// What is wrong.
    pub findings: Vec<Finding>,
    /// How many more findings there were than are listed.
    pub findings_omitted: u64,
    /// What could not be checked, in sentences.
    pub unchecked: Vec<String>,
}

/// One session that was checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// Its id.
    pub session_id: String,
    /// Its file.
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    /// How many records it has.
    pub records: u64,
    /// How many calls they tell of.
    pub calls: u64,
    /// The hash of its last record.
    pub head: Option<Head>,
    /// Whether its chain holds.
    pub intact: bool,
    /// How many of its records a given head vouches for.
    pub anchored: u64,
    /// Whether it was compared with the whole of Claude Code's transcript.
    pub compared: bool,
    /// How many bytes of an unfinished line end the file. They were never answered.
    pub torn_bytes: usize,
}

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub fault: Fault,
    /// The session, unless it is about a head.
    pub session_id: Option<String>,
    /// The number of the record, if it is about one.
    pub seq: Option<u64>,
    /// The line at which that record is or should be.
    pub line: Option<u64>,
    /// The call, if it is about one.
    pub tool_use_id: Option<String>,
    /// The same in a sentence.
    pub message: String,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fault {
    /// A record is not as it was written.
    Edited,
    /// A record is missing.
    Removed,
    /// A record is out of its place, or there twice.
    Reordered,
    /// No record has a given head as its hash.
    HeadNotFound,
    /// A call ran, and the gate never saw it.
    Ungated,
    /// A call ran although the gate denied it.
    RanDenied,
    /// A call ran with another input than the gate judged.
    RanRewritten,
}

impl Report {
    /// Whether there was a session to check, and nothing was found. See also
    /// [`unchecked`](Self::unchecked).
    pub fn passed(&self) -> bool {
        self.findings.is_empty() && !self.sessions.is_empty()
    }

    pub(crate) fn add(&mut self, finding: Finding) {
        // There is at most one break a session, and none of those is left out.
        if finding.tool_use_id.is_none() || self.findings.len() < MAX_FINDINGS {
            self.findings.push(finding);
        } else {
            self.findings_omitted += 1;
        }
    }
}

impl Finding {
    pub(crate) fn new(fault: Fault, message: String) -> Self {
        Self { fault, session_id: None, seq: None, line: None, tool_use_id: None, message }
    }
}

fn lossy<S: serde::Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
