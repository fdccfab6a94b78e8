//! One command: its redirections, its assignments, and the function or program that it names.

use std::rc::Rc;

use super::assignment::Assignment;
use super::state::Shell;
use crate::gap::UNKNOWN_TEXT;
use crate::syntax::{Command, CommandKind, Direction, Part, Redirect, Word};
use crate::{Access, Analysis, Extent};

/// The builtins whose arguments are assignments.
const DECLARERS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];

/// Where a command's standard streams lead.
#[derive(Default)]
struct Streams {
    stdin: Option<Rc<str>>,
    files: Vec<String>,
    /// Those of the files that are emptied first.
    emptied: Vec<String>,
}

impl Analysis<'_> {
    pub(super) fn command(&mut self, command: &Command, mut shell: Shell) -> Vec<Shell> {
        let start = self.work.start_command();
        let outer_consumers = std::mem::take(&mut shell.consumers);
        let Streams { stdin, files, emptied } = self.redirect(&command.redirects, &mut shell);
        let since = self.exposure.now();
        // `$(< file)` is the file's text.
        if matches!(&command.kind, CommandKind::Simple(words) if words.is_empty())
            && let Some(text) = &stdin
        {
            self.exposure.carry(text);
            shell.print(text);
        }
        let cwd = Rc::clone(&shell.process.cwd);
        let outer_stdin = stdin.map(|stdin| std::mem::replace(&mut shell.process.stdin, stdin));
        let outer_output = (!files.is_empty()).then(|| {
            (std::mem::replace(&mut shell.captures, true), std::mem::take(&mut shell.output))
        });
        let mut outcomes = match &command.kind {
            CommandKind::Simple(words) => self.simple(words, shell),
            compound => self.compound(compound, shell),
        };
        if let Some((captures, output)) = outer_output {
            let printed = super::state::joint_output(&outcomes);
            // Of most programs it is not known what they print, even where it seems to be nothing.
            let is_known = !printed.is_empty() || self.exposure.has_no_outlet(since);
            for file in &emptied {
                self.empty_at_start(&cwd, file, start);
                self.overwrite(&cwd, file, if is_known { &printed } else { UNKNOWN_TEXT });
            }
            for file in &files {
                self.store(&cwd, file, &printed);
            }
            match &files[..] {
                [file] => self.copy_text_into(since, &cwd, file),
                _ => self.exposure.outlet(),
            }
            for shell in &mut outcomes {
                self.budget.spend(output.len());
                (shell.captures, shell.output) = (captures, output.clone());
            }
        }
        for shell in &mut outcomes {
            if let Some(stdin) = &outer_stdin {
                shell.process.stdin = Rc::clone(stdin);
            }
            for (path, list) in std::mem::replace(&mut shell.consumers, outer_consumers.clone()) {
                let stdin = self.text_of(&cwd, &path).into();
                self.subshell(shell, stdin, |analysis, copy| analysis.list(&list.0, vec![copy]));
            }
        }
        outcomes
    }

    fn redirect(&mut self, redirects: &[Redirect], shell: &mut Shell) -> Streams {
        let mut streams = Streams::default();
        let cwd = Rc::clone(&shell.process.cwd);
        for Redirect { standard, direction, target } in redirects {
            let word = target.get().map_or(&[][..], Vec::as_slice);
            if *direction == Direction::Text {
                let text = self.expand_to_text(word, shell);
                if *standard {
                    streams.stdin = Some(text.into());
                }
                continue;
            }
            for path in self.expand(word, shell) {
                let is_descriptor = path.chars().all(|c| c.is_ascii_digit() || c == '-');
                if matches!(direction, Direction::In | Direction::Both) {
                    let since = self.exposure.now();
                    let text = self.read(&cwd, &path);
                    if *standard {
                        streams.stdin = Some(self.exposure.hold(since, text).into());
                    }
                }
                if *direction == Direction::Duplicate && is_descriptor {
                    if *standard && !matches!(&*path, "0" | "1" | "-") {
                        streams.files.push("/dev/stderr".into());
                    }
                } else if *direction != Direction::In {
                    if *direction == Direction::Append {
                        self.append(&cwd, &path);
                    } else {
                        self.access(Access::Write, &cwd, &path, Extent::One);
                    }
                    let is_output = *standard && *direction != Direction::Both;
                    if is_output && *direction != Direction::Append {
                        streams.emptied.push(path.clone());
                    }
                    if is_output && path != "/dev/stdout" {
                        streams.files.push(path);
                    }
                }
            }
        }
        streams
    }

    fn simple(&mut self, words: &[Word], mut shell: Shell) -> Vec<Shell> {
        let assignments: Vec<_> = words.iter().map_while(Assignment::new).collect();
        let words = &words[assignments.len()..];
        shell.succeeded = None;
        if let Some([Part::Bare(name)]) = words.first().map(Vec::as_slice)
            && DECLARERS.contains(&name.as_str())
            && !shell.process.functions.contains_key(name.as_str())
        {
            self.declare(name, &words[1..], &mut shell);
            return vec![shell];
        }
        let args = self.expand_all(words, &mut shell);
        let mut hidden = Vec::new();
        for assignment in &assignments {
            let name = assignment.name;
            hidden.push((Rc::from(name), shell.process.variables.get(name).cloned()));
            self.assign(assignment, !args.is_empty(), &mut shell);
        }
        let Some(name) = args.first() else { return vec![shell] };
        let mut outcomes = match shell.process.functions.get(name.as_str()).cloned() {
            Some(function) => self.call(&function.0, &args[1..], shell),
            None => self.builtin_or_program(&args, shell),
        };
        for shell in &mut outcomes {
            hidden.iter().rev().cloned().for_each(|(name, old)| shell.process.restore(name, old));
        }
        outcomes
    }
}
