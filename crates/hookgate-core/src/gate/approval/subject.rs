//! What an approval is for: one call, and what the policy had against it.
//!
//! Both are stored as digests of data. Rewording a message therefore voids no approval, and the
//! state holds no secret that the call may carry.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hookgate_effects::Effect;
use hookgate_sdk::{Decision, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::case::Case;
use crate::event::GateEvent;
use crate::gate::judge;
use crate::policy::Judgement;
use crate::store::digest;

/// The rule of the verdict on a call that the policy cannot work out.
pub(super) const CANNOT_TELL: &str = "cannot-tell";

/// Fields that the model words anew at each try, and that change nothing of what a command does.
const INCIDENTAL_FIELDS: [&str; 2] = ["description", "timeout"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Subject {
    /// What all tries of the call have in common.
    pub(super) fingerprint: String,
    objections: BTreeSet<String>,
    /// Version 1 of the state made both digests from other text.
    #[serde(default)]
    pub(super) is_from_version_1: bool,
}

/// One try of a call, as the policy has just judged it.
pub(super) struct Attempt<'a> {
    pub(super) id: &'a str,
    event: &'a GateEvent<'a>,
    judgement: &'a Judgement,
    verdicts: &'a [Verdict],
    /// Most calls are never compared, and an input can be large.
    fingerprint: OnceCell<String>,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(
        event: &'a GateEvent<'a>,
        judgement: &'a Judgement,
        verdicts: &'a [Verdict],
    ) -> Self {
        let id = event.call_id().unwrap_or_default();
        Self { id, event, judgement, verdicts, fingerprint: OnceCell::new() }
    }

    pub(super) fn decision(&self) -> Option<Decision> {
        judge::decision(self.verdicts)
    }

    pub(super) fn subject(&self) -> Subject {
        Subject {
            fingerprint: self.fingerprint().into(),
            objections: objection_keys(self.verdicts, self.judgement),
            is_from_version_1: false,
        }
    }

    /// Whether `case` has the same tool, input, directory and scripts.
    pub(super) fn is_same_call(&self, case: &Case) -> bool {
        if case.subject.is_from_version_1 {
            return case.subject.fingerprint == self.version_1_fingerprint();
        }
        case.subject.fingerprint == self.fingerprint()
    }

    /// Whether it is the call of `case`, and the policy has nothing new against it.
    pub(super) fn is_covered_by(&self, case: &Case) -> bool {
        if !self.is_same_call(case) {
            return false;
        }
        if case.subject.is_from_version_1 {
            return self.was_shown_in(&case.call.reason);
        }
        case.subject.objections.is_superset(&objection_keys(self.verdicts, self.judgement))
    }

    fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| {
            let cwd = self.event.cwd.map(Path::to_string_lossy);
            digest(json!([self.tool(), cwd, self.fields(), self.judgement.scripts]).to_string())
        })
    }

    fn version_1_fingerprint(&self) -> String {
        let parts = (self.tool(), self.event.cwd, self.fields(), &self.judgement.scripts);
        digest(format!("{parts:?}"))
    }

    /// Version 1 kept digests of its own wording, which cannot be made again. But it also kept the
    /// `reason` that the person was shown, and that names each rule and the work at stake.
    fn was_shown_in(&self, reason: &str) -> bool {
        let names_rule = |verdict: &Verdict| match verdict.rule.as_str() {
            CANNOT_TELL => reason.contains("hookgate cannot tell"),
            rule => reason.contains(&format!("hookgate rule `{rule}`")),
        };
        let names_loss = |effect: &Effect| match effect {
            Effect::LosesWork(loss) => reason.contains(&loss.to_string()),
            _ => true,
        };
        objections(self.verdicts).all(names_rule) && self.judgement.effects.iter().all(names_loss)
    }

    fn tool(&self) -> Option<&str> {
        self.event.call.as_ref().map(|call| call.tool)
    }

    /// The JSON of each field of the input that counts.
    fn fields(&self) -> BTreeMap<&str, Option<&str>> {
        let Some(call) = &self.event.call else { return BTreeMap::new() };
        let counts = |key: &&str| call.command.is_none() || !INCIDENTAL_FIELDS.contains(key);
        call.input.keys().filter(counts).map(|key| (key, call.input.raw(key))).collect()
    }
}

/// The verdicts that would not let a call through unasked.
pub(in crate::gate) fn objections(verdicts: &[Verdict]) -> impl Iterator<Item = &Verdict> {
    verdicts.iter().filter(|verdict| verdict.decision >= Some(Decision::Ask))
}

/// What stands for each of the [`objections`] in the session's state.
pub(in crate::gate) fn objection_keys(
    verdicts: &[Verdict],
    judgement: &Judgement,
) -> BTreeSet<String> {
    objections(verdicts).map(|objection| objection_key(objection, judgement)).collect()
}

/// A digest of the rule of `objection`, and of what in the call it objects to.
pub(in crate::gate) fn objection_key(objection: &Verdict, judgement: &Judgement) -> String {
    digest(json!([objection.rule, judgement.grounds(objection)]).to_string())
}
