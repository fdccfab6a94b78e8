//! Says that a refusal may be ours. The kernel tells only the program, so its words are watched.

use std::io::{self, Write};
use std::process::ExitStatus;

use memchr::memmem;

use crate::agent::claude::{prefix, program};

/// How programs word the errors that confinement causes, less a first letter of either case.
const SIGNS: [&str; 6] = [
    "disk I/O error",
    "ermission denied",
    "EACCES",
    "cross-device link",
    "no new privileges",
    "peration not permitted",
];

/// What `ssh` adds to the first of them.
const LOGIN: &[u8] = b" (publickey";

/// The shell's exit code for a file that may not be run, which it words alike.
const NOT_EXECUTABLE: i32 = 126;

/// Whether a piece of a command's output has such an error.
pub(in crate::shell) fn shows_refusal(output: &[u8]) -> bool {
    SIGNS.iter().any(|sign| {
        memmem::find_iter(output, sign).any(|at| !output[at + sign.len()..].starts_with(LOGIN))
    })
}

pub(super) fn explain(status: ExitStatus) {
    if status.code() == Some(NOT_EXECUTABLE) {
        return;
    }
    let path = prefix::program().ok().filter(|_| !program::is_on_path());
    let program = path.as_deref().and_then(|path| shlex::try_quote(path).ok());
    let _ = writeln!(
        io::stderr(),
        "hookgate: commands are confined. They cannot delete, rename or overwrite files outside \
         the workspace, mount, or gain privileges. If that is what was refused and the user wants \
         it done, run `{} unconfined -- COMMAND`, which asks them.",
        program.as_deref().unwrap_or(program::NAME)
    );
}
