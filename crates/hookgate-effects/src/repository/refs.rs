//! Branches, tags and other names of commits.
//!
//! Git keeps refs either as plain files or in a binary *reftable*. What is asked on every call is
//! read straight from the plain files, which saves starting git. For a reftable, git is asked.

use std::path::Path;
use std::{fs, io};

use super::{GitError, Repository, layout};

/// A name and the object that it points to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ref {
    /// The full name, such as `refs/heads/main`.
    pub name: String,
    /// The object's id, in hexadecimal.
    pub id: String,
}

/// The branch that is checked out in the working tree at `root`, or `None` if `HEAD` is detached.
pub fn branch_at(root: &Path) -> Result<Option<String>, GitError> {
    open_for_refs(root)?.branch()
}

/// Whether the repository of the working tree at `root` has the ref of this full `name`.
pub fn has_ref_at(root: &Path, name: &str) -> Result<bool, GitError> {
    let repository = open_for_refs(root)?;
    if repository.has_reftable() {
        return Ok(repository.resolve(name)?.is_some());
    }
    let common_dir = repository.common_dir();
    if common_dir.join(name).is_file() {
        return Ok(true);
    }
    let packed = common_dir.join("packed-refs");
    let packed = if packed.is_file() { fs::read(packed)? } else { Vec::new() };
    Ok(memchr::memmem::find(&packed, format!(" {name}\n").as_bytes()).is_some())
}

fn open_for_refs(root: &Path) -> io::Result<Repository> {
    let git_dir = layout::git_dir(root).ok_or(io::ErrorKind::NotFound)?;
    // No setting of the user's changes what a ref is, so their home need not be known.
    Ok(Repository::with_git_dir(&git_dir, Some(root), &git_dir))
}

impl Repository {
    /// Every ref under `refs/`, by name. Of the stashes, that is only the newest.
    pub fn refs(&self) -> Result<Vec<Ref>, GitError> {
        self.refs_matching(&[])
    }

    /// The refs whose full names match one of `patterns`, in which `*` stands for one name.
    pub fn refs_matching(&self, patterns: &[&str]) -> Result<Vec<Ref>, GitError> {
        let format = "--format=%(objectname) %(refname)";
        let listing = self.git("for-each-ref").arg(format).args(patterns).text()?;
        let parse = |line: &str| match line.split_once(' ') {
            Some((id, name)) => Ok(Ref { name: name.to_owned(), id: id.to_owned() }),
            None => Err(GitError::UnexpectedOutput("for-each-ref")),
        };
        listing.lines().map(parse).collect()
    }

    /// The id of the object that `revision` names, or `None` if there is no such object.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>, GitError> {
        if revision.starts_with('-') {
            return Ok(None);
        }
        self.git("rev-parse").args(["--verify", "--quiet", revision]).text_if_found()
    }

    /// The branch that is checked out, or `None` if `HEAD` is detached.
    pub fn branch(&self) -> Result<Option<String>, GitError> {
        let target = self.symbolic_ref("HEAD")?;
        Ok(target.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    /// The default branch of `remote`, if the clone has recorded it.
    pub fn default_branch(&self, remote: &str) -> Result<Option<String>, GitError> {
        let prefix = format!("refs/remotes/{remote}/");
        let target = self.symbolic_ref(&format!("{prefix}HEAD"))?;
        Ok(target.and_then(|name| name.strip_prefix(&prefix).map(str::to_owned)))
    }

    /// The commit of each stash, the newest first.
    pub fn stashes(&self) -> Result<Vec<String>, GitError> {
        if self.resolve("refs/stash")?.is_none() {
            return Ok(Vec::new());
        }
        let listing = self.git("rev-list").args(["--walk-reflogs", "refs/stash", "--"]).text()?;
        Ok(listing.lines().map(str::to_owned).collect())
    }

    fn has_reftable(&self) -> bool {
        self.common_dir().join("reftable").is_dir()
    }

    /// The full name of the ref that `name` stands for, if `name` is a symbolic ref.
    fn symbolic_ref(&self, name: &str) -> Result<Option<String>, GitError> {
        if self.has_reftable() {
            return self.git("symbolic-ref").args(["--quiet", name]).text_if_found();
        }
        // Each working tree has a `HEAD` of its own.
        let directory = if name == "HEAD" { self.git_dir().into() } else { self.common_dir() };
        let file = directory.join(name);
        if name != "HEAD" && !file.exists() {
            return Ok(None);
        }
        Ok(layout::read_line(&file)?.strip_prefix("ref: ").map(str::to_owned))
    }
}
