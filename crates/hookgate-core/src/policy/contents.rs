//! What rules need to know about the content of secret files, and the output of credential lookups.
//!
//! A rule lists a file by its name, but `grep '^PORT=' .env` shows no secret. Telling that takes the
//! grades of the file's values, which in turn depend on the policy. So the rules only put the
//! question, and [`crate::judge`] answers it.

use std::fmt;
use std::path::Path;

use hookgate_effects::{Effect, OutputUse, Run};

use super::Authority;
use super::circumstances::Circumstances;
use super::pattern::{FileUse, Usage};
use super::rule::Rule;

/// The id of the built-in rule about commands that print a stored credential.
const CREDENTIAL_LOOKUP: &str = "credential-lookup";
/// The most lookups in one call that are followed. With more, all count as shown.
const MAX_FOLLOWED_LOOKUPS: usize = 32;

/// Knows what is in secret files. A doubt or a failure always counts as a secret.
pub(crate) trait Contents: fmt::Debug + Sync {
    /// Whether what `effect` lets out of `file` is sure to hold no secret.
    fn is_harmless(&self, effect: &Effect, file: &Path, listed: ListedBy) -> bool;

    /// For a refusal of `effect` on the secret `file`: what the model can do instead.
    fn advice(&self, effect: &Effect, file: &Path) -> Option<String>;

    /// Whether `file` is a secret file, and so a fit place for a credential.
    fn is_secret_file(&self, file: &Path) -> bool;
}

/// Which kind of rule lists a file under `reveal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ListedBy {
    /// The built-in list of secret files, which is there only for the secrets in them.
    BuiltInList,
    /// A rule that may have other reasons to keep a file from the model.
    OtherRule,
}

impl Rule {
    fn listed_by(&self) -> ListedBy {
        let is_built_in = self.secret && self.provenance.authority == Authority::BuiltIn;
        if is_built_in { ListedBy::BuiltInList } else { ListedBy::OtherRule }
    }
}

impl Circumstances<'_> {
    /// Whether `rule` lets `effect` pass although it lists it, since no secret gets out. For an effect
    /// on a directory, `file` is the listed file that was found in it.
    pub(super) fn spares(&self, rule: &Rule, effect: &Effect, file: Option<&Path>) -> bool {
        let Some(contents) = self.call.contents.filter(|_| !rule.allows()) else { return false };
        if let Effect::Run(run) = effect {
            return rule.id == CREDENTIAL_LOOKUP && self.only_uses_output_of(run, rule, contents);
        }
        match FileUse::of(effect) {
            Some(FileUse { usage: Usage::Reveal, target, .. }) if !target.real.has_gap() => {
                let file = file.unwrap_or(target.real.as_path());
                contents.is_harmless(effect, file, rule.listed_by())
            }
            _ => false,
        }
    }

    /// Advice that fits the secret `file` of `effect` better than the reason of `rule` does.
    pub(super) fn advice_on(&self, rule: &Rule, effect: &Effect, file: &Path) -> Option<String> {
        if rule.listed_by() == ListedBy::OtherRule {
            return None;
        }
        self.call.contents?.advice(effect, file)
    }

    fn only_uses_output_of(&self, run: &Run, rule: &Rule, contents: &dyn Contents) -> bool {
        let is_lookup =
            |effect: &&Effect| matches!(effect, Effect::Run(run) if rule.lists_run(run));
        if self.effects.iter().filter(is_lookup).count() > MAX_FOLLOWED_LOOKUPS {
            return false;
        }
        match self.call.use_of_output(run, self.places) {
            OutputUse::Shown => false,
            OutputUse::Unseen(files) => {
                files.iter().all(|it| contents.is_secret_file(it.as_path()))
            }
        }
    }
}
