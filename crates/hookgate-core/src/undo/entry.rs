//! What a snapshot knows of one file, link or directory.

use std::fmt;

use rustix::fs::Stat;
use serde::{Deserialize, Serialize};

use super::storage::{Blob, Digest};
use super::stored_path::StoredPath;
use crate::stamp::{Stamp, widen};

/// The directories in which version control systems keep their history.
pub(super) const HISTORY_DIRECTORIES: [&str; 8] =
    [".git", ".hg", ".jj", ".sl", ".svn", ".bzr", ".pijul", "_darcs"];

/// One version of what lies at a path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) stamp: Stamp,
    pub(super) access: Permissions,
    pub(super) role: Role,
    /// Whether its name suggests that a build made it. That only decides what is copied last, and
    /// what is worth no notice.
    pub(super) is_likely_output: bool,
    /// The session whose own work this version is.
    pub(super) author: Option<SessionKey>,
    pub(super) node: Node,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Node {
    File(Content),
    Link(StoredPath),
    Directory,
    /// A directory that only a tool writes to. Nothing in it is looked at.
    ToolDirectory,
    /// A directory whose files could not be listed.
    Unlisted(Omission),
}

/// What a path is to version control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    /// Git tracks it, or would.
    Work,
    Ignored,
    /// It is part of a repository's own directory, such as `.git` or `.hg`.
    History,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Content {
    /// `None` until the file has been read.
    pub(super) digest: Option<Digest>,
    pub(super) backup: Backup,
    /// The journals beside an SQLite database. They count as a part of it.
    pub(super) journals: Vec<Journal>,
    /// It was read so soon after a change that a second change might have left its stamp as it is.
    pub(super) is_racy: bool,
    /// A program kept writing to it while it was copied.
    pub(super) is_torn: bool,
    /// While this version has no copy, the latest one that has.
    pub(super) earlier: Option<Box<(Stamp, Content)>>,
}

/// Where a file's content can be had from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Backup {
    /// The last commit has exactly these bytes.
    Git,
    Chunks(Blob),
    /// The store has a hard link of this name. Only git's immutable files are kept so.
    HardLink(String),
    /// A store of the first format has a plain copy, whose name is this SHA-256.
    FirstFormat(String),
    Missing(Omission),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Journal {
    /// What follows the database's name, such as `-wal`.
    pub(super) suffix: String,
    pub(super) stamp: Stamp,
    pub(super) copy: Option<Blob>,
}

/// Why undo has no copy of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Omission {
    /// Its turn to be copied had not come.
    NotYetCopied,
    /// It does not fit into `undo_budget`, or into a tenth of the free space.
    OverBudget,
    /// It is a directory with more files, or deeper ones, than are looked at.
    TooManyFiles,
    /// It could not be read.
    Unreadable,
    /// It is a database that was never still long enough, or that this very process has open.
    InUse,
    /// Its copy could not be written.
    StoreFailed,
    /// Its copy was dropped to make room for newer ones.
    Evicted,
    /// It is a secret file, of which earlier versions of hookgate made no copy.
    Secret,
}

impl fmt::Display for Omission {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::NotYetCopied => "it had not been copied yet",
            Self::OverBudget => "it is over `undo_budget`, or the disk is short of space",
            Self::TooManyFiles => "it holds too many files",
            Self::Unreadable => "it could not be read",
            Self::InUse => "a program was using it",
            Self::StoreFailed => "its copy could not be written",
            Self::Evicted => "its copy was dropped to make room",
            Self::Secret => "it is a secret file, which that version of hookgate did not keep",
        })
    }
}

/// Stands for a session's id, in few bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct SessionKey([u8; 8]);

impl SessionKey {
    pub(super) fn of(session_id: &str) -> Self {
        Self(Digest::of(session_id.as_bytes()).start())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Permissions {
    pub(super) mode: u32,
    /// The user and the group, if they are known.
    pub(super) owner: Option<(u32, u32)>,
}

impl Permissions {
    pub(super) fn of(stat: &Stat) -> Self {
        Self { mode: widen(stat.st_mode) as u32 & 0o7777, owner: Some((stat.st_uid, stat.st_gid)) }
    }
}

impl Content {
    pub(super) fn new(digest: Option<Digest>, backup: Backup) -> Self {
        Self { digest, backup, journals: Vec::new(), is_racy: false, is_torn: false, earlier: None }
    }

    /// The content of a file that has not been read, and that takes the place of `old`.
    pub(super) fn unread(journals: Vec<Journal>, old: Option<&Entry>) -> Self {
        let earlier = old.and_then(|old| match old.content()? {
            content @ Self { backup: Backup::Chunks(_), .. } => {
                Some(Box::new((old.stamp, content.clone())))
            }
            content => content.earlier.clone(),
        });
        Self { journals, earlier, ..Self::new(None, Backup::Missing(Omission::NotYetCopied)) }
    }

    /// The chunks of the file and of its journals, or else those of the earlier version.
    pub(super) fn blobs(&self) -> Vec<Blob> {
        let Backup::Chunks(blob) = self.backup else {
            return self.earlier.iter().flat_map(|earlier| earlier.1.blobs()).collect();
        };
        let journals = self.journals.iter().filter_map(|journal| journal.copy);
        journals.chain([blob]).collect()
    }

    pub(super) fn has_journal_stamps(&self, journals: &[Journal]) -> bool {
        let stamp = |journal: &Journal| journal.stamp;
        self.journals.iter().map(stamp).eq(journals.iter().map(stamp))
    }
}

impl Entry {
    pub(super) fn content(&self) -> Option<&Content> {
        match &self.node {
            Node::File(content) => Some(content),
            _ => None,
        }
    }

    pub(super) fn content_mut(&mut self) -> Option<&mut Content> {
        match &mut self.node {
            Node::File(content) => Some(content),
            _ => None,
        }
    }

    pub(super) fn set_content(&mut self, stamp: Stamp, content: Content) {
        self.stamp = stamp;
        self.node = Node::File(content);
    }

    /// Notes that a file has no copy, and why.
    pub(super) fn omit(&mut self, cause: Omission) {
        if let Some(content) = self.content_mut() {
            content.backup = Backup::Missing(cause);
        }
    }

    /// Like [`omit`](Self::omit), and lets go of the copy of an earlier version too.
    pub(super) fn drop_copies(&mut self, cause: Omission) {
        self.omit(cause);
        if let Some(content) = self.content_mut() {
            content.earlier = None;
        }
    }

    /// For a version that has no copy, the latest one that has.
    pub(super) fn earlier_version(&self) -> Option<Self> {
        let (stamp, content) = *self.content()?.earlier.clone()?;
        Some(Self { stamp, node: Node::File(content), ..self.clone() })
    }

    pub(super) fn digest(&self) -> Option<Digest> {
        self.content()?.digest
    }

    pub(super) fn is_directory(&self) -> bool {
        !matches!(self.node, Node::File(_) | Node::Link(_))
    }

    pub(super) fn is_in_git(&self) -> bool {
        self.content().is_some_and(|content| content.backup == Backup::Git)
    }

    /// Why this version cannot be brought back, if it cannot.
    pub(super) fn omission(&self) -> Option<Omission> {
        match &self.node {
            Node::File(Content { backup: Backup::Missing(cause), .. }) => Some(*cause),
            Node::Unlisted(cause) => Some(*cause),
            _ => None,
        }
    }

    /// The bytes of a file, its journals included.
    pub(super) fn size(&self) -> u64 {
        let Some(content) = self.content() else { return 0 };
        self.stamp.size + content.journals.iter().map(|journal| journal.stamp.size).sum::<u64>()
    }

    /// Whether nothing that undo would put back differs between the two. Times do not count.
    pub(super) fn is_same_version(&self, other: &Self) -> bool {
        match (&self.node, &other.node) {
            (Node::Link(ours), Node::Link(theirs)) => ours == theirs,
            (Node::File(ours), Node::File(theirs)) => {
                let has_same_bytes = match (ours.digest, theirs.digest) {
                    (Some(ours), Some(theirs)) => ours == theirs,
                    _ => self.stamp.has_same_data(&other.stamp),
                };
                has_same_bytes
                    && self.access.mode == other.access.mode
                    && are_same_journals(&ours.journals, &theirs.journals)
            }
            _ => {
                self.is_directory() && other.is_directory() && self.access.mode == other.access.mode
            }
        }
    }
}

/// An empty journal, which merely opening a database leaves, is as good as none.
pub(super) fn are_same_journals(ours: &[Journal], theirs: &[Journal]) -> bool {
    let has_data = |journal: &&Journal| journal.stamp.size > 0;
    let ours: Vec<_> = ours.iter().filter(has_data).collect();
    let theirs: Vec<_> = theirs.iter().filter(has_data).collect();
    let is_same = |(ours, theirs): (&&Journal, &&Journal)| {
        (ours.copy.is_some() && ours.copy == theirs.copy) || ours.stamp.has_same_data(&theirs.stamp)
    };
    ours.len() == theirs.len() && ours.iter().zip(&theirs).all(is_same)
}
