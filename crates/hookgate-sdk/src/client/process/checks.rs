//! Refuses a start that would leave the hooks switched off.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::Launch;

/// Has the effect of `--bare`.
pub(super) const SIMPLE: &str = "CLAUDE_CODE_SIMPLE";

/// An option is wrong, or would weaken the guard.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OptionError {
    /// This flag would make Claude Code skip the hooks, or talk past them.
    #[error("`{0}` would switch the hooks off; leave it out")]
    Flag(&'static str),
    /// `CLAUDE_CODE_SIMPLE` is set.
    #[error("`{SIMPLE}` makes Claude Code skip every hook; unset it")]
    Simple,
    /// There are two ways to ask for permission.
    #[error("`--permission-prompt-tool` would take the place of `can_use_tool`")]
    PromptTool,
    /// There is no such working directory.
    #[error("the working directory `{0}` is missing")]
    Directory(PathBuf),
    /// These settings cannot be read.
    #[error("cannot read `--settings` from `{0}`")]
    Settings(PathBuf, #[source] Arc<io::Error>),
    /// The `hookgate` command, which is the shell prefix, is not there.
    #[error(
        "cannot find the command `{0}`, which masks and confines the agent's commands; install it \
         as its README says, or give its path to `Builder::hookgate`"
    )]
    NoPrefix(PathBuf),
    /// Claude Code cannot be given this path in its settings.
    #[error("Claude Code cannot be given `{0}`; use a path in UTF-8 that has no ` -` in it")]
    Path(PathBuf),
    /// The managed settings set a shell prefix, which outranks ours.
    #[error(
        "the managed settings put `{0}` in the place of hookgate's shell prefix; run `hookgate init --managed`"
    )]
    ManagedPrefix(String),
    /// A guard needs a process to start.
    #[error("a session over `connect` cannot be `guarded`, since its shell is out of reach")]
    Connected,
}

impl Launch {
    /// Checks what holds for every host.
    pub fn check_hooks_fire(&self) -> Result<(), OptionError> {
        self.refuse(["--bare", "--sdk-url"])?;
        let simple = self.vars().remove(OsStr::new(SIMPLE)).unwrap_or_default();
        check_simple(&simple.to_string_lossy())?;
        match self.cwd.clone().filter(|cwd| !cwd.is_dir()) {
            Some(cwd) => Err(OptionError::Directory(cwd)),
            None => Ok(()),
        }
    }

    /// Checks that no argument takes the place of those that a client sets itself.
    pub(crate) fn check_protocol_is_ours(&self) -> Result<(), OptionError> {
        self.refuse(["--input-format", "--output-format"])?;
        let tool = "--permission-prompt-tool";
        let is_doubled =
            self.flags.contains_key(tool) && self.values(tool).is_some_and(|all| all.len() > 1);
        if is_doubled { Err(OptionError::PromptTool) } else { Ok(()) }
    }

    fn refuse(&self, flags: [&'static str; 2]) -> Result<(), OptionError> {
        flags.into_iter().find(|flag| self.has(flag)).map(OptionError::Flag).map_or(Ok(()), Err)
    }
}

/// Refuses a `value` that turns [`SIMPLE`] on.
pub(super) fn check_simple(value: &str) -> Result<(), OptionError> {
    match value.trim().to_ascii_lowercase().as_str() {
        "" | "0" | "false" | "no" | "off" => Ok(()),
        _ => Err(OptionError::Simple),
    }
}
