//! The values that secret files had in a repository's history.
//!
//! A diff of a secret file is recognised by its header. But `git log -p | grep TOKEN` shows former
//! values with no header, so before such a command they are read from the history itself.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hookgate_effects::repository::{GitError, Repository};
use hookgate_mask::{MAX_FILE, SecretFile, Value};

use crate::policy::Policy;

/// How many commits are searched, the latest first.
const MAX_COMMITS: usize = 1_000;

/// The latest commits of all branches, stashes and reflogs.
pub(super) fn latest_commits(repository: &Repository) -> Result<BTreeSet<String>, GitError> {
    let limit = format!("--max-count={MAX_COMMITS}");
    let commits = repository.git("rev-list").args(["--all", "--reflog", &limit]).text()?;
    Ok(commits.lines().map(str::to_owned).collect())
}

/// The values of each version of a secret file that `commits` add or replace, by its path.
pub(super) fn values_in<'a>(
    repository: &Repository,
    commits: impl Iterator<Item = &'a String>,
    policy: &Policy,
) -> Result<Vec<(PathBuf, Vec<Value>)>, GitError> {
    let list: String = commits.flat_map(|commit| [commit, "\n"]).collect();
    let options = ["--stdin", "--root", "-r", "-m", "-z", "--no-commit-id", "--no-renames"];
    let changes = repository.git("diff-tree").args(options).input(list.as_bytes()).output()?;

    // Each change is `:MODE MODE OLD NEW STATUS` and then a path.
    let mut versions = BTreeMap::<&Path, BTreeSet<&str>>::new();
    let mut fields = changes.split(|&byte| byte == 0);
    while let (Some(change), Some(path)) = (fields.next(), fields.next()) {
        let change = str::from_utf8(change).map_err(|_| GitError::UnexpectedOutput("diff-tree"))?;
        let ids = change.split(' ').skip(2).take(2).filter(|id| id.bytes().any(|it| it != b'0'));
        versions.entry(Path::new(OsStr::from_bytes(path))).or_default().extend(ids);
    }
    let secret_files = policy.secret_files_beneath(repository.root());
    let (mut paths, mut ids) = (Vec::new(), Vec::new());
    for (path, versions) in versions {
        let path = repository.root().join(path);
        if secret_files.is_secret(&path) {
            paths.extend(versions.iter().map(|_| path.clone()));
            ids.extend(versions);
        }
    }

    let mut files = Vec::new();
    repository.read_objects(&ids, |position, _, content| {
        let mut bytes = Vec::new();
        content.take(MAX_FILE).read_to_end(&mut bytes)?;
        let path = &paths[position];
        files.push((path.clone(), SecretFile::parse(path, &bytes).into_values()));
        Ok(())
    })?;
    Ok(files)
}
