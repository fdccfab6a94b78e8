//! Works out which commits and stashes a call has dropped, and whether the user would mind.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use hookgate_effects::repository::{GitError, Repository, layout};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::checkout::{IndexEntry, parse_raw_diff};
use super::refs::{DETACHED, Refs};
use crate::undo::point::Transition;
use crate::undo::storage::Digest;

/// The most commits that are looked at in one question.
const MAX_COMMITS: &str = "--max-count=2000";
/// With more refs than this changed by one call, the others count as dropped without a look.
const MAX_EXAMINED_REFS: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::undo) struct HistoryLoss {
    /// The repository is gone or broken, or another has taken its place.
    pub(in crate::undo) is_destroyed: bool,
    /// The refs that were deleted, or moved to where their old commit is no ancestor.
    pub(in crate::undo) dropped_refs: Vec<String>,
    /// How many commits no ref or remote leads to any more, and were not rewritten either.
    pub(in crate::undo) lost_commits: usize,
    /// How many stashes were dropped.
    pub(in crate::undo) dropped_stashes: usize,
    pub(in crate::undo) is_damage: bool,
}

impl HistoryLoss {
    /// `None` if history has only grown. The call began at `since`.
    pub(in crate::undo) fn assess(
        repository: &Repository,
        refs: &Transition<Refs>,
        since: Timestamp,
        has_changed_files: bool,
    ) -> Option<Self> {
        let Transition { before, after } = refs;
        let destroyed = Self { is_destroyed: true, is_damage: true, ..Self::default() };
        let Some(after) = after else { return Some(destroyed) };
        let moved: Vec<_> =
            before.local_tips().filter(|(name, id)| after.tips.get(*name) != Some(id)).collect();
        let stashes: Vec<_> =
            before.stashes.iter().filter(|id| !after.stashes.contains(id)).collect();
        if moved.is_empty() && stashes.is_empty() {
            return None;
        }
        let existing = existing_objects(repository, before.all_ids());
        if existing.is_empty() {
            return Some(destroyed);
        }
        let mut loss = Self { dropped_stashes: stashes.len(), ..Self::default() };
        let mut at_stake = Vec::new();
        for (position, (name, id)) in moved.into_iter().enumerate() {
            let is_examined = position < MAX_EXAMINED_REFS && existing.contains(id);
            if is_examined && is_kept_by(repository, name, id, after) {
                continue;
            }
            loss.dropped_refs.push(name.clone());
            // After an amend, a squash or a soft reset, the files still hold what was committed.
            let is_checked_out = before.branch.as_ref().map_or(DETACHED, String::as_str) == name;
            if !existing.contains(id) {
                loss.lost_commits += 1;
            } else if (has_changed_files || !is_checked_out || after.branch != before.branch)
                && !was_amended(repository, name, id)
            {
                at_stake.push(id);
            }
        }
        // If git cannot count them, each dropped ref is taken to have lost one.
        loss.lost_commits +=
            count_lost(repository, &at_stake, before, after).unwrap_or(at_stake.len());
        let is_applied = |stash: &&String| is_applied(repository, stash, since).unwrap_or(false);
        loss.is_damage = loss.lost_commits > 0 || !stashes.iter().all(is_applied);
        if loss.dropped_refs.is_empty() && stashes.is_empty() { None } else { Some(loss) }
    }
}

impl Transition<Refs> {
    pub(in crate::undo) fn was_mere_clone(&self) -> bool {
        self.before.is_mere_clone()
    }
}

/// Whether the ref `name`, which pointed to `id`, has merely moved on.
fn is_kept_by(repository: &Repository, name: &str, id: &String, after: &Refs) -> bool {
    if name == DETACHED {
        return is_reachable(repository, id, after.all_ids());
    }
    after.tips.get(name).is_some_and(|new| is_reachable(repository, id, [new]))
}

/// Whether the last thing done to the ref `name` was to amend the commit `id`.
fn was_amended(repository: &Repository, name: &str, id: &str) -> bool {
    let log = repository.git("log").args(["--walk-reflogs", "-2", "--format=%gs%n%H", name, "--"]);
    log.text().is_ok_and(|log| log.starts_with("commit (amend)") && log.ends_with(id))
}

pub(super) fn is_reachable<'i>(
    repository: &Repository,
    id: &'i String,
    from: impl IntoIterator<Item = &'i String>,
) -> bool {
    commits(repository, [id], from).is_ok_and(|beyond| beyond.is_empty())
}

pub(super) fn existing_objects<'i>(
    repository: &Repository,
    ids: impl Iterator<Item = &'i String>,
) -> BTreeSet<&'i String> {
    let ids: Vec<_> = ids.collect();
    let mut existing = BTreeSet::new();
    // What git does not confirm counts as missing.
    let _ = repository.read_objects(&ids, |position, _, _| {
        existing.insert(ids[position]);
        Ok(())
    });
    existing
}

/// A rebase or a cherry-pick keeps a commit's author, date and subject, so a commit with the same
/// three counts as the same.
fn count_lost(
    repository: &Repository,
    dropped: &[&String],
    before: &Refs,
    after: &Refs,
) -> Result<usize, GitError> {
    if dropped.is_empty() {
        return Ok(0);
    }
    let saved = after.all_ids().chain(before.remote_tips());
    let unreachable = commits(repository, dropped.iter().copied(), saved)?;
    if unreachable.is_empty() {
        return Ok(0);
    }
    let others = commits(repository, after.all_ids(), dropped.iter().copied())?;
    let others: HashSet<_> = others.into_iter().collect();
    Ok(unreachable.iter().filter(|commit| !others.contains(*commit)).count())
}

/// The author, date and subject of each commit that `tips` lead to and `excluded` do not.
fn commits<'i>(
    repository: &Repository,
    tips: impl IntoIterator<Item = &'i String>,
    excluded: impl IntoIterator<Item = &'i String>,
) -> Result<Vec<String>, GitError> {
    let tips = tips.into_iter().map(|id| format!("{id}\n"));
    let revisions: String = tips.chain(excluded.into_iter().map(|id| format!("^{id}\n"))).collect();
    let options = ["--ignore-missing", MAX_COMMITS, "--format=%at %ae %s", "--stdin"];
    let listing = repository.git("rev-list").args(options).input(revisions.as_bytes()).output()?;
    let listing = String::from_utf8_lossy(&listing);
    Ok(listing.lines().filter(|line| !line.starts_with("commit ")).map(str::to_owned).collect())
}

/// Whether a working tree shows the changes of `stash`, as after `git stash pop`.
fn is_applied(repository: &Repository, stash: &str, since: Timestamp) -> Result<bool, GitError> {
    let diff = |revisions: &[&str]| {
        let options = ["-r", "--raw", "-z", "--root", "--no-commit-id"];
        let output = repository.git("diff-tree").args(options).args(revisions).output()?;
        Ok::<_, GitError>(parse_raw_diff(&output))
    };
    let mut files = diff(&[&format!("{stash}^"), stash])?;
    // A third parent has the untracked files.
    if let Some(untracked) = repository.resolve(&format!("{stash}^3"))? {
        files.extend(diff(&[&untracked])?);
    }
    files.retain(|file| file.mode.starts_with("100"));
    let main = repository.git_dir().parent().unwrap_or(repository.git_dir());
    let mut worktrees: Vec<PathBuf> = layout::linked_worktrees(main);
    worktrees.push(main.to_owned());
    Ok(worktrees.iter().any(|top| files.iter().all(|file| shows_change(top, file, since))))
}

/// A file that was written since the call began may have had the change merged into it.
fn shows_change(top: &Path, change: &IndexEntry, since: Timestamp) -> bool {
    let path = top.join(&change.path);
    let Some(found) = path.symlink_metadata().ok().filter(|found| found.is_file()) else {
        return false;
    };
    let Ok(digest) = File::open(&path).and_then(|file| Digest::of_reader(file, found.len())) else {
        return false;
    };
    let digest = digest.to_string();
    let is_new = found
        .modified()
        .is_ok_and(|time| Timestamp::try_from(time).is_ok_and(|time| time >= since));
    digest == change.id || (is_new && digest != change.old_id)
}

/// The contents that are in a commit or a stash that was made since `since`.
pub(in crate::undo) fn recently_saved(
    repository: &Repository,
    since: Timestamp,
) -> HashSet<Digest> {
    let age = format!("--max-age={}", since.as_second() - 1);
    let listing =
        repository.git("rev-list").args(["--objects", "--no-object-names", "--all", &age]);
    // If git fails, nothing counts as saved, which at worst gives a notice too many.
    let listing = listing.output().unwrap_or_default();
    listing.split(|byte| *byte == b'\n').filter_map(Digest::from_hex).collect()
}
