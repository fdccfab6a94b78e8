//! Lists, pipelines and conditions.

use std::path::PathBuf;
use std::rc::Rc;

use super::state::Shell;
use crate::process::Shared;
use crate::syntax::{Arm, Command, CommandKind, List, Part, Pipeline, Statement, Word};
use crate::{Analysis, gap};

impl Analysis<'_> {
    pub(super) fn list(&mut self, list: &List, shells: Vec<Shell>) -> Vec<Shell> {
        let mut shells = shells;
        self.nested(|analysis| {
            for statement in list {
                shells = analysis.statement(statement, std::mem::take(&mut shells));
            }
        });
        shells
    }

    fn statement(&mut self, statement: &Statement, shells: Vec<Shell>) -> Vec<Shell> {
        let earlier_creations = self.creations.len();
        let mut kept = Vec::new();
        if statement.background {
            kept.extend(shells.iter().map(|shell| self.fork(shell)));
        }
        let mut shells = self.each(shells, |analysis, it| analysis.pipeline(&statement.first, it));
        for (on_success, pipeline) in &statement.rest {
            let run = |analysis: &mut Self, shells| {
                analysis.each(shells, |it, shell| it.pipeline(pipeline, shell))
            };
            let (taken, mut skipped) = self.branch(shells, *on_success, run);
            self.share_temp_paths(&taken, &mut skipped);
            skipped.extend(taken);
            shells = self.join(skipped);
        }
        if statement.background {
            return kept;
        }
        // Under `set -e`, nothing runs in the old directory after a `cd` that failed, nor on the old
        // database after a `createdb` that did.
        let may_have_failed = is_cd(&statement.first)
            || (self.creations.len() > earlier_creations && !statement.first.negated);
        if statement.rest.is_empty() && may_have_failed && shells.len() > 1 {
            shells.retain(|shell| !(shell.exits_on_error && shell.succeeded == Some(false)));
        }
        shells
    }

    /// After `git status && dir=$(mktemp -d)`, takes `$dir` for that path also where the assignment
    /// was skipped. It is empty there, which matters only to a delete, and that is checked apart.
    fn share_temp_paths(&mut self, taken: &[Shell], skipped: &mut [Shell]) {
        let Some(taken) = taken.first().filter(|_| !skipped.is_empty()) else { return };
        for (name, variable) in taken.process.variables.iter() {
            let [path] = &variable.items[..] else { continue };
            let is_temporary = || {
                let is_beneath = |temp: &PathBuf| {
                    gap::on_disk(path).parent().is_some_and(|it| it.starts_with(temp))
                };
                path.starts_with('/') && self.site.temp.iter().any(is_beneath)
            };
            for shell in skipped.iter_mut() {
                if !shell.process.variables.contains_key(name) && is_temporary() {
                    shell.process.restore(Rc::clone(name), Some(variable.clone()));
                    self.disk.doubtful_temp_paths.insert(path.clone());
                }
            }
        }
    }

    /// Applies `run` to each shell that has not halted.
    pub(super) fn each(
        &mut self,
        shells: Vec<Shell>,
        mut run: impl FnMut(&mut Self, Shell) -> Vec<Shell>,
    ) -> Vec<Shell> {
        let mut outcomes = Vec::new();
        for shell in shells {
            if shell.halt.is_none() && self.budget.step() {
                outcomes.extend(run(self, shell));
            } else {
                outcomes.push(shell);
            }
        }
        self.join(outcomes)
    }

    /// The outcomes of `run` on the shells whose last command may have ended as `wanted`, and the
    /// shells that may skip it. A branch that none seems to take still has its effects recorded.
    fn branch(
        &mut self,
        shells: Vec<Shell>,
        wanted: bool,
        run: impl FnOnce(&mut Self, Vec<Shell>) -> Vec<Shell>,
    ) -> (Vec<Shell>, Vec<Shell>) {
        let (mut taking, mut skipping) = (Vec::new(), Vec::new());
        for shell in shells {
            match shell.succeeded {
                _ if shell.halt.is_some() => skipping.push(shell),
                Some(known) if known == wanted => taking.push(shell),
                Some(_) => skipping.push(shell),
                None => {
                    taking.push(self.fork(&shell));
                    skipping.push(Shell { succeeded: Some(!wanted), ..shell });
                }
            }
        }
        if !taking.is_empty() {
            return (run(self, taking), skipping);
        }
        let unlikely = skipping.iter().take(1).map(|shell| self.fork(shell)).collect();
        let start = self.work.len();
        run(self, unlikely);
        self.work.forget_from(start);
        (Vec::new(), skipping)
    }

    fn pipeline(&mut self, pipeline: &Pipeline, mut shell: Shell) -> Vec<Shell> {
        if let [command] = &pipeline.commands[..] {
            let mut outcomes = self.command(command, shell);
            if pipeline.negated {
                for outcome in &mut outcomes {
                    outcome.succeeded = outcome.succeeded.map(|succeeded| !succeeded);
                }
            }
            return outcomes;
        }
        let mut piped = Rc::clone(&shell.process.stdin);
        let Some((last, before)) = pipeline.commands.split_last() else { return vec![shell] };
        let start = self.work.opened_count();
        for command in before {
            self.work.continue_pipeline(start);
            let since = self.exposure.now();
            let output =
                self.subshell(&shell, piped, |analysis, copy| analysis.command(command, copy));
            piped = self.exposure.hold(since, output).into();
        }
        self.work.continue_pipeline(start);
        // Zsh runs the last command of a pipeline in the shell itself.
        if changes_the_shell(last) && self.reads_as_zsh(&shell.process) {
            let stdin = std::mem::replace(&mut shell.process.stdin, piped);
            let mut outcomes = self.command(last, shell);
            outcomes.iter_mut().for_each(|shell| shell.process.stdin = Rc::clone(&stdin));
            return outcomes;
        }
        let piped = self.subshell(&shell, piped, |analysis, copy| analysis.command(last, copy));
        shell.print(&piped);
        vec![Shell { succeeded: None, ..shell }]
    }

    /// The output of `run` in a copy of `shell`.
    pub(super) fn subshell(
        &mut self,
        shell: &Shell,
        stdin: Rc<str>,
        run: impl FnOnce(&mut Self, Shell) -> Vec<Shell>,
    ) -> String {
        let mut copy = self.fork(shell);
        (copy.captures, copy.traps, copy.process.stdin) = (true, Rc::default(), stdin);
        (copy.loops, copy.in_function) = (0, false);
        copy.output.clear();
        copy.consumers.clear();
        let outcomes = run(self, copy);
        let output = self.finish(outcomes);
        self.budget.spend(output.len());
        output
    }

    pub(super) fn output_of(&mut self, list: &List, shell: &Shell) -> String {
        let stdin = Rc::clone(&shell.process.stdin);
        self.subshell(shell, stdin, |analysis, copy| analysis.list(list, vec![copy]))
    }

    pub(super) fn compound(&mut self, kind: &CommandKind, mut shell: Shell) -> Vec<Shell> {
        shell.succeeded = None;
        match kind {
            CommandKind::Group(list) => return self.list(list, vec![shell]),
            CommandKind::If(branches, otherwise) => {
                return self.conditional(branches, otherwise, shell);
            }
            CommandKind::Loop(condition, body) => return self.while_loop(condition, body, shell),
            CommandKind::For(name, words, body) => {
                return self.for_loop(name, words.as_deref(), body, shell);
            }
            CommandKind::Case(subject, arms) => return self.case(subject, arms, shell),
            CommandKind::Subshell(list) => {
                let output = self.output_of(list, &shell);
                shell.print(&output);
            }
            CommandKind::Function(name, body) => {
                let functions = Rc::make_mut(&mut shell.process.functions);
                functions.insert(name.as_str().into(), Shared(Rc::clone(body)));
            }
            CommandKind::Simple(words) | CommandKind::Test(words) => {
                let words: Vec<_> =
                    words.iter().map(|word| self.expand_to_text(word, &mut shell)).collect();
                shell.succeeded = self.file_test(&words, &shell.process.cwd);
            }
        }
        vec![shell]
    }

    fn conditional(
        &mut self,
        branches: &[(List, List)],
        otherwise: &List,
        shell: Shell,
    ) -> Vec<Shell> {
        let (mut outcomes, mut undecided, mut decided_at) = (Vec::new(), vec![shell], None);
        for (condition, body) in branches {
            let tested = self.list(condition, undecided);
            let spare = tested.first().map(|shell| self.fork(shell));
            let (taken, skipped) = self.branch(tested, true, |it, shells| it.list(body, shells));
            outcomes.extend(taken);
            outcomes = self.join(outcomes);
            decided_at = decided_at.or(skipped.is_empty().then(|| self.work.len()));
            undecided = if skipped.is_empty() { Vec::from_iter(spare) } else { skipped };
        }
        outcomes.extend(self.list(otherwise, undecided));
        if let Some(start) = decided_at {
            self.work.forget_from(start);
        }
        outcomes.iter_mut().for_each(|shell| shell.succeeded = None);
        self.join(outcomes)
    }

    fn case(&mut self, subject: &Word, arms: &[Arm], mut shell: Shell) -> Vec<Shell> {
        self.expand_to_text(subject, &mut shell);
        let (mut outcomes, mut falling) = (Vec::new(), Vec::new());
        for arm in arms {
            for pattern in &arm.patterns {
                self.expand_to_text(pattern, &mut shell);
            }
            falling.push(self.fork(&shell));
            let ended = self.list(&arm.body, std::mem::take(&mut falling));
            if arm.falls_through {
                falling.extend(ended.iter().map(|shell| self.fork(shell)));
            }
            outcomes.extend(ended);
            outcomes = self.join(outcomes);
        }
        outcomes.push(shell);
        self.join(outcomes)
    }
}

fn is_cd(pipeline: &Pipeline) -> bool {
    matches!(&pipeline.commands[..], [command] if !pipeline.negated && matches!(name(command), "cd" | "pushd"))
}

fn changes_the_shell(command: &Command) -> bool {
    matches!(name(command), "cd" | "pushd" | "read")
}

/// The first word of a simple command, if it is plain.
fn name(command: &Command) -> &str {
    let CommandKind::Simple(words) = &command.kind else { return "" };
    if let Some([Part::Bare(name)]) = words.first().map(Vec::as_slice) { name } else { "" }
}
