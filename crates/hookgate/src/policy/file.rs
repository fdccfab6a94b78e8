//! Finds and reads the text of one policy file.

use std::borrow::Cow;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::PolicyError;

const MAX_BYTES: u64 = 1 << 20;

/// Who vouches for a file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    User,
    /// It came with a repository, so its `allow` rules do not count.
    Project,
}

pub(super) struct PolicyFile {
    pub(super) path: Option<PathBuf>,
    /// The text, with plain line feeds and no byte-order mark.
    pub(super) text: Cow<'static, str>,
    pub(super) origin: Origin,
}

impl PolicyFile {
    pub(super) fn starter() -> Self {
        Self { path: None, text: super::STARTER.into(), origin: Origin::User }
    }

    pub(super) fn read(path: &Path, origin: Origin) -> Result<Self, PolicyError> {
        let unreadable = |cause| PolicyError::Unreadable { path: path.into(), cause };
        let text = read_text(path).map_err(unreadable)?;
        let path = std::path::absolute(path).map_err(unreadable)?;
        Ok(Self { path: Some(path), text: text.into(), origin })
    }

    /// A link that leads nowhere is present: somebody meant there to be a policy.
    pub(super) fn read_if_present(
        path: &Path,
        origin: Origin,
    ) -> Result<Option<Self>, PolicyError> {
        match fs::symlink_metadata(path).map_err(|error| error.kind()) {
            Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            _ => Self::read(path, origin).map(Some),
        }
    }

    pub(super) fn name(&self) -> String {
        self.path.as_ref().map_or("starter policy".into(), |path| path.display().to_string())
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    let bytes = fs::read(path)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(io::Error::other("it is not valid text; save it as UTF-8"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
