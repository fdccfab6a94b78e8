//! Events about settings, instructions, directories and files.

use std::path::Path;

use super::{Kind, Output, Refusal, Subject, events};

events! {
    /// A settings file has changed. The matcher sees the source, and a block keeps the old
    /// settings for this session.
    ///
    /// It comes about a second after the change, so it does not fire if the session ends first.
    ConfigChange -> ConfigChangeOutput: Blocks = Kind::gates(Refusal::Block, Subject::Open);
    {
        /// Such as `project_settings` or `skills`.
        source: &str,
        /// The file.
        file_path: Option<&Path>,
    }

    /// A `CLAUDE.md` or a rules file has been loaded. The matcher sees the reason.
    ///
    /// It does not fire for setting sources that are switched off.
    InstructionsLoaded -> InstructionsLoadedOutput = Kind::informs(Subject::Open);
    {
        /// The file.
        file_path: &Path,
        /// `User`, `Project`, `Local` or `Managed`.
        memory_type: &str,
        /// Such as `session_start` or `include`.
        load_reason: &str,
        /// The patterns that the file applies to.
        globs: Vec<String>,
        /// The file whose use caused the load.
        trigger_file_path: Option<&Path>,
        /// The file that imports this one.
        parent_file_path: Option<&Path>,
    }

    /// A worktree is wanted. The hook makes it and [says where](Output::created).
    ///
    /// It does not fire for a `git worktree` command in the shell.
    WorktreeCreate -> WorktreeCreateOutput = Kind::informs(Subject::Open);
    {
        /// The worktree's name.
        name: &str,
    }

    /// A worktree is to be removed. It does not fire for a `git worktree` command in the shell.
    WorktreeRemove -> WorktreeRemoveOutput = Kind::informs(Subject::Open);
    {
        /// The worktree.
        worktree_path: &Path,
    }

    /// The shell has changed directory.
    ///
    /// It reaches a callback only if the settings also have a command hook for it.
    CwdChanged -> CwdChangedOutput = Kind::informs(Subject::Open);
    {
        /// The directory before.
        old_cwd: &Path,
        /// The directory now.
        new_cwd: &Path,
    }

    /// A watched file has changed.
    ///
    /// It reaches a callback only if the settings also have a command hook for it.
    FileChanged -> FileChangedOutput = Kind::informs(Subject::Open);
    {
        /// The file.
        file_path: &Path,
        /// `change`, `add` or `unlink`.
        change as "event": &str,
    }

    /// A working directory has been added to the session. It does not fire for those that the
    /// session starts with.
    DirectoryAdded -> DirectoryAddedOutput = Kind::informs(Subject::Open);
    {
        /// The directory.
        directory: &Path,
        /// `slash_command` or `register_repo_root`.
        source: &str,
    }
}

impl Output<WorktreeCreate> {
    /// Gives the absolute path of the worktree that the hook has made.
    pub fn created(path: impl Into<String>) -> Self {
        Self::default().set("worktreePath", path.into())
    }
}
