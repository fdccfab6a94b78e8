//! Which files are secret. Only the policy says so: `builtin/secrets.toml`, and the user's rules.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::pattern::{BaseDirs, Outside, Paths};
use super::rulebook::packs;
use super::{Policy, Sources};

/// The policy's secret files beneath one directory, which is quicker to ask about many paths there.
pub(crate) struct SecretFilesBeneath(Vec<(Paths, BaseDirs)>);

impl SecretFilesBeneath {
    /// As [`Policy::is_secret`].
    pub(crate) fn is_secret(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        self.0.iter().any(|(paths, dirs)| paths.hides(&path, dirs))
    }

    /// As [`Policy::also_masks`].
    pub(crate) fn also_masks(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        self.0.iter().any(|(paths, dirs)| paths.also_masks(&path, dirs))
    }

    /// The names that are secret in any directory, as far as they have no wildcard.
    pub(crate) fn plain_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|(paths, _)| paths.plain_names())
    }
}

impl Policy {
    pub(crate) fn secret_files_beneath(&self, directory: &Path) -> SecretFilesBeneath {
        let directory = directory.to_string_lossy();
        let mut rules = Vec::new();
        for book in self.books_with_secrets() {
            let dirs = book.dirs(&[]);
            rules.extend(
                book.secrets().map(|it| (it.only_beneath(&directory, &dirs), dirs.clone())),
            );
        }
        SecretFilesBeneath(rules)
    }

    /// Whether a rule's `also_mask` lists this file, which may be read.
    pub(crate) fn also_masks(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        self.books_with_secrets().any(|book| {
            let dirs = book.dirs(&[]);
            book.secrets().any(|paths| paths.also_masks(&path, &dirs))
        })
    }

    /// Whether the policy calls this file secret, by its absolute path alone.
    pub fn is_secret(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        self.books_with_secrets().any(|book| {
            let dirs = book.dirs(&[]);
            book.secrets().any(|paths| paths.hides(&path, &dirs))
        })
    }

    /// Whether it would be a secret file but for a rule's `except`, as `.env.example` would.
    pub(crate) fn is_template_of_secret_file(&self, path: &Path) -> bool {
        let text = path.to_string_lossy();
        let is_excepted = self.books_with_secrets().any(|book| {
            let dirs = book.dirs(&[]);
            book.secrets().any(|paths| paths.would_hide_but_for_exception(&text, &dirs))
        });
        is_excepted && !self.is_secret(path)
    }

    /// Whether `not_secret` lists this name.
    pub(crate) fn is_exempt(&self, name: &str) -> bool {
        self.not_secret().any(|exempt| exempt.eq_ignore_ascii_case(name))
    }

    /// Whether hookgate keeps its own records there. They change at each call, and are no secret files.
    pub(crate) fn is_own_directory(&self, path: &Path) -> bool {
        let places = self.current.places();
        [places.cache(), places.state(), places.trail()].contains(&path)
    }

    /// The secret files that exist outside the workspace, where a pattern names their directory.
    #[doc(hidden)]
    pub fn secret_files_outside_project(&self) -> Vec<PathBuf> {
        self.secrets_outside().files
    }

    pub(crate) fn secrets_outside(&self) -> Outside {
        let mut outside = Outside::default();
        for book in self.books_with_secrets() {
            let dirs = book.dirs(&[]);
            book.secrets().for_each(|paths| paths.find_outside(&dirs, &mut outside));
        }
        outside.files.sort();
        outside.files.dedup();
        outside
    }

    /// A text that changes with all that decides which files [are secret](Self::is_secret).
    pub(crate) fn secrets_fingerprint(&self) -> String {
        let mut hasher = Sha256::new_with_prefix(self.hash());
        for book in self.books_with_secrets() {
            let Sources { tops, is_trusted, granted, .. } = &book.sources;
            let dirs = book.dirs(&[]);
            let moved = Vec::from_iter(book.secrets().map(|paths| paths.moved_by_variables(&dirs)));
            hasher.update(format!("{tops:?} {is_trusted} {granted:?} {moved:?}"));
        }
        packs::secret_texts().for_each(|text| hasher.update(text));
        const_hex::encode(hasher.finalize())
    }
}
