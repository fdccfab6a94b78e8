//! How many calls there were of each kind.

use std::collections::BTreeMap;

use hookgate::Decision;
use hookgate_core::trail::{Call, Outcome};
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Tally {
    pub(crate) calls: u64,
    pub(crate) outcomes: BTreeMap<Outcome, u64>,
    /// How many the gate denied, or were asked about and refused.
    pub(crate) denied: u64,
    /// How many anything refused: the gate, Claude Code, another hook or a person.
    pub(crate) refused: u64,
    /// How many secrets were masked in their output.
    pub(crate) masked: u64,
}

impl Tally {
    pub(crate) fn add(&mut self, call: &Call) {
        self.calls += 1;
        *self.outcomes.entry(call.outcome).or_default() += 1;
        let asked = call.decision >= Some(Decision::Ask) || call.permission.is_some();
        self.denied +=
            u64::from(call.decision == Some(Decision::Deny) || (asked && call.is_refused()));
        self.refused += u64::from(call.is_refused());
        let masked = call.hooks.iter().map(|hook| hook.masked as u64);
        self.masked = masked.fold(self.masked, u64::saturating_add);
    }
}
