//! The directories that tools keep for themselves, mostly in the home directory.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use hookgate_effects::WordList;

use crate::{Places, executable};

pub(super) const LISTS: &str = include_str!("free.txt");
static VISIBLE: WordList = WordList::new(LISTS, "visible-in-home");
static CACHES: WordList = WordList::new(LISTS, "cache-variables");
static INSTALLATIONS: WordList = WordList::new(LISTS, "installation-variables");
static ENVIRONMENT_MARKERS: WordList = WordList::new(LISTS, "environment-markers");
static SHARED: WordList = WordList::new(LISTS, "shared");
static FIRST_RUN: WordList = WordList::new(LISTS, "first-run");

/// The most words of a command that are looked at for a virtual environment.
const MAX_ENVIRONMENTS: usize = 64;

/// Makes the directories of installed tools that have not run yet, so that they can be granted.
pub(super) fn prepare(places: &Places) {
    let (home, search) = (places.home(), executable::search_path());
    let mut wanted: Vec<_> = SHARED.words().iter().map(|name| home.join(name)).collect();
    for (program, directory) in FIRST_RUN.words().iter().filter_map(|row| row.split_once('=')) {
        let is_moved = directory.starts_with("go") && places.var("GOPATH").is_some();
        let directory = home.join(directory);
        if !is_moved && !directory.exists() && executable::find(program.as_ref(), &search).is_some()
        {
            wanted.push(directory);
        }
    }
    wanted.extend(named_by(&CACHES, places));
    wanted.push(places.nested_state());
    for directory in wanted {
        // Where this fails, so would the tool.
        let _ = fs::DirBuilder::new().recursive(true).mode(0o700).create(directory);
    }
}

/// The directories in which builds keep what they download. Those of installed tools are made.
#[cfg(feature = "client")]
pub(crate) fn build_directories(places: &Places) -> Vec<PathBuf> {
    prepare(places);
    let first_run = FIRST_RUN.words().iter().filter_map(|row| Some(row.split_once('=')?.1));
    let in_home =
        first_run.chain([".cache", "Library/Caches"]).map(|name| places.home().join(name));
    // These variables move directories that hold far more than caches.
    let shared = ["XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| places.var(name));
    let moved = named_by(&CACHES, places).filter(|path| !shared.contains(&Some(path.into())));
    in_home.chain(moved).filter(|directory| directory.is_dir()).collect()
}

/// Where `program` would by custom keep its settings and its data.
pub(super) fn own_directories(program: &str, home: &Path) -> [PathBuf; 2] {
    [".config", ".local/share"].map(|shared| home.join(shared).join(program))
}

/// The virtual environments from which `command` runs a program, or that it activates.
pub(super) fn virtual_environments(command: &str, cwd: &Path, places: &Places) -> Vec<PathBuf> {
    let words = command.split(|c: char| c.is_whitespace() || ";&|()=:".contains(c));
    let roots = words.filter_map(|word| Some(word.rsplit_once("/bin/")?.0)).take(MAX_ENVIRONMENTS);
    let resolve = |root: &str| {
        let root = root.replace(['"', '\'', '{', '}'], "").replacen("$HOME", "~", 1);
        places.resolve(cwd, root.as_ref())
    };
    let search_path = executable::search_path();
    let on_path = env::split_paths(&search_path).filter_map(|bin| Some(bin.parent()?.to_owned()));
    let in_home = on_path.filter(|root| root.starts_with(places.home()));
    let is_environment = |root: &PathBuf| {
        ENVIRONMENT_MARKERS.words().iter().any(|marker| root.join(marker).exists())
    };
    // `python -m venv .` makes one of any directory, which is still its owner's.
    let is_dedicated =
        |root: &PathBuf| !places.home().starts_with(root) && !root.join(".git").exists();
    roots.map(resolve).chain(in_home).filter(is_environment).filter(is_dedicated).collect()
}

/// The real paths of the tools' directories. `home` is a real path too.
pub(super) fn tool_directories(home: &Path, places: &Places) -> Vec<PathBuf> {
    let is_tools = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with('.') || VISIBLE.contains(&name)
    };
    let (mut directories, mut linked) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(home).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() && is_tools(&entry.path()) => directories.push(entry.path()),
            Ok(kind) if kind.is_symlink() && is_tools(&entry.path()) => linked.push(entry.path()),
            _ => {}
        }
    }
    let targets = linked.into_iter().flat_map(fs::canonicalize).filter(|target| target.is_dir());
    // A link must not make a tool's directory of the home, or of a folder such as `Documents`.
    let is_users = |target: &Path| {
        home.starts_with(target) || (target.parent() == Some(home) && !is_tools(target))
    };
    directories.extend(targets.filter(|target| !is_users(target)));
    let named = named_by(&CACHES, places).chain(named_by(&INSTALLATIONS, places));
    directories.extend(named.flat_map(fs::canonicalize).filter(|path| !home.starts_with(path)));
    directories
}

fn named_by(variables: &WordList, places: &Places) -> impl Iterator<Item = PathBuf> {
    let values = variables.words().iter().filter_map(|name| places.var(name));
    values
        .flat_map(|value| Vec::from_iter(env::split_paths(&value)))
        .filter(|path| path.is_absolute())
}
