//! Which commits only one branch has, and whether their changes live on elsewhere.

use std::collections::BTreeSet;

use super::status::MAX_PATHSPECS;
use super::{GitError, Repository};

/// The most commits whose changes are compared, on either side.
const MAX_COMPARED_COMMITS: usize = 500;
/// The options that print a commit's changes in the form that [`parse_patches`] reads.
const PATCH_OPTIONS: [&str; 4] = ["--patch", "--unified=0", "--no-renames", "--full-index"];
/// The line that stands before each commit's changes.
const COMMIT_MARK: &str = "commit";

/// The changes of one commit: for each file, its name and its removed and added lines. Line numbers
/// and context are left out, so that the same change is equal wherever it was applied.
type Patch = BTreeSet<Vec<u8>>;

impl Repository {
    /// The ids of the commits that these arguments of `git rev-list` select, the newest first.
    pub fn commits(&self, selection: &[impl AsRef<str>]) -> Result<Vec<String>, GitError> {
        let listing = self.git("rev-list").args(selection.iter().map(AsRef::as_ref)).arg("--");
        Ok(listing.text()?.lines().map(str::to_owned).collect())
    }

    /// Whether it has a stash, or a commit that no remote has.
    pub fn has_unpushed_history(&self) -> Result<bool, GitError> {
        // `--all` takes in the stash and each detached `HEAD`. Tags mostly came from a remote.
        let unpushed = ["--max-count=1", "--exclude=refs/tags/*", "--all", "--not", "--remotes"];
        Ok(!self.commits(&unpushed)?.is_empty())
    }

    /// Whether `target` has the changes of `commits`, which end in `tip`, under other ids. That is
    /// what a squash merge or a rebase leaves.
    pub fn has_same_changes(
        &self,
        target: &str,
        tip: &str,
        commits: &[String],
    ) -> Result<bool, GitError> {
        let Some(base) = self.git("merge-base").args([target, tip]).text_if_found()? else {
            return Ok(false);
        };
        if base == target || commits.len() > MAX_COMPARED_COMMITS {
            return Ok(false);
        }
        let names = self.git("diff").args(["--name-only", "-z", "--no-renames", &base, tip, "--"]);
        let files = self.paths_in(&names.output()?);
        let paths: Vec<_> = files.iter().take(MAX_PATHSPECS).map(|it| self.pathspec(it)).collect();
        if paths.is_empty() {
            return Ok(false);
        }
        let log = || {
            let format = format!("--format={COMMIT_MARK}%n");
            self.git("log").args(PATCH_OPTIONS).args(["--no-merges", "--no-follow", &format])
        };
        let range = [format!("--max-count={MAX_COMPARED_COMMITS}"), format!("{base}..{target}")];
        let applied = log().args(range).args(["--full-diff", "--"]).args(paths).output()?;
        let applied = parse_patches(&applied);
        let is_applied =
            |patch: &Patch| !patch.is_empty() && applied.iter().any(|other| patch.is_subset(other));

        let as_one = self.git("diff").args(PATCH_OPTIONS).args([&base, tip, "--"]).output()?;
        if parse_patches(&as_one).iter().any(is_applied) {
            return Ok(true);
        }
        let one_by_one = parse_patches(&log().arg("--no-walk").args(commits).arg("--").output()?);
        Ok(!one_by_one.is_empty() && one_by_one.iter().all(is_applied))
    }

    /// Whether the working tree has all that the commit `stash` holds, as it does once that stash
    /// is applied.
    pub fn shows_stash(&self, stash: &str) -> Result<bool, GitError> {
        let differing = |revisions: &[&str]| -> Result<BTreeSet<Vec<u8>>, GitError> {
            let diff = self.git("diff").args(["--name-only", "-z", "--no-renames"]);
            let names = diff.args(revisions).arg("--").output()?;
            Ok(names.split_inclusive(|byte| *byte == 0).map(Vec::from).collect())
        };
        // A third parent has the untracked files.
        if self.resolve(&format!("{stash}^3"))?.is_some() {
            return Ok(false);
        }
        let stashed = differing(&[&format!("{stash}^"), stash])?;
        Ok(stashed.is_disjoint(&differing(&[stash])?))
    }
}

/// Reads the output of `git log` or `git diff` with the [`PATCH_OPTIONS`].
fn parse_patches(output: &[u8]) -> Vec<Patch> {
    let mut commits: Vec<Vec<Vec<u8>>> = Vec::new();
    let mut blob_ids: &[u8] = b"";
    for line in output.split_inclusive(|byte| *byte == b'\n') {
        let starts_commit = line.trim_ascii_end() == COMMIT_MARK.as_bytes();
        if starts_commit || commits.is_empty() {
            commits.push(Vec::new());
        }
        let Some(files) = commits.last_mut() else { continue };
        if line.starts_with(b"diff --git ") {
            files.push(Vec::new());
        }
        let Some(file) = files.last_mut() else { continue };
        if line.starts_with(b"index ") {
            blob_ids = line;
        } else if line.starts_with(b"Binary files ") {
            // Only the ids tell one change of a binary file from another.
            file.extend(blob_ids);
        } else if !matches!(line[0], b'@' | b' ' | b'\n') {
            file.extend(line);
        }
    }
    commits.into_iter().map(Patch::from_iter).collect()
}
