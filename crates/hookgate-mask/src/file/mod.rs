//! Reading the values out of files and variables.
//!
//! No file is trusted to be in the format that its name suggests, and programs disagree on quotes,
//! escapes and comments. So the readers here take every plausible reading of a text, and hand each
//! name and value to a [`Collector`]. That splits a value into the parts that may be printed alone,
//! and has each graded. Of a URL in `DATABASE_URL` it keeps the password, under that name.

mod collector;
mod inline;
mod lines;
mod nested;
mod quoting;
mod view;

use std::collections::HashSet;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use collector::{Collector, Trust};
use encoding_rs::{UTF_8, WINDOWS_1252};

use crate::grade::name::NameKind;
use crate::{Grade, Masker, Reason, Value};

const MAX_FILE_MIB: u64 = 4;

/// The largest secret file that is read, in bytes.
pub const MAX_FILE: u64 = MAX_FILE_MIB << 20;

/// How much of a file is enough to tell that it is not text.
const HEAD: usize = 1024;

/// Why the values in a secret file are not known.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// It could not be opened or read.
    #[error("cannot read the secret file `{}`: {cause}", path.display())]
    #[non_exhaustive]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// It is over the limit of 4 MiB.
    #[error("the secret file `{}` is larger than {MAX_FILE_MIB} MiB", path.display())]
    #[non_exhaustive]
    TooLarge {
        /// The file.
        path: PathBuf,
    },
}

impl FileError {
    #[doc(hidden)]
    pub fn unreadable(path: &Path, cause: io::Error) -> Self {
        Self::Unreadable { path: path.into(), cause }
    }
}

/// A file that is meant to hold secrets, with each of its values graded.
///
/// It may be `.env` in any dialect, INI, TOML, YAML, JSON, netrc, pgpass, a PEM key or a bare token.
///
/// ```
/// use hookgate_mask::{Grade, SecretFile};
///
/// let file = SecretFile::parse(".env".as_ref(), b"PORT=3000\nDB_PASSWORD=marmalade\n");
/// assert_eq!(file.grade(), Grade::Secret);
/// assert!(!file.would_reveal("PORT=3000"));
/// assert_eq!(file.with_values_hidden(), "PORT=3000\nDB_PASSWORD=[hookgate-masked:DB_PASSWORD]\n");
/// ```
#[derive(Clone)]
pub struct SecretFile {
    /// `None` if it is binary or no regular file, so that nothing is known of its values.
    text: Option<String>,
    values: Vec<Value>,
}

impl SecretFile {
    /// Reads the file at `path`. A pipe is not read, since that could block or use it up.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is text of over 4 MiB.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Ok(match read_regular_file(path)? {
            Some(bytes) => Self::parse(path, &bytes),
            None => Self { text: None, values: Vec::new() },
        })
    }

    /// Takes `bytes` for what the file at `path` holds, or once held.
    pub fn parse(path: &Path, bytes: &[u8]) -> Self {
        let texts = decodings(bytes);
        let mut values = collect(path, &texts, Trust::AnyValue);
        weaken_shared_words(&mut values);
        Self { text: texts.into_iter().next(), values }
    }

    /// Its values, in order. A line that can be read in several ways gives one for each.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// Its values, so that they can be [marked](Value::mark_committed) with what else is known.
    pub fn values_mut(&mut self) -> &mut [Value] {
        &mut self.values
    }

    /// Its values, without its text.
    pub fn into_values(self) -> Vec<Value> {
        self.values
    }

    /// The highest grade among its values. A file that is not text counts as secret.
    pub fn grade(&self) -> Grade {
        if self.text.is_none() {
            return Grade::Secret;
        }
        self.values.iter().map(Value::grade).max().unwrap_or(Grade::Setting)
    }

    /// Whether `printed`, which is some of its lines or fields, has a secret or a weak value in it.
    pub fn would_reveal(&self, printed: &str) -> bool {
        let weak = self.values.iter().filter(|value| value.grade() == Grade::Weak);
        let weak: HashSet<&str> = weak.map(Value::text).collect();
        let is_weak_value_alone =
            |line: &str| weak.contains(line.trim().trim_matches(quoting::QUOTES));
        self.text.is_none()
            || self.masker().find(printed).next().is_some()
            || printed.lines().any(is_weak_value_alone)
    }

    /// Its text, in which a value is shown only if it is plainly a setting. Empty if it is not text.
    pub fn with_values_hidden(&self) -> String {
        let masked = self.masker().mask(self.text.as_deref().unwrap_or_default());
        view::hide_doubtful_values(masked.text(), &self.values)
    }

    fn masker(&self) -> Masker {
        let mut masker = Masker::new();
        for value in &self.values {
            masker.add_value("", value);
        }
        masker
    }
}

impl fmt::Debug for SecretFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SecretFile").field("values", &self.values).finish_non_exhaustive()
    }
}

/// The values of a variable that are masked, or that a pattern must leave alone.
///
/// Most variables are harmless, so only a secret name or a URL's password makes a secret.
pub fn values_in_variable(name: &str, text: &str) -> Vec<Value> {
    let mut collector = Collector::new(Trust::NamesOnly);
    // To a shell this is the working directory, and to a database driver a password.
    if !(name == "PWD" && text.starts_with('/')) {
        collector.add(name, text);
    }
    collector.finish()
}

/// Like [`values_in_variable`], for each name and value in a file of configuration.
pub fn values_in_configuration(path: &Path, bytes: &[u8]) -> Vec<Value> {
    let texts = decodings(bytes);
    let mut values = collect(path, &texts, Trust::NamesOnly);
    values.extend(texts.first().into_iter().flat_map(|text| collector::found_by_patterns(text)));
    values
}

/// Like [`values_in_configuration`], for source code, in which a value has quotes around it.
pub fn values_in_code(path: &Path, bytes: &[u8]) -> Vec<Value> {
    let Some(text) = decodings(bytes).into_iter().next() else { return Vec::new() };
    let has_literal = |line: &&str| {
        let value = line.split_once(['=', ':']).map_or("", |(_, value)| value.trim_start());
        value.starts_with(['"', '\''])
    };
    let literals: String = text.split_inclusive('\n').filter(has_literal).collect();
    let mut values = collect(path, &[literals], Trust::NamesOnly);
    values.extend(collector::found_by_patterns(&text));
    values
}

/// The bytes of a file of values. `None` if it is no regular file.
///
/// # Errors
///
/// As for [`SecretFile::read`].
pub fn read_regular_file(path: &Path) -> Result<Option<Vec<u8>>, FileError> {
    let unreadable = |cause| FileError::unreadable(path, cause);
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Ok(None);
    }
    // A binary file may have any size, since only its head is looked at.
    let limit = if metadata.len() > MAX_FILE { HEAD as u64 } else { MAX_FILE + 1 };
    let mut bytes = Vec::with_capacity(limit.min(metadata.len() + 1) as usize);
    File::open(path)
        .and_then(|file| file.take(limit).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if metadata.len().max(bytes.len() as u64) > MAX_FILE && !is_binary(&bytes) {
        return Err(FileError::TooLarge { path: path.into() });
    }
    Ok(Some(bytes))
}

fn collect(path: &Path, texts: &[String], trust: Trust) -> Vec<Value> {
    let mut collector = Collector::new(trust);
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    for text in texts {
        if !nested::read_json(&file_name, text, &mut collector) {
            lines::read(&file_name, text, &mut collector);
        }
        if file_name.ends_with(".yaml") || file_name.ends_with(".yml") {
            nested::read_yaml(text, &mut collector);
        }
    }
    collector.finish()
}

/// Each text that programs may take `bytes` for, with plain line breaks. None if they are binary.
fn decodings(bytes: &[u8]) -> Vec<String> {
    if is_binary(bytes) {
        return Vec::new();
    }
    let plain = |text: &str| text.replace('\0', "").replace("\r\n", "\n").replace('\r', "\n");
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    let mut texts = vec![plain(&text)];
    if is_malformed {
        texts.push(plain(&WINDOWS_1252.decode(bytes).0));
    }
    // A copy of `/proc/self/environ` has zero bytes between its variables.
    if text.contains('\0') {
        texts.push(plain(&text.replace('\0', "\n")));
    }
    texts
}

/// Whether it is a key ring or a database, rather than text in any encoding.
fn is_binary(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(HEAD)];
    let controls = head.iter().filter(|byte| matches!(byte, 1..=8 | 14..=26)).count();
    head.starts_with(b"SQLite format")
        || (encoding_rs::Encoding::for_bom(head).is_none() && controls > head.len() / 64 + 1)
}

/// With `DB_NAME=shop` beside `DB_PASSWORD=shop`, masking the word everywhere would mask a setting.
fn weaken_shared_words(values: &mut [Value]) {
    let is_named_setting =
        |value: &&Value| value.kind <= NameKind::Descriptive && value.grade() == Grade::Setting;
    let settings: HashSet<String> =
        values.iter().filter(is_named_setting).map(|value| value.text.clone()).collect();
    for value in values {
        if value.grade() == Grade::Secret && settings.contains(&value.text) && value.is_word_like()
        {
            value.reason = Reason::SharedWord;
        }
    }
}
