//! Gets a command through hookgate in an agent that has no shell prefix.
//!
//! The gate stores the command under a *ticket*, and has the agent run this in its place:
//!
//! ```text
//! /usr/bin/hookgate guarded 5f0c2a91d3b7; exit; make test
//! ```
//!
//! hookgate runs the stored command, and the shell then ends with the same exit code. So the last
//! part is never run. It is there for the agent, which shows it to the user and applies their rules.

use hookgate_sdk::Object;
use serde::{Deserialize, Serialize};

/// The subcommand that runs a stored command.
pub const WRAPPER: &str = "guarded";

/// How the line starts that follows the output of a command which has failed.
pub const EXIT_CODE_NOTE: &str = "hookgate: the command exited with code ";

/// The field in which an event keeps the ticket that was taken off its command.
const TICKET: &str = "hookgate_ticket";

/// Which commands an agent lets hookgate wrap without harm to the user's own rules for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wrapping {
    /// None.
    #[default]
    Never,
    /// Those that may do more than they say, in order to confine them.
    Scripts,
    /// The same, if hookgate is on the `PATH`. The agent refuses a path outside the workspace.
    ScriptsByName,
    /// All. The agent sends output that no hook sees, lets the model type into a command's
    /// terminal, and tells no hook of an exit code.
    Everything,
}

/// What stands between the ticket and the command.
const JOINT: &str = "; exit; ";

/// How each command that the wrapper adds begins, for a hookgate that is started as `program`.
pub fn wrapper_commands(program: &str) -> [Vec<&str>; 2] {
    [vec![program, WRAPPER], vec!["exit"]]
}

pub(crate) fn wrap(program: &str, ticket: &str, command: &str) -> Option<String> {
    let program = shlex::try_quote(program).ok()?;
    Some(format!("{program} {WRAPPER} {ticket}{JOINT}{command}"))
}

/// The event `fields` with its command as the model wrote it.
pub(super) fn unwrap(fields: Object) -> Object {
    let Some(input) = fields.object("tool_input") else { return fields };
    let Some((ticket, command)) = input.text("command").and_then(split) else { return fields };
    let input = input.with("command", command);
    fields.with_raw("tool_input", input.as_json()).with(TICKET, ticket)
}

/// The ticket that [`unwrap`] has taken off the command in `fields`.
pub(crate) fn ticket_in(fields: &Object) -> Option<&str> {
    fields.text(TICKET).filter(|ticket| is_ticket(ticket))
}

pub(crate) fn is_ticket(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The ticket and the command in a wrapped `line`. Nothing but the wrapper may stand before them,
/// since that part is not judged.
fn split(line: &str) -> Option<(String, &str)> {
    let (head, command) = line.split_once(JOINT)?;
    let [program, _, ticket] = <[String; 3]>::try_from(shlex::split(head)?).ok()?;
    let is_ours = is_ticket(&ticket)
        && std::path::Path::new(&program).ends_with(crate::executable::NAME)
        && wrap(&program, &ticket, command)? == line;
    if is_ours { Some((ticket, command)) } else { None }
}
