//! What Claude Code's variables and arguments tell a command hook about the session.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::Places;
use crate::agent::Variables;

const ATTENDED: &str = "CLAUDE_CODE_SESSION_ATTENDED";

/// The most words, with spaces between them, that are tried as one path.
const MAX_WORDS_IN_PATH: usize = 16;

/// Whether a `defer` is sure to keep a call from running. An interactive session ignores it.
///
/// The entry point alone does not tell, since a terminal inherits that of whatever started it.
pub(super) fn honours_defer(variables: Variables<'_>) -> bool {
    let entry_point = variables("CLAUDE_CODE_ENTRYPOINT").unwrap_or_default();
    entry_point.as_encoded_bytes().starts_with(b"sdk-")
        && variables(ATTENDED).is_none_or(|attended| attended == "0")
}

/// Whether a person sits at Claude Code's own terminal.
pub(super) fn is_attended(variables: Variables<'_>) -> bool {
    variables(ATTENDED).is_some_and(|attended| attended == "1")
}

/// Whether an ask goes to a person at the terminal, or to the program that runs Claude Code.
pub(super) fn has_someone_to_ask(variables: Variables<'_>) -> bool {
    let has_prompt_tool = || {
        let arguments = process_id(variables).and_then(command_line).unwrap_or_default();
        arguments.iter().any(|argument| argument.starts_with("--permission-prompt-tool"))
    };
    is_attended(variables) || has_prompt_tool()
}

/// Whether Claude Code starts its commands through hookgate.
pub(super) fn has_shell_prefix(variables: Variables<'_>) -> bool {
    variables("CLAUDE_CODE_SHELL_PREFIX")
        .is_some_and(|prefix| Path::new(&prefix).ends_with("hookgate"))
}

/// The id of the Claude Code that started this hook.
pub(super) fn process_id(variables: Variables<'_>) -> Option<i32> {
    let id = variables("CLAUDE_PID")?.to_str()?.parse().ok();
    id.filter(|id| *id > 1)
}

/// The scripts that run before each command: `CLAUDE_ENV_FILE`, and those that the session's hooks
/// get under that name.
pub(crate) fn variable_scripts(places: &Places, session_id: Option<&str>) -> Vec<PathBuf> {
    let listed = |id| places.claude_config().join("session-env").join(id).read_dir().ok();
    let of_hooks = session_id.and_then(listed).into_iter().flatten().flatten();
    let of_hooks = BTreeSet::from_iter(of_hooks.map(|entry| entry.path()));
    let named = places.var("CLAUDE_ENV_FILE").map(|file| places.start().join(file));
    named.into_iter().chain(of_hooks).collect()
}

/// The directories that Claude Code was given with `--add-dir`. No event names them.
pub(crate) fn added_directories(places: &Places) -> Vec<PathBuf> {
    directories("--add-dir", places)
}

/// The same for plugins that are not installed.
pub(crate) fn plugin_directories(places: &Places) -> Vec<PathBuf> {
    let listed = places.var("CLAUDE_CODE_PLUGIN_DIRS").unwrap_or_default();
    let listed = std::env::split_paths(&listed).filter(|directory| directory.is_absolute());
    listed.chain(directories("--plugin-dir", places)).collect()
}

fn directories(option: &str, places: &Places) -> Vec<PathBuf> {
    let pid = process_id(&|name| places.var(name));
    let arguments = pid.and_then(command_line).unwrap_or_default();
    let arguments =
        if cfg!(target_os = "linux") { arguments } else { rejoined(&arguments, places.start()) };
    let mut is_listed = false;
    let directories = arguments.iter().take_while(|word| *word != "--").filter_map(|word| {
        if !word.starts_with('-') {
            return is_listed.then_some(word.as_str());
        }
        is_listed = word == option;
        word.strip_prefix(option)?.strip_prefix('=')
    });
    directories.map(|directory| places.resolve(places.start(), directory.as_ref())).collect()
}

/// Joins the `words` that together name a directory, which `ps` has split at its spaces.
fn rejoined(mut words: &[String], start: &Path) -> Vec<String> {
    let is_directory = |argument: &str| {
        let option_value = argument
            .split_once('=')
            .filter(|(option, _)| option.starts_with("--") && !option.contains(' '));
        start.join(option_value.map_or(argument, |(_, value)| value)).is_dir()
    };
    let mut arguments = Vec::new();
    while !words.is_empty() {
        let mut lengths = (2..=words.len().min(MAX_WORDS_IN_PATH)).rev();
        let length = lengths.find(|&length| is_directory(&words[..length].join(" "))).unwrap_or(1);
        arguments.push(words[..length].join(" "));
        words = &words[length..];
    }
    arguments
}

#[cfg(target_os = "linux")]
fn command_line(pid: i32) -> Option<Vec<String>> {
    let bytes = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    Some(String::from_utf8_lossy(&bytes).split_terminator('\0').map(Into::into).collect())
}

/// `ps` joins the arguments with spaces, so one with a space in it comes in pieces.
#[cfg(not(target_os = "linux"))]
fn command_line(pid: i32) -> Option<Vec<String>> {
    let mut ps = std::process::Command::new("/bin/ps");
    let line = ps.args(["-ww", "-o", "args=", "-p", &pid.to_string()]).output().ok()?.stdout;
    Some(String::from_utf8_lossy(&line).split_whitespace().map(Into::into).collect())
}

/// The variable that holds the digest of the limits on hosts which the sandbox has been given.
pub(crate) const SANDBOX_VARIABLE: &str = "HOOKGATE_SANDBOX";
/// The variable in which `hookgate init` notes, as JSON, what it has added to a file's `sandbox`.
#[cfg(feature = "client")]
pub const SANDBOX_ADDED: &str = "HOOKGATE_SANDBOX_ADDED";
/// How the value of the first ends if the sandbox only asks about hosts that the policy denies.
pub(crate) const SANDBOX_ONLY_ASKS: &str = " asks";

pub(super) fn sandbox_only_asks(variables: Variables<'_>) -> bool {
    let marker = variables(SANDBOX_VARIABLE).unwrap_or_default();
    marker.to_string_lossy().ends_with(SANDBOX_ONLY_ASKS)
}

#[cfg(test)]
mod tests {
    use super::rejoined;

    #[test]
    fn a_directory_that_ps_has_split_is_put_together_again() -> std::io::Result<()> {
        let start = tempfile::tempdir()?;
        for name in ["My", "My Projects", "Our Old Work"] {
            std::fs::create_dir(start.path().join(name))?;
        }
        let given = ["--add-dir", "My Projects", "My", "--add-dir=Our Old Work", "-p", "hi"];
        let words: Vec<String> = given.join(" ").split(' ').map(Into::into).collect();
        assert_eq!(rejoined(&words, start.path()), given);
        Ok(())
    }
}
