//! The entry by which a settings file has Claude Code start `hookgate hook`.
//!
//! Claude Code runs entries with the same command once, in however many files they stand. So no
//! entry but an organisation's names a path, and the same one serves a whole team.

use std::env;
use std::ffi::OsStr;

use hookgate::FailureMode;
use serde::Serialize;
use serde_json::Value;

use super::prefix;
use crate::agent::program::{NAME, is_hookgate};

const SUBCOMMAND: &str = "hook";

/// How long Claude Code waits for a hook. The first search of a very large project takes seconds.
const TIMEOUT_SECONDS: u32 = 60;

/// Claude Code shows a blocked prompt's command, and so this, to one who lacks the program.
const ADVICE: &str = "# hookgate guards this project. If it is not found, install it on your \
                      PATH. In a checkout of hookgate: cargo install --locked --path \
                      crates/hookgate-cli";

/// The longest line that may be an entry. A longer one is not worth splitting into words.
const MAX_LINE: usize = 1024;

/// How an entry reaches the program.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Form<'a> {
    /// Claude Code starts this program itself, which is quickest.
    Exec(&'a str),
    /// Claude Code hands the line to the shell prefix, which is hookgate wherever that is
    /// installed, and answers in place of the program that the line names.
    Shell,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HookEntry {
    r#type: &'static str,
    command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<[&'static str; 1]>,
    timeout: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    on_failure: Option<&'static str>,
}

impl HookEntry {
    pub(super) fn new(form: Form<'_>, event: &str, on_failure: FailureMode) -> Self {
        let (command, args) = match form {
            Form::Exec(NAME) | Form::Shell if event == "UserPromptSubmit" => {
                (format!("{NAME} {SUBCOMMAND} {ADVICE}"), None)
            }
            Form::Exec(program) => (program.into(), Some([SUBCOMMAND])),
            Form::Shell => (format!("{NAME} {SUBCOMMAND}"), None),
        };
        let on_failure = (on_failure == FailureMode::Closed).then_some("block");
        Self { r#type: "command", command, args, timeout: TIMEOUT_SECONDS, on_failure }
    }
}

/// The program of `hook`, if it is a `hookgate hook` in either form.
pub(crate) fn program_of(hook: &Value) -> Option<String> {
    let command = hook["command"].as_str()?;
    let program = match hook["args"].as_array() {
        Some(arguments) => (*arguments == [SUBCOMMAND]).then(|| command.into()),
        None => program_in(command),
    };
    program.filter(|program| is_hookgate(program))
}

/// Each `hookgate hook` that `settings` has for `event`, after the group that it is in.
pub(crate) fn ours<'a>(
    settings: &'a Value,
    event: &str,
) -> impl Iterator<Item = (&'a Value, &'a Value)> + use<'a> {
    let groups = items(&settings["hooks"][event]);
    let hooks = groups.flat_map(|group| items(&group["hooks"]).map(move |hook| (group, hook)));
    hooks.filter(|(_, hook)| program_of(hook).is_some())
}

/// Whether the shell prefix was given an entry that it can answer itself.
pub(crate) fn is_hook_line(line: &OsStr) -> bool {
    let program = line.to_str().filter(|line| line.len() <= MAX_LINE).and_then(program_in);
    program.is_some_and(|program| program == NAME || env::var(prefix::VARIABLE) == Ok(program))
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn program_in(line: &str) -> Option<String> {
    let [program, subcommand] = shlex::split(line)?.try_into().ok()?;
    (subcommand == SUBCOMMAND).then_some(program)
}
