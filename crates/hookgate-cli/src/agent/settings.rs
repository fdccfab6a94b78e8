//! Agents' settings files, read and written as their owners saved them.

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::Value;

use super::json_text::JsonText;

/// The largest settings file that is read.
const MAX_SETTINGS_MIB: u64 = 16;

/// The longest chain of links to a settings file.
const MAX_LINKS: usize = 40;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// How a file with no settings in it says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Emptiness {
    Missing,
    Blank,
    Braces,
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) path: PathBuf,
    pub(super) json: JsonText,
    /// What the file is to be if no settings are left in it. At first, what it was.
    pub(super) emptiness: Emptiness,
    /// The file's text when it was read.
    saved: Option<String>,
}

impl Settings {
    /// A file that is missing or blank has no settings.
    pub(crate) fn read(path: &Path) -> anyhow::Result<Self> {
        Self::parse(path, |text| Ok(JsonText::new(text)?)).with_context(|| unreadable(path))
    }

    /// The same for an agent that allows comments.
    pub(crate) fn read_with_comments(path: &Path) -> anyhow::Result<Self> {
        Self::parse(path, JsonText::with_comments).with_context(|| unreadable(path))
    }

    fn parse(path: &Path, parse: fn(String) -> anyhow::Result<JsonText>) -> anyhow::Result<Self> {
        let saved = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            metadata => {
                let metadata = metadata?;
                ensure!(metadata.is_file(), "it is not a file");
                let small = metadata.len() <= MAX_SETTINGS_MIB << 20;
                ensure!(small, "it is larger than {MAX_SETTINGS_MIB} MiB");
                Some(fs::read_to_string(path)?)
            }
        };
        let text = saved.as_deref().map(|text| text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text));
        let (json, emptiness) = match text {
            None => ("{}\n".into(), Emptiness::Missing),
            Some(text) if text.trim().is_empty() => (format!("{{}}{text}"), Emptiness::Blank),
            Some(text) => (text.into(), Emptiness::Braces),
        };
        let json = parse(json).context("it is not valid JSON")?;
        ensure!(json.value().is_object(), "it is not a JSON object");
        Ok(Self { path: path.into(), json, emptiness, saved })
    }

    /// The settings as they stand, with any edits.
    pub(crate) fn value(&self) -> Value {
        self.json.value()
    }

    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        self.value()["env"][name].as_str().map(Into::into)
    }

    fn is_changed(&self) -> bool {
        self.text() != self.saved
    }

    /// Saves the file if it has been edited, and says what has become of it.
    pub(crate) fn save(&self) -> anyhow::Result<&'static str> {
        if !self.is_changed() {
            return Ok("unchanged");
        }
        let existed = self.path.exists();
        self.write()?;
        Ok(match (existed, self.path.exists()) {
            (false, _) => "created",
            (true, true) => "updated",
            (true, false) => "removed",
        })
    }

    /// Writes the file, or removes it if it is to be missing.
    fn write(&self) -> anyhow::Result<()> {
        match self.text() {
            Some(text) => replace(&self.path, text),
            None if self.path.is_symlink() => replace(&self.path, self.json.as_str()),
            None => remove(&self.path),
        }
    }

    fn text(&self) -> Option<String> {
        let is_empty = self.json.is_empty(&[]).unwrap_or(false);
        let json = match self.emptiness {
            Emptiness::Missing if is_empty => return None,
            Emptiness::Blank if is_empty => &self.json.as_str().replace(['{', '}'], ""),
            _ => self.json.as_str(),
        };
        let has_mark = self.saved.as_ref().is_some_and(|text| text.starts_with(BYTE_ORDER_MARK));
        Some([if has_mark { BYTE_ORDER_MARK } else { "" }, json].concat())
    }
}

fn unreadable(path: &Path) -> String {
    format!("cannot read the settings `{}`", path.display())
}

/// Removes a file, and its directory if nothing else is in that.
pub(crate) fn remove(path: &Path) -> anyhow::Result<()> {
    fs::remove_file(path).with_context(|| format!("cannot remove `{}`", path.display()))?;
    let _ = path.parent().map(fs::remove_dir);
    Ok(())
}

/// Writes all of `text` or none, through any links, keeping the file's mode and owner.
pub(crate) fn replace(path: &Path, text: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let write = || -> anyhow::Result<()> {
        let follow = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
        let links = std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS);
        let target = links.last().unwrap_or_default();
        let directory = target.parent().context("it has no directory")?;
        fs::create_dir_all(directory)?;
        let old = fs::metadata(&target).ok();
        let first_mode = Permissions::from_mode(if old.is_some() { 0o600 } else { 0o666 });
        let mut draft = tempfile::Builder::new().permissions(first_mode).tempfile_in(directory)?;
        if let Some(old) = old {
            // Only root may give a file away, and only root needs to.
            let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(text.as_ref())?;
        draft.as_file().sync_all()?;
        draft.persist(target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write `{}`", path.display()))
}
