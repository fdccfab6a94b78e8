//! Makes the entry for what was found at a path: what it is to git, and whether git has it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hookgate_effects::repository::{IgnoreFiles, is_disposable, is_tool_directory};
use rustix::fs::{FileType, Stat};

use super::{Opener, sqlite};
use crate::stamp::Stamp;
use crate::undo::entry::{
    Backup, Content, Entry, HISTORY_DIRECTORIES, Journal, Node, Omission, Permissions, Role,
};
use crate::undo::git::{Checkout, CommittedFiles, is_git_directory, repository_at};
use crate::undo::settings::UndoSettings;
use crate::undo::snapshot::Scope;
use crate::undo::storage::Digest;
use crate::undo::stored_path::StoredPath;

/// The files with which a tool marks a directory as its own.
const TOOL_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "conda-meta"];
/// All that a Python environment holds, unless it was made among somebody's files.
const PYTHON_ENVIRONMENT: [&str; 9] =
    ["pyvenv.cfg", "bin", "etc", "include", "lib", "lib64", "man", "share", ".gitignore"];

/// How long one scan may read tracked files to see whether they are as committed.
const MAX_COMPARING: Duration = Duration::from_secs(20);

/// What `stat` says of a name in a directory.
#[derive(Debug)]
pub(super) struct Found {
    pub(super) kind: FileType,
    pub(super) stamp: Stamp,
    access: Permissions,
    pub(super) journals: Vec<Journal>,
}

impl Found {
    pub(super) fn of(stat: &Stat) -> Self {
        let kind = FileType::from_raw_mode(stat.st_mode);
        Self { kind, stamp: Stamp::of(stat), access: Permissions::of(stat), journals: Vec::new() }
    }

    pub(super) fn is_as_in(&self, entry: &Entry) -> bool {
        let is_current =
            |content: &Content| !content.is_racy && content.has_journal_stamps(&self.journals);
        self.stamp == entry.stamp && entry.content().is_none_or(is_current)
    }
}

pub(super) struct Classifier<'a> {
    root: &'a Path,
    root_role: Role,
    scope: &'a Scope,
    settings: &'a UndoSettings,
    checkouts: &'a mut BTreeMap<StoredPath, Checkout>,
    /// The files of each checkout's last commit, once they have been needed.
    committed: BTreeMap<StoredPath, CommittedFiles>,
    ignore_files: IgnoreFiles,
    opener: Opener,
    deadline: Instant,
}

impl<'a> Classifier<'a> {
    pub(super) fn new(
        checkouts: &'a mut BTreeMap<StoredPath, Checkout>,
        root: &'a Path,
        scope: &'a Scope,
        settings: &'a UndoSettings,
    ) -> Self {
        Self {
            root,
            root_role: if is_history_directory(root) { Role::History } else { Role::Work },
            scope,
            settings,
            checkouts,
            committed: BTreeMap::new(),
            ignore_files: IgnoreFiles::default(),
            opener: Opener::default(),
            deadline: Instant::now() + MAX_COMPARING,
        }
    }

    pub(super) fn root_role(&self) -> Role {
        self.root_role
    }

    /// Returns whether `directory` is the top of a working tree that was not known.
    pub(super) fn add_checkout(&mut self, directory: &Path) -> bool {
        if self.root_role == Role::History || self.checkouts.contains_key(directory.as_os_str()) {
            return false;
        }
        let Some(repository) = repository_at(self.root, directory, self.settings) else {
            return false;
        };
        self.checkouts.insert(StoredPath::new(directory), Checkout::read(&repository));
        true
    }

    /// Whether the file at the absolute `path` is a journal of a database that is there.
    pub(super) fn is_part_of_database(&self, path: &Path) -> bool {
        sqlite::database_of(path).is_some_and(|database| self.is_database(database))
    }

    pub(super) fn journals_of(&self, path: &Path) -> Vec<Journal> {
        let journals = sqlite::journals_beside(path);
        if !journals.is_empty() && self.is_database(path) { journals } else { Vec::new() }
    }

    fn is_database(&self, path: &Path) -> bool {
        match self.opener.open(path) {
            Ok(file) => sqlite::is_database(&file),
            Err(cause) => cause == Omission::InUse,
        }
    }

    /// The entry for `path`, or `None` for what is never kept, such as a socket.
    pub(super) fn entry(
        &mut self,
        path: &Path,
        found: Found,
        old: Option<&Entry>,
        parent_role: Role,
        needs_classifying: bool,
    ) -> Option<Entry> {
        let unchanged = old.filter(|old| found.is_as_in(old));
        let known_role = old.filter(|_| !needs_classifying).map(|old| old.role);
        let (mut role, mut node) = match found.kind {
            FileType::Directory => {
                let role = self.directory_role(path, old, parent_role);
                (role, self.directory_node(path, old, role))
            }
            // A lock file that came back would only block the repository.
            _ if parent_role == Role::History && path.extension() == Some("lock".as_ref()) => {
                return None;
            }
            FileType::RegularFile => {
                let content = unchanged.and_then(Entry::content).cloned();
                (
                    parent_role,
                    Node::File(content.unwrap_or_else(|| Content::unread(found.journals, old))),
                )
            }
            FileType::Symlink => {
                let target = fs::read_link(self.root.join(path)).ok()?;
                (parent_role, Node::Link(StoredPath::new(target)))
            }
            _ => return None,
        };
        if found.kind != FileType::Directory && parent_role != Role::History {
            role = self.file_role(path, found.stamp, &mut node, parent_role, known_role);
        }
        let is_likely_output = role != Role::History
            && is_disposable(path, role == Role::Ignored)
            && (role == Role::Ignored || !self.is_committed(path));
        Some(Entry {
            stamp: found.stamp,
            access: found.access,
            role,
            is_likely_output,
            author: unchanged.and_then(|old| old.author),
            node,
        })
    }

    fn directory_role(&mut self, path: &Path, old: Option<&Entry>, parent_role: Role) -> Role {
        let absolute = self.root.join(path);
        let was_history = old.is_some_and(|old| old.role == Role::History);
        if parent_role == Role::History || was_history || is_history_directory(&absolute) {
            Role::History
        } else if absolute.join(".git").exists() {
            // What a repository of its own ignores is its own business.
            Role::Work
        } else if parent_role == Role::Ignored || self.is_ignored(&absolute, true) {
            Role::Ignored
        } else {
            Role::Work
        }
    }

    fn directory_node(&mut self, path: &Path, old: Option<&Entry>, role: Role) -> Node {
        let absolute = self.root.join(path);
        if self.settings.left_out.iter().any(|left_out| **left_out == absolute) {
            return Node::ToolDirectory;
        }
        // A tool that moves into somebody's directory does not make the files there its own.
        let was_ordinary = old.is_some_and(|old| old.node == Node::Directory);
        if role == Role::History || was_ordinary || !belongs_to_tool(&absolute) {
            return Node::Directory;
        }
        let is_tracked = self.committed(path).is_some_and(|files| files.has_beneath(&absolute));
        if is_tracked { Node::Directory } else { Node::ToolDirectory }
    }

    /// Also notes in `node` whether the last commit has the file's very bytes.
    fn file_role(
        &mut self,
        path: &Path,
        stamp: Stamp,
        node: &mut Node,
        parent_role: Role,
        known_role: Option<Role>,
    ) -> Role {
        if known_role == Some(Role::Ignored) {
            return Role::Ignored;
        }
        let absolute = self.root.join(path);
        let committed = self.committed(path).and_then(|files| files.digest_of(&absolute));
        if let Node::File(content) = node {
            if committed.is_some() && content.digest.is_none() && content.journals.is_empty() {
                content.is_racy = stamp.is_racy();
                content.digest = self.read_digest(&absolute, stamp);
            }
            if committed.is_some() && committed == content.digest && content.journals.is_empty() {
                content.backup = Backup::Git;
                content.earlier = None;
            } else if content.backup == Backup::Git {
                content.backup = Backup::Missing(Omission::NotYetCopied);
            }
        }
        let is_ignored = committed.is_none()
            && (parent_role == Role::Ignored || self.is_ignored(&absolute, false));
        if is_ignored { Role::Ignored } else { Role::Work }
    }

    fn read_digest(&self, path: &Path, stamp: Stamp) -> Option<Digest> {
        if Instant::now() > self.deadline {
            return None;
        }
        let file = self.opener.open(path).ok()?;
        let digest = Digest::of_reader(&file, stamp.size).ok()?;
        let is_unchanged = Stamp::of(&rustix::fs::fstat(&file).ok()?) == stamp;
        if is_unchanged { Some(digest) } else { None }
    }

    fn is_committed(&mut self, path: &Path) -> bool {
        let absolute = self.root.join(path);
        self.committed(path).is_some_and(|files| files.digest_of(&absolute).is_some())
    }

    fn is_ignored(&mut self, path: &Path, is_directory: bool) -> bool {
        self.ignore_files.ignores(&[".gitignore"], path, is_directory) == Some(true)
    }

    /// The files of the last commit of the working tree that holds `path`.
    fn committed(&mut self, path: &Path) -> Option<&CommittedFiles> {
        let mut above = path.ancestors().skip(1);
        let (top, checkout) =
            above.find_map(|top| self.checkouts.get_key_value(top.as_os_str()))?;
        if !self.committed.contains_key(top) {
            let wanted: Vec<PathBuf> = match self.scope {
                Scope::Whole => vec![self.root.to_owned()],
                Scope::Paths(paths) => paths.iter().map(|path| self.root.join(path)).collect(),
            };
            let repository = repository_at(self.root, top, self.settings);
            let files = repository.map(|found| CommittedFiles::read(&found, checkout, &wanted));
            self.committed.insert(top.clone(), files.unwrap_or_default());
        }
        self.committed.get(top)
    }
}

fn is_history_directory(directory: &Path) -> bool {
    let name = directory.file_name().unwrap_or_default();
    HISTORY_DIRECTORIES.iter().any(|known| name == *known) || is_git_directory(directory)
}

fn belongs_to_tool(directory: &Path) -> bool {
    let has = |name: &str| directory.join(name).exists();
    let is_python_environment = || {
        let Ok(mut entries) = fs::read_dir(directory) else { return false };
        entries.all(|entry| {
            entry
                .is_ok_and(|entry| PYTHON_ENVIRONMENT.iter().any(|name| entry.file_name() == *name))
        })
    };
    let is_marked =
        TOOL_MARKERS.into_iter().any(has) || (has("pyvenv.cfg") && is_python_environment());
    is_tool_directory(directory.file_name().unwrap_or_default()) || (is_marked && !has(".git"))
}
