//! The one reader of Claude Code's settings files.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hookgate_sdk::Object;

use super::Places;

/// The largest file that is read. `.claude.json` grows with every project.
const MAX_BYTES: u64 = 64 << 20;

/// Where an organisation keeps the settings that it manages.
const MANAGED_DIRECTORY: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

/// Where a project's committed settings lie in it.
pub const PROJECT_FILE: &str = ".claude/settings.json";
/// Where its personal settings lie.
pub const LOCAL_FILE: &str = ".claude/settings.local.json";

/// Whose settings. Where two files set one thing, the later in this order wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SettingsScope {
    /// The user's, for all projects.
    User,
    /// Committed. Claude Code reads it only in the directory that it starts in.
    Project,
    /// Personal. Claude Code also reads it from subdirectories and worktrees.
    Local,
    /// The organisation's.
    Managed,
}

impl SettingsScope {
    /// All scopes, with the one that wins first.
    pub const BY_RANK: [Self; 4] = [Self::Managed, Self::Local, Self::Project, Self::User];

    /// The file in which hookgate registers itself for this scope.
    pub fn file(self, places: &Places) -> PathBuf {
        match self {
            Self::User => places.claude_config.join("settings.json"),
            Self::Project => places.project.join(PROJECT_FILE),
            Self::Local => places.repository.join(LOCAL_FILE),
            Self::Managed => Path::new(MANAGED_DIRECTORY).join("managed-settings.json"),
        }
    }

    /// The files of this scope that a session loads, with the one that wins last. Some may not exist.
    pub fn loaded_files(self, places: &Places) -> Vec<PathBuf> {
        let mut files = match self {
            Self::User | Self::Managed => vec![self.file(places)],
            Self::Project => vec![places.start.join(PROJECT_FILE)],
            Self::Local => {
                let roots = [&places.repository, &places.project, &places.start];
                roots.map(|root| root.join(LOCAL_FILE)).into()
            }
        };
        if self == Self::Managed {
            files.extend(managed_drop_ins());
        }
        files.dedup();
        files
    }
}

/// One settings file that Claude Code loads.
#[derive(Debug)]
pub(crate) struct SettingsFile {
    pub(crate) scope: SettingsScope,
    pub(crate) path: PathBuf,
    pub(crate) fields: Object,
}

/// Keeps the settings for the length of one event, so that each file is read once.
#[derive(Clone, Debug, Default)]
pub(super) struct SettingsCache(Arc<Mutex<Option<Arc<[SettingsFile]>>>>);

/// What is cached makes no difference between two places.
impl PartialEq for SettingsCache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for SettingsCache {}

impl Places {
    /// The settings that a session here loads, with the one that wins last.
    pub(crate) fn claude_settings(&self) -> Arc<[SettingsFile]> {
        let Some(SettingsCache(cache)) = &self.settings_cache else {
            return self.read_claude_settings();
        };
        let mut cache = cache.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(cache.get_or_insert_with(|| self.read_claude_settings()))
    }

    /// These places, but they and their clones read the settings only once, until they are told to
    /// [forget](Self::forget_settings) them.
    pub(crate) fn caching_settings(&self) -> Self {
        Self { settings_cache: Some(SettingsCache::default()), ..self.clone() }
    }

    pub(crate) fn forget_settings(&self) {
        if let Some(SettingsCache(cache)) = &self.settings_cache {
            *cache.lock().unwrap_or_else(PoisonError::into_inner) = None;
        }
    }

    fn read_claude_settings(&self) -> Arc<[SettingsFile]> {
        let mut files = Vec::new();
        for scope in SettingsScope::BY_RANK.into_iter().rev() {
            for path in scope.loaded_files(self) {
                if let Some(fields) = read_json(&path) {
                    files.push(SettingsFile { scope, path, fields });
                }
            }
        }
        files.into()
    }
}

/// The files that add to the organisation's settings, in the order of their names.
fn managed_drop_ins() -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(Path::new(MANAGED_DIRECTORY).join("managed-settings.d")) else {
        return Vec::new();
    };
    let is_loaded = |name: &[u8]| name.ends_with(b".json") && !name.starts_with(b".");
    let entries = entries.flatten().filter(|entry| is_loaded(entry.file_name().as_encoded_bytes()));
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.sort();
    files
}

/// `None` for a file that is missing or broken. Claude Code skips such a file too.
pub(super) fn read_json(file: &Path) -> Option<Object> {
    let metadata = fs::metadata(file).ok()?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return None;
    }
    Object::from_bytes(fs::read(file).ok()?).ok()
}
