//! Judges the command that finally runs. Another hook may have rewritten the one that the gate saw.

use std::env;

use hookgate::{Admission, ShellSession};

use super::CommandLine;

pub(super) fn admit(line: &CommandLine, session: &ShellSession) -> anyhow::Result<Admission> {
    let line = line.text().to_string_lossy();
    let cwd = env::current_dir().unwrap_or_else(|_| session.places().start().into());
    let command = command(&line).unwrap_or_else(|| line.into_owned());
    session.admit(&command, &cwd).map_err(anyhow::Error::from_boxed)
}

/// The tool's command, which Claude Code hands to `eval` between its own set-up and a `pwd`.
fn command(line: &str) -> Option<String> {
    let (before, _) = line.rsplit_once(" && pwd -P >")?;
    before.match_indices("eval ").find_map(|(at, keyword)| {
        let words = shlex::split(&before[at + keyword.len()..])?;
        let (command, rest) = words.split_first()?;
        (rest.is_empty() || rest == ["<", "/dev/null"]).then(|| command.clone())
    })
}
