//! The subjects of the latest commits, which Claude Code puts into its system prompt.

use hookgate_effects::repository::Repository;
use hookgate_mask::{Masker, credential};

use super::unmasked;
use crate::Places;
use crate::secret::settings;

const LATEST: [&str; 2] = ["--max-count=5", "--format=%h %s"];

const SETTING: &str = "includeGitInstructions";
const VARIABLE: &str = "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS";

/// What is wrong with them. Only a value with a secret name counts: a release's tag may be in
/// `.env` too.
pub(super) fn complaint(places: &Places, masker: &Masker) -> Option<String> {
    let log = Repository::holding(places.start(), places.home())?
        .git("log")
        .args(LATEST)
        .output()
        .ok()?;
    let log = String::from_utf8_lossy(&log);
    let (commit, secret) = log.lines().find_map(|line| {
        let (commit, subject) = line.split_once(' ')?;
        let mut found = masker.find(subject);
        let found = found.find(|it| it.origin.is_some() && credential::is_secret_name(it.name))?;
        Some((commit, unmasked::described(&found)))
    })?;
    let is_off = places.var(VARIABLE).is_some_and(|value| value == "1" || value == "true")
        || settings(places).any(|settings| settings.get(SETTING) == Some(false));
    (!is_off).then(|| {
        format!(
            "the message of commit {commit} holds {secret}, and Claude Code shows the model the \
             latest commits. Reword it, or set `{SETTING}` to false"
        )
    })
}
