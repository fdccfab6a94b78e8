//! The paths that a rule is about, tried on the target of an effect.

use std::fs;
use std::path::{Path, PathBuf};

use super::path_pattern::PathPattern;
use crate::effect::{Access, Extent, NAME, Target};

/// Entries looked at in a directory of secret files, such as `~/.ssh`.
pub(crate) const LISTED_ENTRIES: usize = 100_000;
/// Directories that hold the state of processes rather than files.
const NOT_FILES: [&str; 2] = ["/proc", "/sys"];

#[derive(Debug, Default)]
pub(super) struct Paths {
    pub(super) read: Vec<PathPattern>,
    pub(super) write: Vec<PathPattern>,
    pub(super) delete: Vec<PathPattern>,
    pub(super) except: Vec<PathPattern>,
}

/// The files outside a project that rules name.
#[derive(Default)]
pub(crate) struct Outside {
    pub(crate) files: Vec<PathBuf>,
    /// A directory with more than [`LISTED_ENTRIES`], so that `files` may lack some.
    pub(crate) crowded: Option<PathBuf>,
}

impl Paths {
    fn listed(&self, access: Access) -> &[PathPattern] {
        match access {
            Access::Read => &self.read,
            Access::Write => &self.write,
            Access::Delete => &self.delete,
        }
    }

    /// Whether a file is listed under either of its names. Only the real one can excuse it.
    pub(super) fn covers(&self, access: Access, named: &str, real: &str) -> bool {
        let mut listed = self.listed(access).iter();
        listed.any(|it| it.matches(real) || (named != real && it.matches(named)))
            && !self.except.iter().any(|pattern| pattern.matches(real))
    }

    pub(super) fn covers_read(&self, path: &str) -> bool {
        self.covers(Access::Read, path, path)
    }

    /// Whether the target is hit, as far as that shows without looking into directories.
    pub(super) fn is_hit(&self, access: Access, target: &Target) -> bool {
        let Target { named, real, extent } = target;
        // Reading a directory, such as a virtual environment called `.env`, shows no file's text.
        let itself = || {
            self.covers(access, named, real)
                && !(access == Access::Read && Path::new(real).is_dir())
        };
        let any_file = || self.covers(access, &beneath(named), &beneath(real));
        let mut bases = self.listed(access).iter().filter_map(|it| it.base_beneath(real));
        match (extent, access) {
            (Extent::One, _) | (Extent::Tree(_), Access::Read) => itself(),
            (Extent::Beneath(_), Access::Read) => false,
            (Extent::Beneath(_), _) => any_file(),
            (Extent::Tree(_), _) => {
                itself()
                    || any_file()
                    || bases.any(|base| {
                        self.covers(access, base, base)
                            && (access == Access::Write || Path::new(base).exists())
                    })
            }
        }
    }

    /// Whether every file of the target is listed, which is what an `allow` rule needs.
    pub(super) fn covers_all(&self, access: Access, target: &Target) -> bool {
        let real = &target.real;
        let all_beneath = || {
            self.listed(access).iter().any(|pattern| pattern.matches_all_beneath(real))
                && !self.except.iter().any(|pattern| pattern.may_match_beneath(real))
        };
        match target.extent {
            Extent::One => self.covers(access, real, real),
            Extent::Beneath(_) => all_beneath(),
            Extent::Tree(_) if access == Access::Read && Path::new(real).is_dir() => all_beneath(),
            Extent::Tree(_) => {
                self.covers(access, real, real) && (!Path::new(real).is_dir() || all_beneath())
            }
        }
    }

    pub(super) fn may_cover_beneath(&self, access: Access, directory: &str) -> bool {
        self.listed(access).iter().any(|pattern| pattern.may_match_beneath(directory))
            && !self.except.iter().any(|pattern| pattern.matches_all_beneath(directory))
    }

    /// Adds the files that `read` names outright, or that lie directly in a directory which it names.
    pub(super) fn find_outside(&self, project: &Path, outside: &mut Outside) {
        let is_listed = |file: &PathBuf| {
            !file.starts_with(project)
                && self.covers_read(&file.to_string_lossy())
                && file.is_file()
        };
        for (base, is_whole) in self.read.iter().filter_map(PathPattern::base) {
            if is_whole {
                // Most are missing, which is quicker to learn than whether they match.
                outside.files.extend(base.exists().then(|| base.to_owned()).filter(is_listed));
            } else if !base.starts_with(project) && !NOT_FILES.iter().any(|it| base.starts_with(it))
            {
                let entries = fs::read_dir(base).into_iter().flatten().flatten();
                let mut paths = entries.map(|entry| entry.path());
                outside.files.extend(paths.by_ref().take(LISTED_ENTRIES).filter(is_listed));
                if paths.next().is_some() {
                    outside.crowded = Some(base.to_owned());
                }
            }
        }
    }
}

fn beneath(directory: &str) -> String {
    format!("{}/{NAME}", directory.trim_end_matches('/'))
}
