//! The versions of files that the index and unpushed commits bring into a repository.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{GitError, Repository};

/// The options that list changed files in the form that [`Repository::parse_versions`] reads.
const RAW_OPTIONS: [&str; 4] = ["--raw", "-z", "--no-abbrev", "--no-renames"];
/// The most commits in which the versions of one file are looked at.
const MAX_FILE_HISTORY: usize = 200;
/// The most branches of remotes that are searched for a text, the newest first.
const MAX_SEARCHED_BRANCHES: usize = 8;

/// A new or changed regular file, as git has stored it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileVersion {
    /// The file's absolute path in the working tree, where it need not exist any more.
    pub path: PathBuf,
    /// The id of its content.
    pub blob: String,
    /// The commit that brings it, or `None` if it is only staged.
    pub commit: Option<String>,
    /// Whether there was no file at this path before.
    pub is_new: bool,
}

impl Repository {
    /// The versions that the next commit would bring.
    pub fn staged_versions(&self) -> Result<Vec<FileVersion>, GitError> {
        self.parse_versions(&self.git("diff").arg("--cached").args(RAW_OPTIONS).output()?)
    }

    /// The versions that `commits` bring. A merge brings those that none of its parents has.
    pub fn versions_in(&self, commits: &[String]) -> Result<Vec<FileVersion>, GitError> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let request = commits.join("\n") + "\n";
        let diff = self.git("diff-tree").args(["--stdin", "-r", "-c", "--root"]).args(RAW_OPTIONS);
        self.parse_versions(&diff.input(request.as_bytes()).output()?)
    }

    /// Names for the contents that git has of the file at `path`: the staged one and that of the last
    /// commit, or `with_history` those of all commits. `None` if there are too many.
    pub fn contents_of(
        &self,
        path: &Path,
        with_history: bool,
    ) -> Result<Option<Vec<String>>, GitError> {
        let name = path.strip_prefix(self.root()).ok().and_then(Path::to_str);
        let Some(name) = name.filter(|name| !name.contains('\n')) else { return Ok(None) };
        let mut contents = vec![format!(":0:{name}"), format!("HEAD:{name}")];
        if with_history {
            let limit = format!("--max-count={MAX_FILE_HISTORY}");
            let log =
                self.git("rev-list").args(["--all", "--reflog", "--full-history", &limit, "--"]);
            let commits = log.arg(self.pathspec(path)).text()?;
            if commits.lines().count() == MAX_FILE_HISTORY {
                return Ok(None);
            }
            contents.extend(commits.lines().map(|commit| format!("{commit}:{name}")));
        }
        Ok(Some(contents))
    }

    /// The name of the filter through which git passes the file at `path`, if there is one.
    pub fn filter_of(&self, path: &Path) -> Result<Option<String>, GitError> {
        let answer = self.git("check-attr").args(["-z", "filter", "--"]).arg(path).text()?;
        let name = answer.split('\0').nth(2).ok_or(GitError::UnexpectedOutput("check-attr"))?;
        let is_set_up = self.config()?.get(&format!("filter.{name}.clean")).is_some();
        Ok(if is_set_up { Some(name.to_owned()) } else { None })
    }

    /// The commits that stand for what the remotes already have: the tips of their newest branches,
    /// and the pushed commits from which the local branches go on.
    pub fn pushed_commits(&self) -> Result<Vec<String>, GitError> {
        let tips = self.commits(&["--no-walk", "--remotes"])?;
        if tips.is_empty() {
            return Ok(tips);
        }
        let edge = self.commits(&["--boundary", "--branches", "--not", "--remotes"])?;
        let forks = edge.iter().filter_map(|line| line.strip_prefix('-')).map(str::to_owned);
        let mut commits = BTreeSet::from_iter(forks.take(MAX_SEARCHED_BRANCHES));
        commits.extend(tips.into_iter().take(MAX_SEARCHED_BRANCHES));
        Ok(Vec::from_iter(commits))
    }

    /// Those of `texts`, each a line or a part of one, that a file in one of `commits` holds. With a
    /// `pathspec`, just those files are searched.
    pub fn texts_held<'t>(
        &self,
        texts: &[&'t str],
        commits: &[String],
        pathspec: Option<&OsStr>,
    ) -> Result<BTreeSet<&'t str>, GitError> {
        if texts.is_empty() || commits.is_empty() {
            return Ok(BTreeSet::new());
        }
        // The texts may be secrets, so they stay out of the arguments, which other users can see.
        let patterns = texts.join("\n") + "\n";
        let options =
            ["--fixed-strings", "--text", "--only-matching", "--no-color", "-h", "-f", "-"];
        let grep = self.git("grep").args(options).args(commits).arg("--");
        let grep = grep.args(pathspec);
        let matches = grep.input(patterns.as_bytes()).text_if_found()?.unwrap_or_default();
        Ok(texts.iter().copied().filter(|text| matches.contains(text)).collect())
    }

    /// Each record is `:MODE MODE ID ID STATUS`, with one more colon, mode and id for each further
    /// parent, and then a path. A commit's id stands before its records.
    fn parse_versions(&self, listing: &[u8]) -> Result<Vec<FileVersion>, GitError> {
        let unexpected = || GitError::UnexpectedOutput("diff --raw");
        let mut fields = listing.split(|byte| *byte == 0).filter(|field| !field.is_empty());
        let mut versions = Vec::new();
        let mut commit = None;
        while let Some(field) = fields.next() {
            let field = str::from_utf8(field).map_err(|_| unexpected())?;
            let record = field.trim_start_matches(':');
            let parents = field.len() - record.len();
            if parents == 0 {
                commit = Some(field.to_owned());
                continue;
            }
            let words: Vec<&str> = record.split(' ').collect();
            let (Some(mode), [.., blob, status], Some(name)) =
                (words.get(parents), &words[..], fields.next())
            else {
                return Err(unexpected());
            };
            // Other modes are those of a deletion, a link and a submodule.
            if mode.starts_with("100") {
                versions.push(FileVersion {
                    path: self.path_of(name),
                    blob: (*blob).to_owned(),
                    commit: commit.clone(),
                    is_new: status.starts_with('A'),
                });
            }
        }
        Ok(versions)
    }
}
