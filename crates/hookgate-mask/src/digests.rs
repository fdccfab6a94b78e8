//! Values that are known only by their digests, since their files are gone.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::grade::random::is_random;
use crate::known::{Label, spellings};
use crate::prefilter::Prefilter;
use crate::value::Reach;
use crate::{Grade, Value, runs};

/// A shorter value is not remembered, since it could be guessed from its digest.
const MIN_LENGTH: usize = 6;

/// The longest value that is remembered, which bounds what a stream holds back for it.
const MAX_LENGTH: usize = 16 * 1024;

/// How long a piece of a generated value must be, so that it cannot be guessed from its digest.
const PIECE: usize = 12;
const HEX_PIECE: usize = 18;

/// The shortest value whose encodings are remembered.
const MIN_ENCODED: usize = 8;

/// Enough of a value to recognise it whole, and too little to get it back.
///
/// Digests are stored, so neither their fields nor the way they are computed may change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Digest {
    hash: u128,
    length: usize,
    /// See [`Prefilter::code`].
    pub(crate) beginning: u16,
    /// Without one, a stream need hold back only to the end of a word.
    has_space: bool,
    pub(crate) label: Label,
}

impl Digest {
    /// The digests of `value`: of its spellings and encodings, and of the pieces of a generated one.
    ///
    /// For a value that is no secret, these are all that may have been stored while it counted as
    /// one, so that they can be dropped.
    pub fn of_each_form(salt: u64, origin: &str, value: &Value) -> Vec<Self> {
        if value.text.len() < MIN_LENGTH {
            return Vec::new();
        }
        let digest = |form: Vec<u8>| {
            let reach = if form == value.text.as_bytes() { value.reach() } else { Reach::Anywhere };
            Self::new(salt, Label::new(origin, &value.name, &value.text, reach), &form)
        };
        let mut all = forms(&value.text, value.grade());
        if value.grade() < Grade::Secret {
            let items = value.text.split([',', ':', ';', '|', ' ', '/', '?', '&']);
            let items = items.filter(|item| (MIN_ENCODED..value.text.len()).contains(&item.len()));
            all.extend(items.flat_map(|item| forms(item, value.grade())));
        }
        all.into_iter().filter_map(digest).collect()
    }

    /// The same for all digests of one text under one salt.
    pub fn hash(&self) -> u128 {
        self.hash
    }

    /// The name of its value.
    pub fn name(&self) -> &str {
        &self.label.name
    }

    /// Where its value came from.
    pub fn origin(&self) -> &str {
        &self.label.origin
    }

    fn new(salt: u64, label: Label, value: &[u8]) -> Option<Self> {
        let has_space = value.iter().any(u8::is_ascii_whitespace);
        let beginning = beginning(value).filter(|_| value.len() <= MAX_LENGTH)?;
        Some(Self { hash: hash(salt, value), length: value.len(), beginning, has_space, label })
    }
}

/// The forms in which a value is remembered. Digests of pieces that overlapped would give each
/// other away, a character at a time, so the pieces follow one another.
fn forms(value: &str, grade: Grade) -> BTreeSet<Vec<u8>> {
    let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let pieces = value.as_bytes().chunks_exact(if is_hex { HEX_PIECE } else { PIECE });
    let generated =
        pieces.filter(|piece| grade < Grade::Secret || is_random(&String::from_utf8_lossy(piece)));
    let whole = Some(value.as_bytes()).filter(|value| value.len() >= MIN_ENCODED);
    let parts = generated.chain(whole).flat_map(|part| runs::encoded(part).chain([part.into()]));
    parts.chain(spellings(value)).collect()
}

#[derive(Clone, Default)]
pub(crate) struct Digests {
    salt: u64,
    /// By beginning and length, so that a text is hashed once for all that share them.
    groups: BTreeMap<(u16, usize), Vec<Digest>>,
}

impl Digests {
    pub(crate) fn new(salt: u64) -> Self {
        Self { salt, groups: BTreeMap::new() }
    }

    pub(crate) fn insert(&mut self, digest: &Digest) {
        self.groups.entry((digest.beginning, digest.length)).or_default().push(digest.clone());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// The lengths and labels of the values with which `text` begins, the longest first.
    pub(crate) fn beginning<'a>(&'a self, text: &[u8]) -> impl Iterator<Item = (usize, &'a Label)> {
        let groups = beginning(text).map(|code| self.groups.range((code, 0)..=(code, text.len())));
        groups.into_iter().flatten().rev().filter_map(move |(&(_, length), group)| {
            let hash = hash(self.salt, &text[..length]);
            Some((length, &group.iter().find(|digest| digest.hash == hash)?.label))
        })
    }

    /// Whether `text` could be a value cut short.
    pub(crate) fn may_continue(&self, text: &[u8]) -> bool {
        if self.is_empty() {
            return false;
        }
        let fits = |has_space: bool| {
            !text.iter().any(|&byte| byte == b'\n' || (!has_space && byte.is_ascii_whitespace()))
        };
        let Some(code) = beginning(text) else { return fits(true) };
        let longer = self.groups.range((code, text.len() + 1)..=(code, usize::MAX));
        longer.flat_map(|(_, group)| group).any(|digest| fits(digest.has_space))
    }
}

fn beginning(text: &[u8]) -> Option<u16> {
    Prefilter::<1024>::code(text)
}

fn hash(salt: u64, value: &[u8]) -> u128 {
    let hash = Sha256::new().chain_update(salt.to_le_bytes()).chain_update(value).finalize();
    hash.first_chunk().copied().map_or(0, u128::from_le_bytes)
}
