//! What this process was started for.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};

use crate::agent::claude::{entry, prefix};
use crate::relay;
use crate::shell::{self, CommandLine};

pub(crate) enum Role {
    /// Claude Code's command hook.
    Hook,
    /// Claude Code's shell prefix, with the line to run.
    Prefix(CommandLine),
    /// The wrapper of another agent's command, with the name of its ticket.
    Wrapper(String),
    /// Masks what a finished command's children still write.
    Pump,
    /// Has the prefix run `lsof` or the like, for a confined command.
    RunOutside,
    /// Claude Code itself, to an official SDK.
    Relay,
    /// A subcommand, typed by a person.
    Command,
}

impl Role {
    /// The first four run for every call, so they are told apart without the argument parser.
    pub(crate) fn detect(is_subcommand: impl Fn(&str) -> bool) -> Self {
        let arguments = Vec::from_iter(env::args_os());
        // Copilot CLI starts a hook without its `args`.
        if arguments.len() == 1 && env::var_os("CLAUDE_PROJECT_DIR").is_some() {
            return if io::stdin().is_terminal() { Self::Command } else { Self::Hook };
        }
        if arguments.get(1).is_some_and(|first| first == shell::confine::RUN_OUTSIDE) {
            return Self::RunOutside;
        }
        if let [_, subcommand, ticket] = &arguments[..]
            && subcommand == hookgate_core::WRAPPER
        {
            return Self::Wrapper(ticket.to_string_lossy().into_owned());
        }
        if relay::is_meant(arguments.get(1..).unwrap_or_default()) {
            return Self::Relay;
        }
        let Ok([program, argument]) = <[OsString; 2]>::try_from(arguments) else {
            return Self::Command;
        };
        if argument == "hook" || entry::is_hook_line(&argument) {
            return Self::Hook;
        }
        if argument == shell::CARRY_ON {
            return Self::Pump;
        }
        let is_ours = |argument: &OsStr| {
            let word = argument.to_str();
            word.is_some_and(|word| word == "help" || word.starts_with('-') || is_subcommand(word))
        };
        let line = CommandLine::new(argument);
        let is_prefix = env::var_os(prefix::VARIABLE) == Some(program) && !is_ours(line.text());
        if is_prefix || line.is_wrapped_as_tool_call() { Self::Prefix(line) } else { Self::Command }
    }
}
