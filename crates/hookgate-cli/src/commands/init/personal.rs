//! Keeps the personal settings out of git, where `git stash -u` and `git clean` leave them alone.

use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Context;
use memchr::memmem;

use crate::agent::claude::settings::{self, LOCAL_FILE};

pub(super) fn is_tracked(repository: &Path) -> bool {
    git(repository, &["ls-files", "--error-unmatch", LOCAL_FILE]).is_some()
}

pub(super) fn ignore(repository: &Path) -> anyhow::Result<()> {
    edit_excludes(repository, |text, lines| {
        memmem::find(text, lines).is_none().then(|| [text, lines].concat())
    })
}

pub(super) fn stop_ignoring(repository: &Path) -> anyhow::Result<()> {
    edit_excludes(repository, |text, lines| {
        memmem::find(text, lines).map(|at| [&text[..at], &text[at + lines.len()..]].concat())
    })
}

/// Edits the patterns that only this clone has. `edit` is given their text and our lines.
fn edit_excludes(
    repository: &Path,
    edit: impl FnOnce(&[u8], &[u8]) -> Option<Vec<u8>>,
) -> anyhow::Result<()> {
    let Some(file) = excludes(repository) else { return Ok(()) };
    let text = match fs::read(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        text => text.with_context(|| format!("cannot read `{}`", file.display()))?,
    };
    let lines = format!("\n# Personal settings, from `hookgate init`\n/{LOCAL_FILE}\n");
    edit(&text, lines.as_bytes()).map_or(Ok(()), |text| settings::replace(&file, text))
}

fn excludes(repository: &Path) -> Option<PathBuf> {
    let path = git(repository, &["rev-parse", "--git-path", "info/exclude"])?;
    Some(repository.join(OsStr::from_bytes(path.strip_suffix(b"\n")?)))
}

fn git(repository: &Path, arguments: &[&str]) -> Option<Vec<u8>> {
    let mut git = Command::new("git");
    git.current_dir(repository).args(["--git-dir=.git", "-c", "core.fsmonitor=false"]);
    let output = git.args(arguments).stdin(Stdio::null()).output().ok()?;
    output.status.success().then_some(output.stdout)
}
