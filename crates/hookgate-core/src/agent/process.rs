//! How the agent that has started this hook was itself started.
//!
//! No event tells whether a person is there, or whether every command is approved in advance. Only
//! Linux is asked. Where nothing is known, the adapters assume what is stricter.

use std::fs;
use std::path::Path;

/// How many processes may stand between an agent and its hook, such as a shell and `timeout`.
const MAX_ANCESTORS: usize = 4;

/// An agent's process. The default stands for one that was not found.
#[derive(Debug, Default)]
pub(super) struct AgentProcess {
    arguments: Vec<String>,
    pub(super) has_terminal: bool,
}

impl AgentProcess {
    /// The nearest ancestor of this process that runs a program called `name`, or a script of that
    /// name in Node.js.
    pub(super) fn find(name: &str) -> Self {
        let first = std::os::unix::process::parent_id();
        let ancestors = std::iter::successors(Some(first), |&id| parent_of(id));
        ancestors.take(MAX_ANCESTORS).find_map(|id| Self::running(name, id)).unwrap_or_default()
    }

    /// Whether any of `options` is among its arguments. An option's value follows a `=` here,
    /// however it was typed.
    pub(super) fn has_option(&self, options: &[&str]) -> bool {
        let joined = self.arguments.windows(2).map(|pair| pair.join("="));
        let bare = self.arguments.iter().filter_map(|word| word.split('=').next());
        let mut spellings =
            joined.chain(self.arguments.iter().cloned()).chain(bare.map(Into::into));
        spellings.any(|word| options.contains(&word.as_str()))
    }

    fn running(name: &str, id: u32) -> Option<Self> {
        let line = fs::read(format!("/proc/{id}/cmdline")).ok()?;
        let line = String::from_utf8_lossy(&line);
        let arguments = Vec::from_iter(line.split_terminator('\0').map(String::from));
        let words = arguments.iter().filter(|word| !word.starts_with('-'));
        let mut programs = words.filter_map(|word| Path::new(word).file_stem());
        if programs.find(|program| *program != "node")? != name {
            return None;
        }
        let input = fs::read_link(format!("/proc/{id}/fd/0")).unwrap_or_default();
        let has_terminal = input.starts_with("/dev/pts");
        Some(Self { arguments, has_terminal })
    }
}

fn parent_of(id: u32) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
}
