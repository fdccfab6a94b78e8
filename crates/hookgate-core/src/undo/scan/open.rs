//! Opens the user's files for reading, without harm to them or to this process.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use super::sqlite;
use crate::undo::entry::Omission;

/// Lists this process's own descriptors, on Linux and on macOS.
const DESCRIPTORS: &str = "/dev/fd";

#[derive(Debug, Default)]
pub(in crate::undo) struct Opener {
    /// The device and the inode of each file that this process had open at the first look.
    own_files: OnceCell<HashSet<(u64, u64)>>,
}

impl Opener {
    /// Closing any descriptor of a file drops all POSIX locks that the process has on it. The gate
    /// may run inside a program that has a database open, so such a file is never opened here.
    pub(in crate::undo) fn open(&self, path: &Path) -> Result<File, Omission> {
        let found = path.symlink_metadata().map_err(|_| Omission::Unreadable)?;
        if !found.is_file() {
            return Err(Omission::Unreadable);
        }
        let own_files = self.own_files.get_or_init(own_files);
        if own_files.contains(&(found.dev(), found.ino())) && sqlite::could_be_database(found.len())
        {
            return Err(Omission::InUse);
        }
        // It may have become a link or a pipe since the look above.
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        rustix::fs::open(path, flags, Mode::empty())
            .map(File::from)
            .map_err(|_| Omission::Unreadable)
    }
}

fn own_files() -> HashSet<(u64, u64)> {
    let descriptors = fs::read_dir(DESCRIPTORS).into_iter().flatten().flatten();
    let files = descriptors.filter_map(|descriptor| descriptor.path().metadata().ok());
    files.map(|file| (file.dev(), file.ino())).collect()
}
