//! The one `--settings` that Claude Code reads, made from all that the host was given.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::{fmt, fs};

use serde_json::Value;
use tempfile::NamedTempFile;

use super::checks::{OptionError, SIMPLE, check_simple};
use super::prefix;
use crate::Object;
use crate::protocol::overlay;

/// The tools whose permission rules name a path.
const PATH_RULES: [&str; 3] = ["Read(", "Edit(", "Write("];

const PINNED: [&str; 4] = [prefix::VARIABLE, prefix::REPLACED, prefix::POLICY, SIMPLE];

#[derive(Clone)]
pub enum Source {
    Inline(Object),
    File(PathBuf),
    /// JSON or a path, as `--settings` takes either.
    Argument(OsString),
}

#[derive(Clone, Default)]
pub struct Settings {
    pub merged: Object,
    /// What came from a file may hold secrets, so it stays off the command line.
    is_private: bool,
}

impl Settings {
    pub fn read(sources: &[Source], cwd: &Path) -> Result<Self, OptionError> {
        let mut settings = Self::default();
        settings.add(&Object::default())?;
        for source in sources {
            let path = match source {
                Source::Inline(inline) => {
                    settings.add(inline)?;
                    continue;
                }
                Source::File(path) => path.as_path(),
                Source::Argument(text) => Path::new(text),
            };
            let json = path.to_str().filter(|text| text.trim_start().starts_with('{'));
            settings.is_private |= json.is_none();
            let read = match json {
                Some(json) => json.parse().map_err(io::Error::other),
                None => read_file(&cwd.join(path)),
            };
            let shown = if json.is_some() { Path::new("{…}") } else { path };
            settings
                .add(&read.map_err(|error| OptionError::Settings(shown.into(), error.into()))?)?;
        }
        Ok(settings)
    }

    /// Lays `later` over these, key by key, and in `env` variable by variable.
    pub fn add(&mut self, later: &Object) -> Result<(), OptionError> {
        let env = overlay([self.merged.object("env"), later.object("env")].into_iter().flatten());
        check_simple(env.text(SIMPLE).or(env.raw(SIMPLE)).unwrap_or_default())?;
        // The user's own files can set it too, and these settings outrank them.
        let env = env.with(SIMPLE, "0");
        self.merged = overlay([&self.merged, later]).with_raw("env", env.as_json());
        Ok(())
    }

    /// The variables that the guard sets. Claude Code drops all of its `--settings` for one value
    /// of a wrong type, so the process gets these too.
    pub fn pinned(&self) -> impl Iterator<Item = (&'static str, &str)> {
        PINNED.into_iter().filter_map(|name| Some((name, self.merged.object("env")?.text(name)?)))
    }

    /// The argument, and the file that must be kept while Claude Code runs.
    pub fn argument(&self) -> io::Result<(OsString, Option<NamedTempFile>)> {
        let mut argument = OsString::from("--settings=");
        if !self.is_private {
            argument.push(self.merged.as_json());
            return Ok((argument, None));
        }
        let mut file = NamedTempFile::with_suffix(".json")?;
        file.write_all(self.merged.as_json().as_bytes())?;
        argument.push(file.path());
        Ok((argument, Some(file)))
    }
}

/// The variables that `settings` set.
pub fn vars_in(settings: &Object) -> impl Iterator<Item = (OsString, OsString)> {
    settings.object("env").into_iter().flat_map(|env| {
        env.keys().filter_map(|name| Some((name.into(), env.text(name).or(env.raw(name))?.into())))
    })
}

/// The settings in `file`. Paths that start at its folder are made absolute, since the merged
/// settings lie elsewhere.
fn read_file(file: &Path) -> io::Result<Object> {
    let text = encoding_rs::UTF_8.decode(&fs::read(file)?).0.into_owned();
    let text = if text.trim().is_empty() { "{}" } else { &text };
    let settings: Object = text.parse().map_err(io::Error::other)?;
    let mut settings: Value = settings.deserialize().map_err(io::Error::other)?;
    let file = path::absolute(file)?;
    let folder = file.parent().unwrap_or(&file);
    for rule in listed(&mut settings, "/permissions") {
        let tool = PATH_RULES.iter().find(|tool| rule.starts_with(**tool));
        let path = tool.and_then(|tool| Some((tool, rule[tool.len()..].strip_prefix('/')?)));
        if let Some((tool, path)) = path.filter(|(_, path)| !path.starts_with('/')) {
            *rule = format!("{tool}/{}", folder.join(path).display());
        }
    }
    for path in listed(&mut settings, "/sandbox/filesystem").filter(|path| !path.starts_with('~')) {
        *path = folder.join(&path).to_string_lossy().into_owned();
    }
    Object::new(&settings).map_err(io::Error::other)
}

/// The strings in the lists of the table at `pointer`.
fn listed<'a>(
    settings: &'a mut Value,
    pointer: &str,
) -> impl Iterator<Item = &'a mut String> + use<'a> {
    let table = settings.pointer_mut(pointer).and_then(Value::as_object_mut);
    let items =
        table.into_iter().flat_map(|table| table.values_mut()).filter_map(Value::as_array_mut);
    items
        .flatten()
        .filter_map(|item| if let Value::String(text) = item { Some(text) } else { None })
}

/// The values may be secrets.
impl fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Settings")
    }
}
