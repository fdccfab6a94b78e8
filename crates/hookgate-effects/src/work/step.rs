//! What a call does to files and to git, one step at a time.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{Loss, Pathspec};
use crate::Target;
use crate::repository::Repository;

/// One step of a call. All paths are real ones.
#[derive(Debug)]
pub(crate) enum Step {
    /// Files are deleted, or what they hold is thrown away.
    Remove(Target),
    /// The same for a worktree that git removes only if it has no changes. Ignored files are none.
    RemoveIfClean(Target),
    /// `source` is copied or moved to exactly the path `target`.
    Transfer { source: Target, target: PathBuf, moves: bool, replaces: bool },
    /// A file gets new content, which by itself loses nothing.
    Write(PathBuf, Written),
    /// A file is read after the call has changed it.
    Reread(PathBuf),
    /// Something is lost whatever git has.
    Lose(Loss),
    /// A command of git runs in this repository.
    Git(Repository, Git),
}

/// What a write does to a file.
#[derive(Debug)]
pub(crate) enum Written {
    /// A program writes it, and it is not known what.
    Something,
    /// It is emptied, before any text goes in.
    Emptied,
    /// This marked text is added to it.
    Text(String),
}

/// What a command of git does.
#[derive(Debug)]
pub(crate) enum Git {
    /// Makes the repository, which does not exist yet.
    Init,
    Stage(Pathspec, Reach),
    /// Makes untracked files known to git, so that the next `commit --all` takes them.
    IntendToAdd(Pathspec, Reach),
    Unstage(Pathspec),
    /// Takes files out of the index, and leaves them on disk.
    Untrack(Pathspec),
    /// Commits what is staged of these files.
    Commit(Pathspec),
    /// Sends the commits that these revisions, or options of `git rev-list`, select.
    Push(Vec<String>),
    Stash(Pathspec, Reach),
    /// Puts the newest stash back, and with `pops` drops it.
    Unstash {
        pops: bool,
    },
    /// Drops the stash with this number, or else all.
    DropStash(Option<usize>),
    /// Puts tracked files back.
    Restore(Pathspec, Source),
    /// Writes these files as this revision has them, also over untracked ones.
    Overwrite(Pathspec, String),
    /// Removes what `git clean --dry-run` lists, run in `directory` with these further arguments.
    Clean {
        directory: PathBuf,
        args: Vec<OsString>,
    },
    History(History),
}

/// What a command of git does to branches.
#[derive(Debug)]
pub(crate) enum History {
    /// From now on a branch, a tag or a remote has this revision too.
    Keep(String),
    /// The current branch takes in this revision.
    Merge(String),
    /// This branch becomes the current one.
    Switch(String),
    /// `FETCH_HEAD` gets a new value.
    Fetch,
    /// `branch`, or else the current one, is deleted, or made to point `to` another revision.
    Drop { branch: Option<String>, to: Option<String> },
}

/// Where the files that are put back come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Index,
    /// A commit, which also replaces the index.
    Commit,
    /// The same, but files that the commit lacks stay.
    Overlay,
}

/// The files that a command takes. Each kind includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Reach {
    Tracked,
    Untracked,
    Ignored,
}

impl Git {
    /// Whether it could lose work.
    pub(crate) fn discards(&self) -> bool {
        matches!(
            self,
            Self::Restore(..)
                | Self::Overwrite(..)
                | Self::Clean { .. }
                | Self::DropStash(_)
                | Self::History(History::Drop { .. })
        )
    }
}
