//! What a typed git command needs outside the workspace. Git takes a lock by making a file, and
//! without these it could not remove that again.

use std::path::{Path, PathBuf};

use hookgate_effects::Behaviour;
use hookgate_effects::repository::Repository;

use crate::policy::Command;

/// The repository that `git` runs in.
pub(super) fn repository(git: &Command<'_>, home: &Path) -> Option<Repository> {
    Repository::holding(&git.directory()?.canonicalize().ok()?, home)
}

/// The bare repositories that a push names, or has as remotes.
pub(super) fn bare_remotes(git: &Command<'_>, home: &Path) -> Vec<PathBuf> {
    let Some(cwd) = git.directory().filter(|_| git.subcommand() == Some("push")) else {
        return Vec::new();
    };
    let repository = repository(git, home);
    let mut urls: Vec<&str> = git.args().flatten().collect();
    // If the config cannot be read, the push fails by itself.
    if let Some(Ok(config)) = repository.as_ref().map(Repository::config) {
        for key in ["url", "pushurl"] {
            urls.extend(config.by_subsection("remote", key).map(|(_, url)| url));
        }
    }
    let top = repository.as_ref().map_or(cwd, Repository::root);
    let locate = |url: &str| top.join(url.strip_prefix("file://").unwrap_or(url));
    let is_bare = |path: &PathBuf| path.join("HEAD").is_file() && path.join("objects").is_dir();
    urls.into_iter().map(locate).filter(is_bare).collect()
}

/// Whether it would have `gpg` sign something.
pub(super) fn signs(git: &Command<'_>, home: &Path) -> bool {
    // For a commit, `-s` only adds a line to the message.
    let is_flag = |arg: &str| {
        ["-S", "--gpg-sign"].iter().any(|flag| arg.starts_with(flag))
            || (git.subcommand() == Some("tag") && matches!(arg, "-s" | "-u" | "--sign"))
    };
    let is_configured = |repository: Repository| {
        repository.config().is_ok_and(|config| config.is_on_anywhere("gpgsign"))
    };
    git.run().does(Behaviour::MaySign)
        && (git.args().flatten().any(is_flag) || repository(git, home).is_some_and(is_configured))
}
