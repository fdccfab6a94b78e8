//! What an outgoing version of a file holds.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Outgoing;
use crate::gap;
use crate::repository::{GitError, Repository};

/// Content that exists already, and the text that the call adds to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Content {
    pub(super) base: Base,
    /// Marked text, which may have gaps.
    pub(super) added: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Base {
    #[default]
    Empty,
    /// What the file at this path holds now.
    File(PathBuf),
    /// The object with this id.
    Object(String),
    /// What some program will write.
    Unknown,
}

impl Content {
    pub(super) fn of(base: Base) -> Self {
        Self { base, added: String::new() }
    }

    /// Whether it starts with what `file` holds now.
    pub(crate) fn extends(&self, file: &Path) -> bool {
        matches!(&self.base, Base::File(base) if base == file)
    }

    /// All of it as text, unless it is in git, or unknown, or too long.
    pub(crate) fn small_text(&self) -> Option<String> {
        let base = match &self.base {
            Base::Empty => String::new(),
            Base::File(path) => crate::files::small_text(path)?,
            Base::Object(_) | Base::Unknown => return None,
        };
        if self.added.contains(gap::is_open) { None } else { Some(base + &gap::plain(&self.added)) }
    }
}

impl Outgoing {
    /// Whether some of the content is only known once the call runs.
    pub fn is_partly_unknown(&self) -> bool {
        self.content.base == Base::Unknown || gap::has_gap(&self.content.added)
    }

    /// Calls `visit` with each of `versions` and what is known of its content. Of content that exists
    /// already, only the first `max_bytes` are read.
    pub fn read_each<'o>(
        versions: &[&'o Self],
        max_bytes: u64,
        mut visit: impl FnMut(&'o Self, &[u8]) -> io::Result<()>,
    ) -> Result<(), GitError> {
        let mut in_git = BTreeMap::<&Repository, Vec<(&Self, &str)>>::new();
        for version in versions {
            let mut bytes = match (&version.content.base, &version.repository) {
                (Base::Object(id), Some(repository)) => {
                    in_git.entry(repository).or_default().push((version, id));
                    continue;
                }
                (Base::File(path), _) => read_file(path, max_bytes)?,
                _ => Vec::new(),
            };
            bytes.extend(gap::plain(&version.content.added).as_bytes());
            visit(version, &bytes)?;
        }
        for (repository, versions) in in_git {
            let ids: Vec<&str> = versions.iter().map(|(_, id)| *id).collect();
            repository.read_objects(&ids, |position, _, content| {
                let mut bytes = Vec::new();
                content.take(max_bytes).read_to_end(&mut bytes)?;
                visit(versions[position].0, &bytes)
            })?;
        }
        Ok(())
    }
}

fn read_file(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // Git takes only regular files, and opening a named pipe would wait for its writer.
    if path.is_file() {
        File::open(path)?.take(max_bytes).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
