//! A command line from Claude Code, and how it would have been started without us.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use memchr::memmem;

use crate::agent::claude::prefix;

/// Shell builtins that differ from the programs of the same name.
const BUILTINS: &[&[u8]] = &[b"echo", b"kill", b"printf", b"pwd", b"test", b"time"];

pub(crate) struct CommandLine(OsString);

impl CommandLine {
    pub(crate) fn new(text: OsString) -> Self {
        Self(text)
    }

    pub(crate) fn text(&self) -> &OsStr {
        &self.0
    }

    /// Whether it has the wrapping with which Claude Code follows an agent's `cd`.
    pub(crate) fn is_wrapped_as_tool_call(&self) -> bool {
        ["eval ", " && pwd -P >"]
            .iter()
            .all(|it| memmem::find(self.0.as_bytes(), it.as_bytes()).is_some())
    }

    /// Whether the model will read its output, as opposed to a hook's or an MCP server's.
    /// Either sign is enough, so that a change to one leaves the filter on.
    pub(super) fn is_tool_call(&self) -> bool {
        let started_by_agent = env::var("AI_AGENT").is_ok_and(|agent| agent.ends_with("_agent"));
        self.is_wrapped_as_tool_call()
            || (started_by_agent && env::var_os("CLAUDE_PROJECT_DIR").is_none())
    }

    /// The line in its shell, behind the user's own prefix if there is one.
    pub(super) fn in_shell(&self) -> anyhow::Result<Command> {
        // Claude Code sets `SHELL` to the shell that it chose for the agent.
        let shell = env::var_os("SHELL").filter(|shell| !shell.is_empty());
        let agents_shell = || shell.unwrap_or_else(|| "bash".into());
        let mut command =
            as_it_was(if self.is_tool_call() { agents_shell() } else { "/bin/sh".into() });
        let line = match prefix::kept() {
            None => self.0.clone(),
            Some(own) => {
                let (program, flags) = prefix::split(&own);
                let program = shlex::try_quote(program)?;
                let line = shlex::bytes::try_quote(self.0.as_bytes())?;
                OsString::from_vec([format!("{program}{flags} ").as_bytes(), &line].concat())
            }
        };
        command.arg("-c").arg(line);
        Ok(command)
    }

    /// Becomes the command, so that its streams and signals are its own. Returns only on failure.
    pub(super) fn replace_this_process(&self) -> anyhow::Error {
        // An MCP server has no shell between it and Claude Code, and must not get one.
        if prefix::kept().is_none()
            && let Some([program, arguments @ ..]) = self.plain_words().as_deref()
        {
            let _ = as_it_was(program).args(arguments).exec();
        }
        self.in_shell().map_or_else(
            |error| error,
            |mut command| {
                let error = command.exec();
                anyhow::Error::new(error)
                    .context(format!("cannot start {:?}", command.get_program()))
            },
        )
    }

    /// The line's words, if a shell would do no more than unquote them and run a program.
    fn plain_words(&self) -> Option<Vec<OsString>> {
        let mut quote = None;
        let is_plain = self.0.as_bytes().iter().all(|&byte| match (quote, byte) {
            (None, b'\'' | b'"') => quote.replace(byte).is_none(),
            (Some(open), _) if open == byte => quote.take().is_some(),
            (Some(b'"'), _) => !b"$`\\".contains(&byte),
            (Some(_), _) => true,
            (None, _) => byte.is_ascii_alphanumeric() || b" _-./:=,@%+".contains(&byte),
        });
        let words = shlex::bytes::split(self.0.as_bytes()).filter(|_| is_plain)?;
        let program = words.first()?.as_slice();
        let is_program = !program.contains(&b'=') && !BUILTINS.contains(&program);
        is_program.then(|| words.into_iter().map(OsString::from_vec).collect())
    }
}

/// `program`, with the prefix that the user had. A `hookgate` that it starts is then no filter.
fn as_it_was(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    match prefix::kept() {
        Some(own) => command.env(prefix::VARIABLE, own),
        None => command.env_remove(prefix::VARIABLE),
    };
    command.env_remove(prefix::POLICY);
    command
}
