//! Values in a secret file that are no secrets, since the repository shows them to everyone.

use std::path::Path;

use crate::credential::{self, Origin, Secret, shape};

const ENDINGS: [&str; 4] = ["example", "sample", "template", "dist"];

/// Takes out of `secrets` those that `file` only has from its example file, and gives them.
///
/// A generated value stays secret, since it got into the example by mistake.
pub(super) fn extract(file: &Path, secrets: &mut Vec<Secret>) -> Vec<Secret> {
    if secrets.iter().all(|secret| shape::is_random(&secret.value)) {
        return Vec::new();
    }
    let examples = ENDINGS.iter().map(|ending| file.with_file_name(format!(".env.{ending}")));
    let examples = examples.filter(|example| example != file);
    let shown: Vec<_> = examples
        .flat_map(|example| credential::in_file(&example, Origin::SecretFile))
        .flatten()
        .collect();
    let is_sample =
        |secret: &mut Secret| !shape::is_random(&secret.value) && shown.contains(secret);
    secrets.extract_if(.., is_sample).collect()
}
