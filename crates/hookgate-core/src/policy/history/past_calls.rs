//! What a session remembers of its calls.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files;

/// The most calls whose end is awaited. Past that, the oldest counts as failed.
const MAX_OPEN_CALLS: usize = 64;

/// For how many states of the files a success is remembered. Each worktree has its own.
const MAX_PASSED_STATES: usize = 16;

/// What the rules need to know of a session's calls so far, its subagents' included. All of it is
/// kept under the key of a condition or an allowance.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PastCalls {
    /// The restricting conditions that a call may have met.
    tried: BTreeSet<String>,
    /// The excusing conditions that a call has met, with the digests of the files at those times.
    passed: BTreeMap<String, VecDeque<String>>,
    counts: BTreeMap<String, u64>,
    /// The calls that were let through and have not ended. They count at once where they restrict,
    /// so that calls made in parallel cannot exceed an allowance.
    open: VecDeque<(String, Marks)>,
    /// Whether the conversation began as a copy of another, whose calls are not known.
    is_fork: bool,
    /// For calls that are not being made now, how many have changed files. That number then stands
    /// in for the digest of the files.
    #[serde(skip)]
    stated_changes: Option<u64>,
}

/// What is to be remembered of one call.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Marks {
    pub(super) tried: BTreeSet<String>,
    pub(super) counted: BTreeSet<String>,
    /// The excusing conditions that it meets if it succeeds.
    pub(super) passes: BTreeMap<String, Pass>,
    /// Only worked out if a rule says `unchanged`.
    pub(super) may_change_files: bool,
    /// Whether another call that may change files was open at the same time.
    has_overlapped: bool,
    /// The digest of its command as it was judged.
    command: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Pass {
    /// `None` unless the condition says `unchanged`.
    pub(super) files: Option<FilesAtStart>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FilesAtStart {
    pub(super) root: PathBuf,
    pub(super) digest: String,
    /// Whether nothing that may change files follows the wanted program in its command.
    pub(super) is_last_to_write: bool,
}

/// How a call has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallEnd {
    /// It ran to its end, and reported success.
    Succeeded,
    /// It ran or may have, and is not known to have succeeded.
    Failed,
    /// Somebody refused it after all.
    NotRun,
}

impl PastCalls {
    /// An empty past for the calls of a trail or an example, which never looks at today's files.
    pub fn stated() -> Self {
        Self { stated_changes: Some(0), ..Self::default() }
    }

    pub(crate) fn note_fork(&mut self) {
        self.is_fork = true;
    }

    /// Notes a call that is let through. `command` is the digest of its command.
    pub(crate) fn begin(&mut self, id: &str, command: Option<String>, mut marks: Marks) {
        let is_empty =
            marks.tried.is_empty() && marks.counted.is_empty() && marks.passes.is_empty();
        if is_empty && !marks.may_change_files {
            return;
        }
        for (_, other) in &mut self.open {
            other.has_overlapped |= marks.may_change_files;
            marks.has_overlapped |= other.may_change_files;
        }
        self.open.push_back((id.into(), Marks { command, ..marks }));
        if self.open.len() > MAX_OPEN_CALLS
            && let Some((_, oldest)) = self.open.pop_front()
        {
            self.fold_in(oldest, CallEnd::Failed);
        }
    }

    /// Notes the end of the call `id`, if it is open. `command` is the digest of the command that ran.
    pub(crate) fn end(&mut self, id: &str, command: Option<&str>, end: CallEnd) {
        let position = self.open.iter().position(|(open, _)| open == id);
        let Some((_, marks)) = position.and_then(|position| self.open.remove(position)) else {
            return;
        };
        // Another hook may have rewritten it into a command that proves nothing.
        let is_rewritten = end == CallEnd::Succeeded && marks.command.as_deref() != command;
        self.fold_in(marks, if is_rewritten { CallEnd::Failed } else { end });
    }

    /// Notes that every open call has ended, in a way that is not known.
    pub(crate) fn end_all(&mut self) {
        while let Some((_, marks)) = self.open.pop_front() {
            self.fold_in(marks, CallEnd::Failed);
        }
    }

    /// Adds a call of a trail or an example.
    pub(crate) fn add_ended(&mut self, marks: Marks, end: CallEnd, has_changed_files: bool) {
        if let Some(changes) = &mut self.stated_changes
            && has_changed_files
            && end != CallEnd::NotRun
        {
            *changes += 1;
        }
        self.fold_in(marks, end);
    }

    fn fold_in(&mut self, marks: Marks, end: CallEnd) {
        if end == CallEnd::NotRun {
            return;
        }
        self.tried.extend(marks.tried);
        for key in marks.counted {
            *self.counts.entry(key).or_default() += 1;
        }
        for (key, pass) in marks.passes {
            let Some(start) = pass.files else {
                if end == CallEnd::Succeeded {
                    self.passed.entry(key).or_default();
                }
                continue;
            };
            if end == CallEnd::Failed {
                // The latest result on these files is the one that counts.
                if let Some(states) = self.passed.get_mut(&key) {
                    states.retain(|digest| *digest != start.digest);
                }
                continue;
            }
            // Tests may write files of their own, such as a lock file. Any other change is untested.
            let changes_are_its_own = start.is_last_to_write && !marks.has_overlapped;
            let now = self.files_in(&start.root);
            let states = self.passed.entry(key).or_default();
            if let Some(now) = now.filter(|now| changes_are_its_own || *now == start.digest) {
                states.retain(|digest| *digest != now);
                states.push_front(now);
                states.truncate(MAX_PASSED_STATES);
            }
        }
    }

    pub(super) fn has_tried(&self, key: &str) -> bool {
        self.is_fork
            || self.tried.contains(key)
            || self.open.iter().any(|(_, marks)| marks.tried.contains(key))
    }

    pub(super) fn count(&self, key: &str) -> u64 {
        let open = self.open.iter().filter(|(_, marks)| marks.counted.contains(key));
        self.counts.get(key).copied().unwrap_or(0) + open.count() as u64
    }

    pub(super) fn has_passed(&self, key: &str) -> bool {
        self.passed.contains_key(key)
    }

    /// Whether the condition was met while the files beneath `root` were as they are now.
    pub(super) fn has_passed_on(&self, key: &str, root: &Path) -> bool {
        let Some(states) = self.passed.get(key) else { return false };
        self.files_in(root).is_some_and(|now| states.contains(&now))
    }

    /// A text that changes whenever a file beneath `root` does.
    pub(super) fn files_in(&self, root: &Path) -> Option<String> {
        match self.stated_changes {
            Some(changes) => Some(changes.to_string()),
            None => files::digest(root),
        }
    }
}
