//! A policy with the secrets that it names. It lasts for as long as the policy stays the same.

use std::ffi::OsString;

use super::masking::Masking;
use super::session::Pin;
use crate::Places;
use crate::policy::Policy;
use crate::trail::{self, Trail};

#[derive(Debug)]
pub(super) struct Enforcer {
    pub(super) policy: Policy,
    pub(super) masking: Masking,
    pub(super) places: Places,
    /// What the policy was made from. `None` for one that stands in for a broken one.
    pub(super) pin: Option<Pin>,
}

impl Enforcer {
    pub(super) fn new(
        policy: Policy,
        places: Places,
        pin: Option<Pin>,
        vars: &[(OsString, OsString)],
    ) -> Self {
        Self { masking: Masking::new(&policy, &places, vars), policy, places, pin }
    }

    /// The trail, masking the secrets that there are now.
    pub(super) fn trail(&self) -> Result<Trail, trail::Error> {
        Trail::with_masker(&self.places, self.masking.masker())
    }
}
