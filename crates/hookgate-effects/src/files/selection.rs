//! Which of the files beneath a directory a recursive program takes.

use std::fs;
use std::ops::{Bound, RangeBounds};

use glob::{MatchOptions, Pattern};

use super::{Needle, Visibility, WalkEntry};
use crate::{gap, limits};

/// Which of the files beneath a directory a recursive program takes, by its filters, ignore files
/// and patterns.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Selection {
    /// The directory as the command spells it, which is what path filters are tried on.
    pub(crate) spelled_root: String,
    pub(crate) filter: Filter,
    /// Entries that are neither taken nor entered.
    pub(crate) skipped: Vec<Filter>,
    pub(crate) max_depth: Option<usize>,
    pub(crate) visibility: Visibility,
    /// Whether it stays on one file system.
    pub(crate) skips_mounts: bool,
    pub(crate) follows_links: bool,
    /// Whether a link to a file counts as that file, though linked directories are not entered.
    pub(crate) opens_links: bool,
    /// Whether all that lies beneath a selected directory is taken too.
    pub(crate) takes_subtrees: bool,
    /// Only files that hold all of these are taken.
    pub(crate) needles: Vec<Needle>,
}

/// A test on a directory entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Filter {
    #[default]
    Always,
    /// A test that is not modelled.
    Maybe,
    Name(Pattern),
    NameInAnyCase(Pattern),
    Path(Pattern),
    /// A regular expression that the path holds.
    PathHolds(Needle),
    Directory,
    Link,
    /// A size in bytes, from and below.
    Size(u64, Option<u64>),
    /// Seconds since the last change, from and below.
    Age(u64, Option<u64>),
    Not(Box<Filter>),
    All(Vec<Filter>),
    Any(Vec<Filter>),
}

/// A shell wildcard. Text that is not a valid one stands for itself, and a gap for anything.
pub(crate) fn wildcard(text: &str) -> Pattern {
    let text = if text.len() > limits::PATH_BYTES { "*" } else { text };
    let mut glob = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => glob += &Pattern::escape(chars.next().unwrap_or(c).encode_utf8(&mut [0; 4])),
            '^' if glob.ends_with('[') => glob.push('!'),
            // A class such as `[[:alpha:]]` is widened to any one character.
            '[' if chars.as_str().starts_with("[:") && chars.as_str().contains(":]]") => {
                chars = chars.as_str().split_once(":]]").unwrap_or_default().1.chars();
                glob.push('?');
            }
            _ if c == '*' || gap::is_gap(c) => {
                if !glob.ends_with('*') {
                    glob.push('*');
                }
            }
            _ => glob.push(c),
        }
    }
    Pattern::new(&glob).or_else(|_| Pattern::new(&Pattern::escape(text))).unwrap_or_default()
}

impl Filter {
    /// Whether it is a test of the name alone, or of a directory's, which `name` passes.
    pub(crate) fn names(&self, name: &str) -> bool {
        match self {
            Self::Name(pattern) => pattern.matches(name),
            Self::All(both) => matches!(&both[..], [named, Self::Directory] if named.names(name)),
            _ => false,
        }
    }

    /// A pattern as `--exclude` and `--glob` take it: for a name, or for the end of a path.
    pub(crate) fn glob(text: &str) -> Self {
        if gap::has_gap(text) {
            return Self::Maybe;
        }
        let text = text.trim_end_matches("/**").trim_end_matches('/');
        let text = text.trim_start_matches("./").trim_start_matches("**/").trim_start_matches('/');
        if !text.contains('/') {
            return Self::Name(wildcard(text));
        }
        let text = text.replace("**/", "*");
        Self::Any(vec![Self::Path(wildcard(&text)), Self::Path(wildcard(&format!("*/{text}")))])
    }

    pub(crate) fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// What a copy of it is counted as, in bytes.
    pub(crate) fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Name(it) | Self::NameInAnyCase(it) | Self::Path(it) => it.as_str().len() * 32,
                Self::PathHolds(needle) => needle.cost(""),
                Self::Not(filter) => filter.weight(),
                Self::All(filters) | Self::Any(filters) => filters.iter().map(Self::weight).sum(),
                _ => 0,
            }
    }

    /// Whether `entry`, spelled `path`, passes. `None` if that cannot be told.
    pub(crate) fn test(&self, entry: &WalkEntry, path: &str) -> Option<bool> {
        let name = super::base_name(path);
        let metadata = || fs::symlink_metadata(&entry.path).ok();
        let between = |from, below: Option<u64>, value| {
            (Bound::Included(from), below.map_or(Bound::Unbounded, Bound::Excluded))
                .contains(&value)
        };
        match self {
            Self::Always => Some(true),
            Self::Maybe => None,
            Self::Name(pattern) => Some(pattern.matches(name)),
            Self::NameInAnyCase(pattern) => {
                let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
                Some(pattern.matches_with(name, options))
            }
            Self::Path(pattern) => Some(pattern.matches(path)),
            Self::PathHolds(needle) => needle.is_in(&gap::plain(path)),
            Self::Directory => Some(entry.is_dir),
            Self::Link => Some(entry.is_link),
            Self::Size(from, below) => Some(between(*from, *below, metadata()?.len())),
            Self::Age(from, below) => {
                let age = metadata()?.modified().ok()?.elapsed().unwrap_or_default();
                Some(between(*from, *below, age.as_secs()))
            }
            Self::Not(filter) => filter.test(entry, path).map(|passes| !passes),
            Self::All(filters) => combined(filters, false, entry, path),
            Self::Any(filters) => combined(filters, true, entry, path),
        }
    }
}

/// `decisive` if any filter gives it, else unknown if any is, else its opposite.
fn combined(filters: &[Filter], decisive: bool, entry: &WalkEntry, path: &str) -> Option<bool> {
    let mut outcome = Some(!decisive);
    for filter in filters {
        match filter.test(entry, path) {
            Some(passes) if passes == decisive => return Some(decisive),
            Some(_) => {}
            None => outcome = None,
        }
    }
    outcome
}

impl Selection {
    /// What a copy of it is counted as, in bytes.
    pub(crate) fn weight(&self) -> usize {
        let filters = self.skipped.iter().chain([&self.filter]);
        let needles = self.needles.iter().map(|needle| needle.cost(""));
        filters.map(Filter::weight).chain(needles).sum::<usize>() + self.visibility.weight()
    }

    /// Whether a file of this name, directly in the directory, could be taken.
    pub(crate) fn may_take_name(&self, name: &str) -> bool {
        let path = format!("{}/{name}", self.spelled_root);
        let entry = WalkEntry { path: path.clone().into(), is_dir: false, is_link: false };
        self.filter.test(&entry, &path) != Some(false)
    }

    /// Whether a file is taken whatever its name.
    pub(crate) fn takes_any_file(&self) -> bool {
        let path = format!("{}/{}", self.spelled_root, gap::NAME);
        let entry = WalkEntry { path: path.clone().into(), is_dir: false, is_link: false };
        self.needles.is_empty()
            && self.max_depth.is_none()
            && self.skipped.is_empty()
            && self.visibility.ignore_files.is_empty()
            && self.filter.test(&entry, &path) == Some(true)
    }
}
