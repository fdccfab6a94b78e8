//! Lets `git push` work where the remote is a directory, in which git renames and removes files.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The bare repositories that `args` name, or that are remotes of the repository around `cwd`.
pub(super) fn bare<'a>(args: impl Iterator<Item = &'a str>, cwd: &Path) -> Vec<PathBuf> {
    let mut git = Command::new("git");
    git.args(["config", "--get-regexp", r"^remote\..*url$"]).current_dir(cwd).stdin(Stdio::null());
    let listed = git.output().map(|output| output.stdout).unwrap_or_default();
    let listed = String::from_utf8_lossy(&listed);
    let top = cwd.ancestors().find(|above| above.join(".git").exists()).unwrap_or(cwd);
    let locate = |url: &str| top.join(url.strip_prefix("file://").unwrap_or(url));
    let configured = listed.lines().filter_map(|line| Some(locate(line.split_once(' ')?.1)));
    let is_bare = |path: &PathBuf| path.join("HEAD").is_file() && path.join("objects").is_dir();
    configured.chain(args.map(locate)).filter(is_bare).collect()
}
