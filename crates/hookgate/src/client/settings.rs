//! The one `--settings` that Claude Code reads, made from all that the builder was given.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use tempfile::NamedTempFile;

use super::launch::{SIMPLE, check_simple};
use crate::Object;

#[derive(Clone)]
pub(super) enum Source {
    Inline(Object),
    File(PathBuf),
}

pub(super) enum Settings {
    Inline(Object),
    /// What came from a file may hold secrets, so it stays off the command line.
    File(NamedTempFile),
}

impl Settings {
    /// A later source wins, key by key, and in `env` variable by variable.
    pub(super) fn merge(sources: &[Source], cwd: &Path) -> Result<Self, String> {
        let objects = sources.iter().map(|source| match source {
            Source::Inline(settings) => Ok(settings.clone()),
            Source::File(path) => fs::read(cwd.join(path))
                .and_then(|bytes| Object::from_bytes(bytes).map_err(io::Error::other))
                .map_err(|error| format!("cannot read the settings `{}`: {error}", path.display())),
        });
        let objects = objects.collect::<Result<Vec<_>, _>>()?;
        let env = overlay(objects.iter().filter_map(|settings| settings.object("env")));
        check_simple(env.text(SIMPLE).or(env.raw(SIMPLE)).unwrap_or_default())?;
        // The user's own files can set it too, and these settings outrank them.
        let merged = overlay(objects.iter()).with_raw("env", env.with(SIMPLE, "0").as_json());
        if sources.iter().all(|source| matches!(source, Source::Inline(_))) {
            return Ok(Self::Inline(merged));
        }
        NamedTempFile::with_suffix(".json")
            .and_then(|mut file| file.write_all(merged.as_json().as_bytes()).map(|()| file))
            .map(Self::File)
            .map_err(|error| format!("cannot write the settings to a temporary file: {error}"))
    }

    pub(super) fn argument(&self) -> OsString {
        let mut argument = OsString::from("--settings=");
        match self {
            Self::Inline(settings) => argument.push(settings.as_json()),
            Self::File(file) => argument.push(file.path()),
        }
        argument
    }
}

/// Of a repeated key the last counts, for us and for Claude Code.
fn overlay<'a>(objects: impl Iterator<Item = &'a Object>) -> Object {
    Object::from_raw(objects.flat_map(|it| it.keys().filter_map(|key| Some((key, it.raw(key)?)))))
}

/// The values may be secrets.
impl fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Settings")
    }
}
