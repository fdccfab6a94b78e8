//! Judges a call by the policy's rules together with what the secret files hold.
//!
//! The rules know files by name. This module looks into the ones that they list, so that a call is
//! stopped for what it would let out, and not for what it opens. With `PORT=3000` and a password in
//! `.env`, `grep '^PORT=' .env` passes. `cat .env` is refused, and the refusal carries the file with
//! the password hidden. `git add -A` is refused too, unless the remote has that password already.
//!
//! It stands above both [`policy`](crate::policy) and [`secret`](crate::secret), since the grade of a
//! value depends on the policy, and a verdict on the grade.

mod into_git;
mod reads;

use std::path::Path;

use hookgate_effects::Effect;
pub(crate) use into_git::question_about_git;

use crate::policy::{Call, Contents, Judgement, ListedBy, Policy, Unrecorded};

impl Policy {
    /// What the rules say about `call`. This looks at the file system, and executes nothing of it.
    pub fn judge(&self, call: &Call<'_>) -> Judgement {
        self.apply_rules(&call.knowing(&SecretContents(self)))
    }

    /// What the rules would have said about a call of the trail, made on `branch` if that is known.
    ///
    /// # Errors
    ///
    /// If that depends on the session's environment, or on a branch that is not known.
    #[doc(hidden)]
    pub fn judge_recorded(
        &self,
        call: &Call<'_>,
        branch: Option<&str>,
    ) -> Result<Judgement, Unrecorded> {
        self.apply_rules_to_recorded(&call.knowing(&SecretContents(self)), branch)
    }

    /// The lines that would let `call` through from now on, and the file to put them in.
    #[doc(hidden)]
    pub fn remedy(&self, call: &Call<'_>) -> Option<String> {
        self.any_remedy(&call.knowing(&SecretContents(self)))
    }
}

/// The secret files as they are now, graded under this policy.
#[derive(Debug)]
struct SecretContents<'a>(&'a Policy);

impl Contents for SecretContents<'_> {
    fn is_harmless(&self, effect: &Effect, file: &Path, listed: ListedBy) -> bool {
        match effect {
            Effect::Reveal { excerpt, .. } => reads::is_harmless(file, excerpt, listed, self.0),
            Effect::IntoGit(version) => into_git::is_harmless(version, listed, self.0),
            _ => false,
        }
    }

    fn advice(&self, effect: &Effect, file: &Path) -> Option<String> {
        match effect {
            Effect::Reveal { into: None, .. } => reads::advice(file, self.0),
            Effect::IntoGit(version) => Some(into_git::advice_for_secret_file(version).into()),
            _ => None,
        }
    }

    fn is_secret_file(&self, file: &Path) -> bool {
        self.0.is_secret(file)
    }
}
