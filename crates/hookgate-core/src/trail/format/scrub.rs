//! The only way for text to get into a record: masked first, then cut to a bound.

use std::fmt;
use std::ops::Deref;
use std::path::Path;

use hmac::{Hmac, KeyInit, Mac};
use hookgate_mask::{Masked, Masker};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use super::key::Key;

/// The longest id. A longer one is replaced by its digest.
pub(crate) const MAX_ID: usize = 128;
/// The longest name: of a tool, a rule, a field or a matcher.
const MAX_NAME: usize = 256;
/// The longest reason, error or path.
const MAX_PROSE: usize = 1024;
const DIGEST_BYTES: usize = 16;

/// A string from the trail. It was masked, and then cut to a bound, before it was written.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Text(String);

/// What is kept of content: enough to tell whether two are the same, and nothing to read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Digest {
    /// Its length.
    pub bytes: u64,
    /// The start of its HMAC-SHA-256 under the trail's key, in hexadecimal.
    pub digest: Text,
}

/// Makes every [`Text`] and [`Digest`] that is written.
#[derive(Clone, Debug)]
pub(crate) struct Scrubber {
    masker: Masker,
    key: Key,
}

/// Text, and what was done to it.
pub(crate) struct Scrubbed {
    pub(crate) text: Text,
    pub(crate) masked: bool,
    pub(crate) cut: bool,
}

impl Scrubber {
    pub(crate) fn new(masker: Masker, key: Key) -> Self {
        Self { masker, key }
    }

    pub(crate) fn with_masker(&self, masker: Masker) -> Self {
        Self::new(masker, self.key.clone())
    }

    /// `text` masked, and then cut to `limit` bytes of JSON.
    pub(crate) fn within(&self, text: &str, limit: usize) -> Scrubbed {
        Scrubbed::new(&self.masker.mask(text), limit)
    }

    /// Like [`within`](Self::within), for the value of a field whose name may say it is secret.
    pub(crate) fn field(&self, name: &str, value: &str, limit: usize) -> Scrubbed {
        Scrubbed::new(&self.masker.mask_field(name, value), limit)
    }

    pub(crate) fn name(&self, text: &str) -> Text {
        Scrubbed::new(&self.masker.mask_whole(text), MAX_NAME).text
    }

    pub(crate) fn prose(&self, text: &str) -> Text {
        self.within(text, MAX_PROSE).text
    }

    /// An id as it is or, where masking or cutting could make two ids the same, its digest.
    pub(crate) fn id(&self, id: &str) -> Text {
        match Scrubbed::new(&self.masker.mask_whole(id), MAX_ID) {
            Scrubbed { text, masked: false, cut: false } => text,
            _ => Text(format!("digest-{}", self.digest(id).digest)),
        }
    }

    pub(crate) fn digest(&self, content: impl AsRef<[u8]>) -> Digest {
        let content = content.as_ref();
        let mac = Hmac::<Sha256>::new(&self.key.block().into()).chain_update(content).finalize();
        let digest = Text(const_hex::encode(&mac.into_bytes()[..DIGEST_BYTES]));
        Digest { bytes: content.len() as u64, digest }
    }
}

impl Scrubbed {
    fn new(masked: &Masked<'_>, limit: usize) -> Self {
        let mut used = 0;
        let end = masked.text().char_indices().find_map(|(at, c)| {
            used += json_len(c);
            (used > limit).then_some(at)
        });
        let text = match end {
            Some(end) => format!("{}…", &masked.text()[..end]),
            None => masked.text().into(),
        };
        Self { text: Text(text), masked: masked.count() > 0, cut: end.is_some() }
    }
}

/// How many bytes `c` takes inside a JSON string, at most.
pub(crate) fn json_len(c: char) -> usize {
    match c {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        ..'\u{20}' => r"\u0000".len(),
        _ => c.len_utf8(),
    }
}

impl Text {
    /// Text of hookgate's own.
    pub(crate) fn literal(text: &'static str) -> Self {
        Self(text.into())
    }

    /// The path of the project or of another root. It comes from this machine, not from the agent, and readers find a
    /// project's sessions by it, so it is kept whole.
    pub(crate) fn project(path: &Path) -> Self {
        Self(path.to_string_lossy().into_owned())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
