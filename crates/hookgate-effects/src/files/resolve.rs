//! Follows a path as the kernel would, even where its end does not exist yet.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{gap, limits};

/// The absolute `path` with every symbolic link followed. Unlike [`Path::canonicalize`], this also
/// works where the end of the path does not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    gap::on_disk(&Resolver::default().real(&gap::escape(path))).into_owned()
}

/// Resolves paths, and asks the file system about each directory once.
#[derive(Debug, Default)]
pub(crate) struct Resolver {
    /// What each path seen so far links to, if it is a link.
    links: BTreeMap<String, Option<String>>,
}

impl Resolver {
    /// The absolute `path` with every symbolic link followed.
    pub(crate) fn real(&mut self, path: &str) -> String {
        let mut real = String::with_capacity(path.len());
        let mut pending: Vec<_> = path.rsplit('/').map(Cow::from).collect();
        let mut followed = 0;
        while let Some(name) = pending.pop() {
            let parent = real.len();
            if !step(&mut real, &name) || followed == limits::SYMLINKS {
                continue;
            }
            if let Some(target) = self.link(&real) {
                followed += 1;
                real.truncate(if target.starts_with('/') { 0 } else { parent });
                pending.extend(target.rsplit('/').map(|name| name.to_owned().into()));
            }
        }
        if real.is_empty() { "/".into() } else { real }
    }

    /// Like [`real`](Self::real), but a link at the very end stays a link, as it does for `rm`.
    pub(crate) fn entry(&mut self, path: &str) -> String {
        match path.rsplit_once('/') {
            Some((parent, name)) if !matches!(name, "" | "." | "..") => {
                [self.real(parent).trim_end_matches('/'), "/", name].concat()
            }
            _ => self.real(path),
        }
    }

    /// Notes a link that the command itself makes or removes.
    pub(crate) fn set_link(&mut self, path: &str, target: Option<&str>) {
        let entry = self.entry(path);
        self.links.insert(entry, target.map(Into::into));
    }

    fn link(&mut self, path: &str) -> Option<String> {
        if let Some(known) = self.links.get(path) {
            return known.clone();
        }
        // The links under /proc/self would describe this process, not the command's.
        if super::is_within(path, "/proc/self") {
            return None;
        }
        // What is no link, is missing or is out of reach leads nowhere else.
        let target = fs::read_link(super::on_disk(path))
            .ok()
            .map(|target| gap::escape(&target).into_owned());
        self.links.insert(path.into(), target.clone());
        target
    }
}

/// Moves `path` on by one component. True if it now ends in `name`.
fn step(path: &mut String, name: &str) -> bool {
    match name {
        "" | "." => return false,
        ".." => path.truncate(path.rfind('/').unwrap_or(0)),
        _ => path.extend(["/", name]),
    }
    name != ".."
}

/// `path` as seen from `directory`. A path that starts with an open gap may be absolute.
pub(crate) fn join(directory: &str, path: &str) -> String {
    if path.starts_with(|c| c == '/' || gap::is_open(c)) {
        return path.into();
    }
    [directory.trim_end_matches('/'), "/", path].concat()
}

/// `path` without `.`, `..` and repeated slashes, by its text alone.
pub(crate) fn normalize(path: &str) -> String {
    let (start, rest) = path.split_once('/').unwrap_or((path, ""));
    let mut normal = String::new();
    for name in rest.split('/') {
        step(&mut normal, name);
    }
    if start.is_empty() && normal.is_empty() { "/".into() } else { [start, &normal].concat() }
}

pub(crate) fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}
