//! The variables that set up a shell prefix. Later settings must not drop them.

/// Claude Code starts each command through the program that this names.
pub const VARIABLE: &str = "CLAUDE_CODE_SHELL_PREFIX";
/// The prefix that ours took the place of. It still runs, and `init --remove` puts it back.
pub const REPLACED: &str = "HOOKGATE_REPLACED_PREFIX";
/// A prefix that is set somewhere else, and that ours would hide. It still runs.
pub const INHERITED: &str = "HOOKGATE_INHERITED_PREFIX";
/// The policy file that the session was given in place of the project's.
pub const POLICY: &str = "HOOKGATE_FILTER_POLICY";
