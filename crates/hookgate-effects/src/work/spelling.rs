//! Spells paths as the disk stores them.
//!
//! On macOS, `rm -rf tests` deletes `Tests/`. Git compares names exactly, and would say that nothing
//! under `tests` is unsaved.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Step;
use crate::{Analysis, Target, Text};

/// Gives the paths that `steps` remove, replace or move their stored spelling.
pub(super) fn respell(steps: &mut [Step], analysis: &Analysis<'_>) {
    let mut listings = Listings::default();
    let mut stored =
        |path: &Path| listings.stored_path(path, analysis.root_of(path).unwrap_or(Path::new("/")));
    for step in steps {
        let target = match step {
            Step::Remove(target) | Step::RemoveIfClean(target) => target,
            Step::Transfer { source, target, .. } => {
                *target = stored(target);
                source
            }
            Step::Write(..) | Step::Reread(_) | Step::Lose(_) | Step::Git(..) => continue,
        };
        if !target.real.has_gap() {
            target.real = Text::literal(stored(target.real.as_path()));
        }
    }
}

impl Target {
    /// Its real path, with each name spelled as the disk stores it.
    pub fn stored_path(&self) -> PathBuf {
        Listings::default().stored_path(self.real.as_path(), Path::new("/"))
    }
}

/// The names in each directory that has been listed.
#[derive(Default)]
struct Listings(BTreeMap<PathBuf, BTreeSet<OsString>>);

impl Listings {
    /// `path`, with each name beneath `root` spelled as it is stored.
    fn stored_path(&mut self, path: &Path, root: &Path) -> PathBuf {
        let Ok(rest) = path.strip_prefix(root) else { return path.to_owned() };
        let mut stored = root.to_owned();
        for name in rest {
            let other = self.other_spelling(&stored, name);
            stored.push(other.as_deref().unwrap_or(name));
        }
        stored
    }

    /// The entry of `directory` that `name` opens, if it is spelled in another way.
    fn other_spelling(&mut self, directory: &Path, name: &OsStr) -> Option<OsString> {
        let opened = directory.join(name).symlink_metadata().ok()?;
        // Most disks compare names exactly, which is quicker to learn than a directory's names.
        if name.is_ascii() && directory.join(with_case_swapped(name)).symlink_metadata().is_err() {
            return None;
        }
        let names = self.0.entry(directory.to_owned()).or_insert_with(|| {
            let entries = fs::read_dir(directory).into_iter().flatten().flatten();
            entries.map(|entry| entry.file_name()).collect()
        });
        let is_same_file = |other: &OsStr| {
            directory.join(other).symlink_metadata().is_ok_and(|it| it.ino() == opened.ino())
        };
        find_other_spelling(names, name, is_same_file).map(OsStr::to_owned)
    }
}

/// Which of `names` is meant by `name`, which opens a file but may not be listed.
fn find_other_spelling<'n>(
    names: &'n BTreeSet<OsString>,
    name: &OsStr,
    is_same_file: impl Fn(&OsStr) -> bool,
) -> Option<&'n OsStr> {
    if names.contains(name) {
        return None;
    }
    let small = name.to_string_lossy().to_lowercase();
    let listed = || names.iter().map(OsString::as_os_str);
    let in_other_case = listed().find(|other| other.to_string_lossy().to_lowercase() == small);
    // An accent may also be stored composed or decomposed.
    in_other_case.or_else(|| listed().find(|other| is_same_file(other)))
}

fn with_case_swapped(name: &OsStr) -> OsString {
    let small = name.to_ascii_lowercase();
    if small == name { name.to_ascii_uppercase() } else { small }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_opens_a_file_but_is_not_listed_is_another_spelling() {
        let names = ["Tests", "cafe\u{301}", "src"].map(OsString::from).into();
        let is_cafe = |name: &OsStr| name == "cafe\u{301}";
        let find = |name: &str| find_other_spelling(&names, name.as_ref(), is_cafe);
        assert_eq!(find("tests"), Some("Tests".as_ref()));
        assert_eq!(find("caf\u{e9}"), Some("cafe\u{301}".as_ref()));
        assert_eq!(find("src"), None);
    }
}
