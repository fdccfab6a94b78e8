//! What one process leaves for the next about where secret files are. It never holds a value.
//!
//! A file is a list of fields, each ended by a zero byte, since a name may hold any other. A cache
//! that is missing, damaged or read-only costs time and nothing else.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use super::tree::{Listing, Tree};
use crate::Places;
use crate::policy::Policy;
use crate::state;

const LAST_FIELD: &[u8] = b"end";

/// Part of a project's directories, and the secret files that were last seen in all of them.
#[derive(Default)]
pub(super) struct FileIndex {
    pub(super) tree: Tree,
    pub(super) swept: Duration,
    /// How many directories there were then.
    pub(super) swept_directories: u32,
    pub(super) swept_files: Vec<OsString>,
}

pub(super) struct Cache {
    file: PathBuf,
    /// What the content depends on.
    heading: Vec<u8>,
}

impl Cache {
    pub(super) fn new(part: &str, policy: &Policy, places: &Places) -> Self {
        let project = places.project().as_os_str().as_bytes();
        let version = env!("CARGO_PKG_VERSION").as_bytes();
        Self {
            file: places.cache().join(format!("{}.{part}", state::digest(project))),
            heading: [version, policy.hash().as_bytes(), project].join(&b' '),
        }
    }

    pub(super) fn load(&self) -> FileIndex {
        fs::read(&self.file).ok().and_then(|bytes| self.decode(&bytes)).unwrap_or_default()
    }

    pub(super) fn save(&self, index: &FileIndex) {
        let saved = (self.file.parent().map_or(Ok(()), state::make_private))
            .and_then(|()| state::write_atomically(&self.file, &self.encode(index)));
        if let Err(error) = saved {
            tracing::debug!(%error, "the list of secret files was not saved");
        }
    }

    fn encode(&self, index: &FileIndex) -> Vec<u8> {
        fn field(bytes: &mut Vec<u8>, field: &[u8]) {
            bytes.extend(field.iter().chain([&0]));
        }
        fn list(bytes: &mut Vec<u8>, names: &[OsString]) {
            names.iter().for_each(|name| field(bytes, name.as_bytes()));
            field(bytes, b"");
        }
        let mut bytes = Vec::new();
        field(&mut bytes, &self.heading);
        field(&mut bytes, index.swept.as_millis().to_string().as_bytes());
        field(&mut bytes, index.swept_directories.to_string().as_bytes());
        list(&mut bytes, &index.swept_files);
        for (directory, listing) in &index.tree.0 {
            let fingerprint = listing
                .fingerprint
                .map(|fingerprint| format!("{fingerprint:x}"))
                .unwrap_or_default();
            field(&mut bytes, fingerprint.as_bytes());
            field(&mut bytes, directory.as_bytes());
            field(&mut bytes, if listing.is_cut { b"cut" } else { b"" });
            list(&mut bytes, &listing.directories);
            list(&mut bytes, &listing.secret_files);
        }
        field(&mut bytes, LAST_FIELD);
        bytes
    }

    fn decode(&self, bytes: &[u8]) -> Option<FileIndex> {
        fn list<'a>(fields: &mut impl Iterator<Item = &'a [u8]>) -> Vec<OsString> {
            fields.take_while(|it| !it.is_empty()).map(|it| OsStr::from_bytes(it).into()).collect()
        }
        let mut fields = bytes.split(|&byte| byte == 0);
        fields.next().filter(|heading| *heading == self.heading)?;
        let swept = Duration::from_millis(str::from_utf8(fields.next()?).ok()?.parse().ok()?);
        let swept_directories = str::from_utf8(fields.next()?).ok()?.parse().ok()?;
        let swept_files = list(&mut fields);
        let mut index = FileIndex { swept, swept_directories, swept_files, tree: Tree::default() };
        loop {
            let fingerprint = match fields.next()? {
                LAST_FIELD => return Some(index),
                fingerprint => u128::from_str_radix(str::from_utf8(fingerprint).ok()?, 16).ok(),
            };
            let directory = OsStr::from_bytes(fields.next()?).into();
            let is_cut = !fields.next()?.is_empty();
            let (directories, secret_files) = (list(&mut fields), list(&mut fields));
            index
                .tree
                .0
                .push((directory, Listing { fingerprint, directories, secret_files, is_cut }));
        }
    }
}
