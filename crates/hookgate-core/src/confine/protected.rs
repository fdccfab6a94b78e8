//! The places that stay protected inside a directory that is free.

use std::path::{Path, PathBuf};
use std::{env, fs};

use hookgate_effects::WordList;

use super::real;
use crate::Places;

const LISTS: &str = include_str!("protected.txt");
static PRIVATE: WordList = WordList::new(LISTS, "private");
static IN_HOME: WordList = WordList::new(LISTS, "in-home");
static IN_SYSTEM: WordList = WordList::new(LISTS, "in-system");
static MIXED: WordList = WordList::new(LISTS, "mixed");
static PROJECT_MARKERS: WordList = WordList::new(LISTS, "project-markers");

/// The most entries of a mixed directory that are looked into.
const MAX_ENTRIES: usize = 256;

/// The real paths of the user's own things in `home`, as far as they exist.
pub(super) fn personal(home: &Path, places: &Places) -> Vec<PathBuf> {
    let listed = PRIVATE.words().iter().chain(IN_HOME.words()).map(|name| home.join(name));
    let conversations = places.claude_config().join("projects");
    existing(listed.chain([conversations]))
}

/// Whether `path` lies among the user's keys and passwords.
pub(super) fn is_private(path: &Path, home: &Path) -> bool {
    PRIVATE.words().iter().any(|name| path.starts_with(real(&home.join(name))))
}

/// The real paths of hookgate's own records. They count even before they exist.
pub(super) fn records(places: &Places) -> [PathBuf; 2] {
    [places.state(), places.trail()].map(real)
}

/// The real paths of the sites, projects and drives in the system's directories.
pub(super) fn in_system(places: &Places) -> Vec<PathBuf> {
    let mut paths = existing(IN_SYSTEM.words().iter().map(PathBuf::from));
    let search_path = places.var("PATH").unwrap_or_default();
    let is_installed =
        |path: &Path| env::split_paths(&search_path).any(|bin| bin.starts_with(path));
    for directory in MIXED.words() {
        let entries = fs::read_dir(directory).into_iter().flatten().flatten().take(MAX_ENTRIES);
        let children = entries.map(|entry| entry.path());
        paths.extend(children.filter(|path| !is_installed(path) && is_project(path)));
    }
    paths
}

fn is_project(directory: &Path) -> bool {
    PROJECT_MARKERS.words().iter().any(|marker| directory.join(marker).exists())
}

/// Most do not exist, and it takes fewer system calls to find that out than to resolve them.
fn existing(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    paths.filter(|path| path.exists()).map(|path| real(&path)).collect()
}
