//! Where a confined command may delete and overwrite.
//!
//! A grant holds for all that is beneath its directory, with no exceptions. So a directory that
//! holds something to protect is granted piece by piece, around it. The price is that nothing
//! directly in such a directory can be removed, and that a directory which is made there is free
//! only from the next command on.

use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, fs};

use hookgate_effects::WordList;

use super::{Rights, neighbours, protected, real, tools, version_control};
use crate::Places;

static SYSTEM: WordList = WordList::new(tools::LISTS, "system");

/// The most pieces of one directory that are granted.
const MAX_PIECES: usize = 4096;

#[derive(Debug)]
pub(super) struct Areas {
    grants: Vec<(PathBuf, Rights)>,
    temp: PathBuf,
}

/// Which pieces of a directory are granted, when it cannot be granted whole.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pieces {
    Directories,
    /// Its files too, which can then be overwritten, though not removed.
    All,
}

impl Areas {
    /// The workspace, temp and system directories, tools' own, and what the policy has `excepted`.
    pub(super) fn usual(places: &Places, excepted: &[PathBuf]) -> Self {
        let mut areas = Self { grants: Vec::new(), temp: env::temp_dir() };
        let home = real(places.home());
        let personal = protected::personal(&home, places);
        let in_home = [&personal[..], &protected::records(places)].concat();
        let mut in_system = protected::in_system(places);
        in_system.extend(neighbours::workspaces(places));
        if home.exists() {
            in_system.push(home.clone());
        }
        let temp: Vec<_> = places.temp().iter().map(|temp| real(temp)).collect();

        let workspace = places.workspace();
        let excepted = excepted.iter().filter(|path| !temp.contains(path));
        let memory = workspace.memory().iter();
        for root in workspace.roots().chain(memory.chain(excepted).map(PathBuf::as_path)) {
            // A container often has its project for a home, with nothing personal in it.
            let is_personal_home = home.starts_with(root)
                && personal.iter().any(|path| {
                    !path.starts_with(places.claude_config()) && !path.ends_with(".git")
                });
            if is_personal_home {
                areas.grant_around(root, &in_home, Pieces::All);
            } else {
                areas.grant(root, Rights::All);
            }
        }
        for directory in workspace.git_directories().chain(version_control::other_than_git(places))
        {
            areas.grant(&directory, Rights::All);
        }
        // A script that removes a worktree ends with its empty directory.
        for parent in workspace.worktrees().iter().skip(1).filter_map(|root| root.parent()) {
            areas.grant(parent, Rights::RemoveDirectories);
        }

        for shared in SYSTEM.words().iter().map(PathBuf::from).chain(temp) {
            // A home that is a temp directory itself holds nothing that was meant to last.
            let holes: Vec<_> = in_system.iter().filter(|hole| **hole != shared).cloned().collect();
            areas.grant_around(&shared, &holes, Pieces::Directories);
        }
        for directory in tools::tool_directories(&home, places) {
            areas.grant_around(&directory, &in_home, Pieces::All);
        }
        areas.grant(&places.nested_state(), Rights::All);
        if !areas.is_free(&real(&areas.temp))
            && let Some(own) = private_directory(&areas.temp)
        {
            // With the home or another agent in the temp directory, nothing directly in that can be removed.
            areas.grant(&own, Rights::All);
            areas.temp = own;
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

    /// Whether `directory` is not free, although some of its entries are.
    pub(super) fn is_granted_in_pieces(&self, directory: &Path) -> bool {
        !self.is_free(directory)
            && self.grants.iter().any(|(area, _)| area.parent() == Some(directory))
    }

    /// The command's temp directory.
    pub(super) fn temp(&self) -> &Path {
        &self.temp
    }

    /// Grants all of `directory` but the `holes` in it.
    fn grant_around(&mut self, directory: &Path, holes: &[PathBuf], pieces: Pieces) {
        if !holes.iter().any(|hole| hole.starts_with(directory)) {
            self.grant(directory, Rights::All);
            return;
        }
        if holes.iter().any(|hole| hole == directory) {
            return;
        }
        // What cannot be listed stays protected.
        for entry in fs::read_dir(directory).into_iter().flatten().flatten().take(MAX_PIECES) {
            let Ok(kind) = entry.file_type() else { continue };
            if kind.is_dir() || (kind.is_file() && pieces == Pieces::All) {
                self.grant_around(&entry.path(), holes, pieces);
            }
        }
    }
}

/// A directory in `temp` that is this user's alone, made if need be.
pub(super) fn private_directory(temp: &Path) -> Option<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let own = temp.join(format!("hookgate-{user}"));
    // Whether it was there already or not, what counts is whose it is.
    let _ = fs::DirBuilder::new().mode(0o700).create(&own);
    let is_ours = own.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == user);
    if is_ours { Some(own) } else { None }
}
