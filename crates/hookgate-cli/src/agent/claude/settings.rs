//! Claude Code's settings files, read and written as their owners saved them.

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hookgate::Places;
use serde_json::Value;

use super::document::{Fields, Node};

/// The largest settings file that is read.
const MAX_SETTINGS_MIB: u64 = 16;

/// The longest chain of links to a settings file.
const MAX_LINKS: usize = 40;

/// Whose settings. Where two files set one thing, the later in this order wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    User,
    Project,
    Local,
}

impl Scope {
    pub(crate) const BY_RANK: [Self; 3] = [Self::Local, Self::Project, Self::User];

    pub(crate) fn file(self, places: &Places) -> PathBuf {
        match self {
            Self::User => places.claude_config().join("settings.json"),
            Self::Project => places.project().join(".claude/settings.json"),
            Self::Local => places.project().join(".claude/settings.local.json"),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) path: PathBuf,
    pub(crate) fields: Fields,
    /// The file's text and value when it was read.
    text: String,
    saved: Value,
}

impl Settings {
    /// A file that is missing or blank has no settings.
    pub(crate) fn read(path: &Path) -> anyhow::Result<Self> {
        Self::parse(path).with_context(|| format!("cannot read the settings `{}`", path.display()))
    }

    fn parse(path: &Path) -> anyhow::Result<Self> {
        let text = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            metadata => {
                let metadata = metadata?;
                ensure!(metadata.is_file(), "it is not a file");
                let small = metadata.len() <= MAX_SETTINGS_MIB << 20;
                ensure!(small, "it is larger than {MAX_SETTINGS_MIB} MiB");
                fs::read_to_string(path)?
            }
        };
        let json = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let json = if json.trim().is_empty() { "{}" } else { &json };
        let saved: Value = serde_json::from_str(json).context("it is not valid JSON")?;
        let mut root = Node::Text(serde_json::from_str(json)?);
        let fields = std::mem::take(root.fields().context("it is not a JSON object")?);
        Ok(Self { path: path.into(), fields, text, saved })
    }

    /// The settings as they stand, with any edits.
    pub(crate) fn value(&self) -> Value {
        Node::Object(self.fields.clone()).value()
    }

    /// A variable that the file on disk sets.
    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        self.saved["env"][name].as_str().map(Into::into)
    }

    pub(crate) fn is_changed(&self) -> bool {
        self.value() != self.saved
    }

    /// Writes the file with its own indentation, line endings and byte-order mark. A file with
    /// nothing left in it is removed, unless it is a link.
    pub(crate) fn save(&self) -> anyhow::Result<()> {
        if self.fields.is_empty() && !self.path.is_symlink() {
            let failed = || format!("cannot remove `{}`", self.path.display());
            fs::remove_file(&self.path).with_context(failed)?;
            // This succeeds only if the directory is empty.
            let _ = self.path.parent().map(fs::remove_dir);
            return Ok(());
        }
        let margins = self.text.lines().filter_map(|line| line.split_once('"')).map(|it| it.0);
        let mut indents = margins.filter(|margin| !margin.is_empty() && margin.trim().is_empty());
        let mut text = Node::Object(self.fields.clone()).render(indents.next().unwrap_or("  "), 0);
        if self.text.ends_with('\n') || self.text.is_empty() {
            text.push('\n');
        }
        if self.text.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        if self.text.starts_with('\u{feff}') {
            text.insert(0, '\u{feff}');
        }
        replace(&self.path, &text)
    }
}

/// Writes all of `text` or none, through any links, keeping the file's mode and owner.
pub(crate) fn replace(path: &Path, text: &str) -> anyhow::Result<()> {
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
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write `{}`", path.display()))
}
