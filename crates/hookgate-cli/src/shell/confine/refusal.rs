//! Says that a refusal may be ours. The kernel tells only the program, so its words are watched.

use std::io::{self, Write};
use std::process::ExitStatus;

use hookgate_core::confine::REFUSAL_NOTE;
use memchr::memmem;

use crate::agent::claude::prefix;
use crate::agent::program;

/// What a confined command has run into. A later one explains more than an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::shell) enum Refusal {
    /// It could have any other cause too.
    Permission,
    Link,
    Privileges,
    Tracing,
}

/// How programs word the errors that confinement causes, less a first letter of either case.
const SIGNS: [(&str, Refusal); 10] = [
    ("disk I/O error", Refusal::Permission),
    ("ermission denied", Refusal::Permission),
    ("EACCES", Refusal::Permission),
    ("peration not permitted", Refusal::Permission),
    ("cross-device link", Refusal::Link),
    ("no new privileges", Refusal::Privileges),
    ("must be setuid root", Refusal::Privileges),
    ("ptrace: ", Refusal::Tracing),
    ("ptrace(PTRACE_", Refusal::Tracing),
    ("ould not attach to process", Refusal::Tracing),
];

/// What `ssh` adds to "Permission denied".
const LOGIN: &[u8] = b" (publickey";

/// The shell's exit code for a file that may not be run, which it words alike.
const NOT_EXECUTABLE: i32 = 126;

impl Refusal {
    /// The one that a piece of a command's output shows, if any.
    pub(in crate::shell) fn shown_in(output: &[u8]) -> Option<Self> {
        let is_shown = |sign: &str| {
            memmem::find_iter(output, sign).any(|at| !output[at + sign.len()..].starts_with(LOGIN))
        };
        SIGNS.iter().filter(|(sign, _)| is_shown(sign)).map(|(_, refusal)| *refusal).max()
    }

    /// Tells the model what it means, after a command that has ended with `status`. A command that
    /// is not `opaque` was granted all that it named, and may just be showing a log.
    pub(super) fn explain(self, status: ExitStatus, is_opaque: bool, is_on_path: bool) {
        let may_be_ours = is_opaque || (self != Self::Permission && !status.success());
        if !may_be_ours || status.code() == Some(NOT_EXECUTABLE) {
            return;
        }
        let cause = match self {
            Self::Permission => {
                "They cannot delete, rename or overwrite files outside the workspace, mount, or gain privileges."
            }
            Self::Link => {
                "They cannot hard-link or move a file from outside the workspace, which the system calls a cross-device link. Copy the file instead."
            }
            Self::Privileges => {
                "They cannot gain privileges. A program such as `sudo` works on a line that runs no script or build beside it."
            }
            Self::Tracing => {
                "They cannot attach to a process that another command started. Start the program under the debugger instead."
            }
        };
        let path = program::path()
            .and_then(|path| prefix::naming(&path))
            .ok()
            .filter(|_| !is_on_path && !program::is_on_path());
        let program = path.as_deref().and_then(|path| shlex::try_quote(path).ok());
        // If the note cannot be written, neither could the error that it explains.
        let _ = writeln!(
            io::stderr(),
            "{REFUSAL_NOTE} {cause} If that is what was refused and the user wants it done, run \
             `{} unconfined -- COMMAND`, which asks them.",
            program.as_deref().unwrap_or(program::NAME)
        );
    }
}
