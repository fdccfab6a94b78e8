//! A change that is waiting when a prompt comes, where the agent may look before any hook has run.

use hookgate_mask::Masker;

use super::check::Finding;
use super::notes::Notes;
use super::times::Holder;
use super::{FollowedFiles, would_send};
use crate::agent::Look;
use crate::store::StateError;

impl FollowedFiles<'_> {
    /// Why the prompt must be refused, if the agent may have made a notice with a secret for it.
    pub(in crate::gate::masking) fn prompt_refusal(
        &self,
        masker: &Masker,
        is_attended: bool,
    ) -> Result<Option<String>, StateError> {
        let Some(prompt) = self.event.prompt else { return Ok(None) };
        let look = self.following.look_for(prompt);
        let is_first = self.state.get::<Notes>()?.is_some_and(|notes| notes.is_just_started());
        let mut refusal = None;
        let mut checked = self.check_all(masker)?;
        for (file, note, finding) in &mut checked {
            let Finding::Exposed(exposure) = finding else { continue };
            if exposure.is_held_back {
                continue;
            }
            if note.has_cost_a_prompt {
                // If that refusal has not dropped the notice, the agent looks after the hook.
                self.times.hold_back(file, note.time, &self.holder())?;
                continue;
            }
            if look != Look::BeforeHook {
                let is_hidden = self.times.hold_back(file, note.time, &self.holder())?;
                if is_hidden && look == Look::AfterHook {
                    continue;
                }
            }
            let Some(secret) = &exposure.secret else { continue };
            note.has_cost_a_prompt = look == Look::BeforeHook;
            if is_first && !is_attended {
                // A program may send the prompt again in a new process, which would look again.
                self.times.hold_back(file, note.time, &Holder::next_process())?;
            }
            refusal = Some(format!(
                "nothing was sent; send the prompt again, and it will pass. {}.",
                would_send(file, secret)
            ));
        }
        self.save(checked)?;
        Ok(refusal)
    }
}
