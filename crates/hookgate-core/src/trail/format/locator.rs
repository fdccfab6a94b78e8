//! Which session has which call, so that one call is found without reading every session.
//!
//! It lies in the cache and is only a hint: what it lacks is searched for the slow way. Each line
//! has a call's id, a tab and the name of a session's file.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::file;
use super::head::Head;
use crate::{Places, store};

/// How much of an id chooses its bucket. A start of an id that is shorter cannot be looked up.
const KEY_BYTES: usize = 6;

#[derive(Clone, Debug)]
pub(crate) struct Locator(PathBuf);

impl Locator {
    pub(crate) fn of(places: &Places) -> Self {
        Self(places.cache().join("calls"))
    }

    pub(crate) fn note(&self, id: &str, session: &Path) -> io::Result<()> {
        let name = session.file_name().unwrap_or_default().display();
        // A short append needs no lock.
        file::open_to_append(&self.bucket(id))?.write_all(format!("{id}\t{name}\n").as_bytes())
    }

    /// The names of the files with a call that `wanted` may mean. Empty if that is not known.
    pub(crate) fn find(&self, wanted: &str) -> BTreeSet<String> {
        let text =
            file::open(&self.bucket(wanted)).and_then(io::read_to_string).unwrap_or_default();
        let has_key = own_part(wanted).len() >= KEY_BYTES;
        let meant = |id: &str| id == wanted || (has_key && abbreviates(wanted, id));
        let lines = text.lines().filter_map(|line| line.rsplit_once('\t'));
        lines.filter(|(id, _)| meant(id)).map(|(_, name)| name.into()).collect()
    }

    /// Drops the calls of the files with these names.
    pub(crate) fn forget(&self, names: &HashSet<&OsStr>) -> io::Result<()> {
        let stays = |line: &&str| {
            line.trim_end()
                .rsplit_once('\t')
                .is_some_and(|(_, name)| !names.contains(OsStr::new(name)))
        };
        for bucket in self.0.read_dir()? {
            let path = bucket?.path();
            let kept: String =
                fs::read_to_string(&path)?.split_inclusive('\n').filter(stays).collect();
            store::write_atomically(&path, kept.as_bytes())?;
        }
        Ok(())
    }

    fn bucket(&self, id: &str) -> PathBuf {
        let own = own_part(id).as_bytes();
        self.0.join(format!("{:.2}", Head::of(own.get(..KEY_BYTES).unwrap_or(own))))
    }
}

/// Whether `id`, or its part after a prefix such as `toolu_`, begins with `wanted`.
pub(crate) fn abbreviates(wanted: &str, id: &str) -> bool {
    id.starts_with(wanted) || own_part(id).starts_with(wanted)
}

fn own_part(id: &str) -> &str {
    id.rsplit('_').next().unwrap_or(id)
}
