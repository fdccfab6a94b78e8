//! What Claude Code's words and fields say about how a call ended.

use hookgate_sdk::Object;
use hookgate_sdk::outcome::{Cause, Outcome};

/// How the results of refused calls begin. A tool's own output could begin like this too, so any
/// sign that the tool ran counts for more.
const REFUSALS: &[(&str, Cause)] = &[
    ("<tool_use_error>Error: No such tool available", Cause::UnknownTool),
    ("<tool_use_error>InputValidationError", Cause::InvalidInput),
    ("<tool_use_error>String to replace not found", Cause::InvalidInput),
    ("<tool_use_error>File has not been read yet", Cause::InvalidInput),
    ("<tool_use_error>File is in a directory that is denied", Cause::ClaudeCode),
    ("Permission to use ", Cause::ClaudeCode),
];

/// Fields of a response that name a task which goes on in the background.
const TASK_FIELDS: &[&[&str]] = &[&["backgroundTaskId"], &["taskId", "timeoutMs"]];

/// What the text that the model got says, when nothing else does.
pub(super) fn of_refusal(text: &str) -> (Outcome, Option<Cause>) {
    let by_hook = text.starts_with("PreToolUse:") && text.contains(" hook error: ");
    let listed = REFUSALS.iter().find(|(start, _)| text.starts_with(start));
    match listed.map(|&(_, cause)| cause).or(by_hook.then_some(Cause::OtherHook)) {
        Some(cause) => (Outcome::NotExecuted, Some(cause)),
        None => (Outcome::Unknown, None),
    }
}

/// The outcome of a call that reported no error, given the tool's response.
pub(super) fn of_success(response: Option<&Object>) -> Outcome {
    let Some(response) = response else { return Outcome::Succeeded };
    let set = |key: &&str| response.raw(key).is_some_and(|value| value != "null");
    if response.get("isAsync") == Some(true) || TASK_FIELDS.iter().any(|all| all.iter().all(set)) {
        Outcome::Background
    } else if response.get("interrupted") == Some(true) {
        Outcome::Interrupted
    } else {
        Outcome::Succeeded
    }
}

/// The code in the error of a shell command.
pub(super) fn exit_code(error: &str) -> Option<i64> {
    error.strip_prefix("Exit code ")?.lines().next()?.parse().ok()
}
