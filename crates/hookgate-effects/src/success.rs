//! What the success of a whole command proves about the programs in it.
//!
//! If `cd app && cargo test` succeeds, so did `cargo test`. If `cargo test | tail` or
//! `cargo test; echo done` succeeds, that says nothing about the tests. Only what is plain from the
//! command's text counts as proof.

use crate::Run;
use crate::syntax::{self, CommandKind, List, Part, Pipeline, Word};

/// With one of these, a command can succeed without reaching its end.
const EARLY_ENDS: [&str; 4] = ["exit", "return", "exec", "trap"];

/// The simple commands of a shell command, each with whether its failure would fail the whole.
#[derive(Debug, Default)]
pub struct SuccessProof {
    steps: Vec<Step>,
}

#[derive(Debug)]
struct Step {
    /// Its words, up to the first that the shell would expand.
    words: Vec<String>,
    has_more_words: bool,
    /// Whether its failure would skip all that follows, and fail the command.
    is_checked: bool,
}

/// The shell's options that make a failure count.
#[derive(Clone, Copy, Default)]
struct ShellOptions {
    errexit: bool,
    pipefail: bool,
}

impl SuccessProof {
    /// Reads `command`. One that does not parse proves nothing.
    pub fn of(command: &str) -> Self {
        let mut proof = Self::default();
        let (list, fault) = syntax::parse(command, 0);
        let mut words = command.split(|c: char| c.is_whitespace() || ";&|(){}".contains(c));
        // `bundle exec rspec` is no `exec` of the shell's, so that word counts only as a step.
        let may_exit = words.any(|word| word != "exec" && EARLY_ENDS.contains(&word));
        if fault.is_none() && !may_exit {
            proof.add_list(&list, true, ShellOptions::default());
        }
        if proof.steps.iter().any(|step| step.words.first().is_some_and(|word| word == "exec")) {
            proof.steps.clear();
        }
        proof
    }

    /// Whether `run` has succeeded if the command has.
    pub fn covers(&self, run: &Run) -> bool {
        self.steps.iter().any(|step| step.is_checked && step.starts(run))
    }

    /// Whether all that comes after `run` in the command runs only if `run` has succeeded.
    pub fn guards_the_rest(&self, run: &Run) -> bool {
        self.covers(run) && self.steps.iter().all(|step| step.is_checked || !step.starts(run))
    }

    /// Whether every part of the command has succeeded if the command has.
    pub fn covers_all(&self) -> bool {
        !self.steps.is_empty() && self.steps.iter().all(|step| step.is_checked)
    }

    fn add_list(&mut self, list: &List, is_checked: bool, mut options: ShellOptions) {
        for (index, statement) in list.iter().enumerate() {
            // Under `set -e`, the shell goes on after a failure in the midst of an `&&` chain.
            let stops_shell = options.errexit && statement.rest.is_empty();
            let is_last = index + 1 == list.len();
            let is_checked = is_checked && !statement.background && (is_last || stops_shell);
            // In `a || b && c`, only `c` is sure to have succeeded.
            let last_or = statement.rest.iter().rposition(|(on_success, _)| !on_success);
            let first_checked = last_or.map_or(0, |position| position + 2);
            let rest = statement.rest.iter().map(|(_, pipeline)| pipeline);
            for (position, pipeline) in [&statement.first].into_iter().chain(rest).enumerate() {
                self.add_pipeline(pipeline, is_checked && position >= first_checked, options);
                if let ([command], 0) = (&pipeline.commands[..], position)
                    && let CommandKind::Simple(words) = &command.kind
                {
                    options.apply(&Step::new(words, false).words);
                }
            }
        }
    }

    fn add_pipeline(&mut self, pipeline: &Pipeline, is_checked: bool, options: ShellOptions) {
        for (index, command) in pipeline.commands.iter().enumerate() {
            let gives_exit_code = options.pipefail || index + 1 == pipeline.commands.len();
            let is_checked = is_checked && gives_exit_code && !pipeline.negated;
            match &command.kind {
                CommandKind::Simple(words) => self.steps.push(Step::new(words, is_checked)),
                // Whether `set -e` holds in a group depends on where the group stands.
                CommandKind::Group(list) | CommandKind::Subshell(list) => {
                    self.add_list(list, is_checked, ShellOptions { errexit: false, ..options });
                }
                _ => self.steps.push(Step::new(&[], false)),
            }
        }
    }
}

impl ShellOptions {
    /// Follows a `set`, such as `set -euo pipefail`.
    fn apply(&mut self, words: &[String]) {
        if words.first().is_none_or(|word| word != "set") {
            return;
        }
        if words.iter().any(|word| word.starts_with('+')) {
            *self = Self::default();
            return;
        }
        self.errexit |= words.iter().any(|word| word.starts_with('-') && word.contains('e'));
        self.pipefail |= words.iter().any(|word| word == "pipefail");
    }
}

impl Step {
    fn new(all_words: &[Word], is_checked: bool) -> Self {
        let given = Vec::from_iter(all_words.iter().skip_while(|word| is_assignment(word)));
        let words = Vec::from_iter(given.iter().map_while(|word| literal(word)));
        Self { has_more_words: words.len() < given.len(), words, is_checked }
    }

    /// Whether it is `run`, perhaps behind a wrapper such as `timeout 60`.
    fn starts(&self, run: &Run) -> bool {
        self.words.iter().enumerate().any(|(index, word)| {
            let args = &self.words[index + 1..];
            let is_program = word.rsplit('/').next() == Some(run.program.as_str());
            let has_length = run.args.len() == args.len()
                || (self.has_more_words && run.args.len() > args.len());
            is_program && has_length && args.iter().zip(&run.args).all(|(a, b)| a == b.as_str())
        })
    }
}

fn is_assignment(word: &Word) -> bool {
    let Some(Part::Bare(text)) = word.first() else { return false };
    let length = syntax::name_length(text);
    length > 0 && text[length..].starts_with('=')
}

fn literal(word: &Word) -> Option<String> {
    let mut text = String::new();
    for part in word {
        match part {
            Part::Bare(bare) if !bare.contains(['*', '?', '[', '{', '~']) => text += bare,
            Part::Quoted(quoted) => text += quoted,
            _ => return None,
        }
    }
    Some(text)
}
