//! Follows a shell script without running it.
//!
//! The script is interpreted over text with gaps. Both sides of every condition are followed, each
//! with its own [`Shell`], and sides that end in the same state are joined again.

mod braces;
mod builtins;
mod command;
mod expand;
mod flow;
mod globs;
mod outcomes;
mod parameter;
mod state;

use state::Shell;

use super::gap::{FETCHED, STORED, UNKNOWN};
use super::process::Process;
use super::{Analysis, Effect, limits, syntax};

impl Analysis<'_> {
    /// Follows the command of a Bash call.
    pub(super) fn command_line(&mut self, command: &str, cwd: &str) {
        if command.contains('\0') {
            return self.effects.cannot_tell("the command holds a NUL character");
        }
        let shell = Shell::new(Process::initial(self.places, cwd), Vec::new());
        let outcomes = self.source(command, "bash", shell);
        self.finish(outcomes);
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
        let outcomes = self.source(script, "sh", shell);
        self.finish(outcomes)
    }

    /// Follows `script` in `shell` itself, as `eval` does.
    fn source(&mut self, script: &str, runner: &str, mut shell: Shell) -> Vec<Shell> {
        shell.succeeded = None;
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
            self.effects.cannot_tell(format!("the command does not parse: {fault}"));
        }
        self.list(&list, vec![shell])
    }

    /// False for code that is nothing but gaps. If it is neither a script on disk nor empty, that
    /// is recorded.
    pub(super) fn is_readable_code(&mut self, code: &str, runner: &str) -> bool {
        if !code.chars().all(|c| c.is_whitespace() || matches!(c, FETCHED | UNKNOWN | STORED)) {
            return true;
        }
        if code.contains(FETCHED) {
            self.effects.add(Effect::RunDownload(runner.into()));
        } else if code.contains(UNKNOWN) {
            self.effects
                .cannot_tell(format!("`{runner}` would run code that is only known once it runs"));
        }
        false
    }
}
