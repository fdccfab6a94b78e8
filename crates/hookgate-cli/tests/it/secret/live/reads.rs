//! What the model gets when it reads a secret file, on the real Claude Code.

use hookgate::testing::{Call, Script};
use serde_json::json;

use super::routes::guarded;
use crate::secret_project::{MASKED, SecretProject};

#[test]
fn settings_are_read_and_a_refusal_shows_the_rest_with_its_values_hidden() {
    let script = |site: &SecretProject| {
        let env = site.read(".env");
        site.write(".env", format!("PORT=3017\nRETRIES=41\n{env}LOG_LEVEL=debug\n"));
        let local = site.write(".env.local", "WORKERS=12\n");
        Script::from_iter([
            Call::bash("grep '^PORT=' .env"),
            Call::new("Read", json!({"file_path": site.path(".env"), "offset": 2, "limit": 1})),
            Call::read(local),
            Call::bash("cat .env"),
        ])
    };
    for site in guarded("Look around", script) {
        let results = site.model().results();
        let results = Vec::from_iter(results.iter().map(|result| format!("{result:?}")));
        for (result, setting) in results.iter().zip(["PORT=3017", "RETRIES=41", "WORKERS=12"]) {
            assert!(result.contains(setting) && !result.contains("hookgate rule"), "{result}");
        }
        let refusal = &results[3];
        assert!(
            refusal.contains("secret-files") && refusal.contains("LOG_LEVEL=debug"),
            "{refusal}"
        );
        assert!(refusal.contains(&format!("DB_PASSWORD={MASKED}")), "{refusal}");
    }
}
