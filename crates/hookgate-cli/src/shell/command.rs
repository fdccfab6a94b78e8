//! A command line from Claude Code, and how it would have been started without us.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use hookgate_core::QUOTE_STAND_IN;
use memchr::memmem;

use crate::agent::claude::prefix;

/// Shell builtins that differ from the programs of the same name.
const BUILTINS: &[&[u8]] = &[b"echo", b"kill", b"printf", b"pwd", b"test", b"time"];

pub(crate) struct CommandLine(OsString);

impl CommandLine {
    pub(crate) fn new(text: OsString) -> Self {
        let restored = text.to_str().filter(|text| text.contains(QUOTE_STAND_IN));
        // The stand-ins are inside the single quotes of `eval`.
        let restored = restored.map(|text| text.replace(QUOTE_STAND_IN, r"'\''"));
        Self(restored.map_or(text, Into::into))
    }

    pub(crate) fn text(&self) -> &OsStr {
        &self.0
    }

    /// The line, with `preamble` to run before it.
    pub(super) fn after(&self, preamble: &str) -> Self {
        Self([preamble.as_ref(), self.text()].join(OsStr::new("")))
    }

    /// Whether it has the wrapping with which Claude Code follows an agent's `cd`.
    pub(crate) fn is_wrapped_as_tool_call(&self) -> bool {
        ["eval ", " && pwd -P >"]
            .iter()
            .all(|sign| memmem::find(self.0.as_bytes(), sign.as_bytes()).is_some())
    }

    /// What the agent asked for, out of the `eval` that Claude Code wraps it in.
    pub(super) fn command(&self) -> Option<String> {
        let line = self.0.to_string_lossy();
        let wrapped = &line[..line.rfind(" && pwd -P >")?];
        let wrapped = wrapped.strip_suffix(" < /dev/null").unwrap_or(wrapped);
        // The set-up before it uses `eval` too, but only this one's argument runs to the end.
        wrapped.match_indices("eval ").find_map(|(at, eval)| {
            let begins_command = at == 0 || wrapped[..at].ends_with("&& ");
            let words = begins_command.then(|| shlex::split(&wrapped[at + eval.len()..]))??;
            <[String; 1]>::try_from(words).ok().map(|[command]| command)
        })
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

    /// The line's program with no shell, where it needs none, as an MCP server does not.
    pub(super) fn program(&self) -> anyhow::Result<Command> {
        let words = self.plain_words().filter(|_| prefix::kept().is_none());
        let Some([program, arguments @ ..]) = words.as_deref() else { return self.in_shell() };
        let mut command = as_it_was(program);
        command.args(arguments);
        Ok(command)
    }

    /// Becomes the command, so that its streams and signals are its own. Returns only on failure.
    pub(super) fn replace_this_process(&self) -> anyhow::Error {
        self.program().map_or_else(
            |error| error,
            |mut command| {
                let error = anyhow::Error::new(command.exec());
                error.context(format!("cannot start {:?}", command.get_program()))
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
        let is_program =
            !BUILTINS.contains(&program) && is_binary_or_script(OsStr::from_bytes(program));
        is_program.then(|| words.into_iter().map(OsString::from_vec).collect())
    }
}

/// Whether the system can start `program`. Anything else is for a shell to run, or to complain of.
fn is_binary_or_script(program: &OsStr) -> bool {
    let search_path = env::var_os("PATH").unwrap_or_default();
    let on_path = || {
        env::split_paths(&search_path)
            .map(|directory| directory.join(program))
            .find(|file| file.is_file())
    };
    let file = if program.as_bytes().contains(&b'/') {
        Some(Path::new(program).into())
    } else {
        on_path()
    };
    let mut head = [0; 2];
    let is_read = file.is_some_and(|file| {
        File::open(file).and_then(|mut file| file.read_exact(&mut head)).is_ok()
    });
    is_read && (head == *b"#!" || head[0] >= 0x7f)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_agents_command_comes_out_of_its_wrapping() {
        for command in ["ls", "a 'b' && eval \"c\" && pwd -P >| d", "cat <<'E'\n\\ $x # é\nE"] {
            for input in ["", " < /dev/null"] {
                let quoted = command.replace('\'', r#"'"'"'"#);
                let line = format!("true && eval 'x' && eval '{quoted}'{input} && pwd -P >| /cwd");
                assert_eq!(CommandLine::new(line.into()).command().as_deref(), Some(command));
            }
        }
    }
}
