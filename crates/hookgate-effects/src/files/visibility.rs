//! The files that a searcher passes over: hidden, ignored or untracked ones, and those that its
//! globs and types leave out.

use std::path::Path;

use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};

use crate::gap;
use crate::repository::{IgnoreFiles, Repository};

pub(crate) const GIT_IGNORES: &[&str] = &[".gitignore"];
pub(crate) const RIPGREP_IGNORES: &[&str] = &[".rgignore", ".ignore", ".gitignore"];
pub(crate) const FD_IGNORES: &[&str] = &[".fdignore", ".ignore", ".gitignore"];

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Visibility {
    pub(crate) skips_hidden: bool,
    /// The names of the ignore files that count, the strongest first.
    pub(crate) ignore_files: &'static [&'static str],
    /// A file that this repository tracks is taken even if it is ignored, and no other is.
    pub(crate) tracked_by: Option<Repository>,
    /// The real directory from which globs start.
    pub(crate) base: String,
    /// Ripgrep's globs, of which the last that matches wins, and whether each ignores case.
    pub(crate) globs: Vec<(String, bool)>,
    /// Ripgrep's file types, and whether each is taken or left out.
    pub(crate) types: Vec<(String, bool)>,
}

/// A [`Visibility`] made ready for use, which takes about a millisecond.
pub(super) struct Matcher<'a> {
    visibility: &'a Visibility,
    /// `None` for what is not understood, which may then take any file.
    globs: Option<Override>,
    types: Option<Types>,
    ignore_files: IgnoreFiles,
}

impl Visibility {
    pub(crate) fn ignoring(ignore_files: &'static [&'static str]) -> Self {
        Self { ignore_files, ..Self::default() }
    }

    /// What a copy of it is counted as, in bytes.
    pub(super) fn weight(&self) -> usize {
        self.globs.iter().chain(&self.types).map(|(text, _)| text.len() * 32).sum()
    }

    pub(super) fn matcher(&self) -> Matcher<'_> {
        let ignore_files = IgnoreFiles::default();
        Matcher {
            visibility: self,
            globs: self.overrides(),
            types: self.file_types(),
            ignore_files,
        }
    }

    fn overrides(&self) -> Option<Override> {
        let mut builder = OverrideBuilder::new(gap::on_disk(&self.base));
        for (glob, any_case) in &self.globs {
            let glob = Some(glob).filter(|glob| !gap::has_gap(glob))?;
            builder.case_insensitive(*any_case).ok()?.add(&gap::plain(glob)).ok()?;
        }
        builder.build().ok()
    }

    fn file_types(&self) -> Option<Types> {
        let mut builder = TypesBuilder::new();
        if !self.types.is_empty() {
            builder.add_defaults();
        }
        for (name, is_taken) in &self.types {
            if *is_taken {
                builder.select(name)
            } else {
                builder.negate(name)
            };
        }
        builder.build().ok()
    }
}

impl Matcher<'_> {
    /// Whether a search from `root` gets to the file at `path`.
    pub(super) fn reaches(&mut self, path: &Path, root: &Path) -> bool {
        if let Some(repository) = &self.visibility.tracked_by {
            return repository.tracks(path).unwrap_or(true);
        }
        let mut entries = path.ancestors().take_while(|entry| *entry != root);
        !entries.any(|entry| self.hides(entry, entry != path))
    }

    /// Whether the entry is passed over, by ripgrep's order: globs, ignore files, types, dots.
    pub(super) fn hides(&mut self, path: &Path, is_dir: bool) -> bool {
        let Some(globs) = self.globs.as_ref().filter(|_| self.visibility.tracked_by.is_none())
        else {
            return false;
        };
        let by_glob = globs.matched(path, is_dir);
        if !by_glob.is_none() {
            return by_glob.is_ignore();
        }
        let by_file = self.ignore_files.ignores(self.visibility.ignore_files, path, is_dir);
        let Some(types) = &self.types else { return by_file == Some(true) };
        let by_type = types.matched(path, is_dir);
        let is_hidden =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        by_file == Some(true)
            || by_type.is_ignore()
            || (self.visibility.skips_hidden && is_hidden && by_file.is_none() && by_type.is_none())
    }
}
