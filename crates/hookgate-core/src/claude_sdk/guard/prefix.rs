//! The variables that put the `hookgate` command in front of every command of Claude Code's.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};

use hookgate_sdk::client::OptionError;
pub use hookgate_sdk::client::process::prefix::{INHERITED, POLICY, REPLACED, VARIABLE};
use rustix::fs::{Access, access};

use crate::agent::claude::launch::Environment;

const PROGRAM: &str = "hookgate";

/// The `env` of the settings for a session, with `program` or else the one on the `PATH`.
pub(super) fn variables(
    program: Option<&Path>,
    policy: Option<&Path>,
    environment: &Environment,
) -> Result<BTreeMap<&'static str, String>, OptionError> {
    let found = find(program, environment)?;
    // Claude Code takes what follows a ` -` for flags.
    let ours = text(&found).ok().filter(|path| !path.contains(" -"));
    let ours = ours.ok_or_else(|| OptionError::Path(found.clone()))?;
    let is_foreign = |prefix: &&str| {
        let is_ours = Path::new(prefix).ends_with(PROGRAM)
            || Path::new(prefix).canonicalize().ok() == found.canonicalize().ok();
        !prefix.trim().is_empty() && !is_ours
    };
    if let Some(managed) = value(&environment.managed, VARIABLE).filter(is_foreign) {
        return Err(OptionError::ManagedPrefix(managed.into()));
    }
    let by_rank = environment.layers.iter().rev();
    let prefixes = by_rank.flat_map(|vars| [VARIABLE, REPLACED].map(|name| value(vars, name)));
    let replaced = prefixes.flatten().find(is_foreign).unwrap_or_default();
    // An empty value outranks one that a project's settings or an outer session has set.
    let policy = policy.map(text).transpose()?.unwrap_or_default();
    Ok([(VARIABLE, ours), (REPLACED, replaced.into()), (POLICY, policy)].into())
}

fn find(program: Option<&Path>, environment: &Environment) -> Result<PathBuf, OptionError> {
    let runs = |file: &PathBuf| file.is_file() && access(file, Access::EXEC_OK).is_ok();
    let found = match program {
        Some(program) => path::absolute(program).ok().filter(runs),
        None => {
            // A project's settings and a relative directory would let the repository choose.
            let given = environment.layers.first().and_then(|process| value(process, "PATH"));
            let search =
                Vec::from_iter(given.map(OsString::from).into_iter().chain(env::var_os("PATH")));
            let directories =
                search.iter().flat_map(env::split_paths).filter(|path| path.is_absolute());
            directories.map(|directory| directory.join(PROGRAM)).find(runs)
        }
    };
    found.ok_or_else(|| OptionError::NoPrefix(program.unwrap_or(PROGRAM.as_ref()).into()))
}

fn value<'a>(vars: &'a [(OsString, OsString)], name: &str) -> Option<&'a str> {
    vars.iter().rfind(|(known, _)| known == name)?.1.to_str()
}

fn text(path: &Path) -> Result<String, OptionError> {
    path.to_str().map(String::from).ok_or_else(|| OptionError::Path(path.into()))
}
