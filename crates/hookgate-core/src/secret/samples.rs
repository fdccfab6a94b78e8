//! Values in a secret file that are no secrets, since the repository shows them to everyone.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use hookgate_effects::repository::Repository;
use hookgate_mask::credential;
use hookgate_mask::credential::{Origin, Secret, shape};

use super::cache::Cache;
use super::fingerprint::Fingerprint;
use super::source::Source;
use crate::Places;
use crate::policy::Policy;

const EXAMPLES: [&str; 4] = [".env.example", ".env.sample", ".env.template", ".env.dist"];

/// For each file as it was, which of its secrets in order are samples. Finding out may take git.
pub(super) struct Samples {
    known: BTreeMap<OsString, (Fingerprint, Vec<bool>)>,
    cache: Cache,
    has_changed: bool,
}

impl Samples {
    pub(super) fn load(policy: &Policy, places: &Places) -> Self {
        let cache = Cache::new(places.project(), "samples", policy, places);
        Self { known: cache.load(), cache, has_changed: false }
    }

    /// Takes the samples out of the secrets of `source`, which is `file`, and gives them.
    pub(super) fn extract(
        &mut self,
        file: &Path,
        source: &mut Source,
        places: &Places,
    ) -> Vec<Secret> {
        let is_current = |(fingerprint, flags): &&(Fingerprint, Vec<bool>)| {
            Some(*fingerprint) == source.fingerprint && flags.len() == source.secrets.len()
        };
        let known =
            self.known.get(file.as_os_str()).filter(is_current).map(|(_, flags)| flags.clone());
        let flags = known.unwrap_or_else(|| {
            let flags = flags(file, &source.secrets, places);
            if let Some(fingerprint) = source.fingerprint {
                self.known.insert(file.into(), (fingerprint, flags.clone()));
                self.has_changed = true;
            }
            flags
        });
        let mut flags = flags.into_iter();
        source.secrets.extract_if(.., |_| flags.next().unwrap_or_default()).collect()
    }

    pub(super) fn save(&mut self) {
        if std::mem::take(&mut self.has_changed) {
            self.known.retain(|file, _| Path::new(file).exists());
            self.cache.save(&self.known);
        }
    }
}

/// A value that looks generated, or like a chosen password, got into the repository by mistake.
pub(super) fn could_be_sample(secret: &Secret) -> bool {
    let is_word = |token: &[u8]| !token[0].is_ascii_digit() || b"123456".starts_with(token);
    !shape::is_random(&secret.value) && shape::tokens(secret.value.as_bytes()).all(is_word)
}

fn flags(file: &Path, secrets: &[Secret], places: &Places) -> Vec<bool> {
    let examples =
        EXAMPLES.iter().map(|name| file.with_file_name(name)).filter(|example| example != file);
    let examples = examples.flat_map(|example| credential::in_file(&example, Origin::SecretFile));
    let committed =
        Repository::holding(file, places.home()).and_then(|repository| repository.committed(file));
    let committed = committed.map(|bytes| credential::in_content(file, &bytes, Origin::SecretFile));
    let shown: Vec<_> = examples.chain(committed).flatten().map(|secret| secret.value).collect();
    secrets.iter().map(|secret| could_be_sample(secret) && shown.contains(&secret.value)).collect()
}
