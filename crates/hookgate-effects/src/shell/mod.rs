//! Follows a shell script without running it.
//!
//! The script is interpreted over text with gaps. Both sides of every condition are followed, each
//! with its own [`Shell`], and sides that end in the same state are joined again.
//!
//! Take `dir=build; [ -n "$CI" ] && dir=out; rm -r "$dir"`. After the test there are two shells, one
//! with each value of `dir`. Both go on to the `rm`, so both directories count as deleted.

mod assignment;
mod braces;
mod builtins;
mod command;
mod expand;
mod flow;
mod globs;
mod loops;
mod outcomes;
mod parameter;
mod state;

use state::Shell;

use super::gap::{self, FETCHED};
use super::process::Process;
use super::syntax::Fault;
use super::{Analysis, Effect, Text, limits, syntax};

/// The user's shell may be bash or zsh. A command that they read differently is followed twice.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Dialect {
    #[default]
    Bash,
    /// Bash, in a command that zsh would read differently.
    Differs,
    Zsh,
}

impl Analysis<'_> {
    /// Follows the command of a Bash call.
    pub(super) fn command_line(&mut self, command: &str, cwd: &str) {
        if command.contains('\0') {
            return self.effects.cannot_tell("the command holds a NUL character");
        }
        for dialect in [Dialect::Bash, Dialect::Zsh] {
            if dialect == Dialect::Bash || self.dialect == Dialect::Differs {
                self.dialect = dialect;
                let shell = Shell::new(Process::initial(&self.site, cwd), Vec::new());
                let outcomes = self.source(command, "bash", shell);
                self.finish(outcomes);
            }
        }
    }

    /// Whether to read a construct on which the two shells differ as zsh does.
    fn reads_as_zsh(&mut self, process: &Process) -> bool {
        if process.may_be_zsh && self.dialect == Dialect::Bash {
            self.dialect = Dialect::Differs;
        }
        process.may_be_zsh && self.dialect == Dialect::Zsh
    }

    /// Follows `script` in a new shell that `process` starts, and gives its output. `args` are
    /// `$0`, `$1` and so on.
    pub(super) fn child_shell(
        &mut self,
        script: &str,
        args: &[String],
        process: &Process,
    ) -> String {
        let mut shell = Shell::new(process.exported(), args.to_vec());
        shell.captures = true;
        self.exposure.carry_all_but_values(script);
        let outcomes = self.source(script, "sh", shell);
        self.finish(outcomes)
    }

    /// Follows `script` in `shell` itself, as `eval` does.
    fn source(&mut self, script: &str, runner: &str, mut shell: Shell) -> Vec<Shell> {
        shell.succeeded = None;
        if !script.trim().is_empty() && script.chars().all(|c| c.is_whitespace() || gap::is_open(c))
        {
            self.load_variables(script, &mut shell.process);
        } else {
            // An error in a line would show it.
            self.exposure.carry_all_but_values(script);
        }
        if script.len() > limits::COMMAND_BYTES {
            self.budget
                .give_up(format!("the command is longer than {} MiB", limits::COMMAND_BYTES >> 20));
        }
        // A tree takes many times the bytes of its text.
        if !self.budget.spend(script.len() * 4) || !self.is_readable_code(script, runner) {
            return vec![shell];
        }
        let (list, fault) = syntax::parse(script, self.budget.depth());
        if let Some(fault) = fault {
            self.note_fault(&fault, script);
        }
        self.list(&list, vec![shell])
    }

    fn note_fault(&mut self, fault: &Fault, script: &str) {
        let (Fault::SyntaxError(cause) | Fault::Unsupported(cause)) = fault;
        self.effects.cannot_tell(format!("the command does not parse: {cause}"));
        // What a gap turns out to be may mend the script.
        if matches!(fault, Fault::SyntaxError(_)) && !script.contains(gap::is_open) {
            self.effects.add(Effect::SyntaxError(gap::plain(cause).into_owned()));
        }
    }

    /// Notes that the files which the gaps in `text` hold become variables.
    pub(super) fn load_variables(&mut self, text: &str, process: &mut Process) {
        let since = self.exposure.now();
        self.exposure.carry(&[text, &String::from_iter(process.loaded)].concat());
        process.load(self.exposure.load(since));
    }

    /// Prints every variable as `NAME=value`, which shows the lines of the files that were loaded.
    pub(super) fn list_variables(&mut self, process: &Process) -> String {
        let listing = process.listing();
        self.exposure.carry_as_lines(&listing);
        listing
    }

    /// False for code that is nothing but gaps. If it is neither a script on disk nor empty, that
    /// is recorded.
    pub(super) fn is_readable_code(&mut self, code: &str, runner: &str) -> bool {
        if !code.chars().all(|c| c.is_whitespace() || gap::is_open(c)) {
            return true;
        }
        if code.contains(FETCHED) {
            self.effects.add(Effect::RunDownload(Text::from_marked(runner)));
        } else if code.contains(|c| gap::is_open(c) && !gap::is_stored(c)) {
            self.effects
                .cannot_tell(format!("`{runner}` would run code that is only known once it runs"));
        }
        false
    }
}
