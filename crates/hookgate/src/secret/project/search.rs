//! Which files values may come from: in the workspace, in the home directory and of Claude Code.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::SecretsError;
use super::index::{Care, FileIndex};
use super::source::Kind;
use crate::Places;
use crate::policy::Policy;

/// Files that the agent needs to read, and in which a value under a secret name is still a secret.
const CONFIGURATION: [&str; 5] = [
    ".mcp.json",
    "appsettings.Development.json",
    "config/database.yml",
    "gradle.properties",
    "~/.gradle/gradle.properties",
];

pub(super) struct Search {
    policy: Policy,
    places: Places,
    /// The session whose hooks may have set variables for its commands.
    pub(super) session_id: Option<String>,
    indexes: BTreeMap<PathBuf, FileIndex>,
}

impl Search {
    pub(super) fn new(policy: &Policy, places: &Places) -> Self {
        let session_id = places.var("CLAUDE_CODE_SESSION_ID").and_then(|id| id.into_string().ok());
        Self {
            policy: policy.clone(),
            places: places.clone(),
            session_id,
            indexes: BTreeMap::new(),
        }
    }

    pub(super) fn expect(&mut self, file: &Path) {
        if self.policy.is_secret(file) {
            self.indexes.values_mut().for_each(|index| index.expect(file));
        }
    }

    /// Some may not exist. The order is fixed, since a value's first file gives its name.
    pub(super) fn files(
        &mut self,
        care: Care,
    ) -> (BTreeMap<OsString, Kind>, Result<(), SecretsError>) {
        let outside = self.policy.secrets_outside();
        let crowded = outside.crowded.map(|directory| SecretsError::TooManyEntries { directory });
        let (mut secret_files, mut searched) = (outside.files, crowded.map_or(Ok(()), Err));
        let workspace = self.places.workspace();
        let is_inner =
            |root: &Path| workspace.roots().any(|outer| root != outer && root.starts_with(outer));
        for root in
            workspace.roots().filter(|root| *root == self.places.project() || !is_inner(root))
        {
            let load = || FileIndex::load(root, &self.policy, &self.places);
            let index = self.indexes.entry(root.into()).or_insert_with(load);
            searched = searched.and(index.refresh(&self.policy, care));
            secret_files.extend(index.files());
        }
        let secret_files = secret_files.into_iter().map(|file| (file, Kind::SecretFile));
        let variables = self.variable_files().map(|file| (file, Kind::Variables));
        let settings = settings_files(&self.places).map(|file| (file, Kind::Settings));
        // Paths compare step by step, which hundreds of them make costly. Their bytes do not.
        let files = variables.chain(settings).chain(secret_files);
        (files.map(|(file, kind)| (file.into(), kind)).collect(), searched)
    }

    /// `CLAUDE_ENV_FILE`, those that hooks get under that name, and [`CONFIGURATION`].
    fn variable_files(&self) -> impl Iterator<Item = PathBuf> {
        let of_session =
            |id| fs::read_dir(self.places.claude_config().join("session-env").join(id)).ok();
        let of_hooks =
            self.session_id.as_ref().and_then(of_session).into_iter().flatten().flatten();
        let named = self.places.var("CLAUDE_ENV_FILE").map(|file| self.places.start().join(file));
        let configuration = CONFIGURATION.map(|file| {
            file.strip_prefix("~/").map_or_else(
                || self.places.project().join(file),
                |file| self.places.home().join(file),
            )
        });
        of_hooks.map(|entry| entry.path()).chain(named).chain(configuration)
    }
}

/// Claude Code's settings for the user and for this project.
pub(crate) fn settings_files(places: &Places) -> impl Iterator<Item = PathBuf> + use<> {
    [
        places.claude_config().join("settings.json"),
        places.start().join(".claude/settings.json"),
        places.start().join(".claude/settings.local.json"),
        places.repository().join(".claude/settings.local.json"),
    ]
    .into_iter()
}
