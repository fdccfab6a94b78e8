//! Lets the workspace follow the user's work into other repositories, with one yes for each.

use std::path::PathBuf;

use hookgate_sdk::hook::HookError;
use hookgate_sdk::{Decision, Verdict};

use super::request::Request;
use super::session::Pin;
use crate::confine::asks;
use crate::policy::{Judgement, WRITE_OUTSIDE};

impl Request<'_> {
    /// Adds to `verdicts` an ask for what the kernel would refuse halfway. Returns the repositories
    /// that a yes adds to the workspace, which the ask then names.
    pub(super) fn ask_about_other_repositories(
        &self,
        judgement: &Judgement,
        verdicts: &mut Vec<Verdict>,
    ) -> Vec<PathBuf> {
        let (policy, places) = (&self.enforcer.policy, &self.enforcer.places);
        let mut repositories = Vec::new();
        // With nobody to ask, the command runs confined, and does what it can.
        if self.event.command().is_some()
            && self.capabilities.has_shell_prefix
            && self.capabilities.has_someone_to_ask
        {
            repositories = asks::confined_repositories(&judgement.effects, policy, places);
            verdicts.extend(asks::question(&judgement.effects, &repositories, policy));
        }
        let is_ask = |verdict: &Verdict| verdict.decision == Some(Decision::Ask);
        if verdicts.iter().any(|verdict| verdict.rule == WRITE_OUTSIDE && is_ask(verdict)) {
            let written = judgement.writes_outside().iter();
            repositories.extend(written.filter_map(|path| asks::other_repository(path, places)));
        }
        repositories.sort();
        repositories.dedup();
        // What the organisation asks about, it asks about each time.
        if judgement.organisation_decision() >= Some(Decision::Ask) {
            repositories.clear();
        }
        let is_about_them = |verdict: &&mut Verdict| {
            is_ask(verdict) && [WRITE_OUTSIDE, asks::RULE].contains(&verdict.rule.as_str())
        };
        if !repositories.is_empty()
            && let Some(verdict) = verdicts.iter_mut().find(is_about_them)
        {
            let names: Vec<_> =
                repositories.iter().map(|root| format!("`{}`", root.display())).collect();
            let offer = format!(
                " A yes adds the repository {} to this session's workspace.",
                names.join(" and ")
            );
            let reason = verdict.reason.get_or_insert_default();
            reason.insert_str(reason.find('\n').unwrap_or(reason.len()), &offer);
        }
        repositories
    }

    /// Has the secrets of the other projects that a call works in masked from now on, whether or
    /// not they join the workspace.
    pub(super) fn mask_other_projects(&self, judgement: &Judgement) -> Result<(), HookError> {
        let mut roots = asks::repositories_with_builds(&judgement.effects, &self.enforcer.places);
        roots.extend(judgement.other_projects.iter().cloned());
        roots.retain(|root| !self.session.pin.other_projects.contains(root));
        if !roots.is_empty() {
            self.session
                .state
                .update(|pin: &mut Pin| roots.iter().for_each(|root| pin.mask_project(root)))?;
        }
        Ok(())
    }
}
