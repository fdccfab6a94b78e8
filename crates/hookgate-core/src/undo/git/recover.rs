//! Puts refs, stashes and staged files back in a repository that exists. No commit is lost by it.

use std::path::Path;

use hookgate_effects::repository::{GitError, Repository};

use super::checkout::{Checkout, staged_since};
use super::is_git_directory;
use super::loss::{HistoryLoss, existing_objects, is_reachable};
use super::refs::{DETACHED, Refs, STASH};
use crate::undo::point::Transition;

/// Where a commit is put that cannot have its old name back, and one that an undo moves away from.
const RECOVERED: &str = "refs/heads/hookgate/recovered";
const REPLACED: &str = "refs/heads/hookgate/replaced";

const REFLOG_MESSAGE: &str = "hookgate undo";
const SHORT_ID: usize = 8;

/// One change to the refs of a repository.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::undo) enum Step {
    /// Makes a ref that is not there.
    Create {
        name: String,
        id: String,
    },
    /// Moves a ref back from where the call left it.
    MoveBack {
        name: String,
        id: String,
        current: String,
    },
    /// Makes this the branch that is checked out. No file changes by it.
    SwitchTo(String),
    PushStash(String),
}

impl Step {
    /// What is back after this step, as in "restored the branch main".
    pub(in crate::undo) fn subject(&self) -> String {
        match self {
            Self::Create { name, id } | Self::MoveBack { name, id, .. } => {
                format!("{} at {}", ref_in_words(name), short(id))
            }
            Self::SwitchTo(name) => format!("HEAD on {}", ref_in_words(name)),
            Self::PushStash(id) => format!("the stash {}", short(id)),
        }
    }
}

pub(in crate::undo) fn ref_in_words(name: &str) -> String {
    if let Some(branch) = name.strip_prefix("refs/heads/") {
        format!("the branch {branch}")
    } else if let Some(tag) = name.strip_prefix("refs/tags/") {
        format!("the tag {tag}")
    } else {
        name.to_owned()
    }
}

fn short(id: &str) -> &str {
    id.get(..SHORT_ID).unwrap_or(id)
}

/// Whether there is a repository with at least one ref at `git_dir`. Only a failure that git itself
/// reports counts as no repository.
pub(in crate::undo) fn has_history(repository: &Repository) -> bool {
    if !is_git_directory(repository.git_dir()) {
        return false;
    }
    match Refs::read(repository) {
        Ok(refs) => refs.all_ids().next().is_some(),
        Err(error) => !matches!(error, GitError::Failed { .. }),
    }
}

/// Whether some commit that the refs pointed to before is no longer among the objects.
pub(in crate::undo) fn lacks_objects(repository: &Repository, refs: &Transition<Refs>) -> bool {
    let existing = existing_objects(repository, refs.before.all_ids());
    refs.before.all_ids().any(|id| !existing.contains(id))
}

/// The steps that bring back what `loss` names, and that is still missing.
pub(in crate::undo) fn steps(
    repository: &Repository,
    refs: &Transition<Refs>,
    loss: &HistoryLoss,
) -> Result<Vec<Step>, GitError> {
    let (before, after) = (&refs.before, refs.after.clone().unwrap_or_default());
    let now = Refs::read(repository)?;
    let existing = existing_objects(repository, before.all_ids());
    let mut steps = Vec::new();
    let is_dropped = |name: &String| loss.is_destroyed || loss.dropped_refs.contains(name);
    for (name, id) in before.tips.iter().filter(|(name, _)| is_dropped(name)) {
        let is_among =
            |tips: Vec<&String>| existing.contains(id) && is_reachable(repository, id, tips);
        let (name, id) = (name.clone(), id.clone());
        match now.tips.get(&name) {
            Some(current) if is_among(vec![current]) => {}
            None if name != DETACHED => steps.push(Step::Create { name, id }),
            Some(current) if after.tips.get(&name) == Some(current) => {
                let others = now.tips.iter().filter(|(other, _)| **other != name).map(|(_, id)| id);
                if !existing.contains(&id)
                    || !is_reachable(repository, current, others.chain([&id]))
                {
                    steps.push(spare_branch(REPLACED, current));
                }
                steps.push(Step::MoveBack { name, id, current: current.clone() });
            }
            _ if is_among(now.all_ids().collect()) => {}
            _ => steps.push(spare_branch(RECOVERED, &id)),
        }
    }
    let is_head_untouched = after.branch.as_ref().is_some_and(|branch| {
        now.branch.as_ref() == Some(branch) && now.tips.get(branch) == after.tips.get(branch)
    });
    if loss.is_destroyed && is_head_untouched && now.branch != before.branch {
        steps.extend(before.branch.clone().map(Step::SwitchTo));
    }
    let is_missing = |id: &&String| !after.stashes.contains(id) && !now.stashes.contains(id);
    steps.extend(before.stashes.iter().rev().filter(is_missing).cloned().map(Step::PushStash));
    steps.retain(|step| !matches!(step, Step::Create { name, .. } if now.tips.contains_key(name)));
    Ok(steps)
}

fn spare_branch(prefix: &str, id: &str) -> Step {
    Step::Create { name: format!("{prefix}-{}", short(id)), id: id.to_owned() }
}

/// Git refuses a step if the ref is no longer as it was when the step was planned.
pub(in crate::undo) fn take(repository: &Repository, step: &Step) -> Result<(), GitError> {
    let update =
        |message: &str| repository.git("update-ref").args(["--create-reflog", "-m", message]);
    let command = match step {
        Step::Create { name, id } => update(REFLOG_MESSAGE).args([name, id, ""]),
        Step::MoveBack { name, id, current } => update(REFLOG_MESSAGE).args([name, id, current]),
        Step::SwitchTo(name) => repository.git("symbolic-ref").args(["HEAD", name]),
        Step::PushStash(id) => {
            // An expired reflog leaves the ref behind, and git logs no update that changes nothing.
            if repository.resolve(STASH)?.as_ref() == Some(id) {
                repository.git("update-ref").args(["-d", STASH, id]).output()?;
            }
            let shown =
                repository.git("rev-list").args(["--max-count=1", "--format=%s", id]).text()?;
            update(shown.lines().nth(1).unwrap_or(REFLOG_MESSAGE)).args([STASH, id])
        }
    };
    command.output().map(drop)
}

/// Whether the index is still as the call left it, while the last commit is the one from before.
pub(in crate::undo) fn can_restore_index(
    repository: &Repository,
    checkout: &Transition<Checkout>,
) -> bool {
    let Transition { before, after: Some(after) } = checkout else { return false };
    let (Some(old_head), Some(new_head)) = (&before.head, &after.head) else { return false };
    let differs_by =
        |commit, expected: &[_]| staged_since(repository, commit).is_ok_and(|it| it == expected);
    (old_head != new_head || checkout.has_lost_staged_files())
        && repository.resolve("HEAD").is_ok_and(|head| head.as_ref() == Some(old_head))
        && differs_by(new_head, &after.staged)
        && !differs_by(old_head, &before.staged)
}

/// Makes the index the last commit, with the files that were staged on top. No file changes by it.
pub(in crate::undo) fn restore_index(
    repository: &Repository,
    before: &Checkout,
) -> Result<(), GitError> {
    let mut staged = Vec::new();
    for file in &before.staged {
        let path: &Path = &file.path;
        staged.extend(format!("{} {}\t", file.mode, file.id).bytes());
        staged.extend(path.as_os_str().as_encoded_bytes());
        staged.push(0);
    }
    repository.git("read-tree").args(["--reset", "HEAD"]).output()?;
    repository.git("update-index").args(["-z", "--index-info"]).input(&staged[..]).output()?;
    Ok(())
}

/// Whether the content of a file that was staged is no longer among the objects.
pub(in crate::undo) fn lacks_staged_objects(repository: &Repository, before: &Checkout) -> bool {
    let ids =
        || before.staged.iter().filter(|file| file.mode.starts_with('1')).map(|file| &file.id);
    let existing = existing_objects(repository, ids());
    ids().any(|id| !existing.contains(id))
}
