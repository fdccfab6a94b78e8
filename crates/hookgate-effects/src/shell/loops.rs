//! `for`, `while` and `until`.

use super::state::{Halt, Shell};
use crate::Analysis;
use crate::syntax::{List, Word};

/// Rounds of a `while` loop that may change its state without using up input or arguments. Then
/// whatever keeps changing becomes unknown.
const FREE_ROUNDS: usize = 3;

impl Analysis<'_> {
    pub(super) fn for_loop(
        &mut self,
        name: &str,
        words: Option<&[Word]>,
        body: &List,
        mut shell: Shell,
    ) -> Vec<Shell> {
        let items = match words {
            Some(words) => self.expand_all(words, &mut shell),
            None => shell.positional().to_vec(),
        };
        let mut shells = vec![shell];
        for item in items {
            shells = self.each(shells, |analysis, mut shell| {
                shell.process.set(name, item.clone());
                analysis.round(body, vec![shell])
            });
        }
        self.leave_loop(shells)
    }

    pub(super) fn while_loop(&mut self, condition: &List, body: &List, shell: Shell) -> Vec<Shell> {
        let unused =
            |shells: &[Shell]| shells.iter().map(|it| it.process.stdin.len() + it.args.len()).max();
        let (mut outcomes, mut shells, mut idle_rounds) = (Vec::new(), vec![shell], 0);
        for round in 0.. {
            let before: Vec<_> = shells.iter().map(|shell| self.fork(shell)).collect();
            let tested = self.list(condition, shells);
            outcomes.extend(
                tested.iter().filter(|it| it.succeeded != Some(true)).map(|it| self.fork(it)),
            );
            let input_ended = round > 0 && tested.iter().all(|it| it.succeeded == Some(false));
            shells = if input_ended { Vec::new() } else { self.round(body, tested) };
            outcomes.extend(shells.extract_if(.., |shell| shell.halt.is_some()));
            outcomes = self.join(outcomes);
            shells.iter_mut().for_each(|shell| shell.succeeded = None);
            idle_rounds += usize::from(unused(&shells) >= unused(&before));
            if shells.iter().all(|it| before.contains(it))
                || idle_rounds > FREE_ROUNDS + 1
                || !self.budget.step()
            {
                break;
            }
            if idle_rounds >= FREE_ROUNDS {
                for shell in &mut shells {
                    before.iter().for_each(|earlier| shell.absorb(earlier));
                }
            }
        }
        outcomes.extend(shells);
        self.leave_loop(outcomes)
    }

    fn round(&mut self, body: &List, mut shells: Vec<Shell>) -> Vec<Shell> {
        shells.iter_mut().for_each(|shell| shell.loops += 1);
        let mut shells = self.list(body, shells);
        for shell in &mut shells {
            shell.loops = shell.loops.saturating_sub(1);
            shell.halt.take_if(|halt| *halt == Halt::Continue);
        }
        shells
    }

    fn leave_loop(&mut self, mut shells: Vec<Shell>) -> Vec<Shell> {
        for shell in &mut shells {
            shell.succeeded = None;
            if let Some(Halt::Break(loops)) = shell.halt {
                shell.halt = (loops > 1).then(|| Halt::Break(loops - 1));
            }
        }
        self.join(shells)
    }
}
