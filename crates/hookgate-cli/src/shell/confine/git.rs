//! What a typed git command needs outside the workspace. Git takes a lock by making a file, and
//! without these it could not remove that again.

use std::path::{Path, PathBuf};
use std::process::{self, Stdio};

use hookgate_core::policy::Command;

/// Subcommands that make commits or tags, which may have to be signed.
const SIGNING: &str = "am cherry-pick commit merge pull rebase revert tag";

/// The root of the working tree that `git` runs in, and the directory with its history.
pub(super) fn repository(git: &Command<'_>) -> Option<(PathBuf, PathBuf)> {
    let asked = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"];
    let answer = ask(git, &asked);
    answer.trim_end().split_once('\n').map(|(root, history)| (root.into(), history.into()))
}

/// The bare repositories that a push names, or has as remotes.
pub(super) fn bare_remotes(git: &Command<'_>) -> Vec<PathBuf> {
    let Some(cwd) = git.directory().filter(|_| git.subcommand() == Some("push")) else {
        return Vec::new();
    };
    let listed = ask(git, &["config", "--get-regexp", r"^remote\..*url$"]);
    let configured = listed.lines().filter_map(|line| Some(line.split_once(' ')?.1));
    let top = cwd.ancestors().find(|above| above.join(".git").exists()).unwrap_or(cwd);
    let locate = |url: &str| top.join(url.strip_prefix("file://").unwrap_or(url));
    let is_bare = |path: &PathBuf| path.join("HEAD").is_file() && path.join("objects").is_dir();
    configured.chain(git.args().flatten()).map(locate).filter(is_bare).collect()
}

/// Whether it would have `gpg` sign something.
pub(super) fn signs(git: &Command<'_>) -> bool {
    // For a commit, `-s` only adds a line to the message.
    let is_flag = |arg: &str| {
        ["-S", "--gpg-sign"].iter().any(|flag| arg.starts_with(flag))
            || (git.subcommand() == Some("tag") && matches!(arg, "-s" | "-u" | "--sign"))
    };
    SIGNING.split(' ').any(|name| git.subcommand() == Some(name))
        && (git.args().flatten().any(is_flag)
            || ask(git, &["config", "--bool", "--get-regexp", r"\.gpgsign$"]).contains(" true"))
}

/// These questions run nothing that a config names.
fn ask(git: &Command<'_>, args: &[&str]) -> String {
    let output = |directory: &Path| {
        let mut command = process::Command::new("git");
        command.args(args).current_dir(directory).stdin(Stdio::null()).output().ok()
    };
    let answer = git.directory().and_then(output).map(|output| output.stdout);
    String::from_utf8_lossy(&answer.unwrap_or_default()).into_owned()
}
