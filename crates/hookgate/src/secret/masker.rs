//! What is known to be secret, and text with it replaced.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::prefilter::{self, Prefilter};
use super::scan::{Ending, Found, Progress, Scan};
use crate::credential::{self, FileError, placeholder};
use super::values::{self, Values};
use super::{Stream, pattern};

/// The shortest value that is masked.
const MIN_VALUE: usize = prefilter::WIDTH + 1;

/// A longer value is masked in pieces, which bounds what a [`Stream`] holds back.
const MAX_PIECE: usize = 16 * 1024;

/// Replaces secrets in text with placeholders that name them: `[hookgate-masked:API_KEY]`.
///
/// Values stay in memory: nothing here writes or shows one, `Debug` included. Clones are cheap.
#[derive(Clone)]
pub struct Masker(pub(super) Arc<Known>);

#[derive(Clone)]
pub(super) struct Known {
    pub(super) prefilter: Prefilter<1024>,
    pub(super) values: Values,
    /// Text that is no secret to the reader, and so nor is any value in it.
    public: String,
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
    pub(crate) fn sparing(public: String) -> Self {
        let mut prefilter = Prefilter::default();
        pattern::keywords().for_each(|keyword| prefilter.insert(keyword));
        Self(Arc::new(Known { prefilter, values: Values::default(), public }))
    }

    /// Masks `value` under `name`, also where JSON, a shell or a URL has escaped it.
    ///
    /// The value is taken to be secret whatever it looks like, unless it is under four bytes long.
    pub fn add(&mut self, name: &str, value: &str) {
        if value.len() < MIN_VALUE || self.0.public.contains(value) {
            return;
        }
        let known = Arc::make_mut(&mut self.0);
        let name = placeholder::name(&name.replace(value, "")).into();
        let mut pieces = Vec::new();
        let mut rest = value;
        while rest.len() > MAX_PIECE {
            let middle = (MAX_PIECE / 2..).find(|&at| rest.is_char_boundary(at));
            let (piece, tail) = rest.split_at(middle.unwrap_or(rest.len()));
            pieces.push(piece);
            rest = tail;
        }
        for spelling in pieces.into_iter().chain([rest]).flat_map(values::spellings) {
            known.prefilter.insert(spelling.as_bytes());
            known.values.insert(&name, spelling.as_bytes());
        }
    }

    /// Adds the variables whose names say that they are secret, and the passwords in URLs.
    ///
    /// ```
    /// let mut masker = hookgate::secret::Masker::new();
    /// masker.add_vars(std::env::vars_os());
    /// ```
    pub fn add_vars(
        &mut self,
        vars: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) {
        for (name, value) in vars {
            let (name, value) = (name.as_ref().to_string_lossy(), value.as_ref().to_string_lossy());
            credential::variable(&name, &value, &mut |name, value| self.add(name, value));
        }
    }

    /// Adds the secrets in a file: `.env`, INI, TOML, YAML, JSON, netrc, a PEM key or a bare token.
    ///
    /// Settings such as `true`, `3000` and `localhost` are left out. A binary file adds
    /// nothing. Nor does a pipe, since reading it could block or use it up.
    pub fn add_file(&mut self, path: impl AsRef<Path>) -> Result<(), FileError> {
        credential::file(path.as_ref(), &mut |name, value| self.add(name, value))
    }

    /// `text` with each secret replaced. Placeholders that are already there stay as they are.
    pub fn mask<'a>(&self, text: &'a str) -> Masked<'a> {
        let scan = Scan::new(&self.0, text.as_bytes(), 0, Ending::Complete);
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
    /// let masker = hookgate::secret::Masker::new();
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

    pub(crate) fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Found<'a>> {
        Scan::new(&self.0, text.as_bytes(), 0, Ending::Complete).found(text)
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
