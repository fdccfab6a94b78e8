//! The paths that a rule is about, tried on the target of an effect.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use hookgate_effects::repository::IgnoreFiles;
use hookgate_effects::{Access, Effect, Extent, Target, Text};
use hookgate_mask::{Grade, SecretFile};

use super::{ANY_NAME, BaseDirs, PathPattern};

/// Entries looked at in a directory of secret files, such as `~/.ssh`.
pub(crate) const LISTED_ENTRIES: usize = 100_000;
/// The levels of such a directory that are searched, if it is hidden.
const LISTED_DEPTH: usize = 3;
/// Directories that hold the state of processes rather than files.
const NOT_FILES: [&str; 2] = ["/proc", "/sys"];

#[derive(Clone, Debug, Default)]
pub(in crate::policy) struct Paths {
    pub(in crate::policy) read: Vec<PathPattern>,
    pub(in crate::policy) reveal: Vec<PathPattern>,
    pub(in crate::policy) write: Vec<PathPattern>,
    pub(in crate::policy) delete: Vec<PathPattern>,
    pub(in crate::policy) except: Vec<PathPattern>,
    /// Files that are left alone while nothing in them looks secret.
    pub(in crate::policy) except_harmless: Vec<PathPattern>,
    /// Files that may be read, in which the values of secret names are masked.
    pub(in crate::policy) also_mask: Vec<PathPattern>,
}

/// The key under which a rule lists a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::policy) enum Usage {
    Read,
    Reveal,
    Write,
    Delete,
}

/// An effect on files, as a rule about paths sees it.
#[derive(Clone, Copy)]
pub(in crate::policy) struct FileUse<'e> {
    pub(in crate::policy) usage: Usage,
    pub(in crate::policy) target: &'e Target,
    /// The file that a revealed text is copied into.
    pub(in crate::policy) into: Option<&'e str>,
    /// Whether it is about the file as it is on disk now, and not about some version of it.
    is_on_disk: bool,
}

/// The files outside the workspace that rules name.
#[derive(Default)]
pub(crate) struct Outside {
    pub(crate) files: Vec<PathBuf>,
    /// Those that may be read, and that `also_mask` lists.
    pub(crate) configuration: Vec<PathBuf>,
    /// A directory with more than [`LISTED_ENTRIES`], so that `files` may lack some.
    pub(crate) crowded: Option<PathBuf>,
}

impl Usage {
    pub(in crate::policy) fn key(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Reveal => "reveal",
            Self::Write => "write",
            Self::Delete => "delete",
        }
    }

    fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Reveal)
    }
}

impl<'e> FileUse<'e> {
    pub(in crate::policy) fn of(effect: &'e Effect) -> Option<Self> {
        let (usage, target, into) = match effect {
            Effect::File(Access::Read, target) => (Usage::Read, target, None),
            Effect::File(Access::Write, target) => (Usage::Write, target, None),
            Effect::File(Access::Delete, target) => (Usage::Delete, target, None),
            Effect::Reveal { source, into, .. } => {
                (Usage::Reveal, source, into.as_ref().map(Text::as_str))
            }
            Effect::IntoGit(version) => (Usage::Reveal, &version.file, None),
            _ => return None,
        };
        let is_on_disk = match effect {
            Effect::Reveal { excerpt, .. } => excerpt.from_git().is_none_or(|it| !it.with_history),
            other => !matches!(other, Effect::IntoGit(_)),
        };
        Some(Self { usage, target, into, is_on_disk })
    }
}

impl Paths {
    pub(in crate::policy) fn listed(&self, usage: Usage) -> &[PathPattern] {
        match usage {
            Usage::Read => &self.read,
            Usage::Reveal => &self.reveal,
            Usage::Write => &self.write,
            Usage::Delete => &self.delete,
        }
    }

    /// Whether a file is listed under either of its names. Only the real one can excuse it.
    pub(in crate::policy) fn lists(
        &self,
        usage: Usage,
        named: &str,
        real: &str,
        dirs: &BaseDirs,
    ) -> bool {
        let is_named = |pattern: &PathPattern| {
            pattern.matches(real, dirs) || (named != real && pattern.matches(named, dirs))
        };
        self.listed(usage).iter().any(is_named) && !any_matches(&self.except, real, dirs)
    }

    /// Whether the rule keeps the text of this file from the model.
    pub(in crate::policy) fn hides(&self, path: &str, dirs: &BaseDirs) -> bool {
        [Usage::Read, Usage::Reveal].into_iter().any(|usage| self.lists(usage, path, path, dirs))
    }

    /// Whether the rule has the values of secret names masked in this file, which may be read.
    pub(in crate::policy) fn also_masks(&self, path: &str, dirs: &BaseDirs) -> bool {
        any_matches(&self.also_mask, path, dirs) && !any_matches(&self.except, path, dirs)
    }

    /// The same rule, without the patterns for secret files that match nothing beneath `directory`.
    pub(in crate::policy) fn only_beneath(&self, directory: &str, dirs: &BaseDirs) -> Self {
        let mut paths = self.clone();
        for list in [&mut paths.read, &mut paths.reveal, &mut paths.also_mask] {
            list.retain(|pattern| pattern.may_match_beneath(directory, dirs));
        }
        paths
    }

    /// A quick test that every listed file beneath the `roots` passes. Most patterns name files
    /// elsewhere, and trying them all on each file of a large tree takes seconds.
    pub(in crate::policy) fn may_list_beneath<'a>(
        &'a self,
        usage: Usage,
        roots: [&str; 2],
        dirs: &'a BaseDirs,
    ) -> impl Fn(&str) -> bool + use<'a> {
        let is_near =
            |pattern: &&PathPattern| roots.iter().any(|root| pattern.may_match_beneath(root, dirs));
        let near: Vec<&PathPattern> = self.listed(usage).iter().filter(is_near).collect();
        // A walk gives the files of one directory together, so the answer for it is kept.
        let last_directory = RefCell::new((String::new(), false));
        move |path| {
            let parent = path.rsplit_once('/').map_or("", |(parent, _)| parent);
            let (directory, is_listed) = &mut *last_directory.borrow_mut();
            if directory != parent {
                parent.clone_into(directory);
                *is_listed = near.iter().any(|pattern| pattern.matches(parent, dirs));
            }
            *is_listed || near.iter().any(|pattern| pattern.matches_itself(path, dirs))
        }
    }

    /// The secret files whose place a variable decides.
    pub(in crate::policy) fn moved_by_variables(&self, dirs: &BaseDirs) -> Vec<String> {
        self.read.iter().chain(&self.reveal).flat_map(|it| it.moved_by_variables(dirs)).collect()
    }

    /// The names of the files that are secret in any directory, as far as they have no wildcard.
    pub(in crate::policy) fn plain_names(&self) -> impl Iterator<Item = &str> {
        self.read.iter().chain(&self.reveal).filter_map(PathPattern::plain_name)
    }

    pub(in crate::policy) fn would_hide_but_for_exception(
        &self,
        path: &str,
        dirs: &BaseDirs,
    ) -> bool {
        any_matches(&self.except, path, dirs)
            && (any_matches(&self.reveal, path, dirs) || any_matches(&self.read, path, dirs))
    }

    pub(in crate::policy) fn is_harmless(&self, path: &str, dirs: &BaseDirs) -> bool {
        any_matches(&self.except_harmless, path, dirs) && holds_no_secret(path.as_ref())
    }

    /// Whether the rule speaks of what `file` does to the file with these names.
    pub(in crate::policy) fn covers(
        &self,
        file: FileUse<'_>,
        named: &str,
        real: &str,
        dirs: &BaseDirs,
    ) -> bool {
        let is_harmless = |path| self.is_harmless(path, dirs);
        // A file that is harmless now could be read later in the same call.
        let stays_hidden = |copy| self.hides(copy, dirs) && !is_harmless(copy);
        self.lists(file.usage, named, real, dirs)
            && !file.into.is_some_and(stays_hidden)
            && !(file.usage.reads() && file.is_on_disk && is_harmless(real))
    }

    /// Whether the target is hit, as far as that shows without looking into directories.
    pub(in crate::policy) fn is_hit(&self, file: FileUse<'_>, dirs: &BaseDirs) -> bool {
        let Target { named, real, extent, .. } = file.target;
        // With neither its directory nor its name known, it is no file that a pattern names.
        if !file.target.is_resolved() && real.has_gap_in_file_name() {
            return false;
        }
        let (named, real, reads) = (named.as_str(), real.as_str(), file.usage.reads());
        // Reading a directory, such as a virtual environment called `.env`, shows no file's text.
        let itself =
            || self.covers(file, named, real, dirs) && !(reads && Path::new(real).is_dir());
        let any_file = || self.covers(file, &beneath(named), &beneath(real), dirs);
        let listed = self.listed(file.usage).iter();
        let mut starts = listed.flat_map(|pattern| pattern.starts_beneath(real, dirs));
        match extent {
            Extent::One => itself(),
            Extent::Tree(_) if reads => itself(),
            Extent::Beneath(_) => !reads && any_file(),
            Extent::Tree(_) => {
                itself()
                    || any_file()
                    || starts.any(|start| {
                        self.covers(file, &start, &start, dirs)
                            && (file.usage == Usage::Write || Path::new(&start).exists())
                    })
            }
        }
    }

    /// Whether every file of the target is listed, which is what an `allow` rule needs.
    pub(in crate::policy) fn covers_all(&self, file: FileUse<'_>, dirs: &BaseDirs) -> bool {
        let (usage, real) = (file.usage, file.target.real.as_str());
        let all_beneath = || {
            self.listed(usage).iter().any(|pattern| pattern.matches_all_beneath(real, dirs))
                && !self.except.iter().any(|pattern| pattern.may_match_beneath(real, dirs))
        };
        match file.target.extent {
            Extent::One => self.lists(usage, real, real, dirs),
            Extent::Beneath(_) => all_beneath(),
            Extent::Tree(_) if usage.reads() && Path::new(real).is_dir() => all_beneath(),
            Extent::Tree(_) => {
                self.lists(usage, real, real, dirs) && (!Path::new(real).is_dir() || all_beneath())
            }
        }
    }

    pub(in crate::policy) fn may_cover_beneath(
        &self,
        usage: Usage,
        directory: &str,
        dirs: &BaseDirs,
    ) -> bool {
        self.listed(usage).iter().any(|pattern| pattern.may_match_beneath(directory, dirs))
            && !self.except.iter().any(|pattern| pattern.matches_all_beneath(directory, dirs))
    }

    /// Adds the files outside the workspace that the rule [`hides`](Self::hides), where a pattern
    /// names them or a directory not far above.
    pub(in crate::policy) fn find_outside(&self, dirs: &BaseDirs, outside: &mut Outside) {
        let patterns = self.read.iter().chain(&self.reveal).chain(&self.also_mask);
        let mut directories = KnownDirectories::default();
        for pattern in patterns.filter(|pattern| !pattern.starts_in_workspace()) {
            for start in pattern.starts(dirs).filter(|start| directories.may_hold(start)) {
                self.search(pattern, start.into(), dirs, outside);
            }
        }
    }

    fn search(
        &self,
        pattern: &PathPattern,
        start: PathBuf,
        dirs: &BaseDirs,
        outside: &mut Outside,
    ) {
        // Programs nest their credentials. A folder of the user's may be a whole archive.
        let levels = if start.to_string_lossy().contains("/.") { LISTED_DEPTH } else { 1 };
        let (mut pending, mut entries_left) =
            (VecDeque::from([(start.clone(), 0)]), LISTED_ENTRIES);
        while let Some((path, depth)) = pending.pop_front() {
            // Most are missing, which is quicker to learn than whether they match.
            let Ok(metadata) = fs::metadata(&path) else { continue };
            let text = path.to_string_lossy();
            if dirs.is_in_workspace(&path) || NOT_FILES.iter().any(|top| path.starts_with(top)) {
                continue;
            }
            if !metadata.is_dir() {
                if self.hides(&text, dirs) {
                    outside.files.push(path.clone());
                } else if self.also_masks(&text, dirs) {
                    outside.configuration.push(path.clone());
                }
            } else if depth < levels && pattern.may_match_beneath(&text, dirs) {
                let mut entries = fs::read_dir(&path).into_iter().flatten().flatten();
                let before = pending.len();
                pending.extend(
                    entries.by_ref().take(entries_left).map(|entry| (entry.path(), depth + 1)),
                );
                entries_left -= pending.len() - before;
                if entries.next().is_some() {
                    outside.crowded = Some(start.clone());
                }
            }
        }
    }
}

/// Which directories exist. Hundreds of secret files would lie in a few that most users lack, such
/// as `~/Library`, and each hook looks for them all.
#[derive(Default)]
struct KnownDirectories(HashMap<String, bool>);

impl KnownDirectories {
    /// Whether the directory above `path` is there, or cannot be looked at.
    fn may_hold(&mut self, path: &str) -> bool {
        let Some((parent, _)) = path.rsplit_once('/').filter(|(parent, _)| !parent.is_empty())
        else {
            return true;
        };
        if let Some(&exists) = self.0.get(parent) {
            return exists;
        }
        let exists = self.may_hold(parent) && fs::exists(parent).unwrap_or(true);
        self.0.insert(parent.into(), exists);
        exists
    }
}

fn any_matches(patterns: &[PathPattern], path: &str, dirs: &BaseDirs) -> bool {
    patterns.iter().any(|pattern| pattern.matches(path, dirs))
}

fn beneath(directory: &str) -> String {
    format!("{}/{ANY_NAME}", directory.trim_end_matches('/'))
}

/// A weak value is harmless only where git would commit it. A file that cannot be read is not.
fn holds_no_secret(path: &Path) -> bool {
    let is_ignored = || IgnoreFiles::default().ignores(&[".gitignore"], path, false) == Some(true);
    match SecretFile::read(path).map_or(Grade::Secret, |file| file.grade()) {
        Grade::Setting => true,
        Grade::Weak => !is_ignored(),
        Grade::Secret => false,
    }
}
