//! Where a shell's outcomes part and meet: forks, joins, function calls and its end.

use std::rc::Rc;

use super::state::{Halt, Shell, joint_output, merged};
use crate::syntax::Command;
use crate::{Analysis, limits};

impl Analysis<'_> {
    pub(super) fn fork(&mut self, shell: &Shell) -> Shell {
        self.budget.spend(shell.weight());
        shell.clone()
    }

    /// Joins the outcomes that are alike, and those past the limit.
    pub(super) fn join(&mut self, outcomes: Vec<Shell>) -> Vec<Shell> {
        if outcomes.len() < 2 {
            return outcomes;
        }
        let mut joined: Vec<Shell> = Vec::new();
        for mut shell in outcomes {
            self.budget.spend(shell.weight());
            // Outcomes that differ only in how they ended and what they printed are alike.
            let (succeeded, output) = (shell.succeeded, std::mem::take(&mut shell.output));
            let twin = joined.iter_mut().position(|known| {
                let printed = std::mem::take(&mut known.output);
                shell.succeeded = known.succeeded;
                let is_twin = *known == shell;
                known.output = printed;
                is_twin
            });
            (shell.succeeded, shell.output) = (succeeded, output);
            let full = joined.len() >= limits::OUTCOMES;
            // Of the many, the one that it has most in common with.
            let likeness =
                |it: &&mut Shell| (it.halt == shell.halt, it.process.cwd == shell.process.cwd);
            match twin {
                Some(at) => {
                    let twin = &mut joined[at];
                    twin.succeeded = succeeded.filter(|_| twin.succeeded == succeeded);
                    twin.output = merged(std::mem::take(&mut twin.output), &shell.output);
                }
                None if full => {
                    if let Some(nearest) = joined.iter_mut().max_by_key(likeness) {
                        nearest.absorb(&shell);
                    }
                }
                None => joined.push(shell),
            }
        }
        joined
    }

    /// Ends a shell: runs its traps, and gives what is known of all that it printed.
    pub(super) fn finish(&mut self, outcomes: Vec<Shell>) -> String {
        let mut ended = Vec::new();
        for mut shell in outcomes {
            let traps = Rc::unwrap_or_clone(std::mem::take(&mut shell.traps));
            for trap in traps {
                let mut trapped = self.fork(&shell);
                trapped.halt = None;
                self.source(&trap, "trap", trapped);
            }
            ended.push(shell);
        }
        joint_output(&ended)
    }

    pub(super) fn call(
        &mut self,
        function: &Command,
        args: &[String],
        mut shell: Shell,
    ) -> Vec<Shell> {
        let caller = self.fork(&shell);
        shell.set_positional(args);
        (shell.hidden, shell.loops, shell.in_function) = (Vec::new(), 0, true);
        let outcomes = self.nested(|analysis| analysis.command(function, shell));
        let Some(mut outcomes) = outcomes else { return vec![caller] };
        for shell in &mut outcomes {
            let locals = std::mem::replace(&mut shell.hidden, caller.hidden.clone());
            locals.into_iter().rev().for_each(|(name, old)| shell.process.restore(name, old));
            shell.args = Rc::clone(&caller.args);
            (shell.loops, shell.in_function) = (caller.loops, caller.in_function);
            shell.halt.take_if(|halt| *halt == Halt::Return);
        }
        outcomes
    }
}
