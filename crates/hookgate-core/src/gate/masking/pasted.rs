//! A secret in a prompt that a person sends, as when they paste a log.
//!
//! No hook can change a prompt, and the person may mean to send the secret. So the prompt is
//! refused once, with the secret's name, and passes if their next prompt has that secret again.

use std::collections::{BTreeMap, BTreeSet};

use hookgate_mask::{Found, Masker};
use serde::{Deserialize, Serialize};

use super::unmasked;
use crate::store::{Entry, OnDamage, SessionState, StateError, digest};

/// The most secrets that a refusal names.
const MAX_NAMED: usize = 5;

/// The secrets of a session's prompts, each by its [`marker`].
#[derive(Default, Serialize, Deserialize)]
struct Pasted {
    /// Those for which the last prompt was refused.
    refused: BTreeSet<String>,
    /// Those that the person has sent all the same. The model has them from then on.
    sent: BTreeSet<String>,
}

impl Entry for Pasted {
    const NAME: &'static str = "pasted-secrets";
    const ON_DAMAGE: OnDamage = OnDamage::StartAfresh;
}

/// Why `prompt` is refused, if it holds a secret of which the person has not just been told.
pub(super) fn refusal(
    prompt: &str,
    masker: &Masker,
    state: &SessionState,
) -> Result<Option<String>, StateError> {
    let secrets: BTreeMap<String, String> = masker
        .find_secrets(prompt)
        .map(|found| (marker(&found), unmasked::described(&found)))
        .collect();
    if secrets.is_empty() && state.get::<Pasted>()?.is_none() {
        return Ok(None);
    }
    state.update(|pasted: &mut Pasted| {
        let told = std::mem::take(&mut pasted.refused);
        let is_new = |marker: &String| !told.contains(marker) && !pasted.sent.contains(marker);
        if !secrets.keys().any(is_new) {
            pasted.sent.extend(secrets.into_keys());
            return None;
        }
        let names = BTreeSet::from_iter(secrets.values().map(String::as_str));
        let mut listed = Vec::from_iter(names.iter().copied().take(MAX_NAMED)).join(", ");
        if names.len() > MAX_NAMED {
            listed += &format!(" and {} more", names.len() - MAX_NAMED);
        }
        pasted.refused = secrets.into_keys().collect();
        Some(format!(
            "nothing was sent, because your prompt holds {listed}. Take it out, or send the prompt \
             again if the model may see it."
        ))
    })
}

/// Tells a secret from another of the same name, in too few bits to confirm a guess of its value.
fn marker(found: &Found<'_>) -> String {
    format!("{} {}", found.name, &digest(found.secret)[..4])
}
