//! What is known to be secret, and text with it replaced.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::digests::{Digest, Digests};
use crate::grade::name::NameKind;
use crate::known::{self, Label, Values};
use crate::prefilter::{self, Prefilter};
use crate::runs::Runs;
use crate::scan::{Ending, Found, Progress, Resume, Scan};
use crate::value::Reach;
use crate::{FileError, Grade, Reason, SecretFile, Stream, Value, pattern, values_in_variable};

/// The [origin](Found::origin) of a variable's value.
pub const ENVIRONMENT: &str = "environment";

/// The shortest value that is masked.
const MIN_VALUE: usize = prefilter::WIDTH + 1;

/// A shorter text is spared by a setting only if it is the whole setting.
const MIN_PART_OF_SETTING: usize = 8;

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
    public: String,
    /// That text and the published values, with which a secret may share a part: two JWTs of one
    /// project begin alike.
    pub(crate) shared: String,
    /// The settings, each with whether it is surely no secret, so that even a pattern leaves it.
    settings: BTreeMap<Box<[u8]>, bool>,
    /// The names whose values a pattern must leave alone.
    exempt_names: Vec<String>,
    /// Whether only known values are masked.
    ignores_patterns: bool,
}

impl Known {
    /// Whether a pattern must leave the value at `span` in `text` alone.
    pub(crate) fn is_cleared(&self, text: &[u8], span: Range<usize>) -> bool {
        let before = &text[span.start.saturating_sub(pattern::MAX_LOOK_BEHIND)..span.start];
        self.ignores_patterns
            || self.settings.get(&text[span]) == Some(&true)
            || self.exempt_names.iter().any(|name| known::ends_with_name(before, name))
    }

    /// Whether `text`, which was once taken for a secret, is now a setting or a part of one.
    pub(crate) fn is_in_setting(&self, text: &[u8]) -> bool {
        let has_it = |setting: &[u8]| memchr::memmem::find(setting, text).is_some();
        self.settings.contains_key(text)
            || (text.len() >= MIN_PART_OF_SETTING && self.settings.keys().any(|it| has_it(it)))
    }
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
    #[doc(hidden)]
    pub fn sparing(public: String) -> Self {
        let mut prefilter = Prefilter::default();
        pattern::keywords().for_each(|keyword| prefilter.insert(keyword));
        let (values, runs, digests, settings, exempt_names) = Default::default();
        Self(Arc::new(Known {
            prefilter,
            values,
            runs,
            digests,
            shared: public.clone(),
            public,
            settings,
            exempt_names,
            ignores_patterns: false,
        }))
    }

    /// Masks `value` under `name`, also where it is escaped, encoded, wrapped or cut short.
    ///
    /// The value is taken to be secret whatever it looks like, unless it is under four bytes long.
    pub fn add(&mut self, name: &str, value: &str) {
        if value.len() >= MIN_VALUE {
            let label = Label::new("program", name, value, Reach::Anywhere);
            self.insert(label, value);
        }
    }

    /// Treats `value` as its grade says. `origin` is where it came from, such as a file's path.
    ///
    /// Returns whether it is masked as its grade says. A part of the public text is only weak.
    #[doc(hidden)]
    pub fn add_value(&mut self, origin: &str, value: &Value) -> bool {
        if value.grade() < Grade::Secret {
            self.add_setting(value);
        }
        if value.grade() == Grade::Setting {
            return false;
        }
        let is_public = self.0.public.contains(&value.text);
        // The word stays readable in a path, and is still masked beside its name.
        let reach = if is_public { Reach::BesideName } else { value.reach() };
        self.insert(Label::new(origin, &value.name, &value.text, reach), &value.text);
        !is_public
    }

    /// Forgets that `text` is a value, so that it can be added again with a lower grade.
    #[doc(hidden)]
    pub fn remove_value(&mut self, text: &str) {
        let known = Arc::make_mut(&mut self.0);
        for spelling in known::spellings(text) {
            known.values.remove(&spelling);
        }
        known.runs.remove(text);
    }

    /// Keeps the patterns from masking a value that stands beside this name.
    #[doc(hidden)]
    pub fn exempt_name(&mut self, name: &str) {
        Arc::make_mut(&mut self.0).exempt_names.push(name.into());
    }

    /// A masker of the same values, which leaves alone what only a pattern would find.
    #[doc(hidden)]
    #[must_use]
    pub fn without_patterns(&self) -> Self {
        Self(Arc::new(Known { ignores_patterns: true, ..Known::clone(&self.0) }))
    }

    fn add_setting(&mut self, value: &Value) {
        let is_cleared =
            matches!(value.reason, Reason::Public | Reason::Committed | Reason::Exempt);
        let text = value.text.as_bytes();
        if self.0.settings.get(text).is_none_or(|&was_cleared| is_cleared && !was_cleared) {
            let known = Arc::make_mut(&mut self.0);
            known.settings.insert(text.into(), is_cleared);
            if is_cleared {
                known.shared.extend(["\n", &value.text]);
            }
        }
    }

    fn insert(&mut self, label: Label, text: &str) {
        let label = Arc::new(label);
        let mut rest = text;
        while !rest.is_empty() {
            let mut length = rest.len();
            if length > MAX_PIECE {
                length =
                    (MAX_PIECE / 2..length).find(|&at| rest.is_char_boundary(at)).unwrap_or(length);
            }
            let piece;
            (piece, rest) = rest.split_at(length);
            // A file is read again whenever it changes, which must not undo the index of runs.
            if self.0.values.has(&label, piece.as_bytes()) {
                continue;
            }
            let known = Arc::make_mut(&mut self.0);
            for spelling in known::spellings(piece) {
                known.prefilter.insert(&spelling);
                known.values.insert(&label, &spelling);
            }
            if label.reach > Reach::BesideName {
                known.runs.insert(&label, piece);
            }
        }
    }

    /// Masks the values that these are digests of, in place of those from the last call.
    #[doc(hidden)]
    pub fn set_digests(&mut self, salt: u64, digests: &[Digest]) {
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
            for value in values_in_variable(&name, &value) {
                self.add_value(ENVIRONMENT, &value);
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
        for value in SecretFile::read(path.as_ref())?.values() {
            self.add_value(&origin, value);
        }
        Ok(())
    }

    /// `text` with each secret replaced. Placeholders that are already there stay as they are.
    pub fn mask<'a>(&self, text: &'a str) -> Masked<'a> {
        self.mask_from(Resume::default(), text)
    }

    /// Like [`mask`](Self::mask), for an id or a name, in which no program cuts or encodes a value.
    #[doc(hidden)]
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
        if value.len() > MAX_PIECE {
            return self.mask(value);
        }
        let mut masker = self.clone();
        for part in values_in_variable(name, value) {
            // The field's name stands beside its value, although it is not in the text.
            if part.grade() == Grade::Weak && part.text == value && part.kind >= NameKind::Secret {
                return Masked { text: crate::placeholder::for_name(name).into(), count: 1 };
            }
            if part.grade() > Grade::Setting {
                masker.add_value(ENVIRONMENT, &part);
            }
        }
        masker.mask(value)
    }

    /// All that [`mask`](Self::mask) would replace in `text`, weak values included, from left to
    /// right. Findings may overlap.
    #[doc(hidden)]
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Found<'a>> {
        Scan::new(&self.0, text.as_bytes(), Resume::default(), Ending::Complete).found(text)
    }

    /// Like [`find`](Self::find), without weak values. Only these are a reason to stop anything.
    #[doc(hidden)]
    pub fn find_secrets<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Found<'a>> {
        self.find(text).filter(|found| found.grade == Grade::Secret)
    }

    /// The files from which values called `name` have come.
    #[doc(hidden)]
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
