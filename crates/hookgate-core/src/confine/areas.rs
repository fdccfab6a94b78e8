//! Where a confined command may delete and overwrite.
//!
//! A grant holds for all that is beneath its directory, with no exceptions. So a directory that
//! holds something to protect is granted piece by piece, around it.

use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{Rights, home};
use crate::Places;

/// Ordinary users can change little here, and root must be able to install packages.
const SYSTEM: &str = "/bin /boot /dev /etc /home/linuxbrew /lib /lib32 /lib64 /nix /opt /proc \
    /run /sbin /snap /sys /usr /var";

/// Where some systems mount the user's own drives.
const DRIVES: &str = "/run/media";

/// The most pieces of one directory that are granted.
const MAX_PIECES: usize = 4096;

#[derive(Debug)]
pub(super) struct Areas {
    grants: Vec<(PathBuf, Rights)>,
    temp: PathBuf,
}

impl Areas {
    /// The workspace, temp and system directories, tools' own, and what the policy has `excepted`.
    pub(super) fn usual(places: &Places, excepted: &[PathBuf]) -> Self {
        let mut areas = Self { grants: Vec::new(), temp: env::temp_dir() };
        let workspace = places.workspace();
        let memory = workspace.memory().iter().map(PathBuf::as_path);
        for root in workspace.roots().chain(memory) {
            areas.grant(root, Rights::All);
        }
        workspace.git_directories().for_each(|directory| areas.grant(&directory, Rights::All));
        let home = real(places.home());
        let personal =
            Vec::from_iter([home.clone(), DRIVES.into()].into_iter().filter(|path| path.exists()));
        let temp = Vec::from_iter(places.temp().iter().map(|temp| real(temp)));
        for path in excepted.iter().filter(|path| !temp.contains(path)) {
            areas.grant(path, Rights::All);
        }
        for shared in SYSTEM.split_whitespace().map(PathBuf::from).chain(temp) {
            // A home that is a temp directory itself holds nothing that was meant to last.
            let holes = Vec::from_iter(personal.iter().filter(|hole| **hole != shared).cloned());
            areas.grant_around(&shared, &holes);
        }
        let records = [places.state(), places.trail()].map(real);
        let followed = |path: PathBuf| if path.is_symlink() { real(&path) } else { path };
        let holes = [&records[..], &home::PROTECTED.map(|name| followed(home.join(name)))].concat();
        for directory in home::tool_directories(&home, places) {
            areas.grant_around(&directory, &holes);
        }
        areas.grant(&places.nested_state(), Rights::All);
        if !areas.is_free(&real(&areas.temp)) {
            areas.move_temp();
        }
        areas
    }

    pub(super) fn grant(&mut self, path: &Path, rights: Rights) {
        self.grants.push((path.into(), rights));
    }

    pub(super) fn grants(&self) -> &[(PathBuf, Rights)] {
        &self.grants
    }

    pub(super) fn is_free(&self, path: &Path) -> bool {
        self.grants.iter().any(|(area, rights)| *rights == Rights::All && path.starts_with(area))
    }

    /// The command's temp directory.
    pub(super) fn temp(&self) -> &Path {
        &self.temp
    }

    /// The same, if the command must be told of it.
    pub(super) fn moved_temp(&self) -> Option<&Path> {
        (self.temp != env::temp_dir()).then_some(&self.temp)
    }

    fn grant_around(&mut self, directory: &Path, holes: &[PathBuf]) {
        if !holes.iter().any(|hole| hole.starts_with(directory)) {
            return self.grant(directory, Rights::All);
        }
        if holes.iter().any(|hole| hole == directory) {
            return;
        }
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        let pieces = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        pieces.take(MAX_PIECES).for_each(|piece| self.grant_around(&piece.path(), holes));
    }

    /// With the home in the temp directory, nothing directly in that can be removed.
    fn move_temp(&mut self) {
        let user = rustix::process::geteuid().as_raw();
        let own = self.temp.join(format!("hookgate-{user}"));
        let _ = fs::DirBuilder::new().mode(0o700).create(&own);
        if own.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == user) {
            self.grant(&own, Rights::All);
            self.temp = own;
        }
    }
}

pub(super) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
