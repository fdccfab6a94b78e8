//! The files whose values are masked.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::pattern::Outside;
use super::rulebook::packs;
use super::{Policy, Sources};

impl Policy {
    /// Whether the policy calls this file secret, by its absolute path alone.
    pub fn is_secret(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        self.books().any(|book| {
            let dirs = book.dirs(&[]);
            book.secrets().any(|paths| paths.hides(&path, &dirs))
        })
    }

    /// Like [`is_secret`](Self::is_secret), but not for a file that may be shown as it is now.
    pub(crate) fn holds_secrets(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        self.books().any(|book| {
            let dirs = book.dirs(&[]);
            book.secrets()
                .any(|paths| paths.hides(&path, &dirs) && !paths.is_harmless(&path, &dirs))
        })
    }

    /// Whether it would be a secret file but for a rule's `except`, as `.env.example` would.
    pub(crate) fn is_template_of_secret_file(&self, path: &Path) -> bool {
        let text = path.to_string_lossy();
        let is_excepted = self.books().any(|book| {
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
    pub fn secret_files_outside_project(&self) -> Vec<PathBuf> {
        self.secrets_outside().files
    }

    pub(crate) fn secrets_outside(&self) -> Outside {
        let mut outside = Outside::default();
        for book in self.books() {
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
        for book in self.books() {
            let Sources { tops, is_trusted, granted, .. } = &book.sources;
            hasher.update(format!(
                "{tops:?} {is_trusted} {granted:?} {:?}",
                book.places().credentials()
            ));
        }
        packs::secret_texts().for_each(|text| hasher.update(text));
        const_hex::encode(hasher.finalize())
    }
}
