//! Commits and stashes that a call would leave on no branch.

use std::path::Path;

use super::report::counted;
use crate::gap;
use crate::repository::{GitError, Repository};

/// What a command of git does to branches.
#[derive(Debug)]
pub(crate) enum History {
    /// From now on a branch, a tag or a remote has this revision too.
    Keep(String),
    Switch(String),
    /// The branch, or else the current one, is deleted, or made to point `to` another revision.
    Drop {
        branch: Option<String>,
        to: Option<String>,
    },
}

/// The branches of one repository, as the call has left them so far.
#[derive(Debug, Default)]
pub(super) struct Branches {
    current: Option<String>,
    kept: Vec<String>,
    dropped: Vec<String>,
}

impl Branches {
    /// Follows `step`, and says which commits it loses.
    pub(super) fn follow(
        &mut self,
        repository: &Repository,
        step: &History,
    ) -> Result<Option<String>, GitError> {
        match step {
            History::Keep(revision) => self.kept.push(self.resolved(revision)),
            History::Switch(branch) => self.current = Some(branch.clone()),
            History::Drop { branch, to } => {
                let branch = match branch.as_ref().or(self.current.as_ref()) {
                    Some(branch) => branch.clone(),
                    None => line(repository, &["symbolic-ref", "--short", "-q", "HEAD"])?,
                };
                return self.drop(repository, &branch, to.as_deref());
            }
        }
        Ok(None)
    }

    fn drop(
        &mut self,
        repository: &Repository,
        branch: &str,
        to: Option<&str>,
    ) -> Result<Option<String>, GitError> {
        let to = to.map(|revision| self.resolved(revision));
        let is_revision = |text: &&String| !text.starts_with('-') && !gap::has_gap(text);
        let mut args = vec!["rev-list".to_owned(), "--count".into()];
        if gap::has_gap(branch) {
            args.extend(["--branches", "--not", "HEAD"].map(String::from));
        } else {
            self.dropped.push(branch.into());
            args.extend([format!("refs/heads/{branch}"), "--not".into()]);
            args.extend(self.dropped.iter().map(|branch| format!("--exclude={branch}")));
            args.push("--branches".into());
        }
        args.extend(["--remotes".into(), "--tags".into()]);
        // Git refuses to move a branch to a revision that does not exist.
        args.extend(to.iter().filter(is_revision).cloned());
        for kept in self.kept.iter().filter(is_revision) {
            args.extend(
                Some(line(repository, &["rev-parse", "-q", "--verify", kept])?)
                    .filter(|id| !id.is_empty()),
            );
        }
        args.push("--".into());
        let commits = count(repository, &args)?;
        Ok((commits > 0).then(|| {
            format!(
                "drop {} of {} that no other branch has",
                counted(commits, "commit"),
                gap::shown(branch)
            )
        }))
    }

    fn resolved(&self, revision: &str) -> String {
        match (&self.current, revision.strip_prefix("HEAD")) {
            (Some(branch), Some(rest)) => [branch, rest].concat(),
            _ => revision.into(),
        }
    }
}

pub(super) fn stashes(repository: &Repository) -> Result<usize, GitError> {
    count(repository, &["rev-list", "--walk-reflogs", "--count", "refs/stash", "--"])
}

/// Whether the repository lives in its working tree, and has commits that no remote has.
pub(super) fn is_only_copy(repository: &Repository) -> Result<bool, GitError> {
    let unpushed =
        || count(repository, &["rev-list", "--count", "--branches", "--not", "--remotes", "--"]);
    Ok(holds_its_history(repository) && unpushed()? + stashes(repository)? > 0)
}

pub(super) fn holds_its_history(repository: &Repository) -> bool {
    repository.git_dir().parent() == Some::<&Path>(repository.root())
}

fn count(repository: &Repository, args: &[impl AsRef<std::ffi::OsStr>]) -> Result<usize, GitError> {
    Ok(line(repository, args)?.parse().unwrap_or(0))
}

/// Git's answer, which is empty if what it is asked about does not exist.
fn line(repository: &Repository, args: &[impl AsRef<std::ffi::OsStr>]) -> Result<String, GitError> {
    let subcommand = args[0].as_ref().to_string_lossy();
    match repository.git(&subcommand).args(&args[1..]).output() {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).trim().into()),
        Err(GitError::Failed { .. }) => Ok(String::new()),
        Err(error) => Err(error),
    }
}
