//! What the gate does with each event, under one policy.

use std::ffi::OsString;

use super::judge;
use super::masking::Masking;
use crate::Places;
use crate::event::{Answer, Event, EventError, Input, kind_of};
use crate::hook::HookError;
use crate::policy::Policy;
use crate::trail::{self, Trail};

#[derive(Debug)]
pub(super) struct Enforcer {
    pub(super) policy: Policy,
    pub(super) masking: Masking,
    pub(super) places: Places,
}

impl Enforcer {
    pub(super) fn new(policy: Policy, places: &Places, vars: &[(OsString, OsString)]) -> Self {
        let masking = Masking::new(&policy, places, vars);
        Self { policy, masking, places: places.clone() }
    }

    /// The trail, masking the secrets that there are now.
    pub(super) fn trail(&self) -> Result<Trail, trail::Error> {
        Trail::with_masker(&self.places, self.masking.masker())
    }

    pub(super) fn judge<E: Event>(&self, input: &Input) -> Result<Answer, HookError> {
        read::<E>(input)?;
        let judgement = judge::judgement(&self.policy, input);
        let masking = self.masking.before(input, &judgement);
        let masking = masking.or_else(|| {
            (judgement.decision() != Some(crate::Decision::Deny)).then_some(())?;
            crate::undo::before_call(input, &judgement.effects, &self.policy, &self.places)
        });
        Ok(judge::answer(kind_of::<E>(), &self.policy, &judgement, masking))
    }

    pub(super) fn mask_output(&self, input: &Input) -> Result<Answer, HookError> {
        Ok(self.masking.output(&read(input)?).0)
    }

    pub(super) fn note_failure(&self, input: &Input) -> Result<Answer, HookError> {
        Ok(self.masking.failure(&read(input)?).0)
    }

    pub(super) fn check_batch(&self, input: &Input) -> Result<Answer, HookError> {
        Ok(self.masking.batch(&read(input)?).0)
    }

    pub(super) fn check_compaction(&self, input: &Input) -> Result<Answer, HookError> {
        Ok(self.masking.compaction(&read(input)?).0)
    }
}

fn read<E: Event>(input: &Input) -> Result<E, EventError> {
    E::read(input.fields().clone())
}
