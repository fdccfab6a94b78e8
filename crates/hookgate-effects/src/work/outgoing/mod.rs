//! The versions of files that a call would stage, commit or push.
//!
//! Git says what differs now. The call's own steps are laid over that, so
//! `cp .env prod.env && git add -A` stages a file that does not exist yet, and
//! `echo .env >> .gitignore && git add -A` leaves `.env` out.

mod content;
mod index;
mod tree;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub(crate) use content::Content;
use index::Index;
use tree::Tree;

use super::{Git, Step};
use crate::repository::{GitError, Repository};
use crate::{Analysis, Effect, Extent, Target, gap};

/// The most versions of files that are listed for one call.
const MAX_VERSIONS: usize = 200_000;
/// Parts of the names of filters that encrypt: git-crypt, transcrypt, git-agecrypt, SOPS.
const ENCRYPTING_FILTERS: [&str; 2] = ["crypt", "sops"];
/// How many digits of a commit's id are shown.
const SHORT_ID: usize = 7;

/// One version of a file that a call would put into git, or send to a remote.
///
/// It displays as words that follow "this call would".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outgoing {
    /// Where the file lies in the working tree. It need not exist any more, or yet.
    pub file: Target,
    /// How far it gets.
    pub destination: Destination,
    /// Whether git had no file at this path before.
    pub is_new: bool,
    /// `None` for a repository that the call itself makes.
    repository: Option<Arc<Repository>>,
    content: Content,
}

/// How far into git a version of a file gets.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Destination {
    /// It is staged.
    Index,
    /// It is committed.
    Commit,
    /// It is pushed, in the commit with this id.
    Remote(String),
    /// It is no file, but the message of the commit with this id, which is pushed.
    RemoteMessage(String),
}

impl Outgoing {
    fn new(
        path: &Path,
        destination: Destination,
        version: index::Version,
        repository: Option<Arc<Repository>>,
    ) -> Self {
        let path = gap::escape(path).into_owned();
        let file = Target::new(path.clone(), path, Extent::One);
        Self { file, destination, is_new: version.is_new, repository, content: version.content }
    }

    /// Those of `texts` that git does not have yet where this version goes. For a push, that is on
    /// a remote. Otherwise the last commit counts too, since pushing it is judged by itself.
    pub fn not_yet_in_git<'t>(&self, texts: &[&'t str]) -> Result<Vec<&'t str>, GitError> {
        let mut texts = texts.to_vec();
        let Some(repository) = self.repository.as_ref().filter(|_| !texts.is_empty()) else {
            return Ok(texts);
        };
        let mut commits = repository.pushed_commits()?;
        if matches!(self.destination, Destination::Index | Destination::Commit) {
            commits.extend(repository.resolve("HEAD")?);
        }
        // Most are in the same file, which is much quicker to search than whole trees.
        if !matches!(self.destination, Destination::RemoteMessage(_)) {
            let same_file = repository.pathspec(self.file.real.as_path());
            texts = not_held(repository, texts, &commits, Some(&same_file))?;
        }
        not_held(repository, texts, &commits, None)
    }

    /// Those of `texts` that no other file holds in the last commit.
    pub fn in_no_other_file<'t>(&self, texts: &[&'t str]) -> Result<Vec<&'t str>, GitError> {
        let Some(repository) = self.repository.as_ref().filter(|_| !texts.is_empty()) else {
            return Ok(texts.to_vec());
        };
        let file = self.file.real.as_path();
        let mut other_files = OsString::from(":(top,literal,exclude)");
        other_files.push(file.strip_prefix(repository.root()).unwrap_or(file));
        let head = Vec::from_iter(repository.resolve("HEAD")?);
        not_held(repository, texts.to_vec(), &head, Some(&other_files))
    }

    /// Whether git encrypts the file before it stores it, as it does with git-crypt.
    pub fn is_encrypted_by_git(&self) -> Result<bool, GitError> {
        let Some(repository) = &self.repository else { return Ok(false) };
        let filter = repository.filter_of(self.file.real.as_path())?.unwrap_or_default();
        Ok(ENCRYPTING_FILTERS.iter().any(|part| filter.contains(part)))
    }

    /// The words that follow "this call would", with paths from `project`.
    pub fn describe(&self, project: &Path) -> String {
        let file = super::loss::shown(self.file.real.as_path(), project);
        let short = |id: &str| id.chars().take(SHORT_ID).collect::<String>();
        match &self.destination {
            Destination::Index => format!("stage `{file}`"),
            Destination::Commit => format!("commit `{file}`"),
            Destination::Remote(id) => format!("push `{file}` in commit `{}`", short(id)),
            Destination::RemoteMessage(id) => format!("push the message of commit `{}`", short(id)),
        }
    }
}

impl fmt::Display for Outgoing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.describe(Path::new("")))
    }
}

fn not_held<'t>(
    repository: &Repository,
    mut texts: Vec<&'t str>,
    commits: &[String],
    pathspec: Option<&OsStr>,
) -> Result<Vec<&'t str>, GitError> {
    let lines: Vec<&str> = texts.iter().map(|text| longest_line(text)).collect();
    let held = repository.texts_held(&lines, commits, pathspec)?;
    texts.retain(|text| !held.contains(longest_line(text)));
    Ok(texts)
}

/// Git searches line by line, so a private key is known by the longest of its lines.
fn longest_line(text: &str) -> &str {
    text.lines().max_by_key(|line| line.len()).unwrap_or(text)
}

/// What `steps` would put into git.
pub(super) fn effects(steps: &[Step], analysis: &Analysis<'_>) -> Vec<Effect> {
    let puts_into_git = |step: &Step| {
        matches!(
            step,
            Step::Git(_, Git::Stage(..) | Git::IntendToAdd(..) | Git::Commit(_) | Git::Push(_))
        )
    };
    if !steps.iter().any(puts_into_git) {
        return Vec::new();
    }
    let cause = match follow(steps, analysis.site.home) {
        Ok(outgoing) if outgoing.len() <= MAX_VERSIONS => {
            return outgoing.into_iter().map(Effect::IntoGit).collect();
        }
        Ok(_) => format!("there are more than {MAX_VERSIONS}"),
        Err(error) => error.to_string(),
    };
    vec![Effect::Unknown(format!("the files that would go into git cannot be listed ({cause})"))]
}

/// For each file that `steps` change and then read, what it holds each time that it is read.
pub(super) fn reread_contents(steps: &[Step]) -> BTreeMap<&Path, Vec<Content>> {
    let mut contents = BTreeMap::<_, Vec<_>>::new();
    let last = steps.iter().rposition(|step| matches!(step, Step::Reread(_)));
    let mut tree = Tree::default();
    for step in steps.iter().take(last.map_or(0, |last| last + 1)) {
        if let Step::Reread(file) = step {
            let content = tree.content(file).unwrap_or_default();
            contents.entry(file.as_path()).or_default().push(content);
        }
        tree.follow(step);
    }
    contents
}

fn follow(steps: &[Step], home: &Path) -> Result<Vec<Outgoing>, GitError> {
    let mut tree = Tree::default();
    let mut indexes = BTreeMap::<&Repository, Index>::new();
    for step in steps {
        let Step::Git(repository, git) = step else {
            tree.follow(step);
            continue;
        };
        if !indexes.contains_key(repository) {
            indexes.insert(repository, Index::open(repository, home)?);
        }
        if let Some(index) = indexes.get_mut(repository) {
            index.follow(git, &tree)?;
        }
    }
    Ok(indexes.into_values().flat_map(Index::into_outgoing).collect())
}
