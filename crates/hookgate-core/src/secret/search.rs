//! Which files values may come from: in the workspace, in the home directory and of Claude Code.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use hookgate_mask::is_secret_name;

use super::index::{FileIndex, ScanDepth};
use super::source::SourceKind;
use super::{SecretsError, local};
use crate::agent::claude::environment;
use crate::policy::Policy;
use crate::{Places, SettingsScope};

/// A larger script is a program, such as `nvm.sh`, and no list of variables.
const MAX_SCRIPT: u64 = 32 << 10;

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
        care: ScanDepth,
    ) -> (BTreeMap<OsString, SourceKind>, Result<(), SecretsError>) {
        let outside = self.policy.secrets_outside();
        let crowded = outside.crowded.map(|directory| SecretsError::TooManyEntries { directory });
        let mut searched = crowded.map_or(Ok(()), Err);
        let mut found = [outside.files, outside.configuration].concat();
        let workspace = self.places.workspace();
        let is_inner =
            |root: &Path| workspace.roots().any(|outer| root != outer && root.starts_with(outer));
        for root in
            workspace.roots().filter(|root| *root == self.places.project() || !is_inner(root))
        {
            let load = || FileIndex::load(root, &self.policy, &self.places);
            let index = self.indexes.entry(root.into()).or_insert_with(load);
            searched = searched.and(index.refresh(&self.policy, care));
            found.extend(index.files());
        }
        let found = found.into_iter().map(|file| {
            let kind = self.kind_of(&file);
            (file, kind)
        });
        let (secret_files, configuration): (Vec<_>, Vec<_>) =
            found.partition(|(_, kind)| *kind == SourceKind::SecretFile);
        let scripts = environment::variable_scripts(&self.places, self.session_id.as_deref());
        let loaded = Vec::from_iter(scripts.iter().flat_map(|script| self.loaded_by(script)));
        let variables = scripts.into_iter().map(|file| (file, SourceKind::Variables));
        let settings =
            SettingsScope::BY_RANK.iter().flat_map(|scope| scope.loaded_files(&self.places));
        let settings = settings.map(|file| (file, SourceKind::Settings));
        // Paths compare step by step, which hundreds of them make costly. Their bytes do not.
        let files = configuration
            .into_iter()
            .chain(loaded)
            .chain(variables)
            .chain(settings)
            .chain(secret_files);
        (files.map(|(file, kind)| (file.into(), kind)).collect(), searched)
    }

    /// How to read a file that was found. Most are secret files, which is not asked twice.
    fn kind_of(&self, file: &Path) -> SourceKind {
        let is_listed = self.policy.also_masks(file);
        if !(is_listed || local::has_such_a_name(file)) || self.policy.is_secret(file) {
            SourceKind::SecretFile
        } else if is_listed {
            SourceKind::Variables
        } else {
            SourceKind::Local
        }
    }

    /// The files that a script of variables sources, or takes a secret variable's value from.
    fn loaded_by(&self, script: &Path) -> Vec<(PathBuf, SourceKind)> {
        let is_small =
            |file: &Path| file.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SCRIPT);
        let text =
            is_small(script).then(|| fs::read_to_string(script).ok()).flatten().unwrap_or_default();
        let text = text.replace(['"', '\'', '{', '}'], "").replace("$HOME", "~");
        let text = text.replace("$CLAUDE_PROJECT_DIR", ".").replace("$(<", " cat ");
        let loaded = text.split(['\n', ';']).filter_map(|line| {
            let mut words =
                line.split([' ', '\t', '=', '(', ')', '`', '$']).filter(|word| !word.is_empty());
            let takes_secret = words.clone().any(is_secret_name);
            let kind = words.find_map(|word| match word {
                "source" | "." => Some(SourceKind::Variables),
                _ => (word == "cat" && takes_secret).then_some(SourceKind::SecretFile),
            })?;
            Some((self.places.resolve(self.places.start(), words.next()?.as_ref()), kind))
        });
        loaded.filter(|(file, _)| is_small(file)).collect()
    }
}
