//! What is known to be secret, and text with it replaced.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::digests::{Digest, Digests};
use super::prefilter::{self, Prefilter};
use super::runs::Runs;
use super::scan::{Ending, Found, Progress, Resume, Scan};
use super::values::{self, Label, Values};
use super::{Stream, pattern};
use crate::credential::{self, FileError, Origin, Reach, Secret};

/// The origin of a variable's value.
pub const ENVIRONMENT: &str = "environment";

/// The shortest value that is masked.
const MIN_VALUE: usize = prefilter::WIDTH + 1;

/// A longer value is masked in pieces, which bounds what a [`Stream`] holds back.
const MAX_PIECE: usize = 16 * 1024;

/// Replaces secrets in text with placeholders that name them: `[hookgate-masked:API_KEY]`.
///
/// Values stay in memory: nothing here writes or shows one, `Debug` included. Clones are cheap.
#[derive(Clone)]
pub struct Masker(pub(crate) Arc<Known>);

#[derive(Clone)]
pub(crate) struct Known {
    pub(crate) prefilter: Prefilter<1024>,
    pub(crate) values: Values,
    pub(crate) runs: Runs,
    pub(crate) digests: Digests,
    /// Text that is no secret to the reader, and so nor is any value in it.
    pub(crate) public: String,
    /// Values that a pattern must leave alone.
    pub(crate) spared: BTreeSet<Box<[u8]>>,
}

/// Text with its secrets replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Masked<'a> {
    text: Cow<'a, str>,
    count: usize,
}

impl Masker {
    /// A masker that knows the patterns, and no values yet.
    pub fn new() -> Self {
        Self::sparing(String::new())
    }

    /// A masker that takes no part of `public` for a secret.
    pub fn sparing(public: String) -> Self {
        let mut prefilter = Prefilter::default();
        pattern::keywords().for_each(|keyword| prefilter.insert(keyword));
        let (values, runs, digests, spared) = Default::default();
        Self(Arc::new(Known { prefilter, values, runs, digests, public, spared }))
    }

    /// Masks `value` under `name`, also where it is escaped, encoded, wrapped or cut short.
    ///
    /// The value is taken to be secret whatever it looks like, unless it is under four bytes long.
    pub fn add(&mut self, name: &str, value: &str) {
        if value.len() >= MIN_VALUE {
            let secret = Secret { name: name.into(), value: value.into(), reach: Reach::Anywhere };
            self.learn("program", &secret);
        }
    }

    /// Says whether the value is masked, which one that is public is not.
    pub fn learn(&mut self, origin: &str, secret: &Secret) -> bool {
        let label = Arc::new(Label::new(origin, secret));
        let mut rest = secret.value.as_str();
        if secret.reach > Reach::BesideName && self.0.public.contains(rest) {
            return false;
        }
        while !rest.is_empty() {
            let middle = (MAX_PIECE / 2..rest.len()).find(|&at| rest.is_char_boundary(at));
            let piece;
            (piece, rest) =
                rest.split_at(middle.filter(|_| rest.len() > MAX_PIECE).unwrap_or(rest.len()));
            // A file is read again whenever it changes, which must not undo the index of runs.
            if self.0.values.has(&label, piece.as_bytes()) {
                continue;
            }
            let known = Arc::make_mut(&mut self.0);
            for spelling in values::spellings(piece) {
                known.prefilter.insert(&spelling);
                known.values.insert(&label, &spelling);
            }
            if secret.reach > Reach::BesideName {
                known.runs.insert(&label, piece);
            }
        }
        true
    }

    /// Masks the values that these are digests of, in place of those from the last call.
    pub fn recall(&mut self, salt: u64, digests: &[Digest]) {
        if digests.is_empty() && self.0.digests.is_empty() {
            return;
        }
        let known = Arc::make_mut(&mut self.0);
        known.digests = Digests::new(salt);
        for digest in digests {
            known.prefilter.insert_code(digest.beginning);
            known.values.insert_label(&Arc::new(digest.label.clone()));
            known.digests.insert(digest);
        }
    }

    /// Keeps the patterns from taking `value` for a secret.
    pub fn spare(&mut self, value: &str) {
        if !self.0.spared.contains(value.as_bytes()) {
            Arc::make_mut(&mut self.0).spared.insert(value.as_bytes().into());
        }
    }

    /// Adds the variables whose names say that they are secret, and the passwords in URLs.
    ///
    /// ```
    /// let mut masker = hookgate_mask::Masker::new();
    /// masker.add_vars(std::env::vars_os());
    /// ```
    pub fn add_vars(
        &mut self,
        vars: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) {
        for (name, value) in vars {
            let (name, value) = (name.as_ref().to_string_lossy(), value.as_ref().to_string_lossy());
            for secret in credential::in_variable(&name, &value) {
                self.learn(ENVIRONMENT, &secret);
            }
        }
    }

    /// Adds the secrets in a file: `.env`, INI, TOML, YAML, JSON, netrc, a PEM key or a bare token.
    ///
    /// Settings such as `true`, `3000` and `localhost` are left out. A binary file adds
    /// nothing. Nor does a pipe, since reading it could block or use it up.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is text of over 4 MiB.
    pub fn add_file(&mut self, path: impl AsRef<Path>) -> Result<(), FileError> {
        let origin = path.as_ref().to_string_lossy();
        let secrets = credential::in_file(path.as_ref(), Origin::SecretFile)?;
        for secret in &secrets {
            self.learn(&origin, secret);
        }
        Ok(())
    }

    /// `text` with each secret replaced. Placeholders that are already there stay as they are.
    pub fn mask<'a>(&self, text: &'a str) -> Masked<'a> {
        self.mask_from(Resume::default(), text)
    }

    /// Like [`mask`](Self::mask), for an id or a name, in which no program cuts or encodes a value.
    pub fn mask_whole<'a>(&self, text: &'a str) -> Masked<'a> {
        self.mask_from(Resume { anchors: 0, runs: text.len() }, text)
    }

    fn mask_from<'a>(&self, from: Resume, text: &'a str) -> Masked<'a> {
        let scan = Scan::new(&self.0, text.as_bytes(), from, Ending::Complete);
        if scan.is_empty() {
            return Masked { text: text.into(), count: 0 };
        }
        let (mut progress, mut masked) = (Progress::default(), Vec::with_capacity(text.len()));
        scan.write(text.as_bytes(), &mut progress, &mut masked);
        let text = String::from_utf8_lossy(&masked).into_owned().into();
        Masked { text, count: progress.count }
    }

    /// Like [`mask`](Self::mask), for the value of a field whose name may say that it is secret.
    ///
    /// ```
    /// let masker = hookgate_mask::Masker::new();
    /// assert_eq!(masker.mask_field("password", "hunter2").text(), "[hookgate-masked:password]");
    /// assert_eq!(masker.mask_field("title", "hunter2").text(), "hunter2");
    /// ```
    pub fn mask_field<'a>(&self, name: &str, value: &'a str) -> Masked<'a> {
        let mut masker = self.clone();
        if value.len() <= MAX_PIECE {
            masker.add_vars([(name, value)]);
        }
        masker.mask(value)
    }

    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Found<'a>> {
        Scan::new(&self.0, text.as_bytes(), Resume::default(), Ending::Complete).found(text)
    }

    /// The files from which values called `name` have come.
    pub fn origins<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.values.labels_named(name).map(|label| label.origin.as_str())
    }

    /// Starts masking bytes that arrive in pieces.
    pub fn stream(&self) -> Stream {
        Stream::new(self.clone())
    }
}

impl Default for Masker {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Masker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Masker").finish_non_exhaustive()
    }
}

impl Masked<'_> {
    /// The text, with a placeholder where each secret was.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// How many secrets were replaced.
    pub fn count(&self) -> usize {
        self.count
    }
}
