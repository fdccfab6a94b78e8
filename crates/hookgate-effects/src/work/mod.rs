//! What a call would discard that git could not bring back, and what it would put into git.
//!
//! While the analysis follows a command, it only notes the [`Step`]s that write, remove, copy or save
//! files. That costs nothing. Git is asked afterwards, and only if a step calls for it:
//!
//! - If a step could discard something, `replay` finds the unsaved files and follows them through all
//!   the steps. What has no copy left at the end is a [`Loss`].
//! - If a step stages, commits or pushes, `outgoing` follows the same steps to list each version of a
//!   file that goes into git.
//!
//! For `git stash && git reset --hard`, the steps are `Stash` and `Restore`. The second could discard
//! changes, so git is asked, and says that `app.py` is modified. The replay moves `app.py` into the
//! stash, so the reset finds nothing left, and the call has no loss. Without the `git stash`, it would
//! "discard uncommitted changes in 1 file: app.py".
//!
//! When git fails, the work counts as lost.

mod loss;
mod outgoing;
mod pathspec;
mod replay;
mod spelling;
mod step;
mod writes;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use loss::Loss;
pub(crate) use outgoing::Content;
pub use outgoing::{Destination, Outgoing};
pub(crate) use pathspec::Pathspec;
pub use replay::InstalledFile;
pub(crate) use step::{Git, History, Reach, Source, Step, Written};

use crate::repository::{Repository, Statuses};
use crate::{Analysis, Authorship, Effect};

/// The steps of one call so far.
#[derive(Debug, Default)]
pub(crate) struct Work {
    steps: Vec<Step>,
    /// Whether the last program printed a file, or an old version of one, as it is.
    pub(crate) prints_a_file: bool,
    /// The files that the call fills with new text.
    composed: BTreeSet<PathBuf>,
    /// The files that the call has written so far.
    written: BTreeSet<PathBuf>,
    /// The files that programs have opened for reading, in order.
    opened: Vec<PathBuf>,
    /// Where in `opened` the current pipeline starts, if the next command is one of its stages.
    pipeline_start: Option<usize>,
    /// Where in `opened` the current command, or its pipeline, starts.
    command_start: usize,
    /// The repositories that have been opened, so that each reads its config once.
    pub(crate) repositories: Vec<Repository>,
    /// The settings that the call makes with `git config`, as keys and values.
    pub(crate) git_settings: Vec<(String, String)>,
}

impl Work {
    /// How many steps there are so far.
    pub(crate) fn len(&self) -> usize {
        self.steps.len()
    }

    /// Forgets the steps from `start` on, which stand in a branch that will not be taken.
    pub(crate) fn forget_from(&mut self, start: usize) {
        self.steps.truncate(start);
    }

    pub(crate) fn push(&mut self, step: Step) {
        self.steps.push(step);
    }

    /// The branch that the call has last switched to.
    pub(crate) fn switched_to(&self) -> Option<&str> {
        self.steps.iter().rev().find_map(|step| match step {
            Step::Git(_, Git::History(History::Switch(branch))) => Some(branch.as_str()),
            _ => None,
        })
    }

    /// The repositories that the call makes with `git init`.
    pub(crate) fn new_repositories(&self) -> impl Iterator<Item = &Repository> {
        self.steps.iter().filter_map(|step| match step {
            Step::Git(repository, Git::Init) => Some(repository),
            _ => None,
        })
    }

    /// The work that the call would lose, the files that git would write anew or remove, and the
    /// files that would go into git.
    pub(crate) fn effects(
        &mut self,
        analysis: &Analysis<'_>,
        made: &dyn Authorship,
        statuses: &mut Statuses,
    ) -> Vec<Effect> {
        spelling::respell(&mut self.steps, analysis);
        let mut effects = replay::effects(&self.steps, analysis, made, statuses);
        effects.extend(outgoing::effects(&self.steps, analysis));
        effects
    }
}
