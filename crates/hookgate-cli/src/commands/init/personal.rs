//! Keeps the personal settings out of git, where `git stash -u` and `git clean` leave them alone.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::Context;
use hookgate_core::{LOCAL_FILE, Places};
use hookgate_effects::repository::{Repository, layout};
use memchr::memmem;

use crate::agent::settings;

pub(super) fn is_tracked(places: &Places) -> bool {
    let file = places.repository().join(LOCAL_FILE);
    let repository = Repository::at(places.repository(), places.home());
    repository.is_some_and(|repository| matches!(repository.tracks(&file), Ok(true)))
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
    let Some(git_dir) = layout::git_dir(repository) else { return Ok(()) };
    let file = layout::common_dir(&git_dir).join("info/exclude");
    let text = match fs::read(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        text => text.with_context(|| format!("cannot read `{}`", file.display()))?,
    };
    let lines = format!("\n# Personal settings, from `hookgate init`\n/{LOCAL_FILE}\n");
    edit(&text, lines.as_bytes()).map_or(Ok(()), |text| settings::replace(&file, text))
}
