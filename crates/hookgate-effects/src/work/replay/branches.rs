//! Commits that a call would leave on no branch.

use crate::gap;
use crate::repository::{GitError, Repository};
use crate::work::{History, Loss};

/// What stands for the current branch while there is none.
const DETACHED: &str = "HEAD";
/// The branches into which others are usually merged, beside the current one.
const MERGE_TARGETS: [&str; 8] = [
    "refs/remotes/*/HEAD",
    "refs/remotes/*/main",
    "refs/remotes/*/master",
    "refs/remotes/*/develop",
    "refs/heads/main",
    "refs/heads/master",
    "refs/heads/develop",
    "refs/heads/trunk",
];

/// The branches of one repository, as the call has left them so far.
#[derive(Debug, Default)]
pub(super) struct Branches {
    /// The branch that the call has switched to.
    switched_to: Option<String>,
    /// Revisions that the call has given another name.
    kept: Vec<String>,
    /// Branches that the call has deleted or moved.
    dropped: Vec<String>,
    has_fetched: bool,
}

impl Branches {
    /// The name of the current branch.
    pub(super) fn current(&self, repository: &Repository) -> Result<String, GitError> {
        match &self.switched_to {
            Some(branch) => Ok(branch.clone()),
            None => Ok(repository.branch()?.unwrap_or_else(|| DETACHED.into())),
        }
    }

    /// The branch whose tip `step` gives another name, and the one that it drops.
    pub(super) fn affected_by(
        &self,
        repository: &Repository,
        step: &History,
    ) -> Result<(Option<String>, Option<String>), GitError> {
        let current = self.current(repository)?;
        let branch_of = |revision: &str| match revision {
            "HEAD" | "@" => current.clone(),
            other => other.trim_start_matches("refs/heads/").to_owned(),
        };
        Ok(match step {
            History::Keep(revision) | History::Merge(revision) => (Some(branch_of(revision)), None),
            History::Drop { branch, to } => {
                (to.as_deref().map(branch_of), Some(branch_of(branch.as_deref().unwrap_or("HEAD"))))
            }
            History::Switch(_) | History::Fetch => (None, None),
        })
    }

    /// Follows `step`, and returns the commits that it loses.
    pub(super) fn follow(
        &mut self,
        repository: &Repository,
        step: &History,
    ) -> Result<Option<Loss>, GitError> {
        match step {
            History::Keep(revision) | History::Merge(revision) => {
                self.kept.push(self.after_switch(revision));
            }
            History::Switch(branch) => self.switched_to = Some(branch.clone()),
            History::Fetch => self.has_fetched = true,
            History::Drop { branch, to } => {
                let branch = match branch {
                    Some(branch) => branch.clone(),
                    None => self.current(repository)?,
                };
                let Some(to) = to.as_deref().map(|to| self.after_switch(to)) else {
                    return self.drop(repository, &branch, None);
                };
                let commit = self.commit_of(repository, &to)?;
                // Any other name may exist by then. For `HEAD~9` or `@{u}`, git would just refuse.
                let is_relative = to.starts_with("HEAD") || to.starts_with('@');
                if commit.is_some() || !is_relative || gap::has_gap(&to) || self.has_fetched {
                    return self.drop(repository, &branch, commit);
                }
            }
        }
        Ok(None)
    }

    /// Deletes `branch`, or moves it to the commit `to`.
    fn drop(
        &mut self,
        repository: &Repository,
        branch: &str,
        to: Option<String>,
    ) -> Result<Option<Loss>, GitError> {
        let mut keepers = vec!["--remotes".to_owned(), "--tags".to_owned()];
        keepers.extend(to.clone());
        for revision in &self.kept {
            keepers.extend(self.commit_of(repository, revision)?);
        }
        // `-` and `@{-1}` name the branch before the last switch, which may be one of this call's.
        if gap::has_gap(branch) || branch == "-" || branch.contains("@{") {
            keepers.extend(repository.resolve("HEAD")?);
            let selection = [vec!["--branches".into(), "--not".into()], keepers].concat();
            return Ok(loss_of(repository.commits(&selection)?, branch));
        }
        let name = if branch == DETACHED { branch.into() } else { format!("refs/heads/{branch}") };
        let Some(tip) = self.commit_of(repository, &name)? else { return Ok(None) };
        self.dropped.push(branch.to_owned());
        keepers.extend(self.dropped.iter().map(|branch| format!("--exclude={branch}")));
        keepers.push("--branches".into());
        let commits = repository.commits(&[vec![tip.clone(), "--not".into()], keepers].concat())?;
        if commits.is_empty() {
            return Ok(None);
        }
        for target in self.merge_targets(repository, to)? {
            if repository.has_same_changes(&target, &tip, &commits)? {
                return Ok(None);
            }
        }
        let branch = if branch == DETACHED { "the detached HEAD" } else { branch };
        Ok(loss_of(commits, branch))
    }

    /// The tips of the remaining branches into which a dropped one may have been squashed.
    fn merge_targets(
        &self,
        repository: &Repository,
        to: Option<String>,
    ) -> Result<Vec<String>, GitError> {
        let current = format!("refs/heads/{}", self.current(repository)?);
        let mut targets = Vec::from_iter(to);
        for found in repository.refs_matching(&[&MERGE_TARGETS[..], &[&current]].concat())? {
            let branch = found.name.strip_prefix("refs/heads/");
            let is_dropped = self.dropped.iter().any(|dropped| Some(dropped.as_str()) == branch);
            if !is_dropped && !targets.contains(&found.id) {
                targets.push(found.id);
            }
        }
        Ok(targets)
    }

    /// The commit that `revision` names. `None` if that is not known before the call runs, in which
    /// case it cannot be counted on to keep anything.
    fn commit_of(
        &self,
        repository: &Repository,
        revision: &str,
    ) -> Result<Option<String>, GitError> {
        if gap::has_gap(revision) || (self.has_fetched && revision.starts_with("FETCH_HEAD")) {
            return Ok(None);
        }
        repository.resolve(&format!("{}^{{commit}}", gap::plain(revision)))
    }

    /// `revision`, with `HEAD` replaced by the branch that the call has switched to.
    fn after_switch(&self, revision: &str) -> String {
        match (&self.switched_to, revision.strip_prefix("HEAD")) {
            (Some(branch), Some(rest)) => format!("{branch}{rest}"),
            _ => revision.to_owned(),
        }
    }
}

fn loss_of(commits: Vec<String>, branch: &str) -> Option<Loss> {
    if commits.is_empty() { None } else { Some(Loss::commits(commits, &gap::shown(branch))) }
}
