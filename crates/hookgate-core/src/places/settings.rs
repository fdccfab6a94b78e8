//! The directories that Claude Code's settings give to a session.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookgate_effects::repository::Repository;
use serde::{Deserialize, Serialize};

use super::claude_settings::{SettingsFile, read_json};
use super::{LOCAL_FILE, Places, SettingsScope};

const ADDED: &str = "additionalDirectories";
const MEMORY: &str = "autoMemoryDirectory";

/// The directories beyond the repository that the user has given to the agent. Unlike worktrees,
/// they are the user's word, so a session pins them with the policy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Granted {
    pub(super) added: BTreeSet<String>,
    memory: BTreeSet<String>,
}

impl Granted {
    pub(crate) fn read(places: &Places) -> Self {
        let mut granted = Self::default();
        granted.added.extend(places.added.iter().filter_map(|path| grantable(path, places)));
        for file in places.claude_settings().iter() {
            let settings = &file.fields;
            let names_directories = settings.raw(MEMORY).is_some()
                || settings.object("permissions").is_some_and(|table| table.raw(ADDED).is_some());
            if !names_directories || !is_vouched_for(file, places) {
                continue;
            }
            let real =
                |path: &str| grantable(&places.resolve(&places.start, path.as_ref()), places);
            let added = settings.object("permissions").and_then(|table| table.get(ADDED));
            let added: Vec<String> = added.unwrap_or_default();
            granted.added.extend(added.iter().filter_map(|path| real(path)));
            granted.memory.extend(settings.text(MEMORY).and_then(real));
        }
        granted
    }

    /// Adds the real path `directory`, unless that holds the home.
    pub(crate) fn add(&mut self, directory: &Path, places: &Places) {
        self.added.extend(grantable(directory, places));
    }

    /// These, with the directories added and removed that were between `before` and `after`.
    pub(crate) fn with_edits(&self, before: &Self, after: &Self) -> Self {
        let edit = |list: fn(&Self) -> &BTreeSet<String>| {
            &(list(self) - &(list(before) - list(after))) | &(list(after) - list(before))
        };
        Self { added: edit(|granted| &granted.added), memory: edit(|granted| &granted.memory) }
    }

    /// Where the agent keeps its plans and notes.
    pub(crate) fn memory(&self, places: &Places) -> Vec<PathBuf> {
        let usual = ["agent-memory", "plans"].map(|name| places.claude_config.join(name));
        usual.into_iter().chain(self.memory.iter().map(Into::into)).collect()
    }
}

/// A directory that holds the home would leave nothing outside the workspace to protect.
fn grantable(directory: &Path, places: &Places) -> Option<String> {
    (!places.holds_home(directory)).then(|| directory.to_string_lossy().into_owned())
}

/// Whether the user or the organisation stands behind `file`, and not just a cloned repository.
fn is_vouched_for(file: &SettingsFile, places: &Places) -> bool {
    match file.scope {
        SettingsScope::User | SettingsScope::Managed => true,
        SettingsScope::Project | SettingsScope::Local => {
            places.is_trusted() || claude_trusts(places) || is_personal(&file.path, places)
        }
    }
}

/// Whether `file` is the user's own, and did not come with the repository.
fn is_personal(file: &Path, places: &Places) -> bool {
    let is_untracked = |repository: Repository| matches!(repository.tracks(file), Ok(false));
    // A repository can also track a link to the directory.
    file.ends_with(LOCAL_FILE)
        && file.canonicalize().is_ok_and(|real| real == file)
        && Repository::holding(file, &places.home).is_none_or(is_untracked)
}

/// Whether the user has accepted Claude Code's own question about this folder, or one above it.
fn claude_trusts(places: &Places) -> bool {
    let files: [PathBuf; 2] =
        [&places.claude_config, &places.home].map(|at| at.join(".claude.json"));
    let state = files.iter().find_map(|file| read_json(file));
    let Some(projects) = state.as_ref().and_then(|state| state.object("projects")) else {
        return false;
    };
    places.start.ancestors().chain([places.repository.as_path()]).any(|folder| {
        let project = projects.object(&folder.to_string_lossy());
        project.and_then(|project| project.get("hasTrustDialogAccepted")) == Some(true)
    })
}
