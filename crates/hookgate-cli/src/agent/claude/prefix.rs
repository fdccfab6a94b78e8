//! The environment variables that put the shell filter in front of Claude Code's commands.

use std::env;
use std::path::Path;

use anyhow::{Context, ensure};
use hookgate::Places;

use super::program::{self, is_hookgate};
use super::settings::{Scope, Settings};

pub(crate) const VARIABLE: &str = "CLAUDE_CODE_SHELL_PREFIX";

/// The prefix that ours took the place of. It still runs, and `init --remove` puts it back.
pub(crate) const REPLACED: &str = "HOOKGATE_REPLACED_PREFIX";

/// A prefix that is set somewhere else, and that ours would hide. It still runs.
pub(crate) const INHERITED: &str = "HOOKGATE_INHERITED_PREFIX";

/// The file that `run --policy` named.
pub(crate) const POLICY: &str = "HOOKGATE_FILTER_POLICY";

/// The `env` entries for `--settings` that filter the commands of one session.
pub(crate) fn session_env(
    places: &Places,
    policy: Option<&Path>,
) -> anyhow::Result<Vec<(&'static str, String)>> {
    let mut entries = vec![(VARIABLE, program()?)];
    entries.extend(own_beneath(Scope::Managed, places).map(|own| (REPLACED, own)));
    if let Some(policy) = policy {
        entries.push((POLICY, text(&std::path::absolute(policy)?)?));
    }
    Ok(entries)
}

/// This program's path, which is the whole prefix.
pub(crate) fn program() -> anyhow::Result<String> {
    let program = text(&program::path()?)?;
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
pub(crate) fn own_beneath(scope: Scope, places: &Places) -> Option<String> {
    let beneath = Scope::BY_RANK.into_iter().filter(|&other| other < scope);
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
