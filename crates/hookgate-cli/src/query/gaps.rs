//! Where a question about files or text cannot be answered in full.

use std::collections::BTreeSet;

use hookgate_core::trail::{Alteration, Call, EffectKind};
use serde::Serialize;

use crate::ui::wording::count;

/// How many sessions a sentence names.
const MAX_NAMED: usize = 20;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Gaps {
    /// The sessions that were recorded before effects were.
    too_old: BTreeSet<String>,
    /// How many other calls ran whose effects are not all known.
    unknown_effects: u64,
    /// How many of the rest ran a script or a build after which the files were not compared.
    opaque: u64,
    /// How many calls were searched for a text of which the trail has only a part.
    #[serde(skip)]
    cut_inputs: u64,
}

impl Gaps {
    pub(crate) fn add(&mut self, call: &Call) {
        let unknown = match &call.effects {
            None if call.identity.hookgate.is_none() => {
                self.too_old.insert(call.session_id.to_string());
                false
            }
            None => true,
            Some(effects) => {
                call.fault().is_some()
                    || effects.iter().any(|effect| {
                        effect.kind == EffectKind::Unknown || effect.target.contains('…')
                    })
            }
        };
        self.unknown_effects += u64::from(unknown && call.outcome.ran());
        self.opaque +=
            u64::from(!unknown && call.outcome.ran() && call.is_opaque() && call.changes.is_none());
    }

    /// Takes in a call in which a text was not found.
    pub(crate) fn add_searched(&mut self, call: &Call) {
        self.cut_inputs += u64::from(
            call.altered.iter().any(|(field, how)| *field == "command" && *how == Alteration::Cut),
        );
    }

    pub(crate) fn sentences(&self) -> Vec<String> {
        let mut named: Vec<_> = self.too_old.iter().take(MAX_NAMED).map(String::as_str).collect();
        if self.too_old.len() > MAX_NAMED {
            named.push("…");
        }
        let (sessions, calls) =
            (count(self.too_old.len(), "session"), count(self.unknown_effects, "call"));
        let sentences = [
            (
                !named.is_empty(),
                format!(
                    "{sessions} too old to say which files a command touched: {}",
                    named.join(", ")
                ),
            ),
            (self.unknown_effects > 0, format!("{calls} ran whose effects are not all known")),
            (
                self.opaque > 0,
                format!(
                    "{} ran a script or a program whose own changes are not recorded",
                    count(self.opaque, "call")
                ),
            ),
            (
                self.cut_inputs > 0,
                format!(
                    "{} too long to be recorded whole, and could match",
                    count(self.cut_inputs, "command")
                ),
            ),
        ];
        sentences
            .into_iter()
            .filter_map(|(applies, sentence)| applies.then_some(sentence))
            .collect()
    }
}
