//! The environment variables that put the shell filter in front of Claude Code's commands.

use std::env;
use std::path::Path;

use anyhow::{Context, ensure};
use hookgate::Places;
use hookgate_core::SettingsScope;
pub(crate) use hookgate_core::guard::prefix::{INHERITED, POLICY, REPLACED, VARIABLE};

use crate::agent::program::is_hookgate;
use crate::agent::settings::Settings;

/// The prefix that starts the program at `path`.
pub(crate) fn naming(path: &Path) -> anyhow::Result<String> {
    let program = text(path)?;
    ensure!(
        split(&program).1.is_empty(),
        "Claude Code would take the ` -` in `{program}` for the start of a flag; install hookgate \
         under another path"
    );
    Ok(program)
}

/// A prefix's program and flags, as Claude Code divides them.
pub(crate) fn split(prefix: &str) -> (&str, &str) {
    prefix.split_at(prefix.rfind(" -").filter(|&at| at > 0).unwrap_or(prefix.len()))
}

/// The user's own prefix, for the filter to run.
pub(crate) fn kept() -> Option<String> {
    [REPLACED, INHERITED]
        .iter()
        .find_map(|name| env::var(name).ok().filter(|prefix| is_own(prefix)))
}

/// The user's own prefix in what ranks below `scope`: other settings, then the environment.
pub(crate) fn own_beneath(scope: SettingsScope, places: &Places) -> Option<String> {
    let beneath = SettingsScope::BY_RANK.into_iter().filter(|&other| other < scope);
    let files = Vec::from_iter(beneath.flat_map(|other| Settings::read(&other.file(places))));
    let in_files =
        files.iter().flat_map(|file| [VARIABLE, REPLACED].map(|name| file.variable(name)));
    in_files.chain([env::var(VARIABLE).ok()]).flatten().find(|prefix| is_own(prefix))
}

pub(crate) fn is_own(prefix: &str) -> bool {
    !prefix.trim().is_empty() && !is_hookgate(prefix)
}

fn text(path: &Path) -> anyhow::Result<String> {
    let text = path.to_str().with_context(|| format!("`{}` is not valid UTF-8", path.display()))?;
    Ok(text.into())
}
