//! One command: its redirections, its assignments, and the function or program that it names.

use std::rc::Rc;

use super::state::Shell;
use crate::effect::syntax::{Command, Direction, Kind, Part, Redirect, Word, name_length};
use crate::effect::{Access, Analysis, Extent};

/// The builtins whose arguments are assignments.
const DECLARERS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];

/// `name=value`, `name+=value` or `name[index]=value`.
struct Assignment<'w> {
    name: &'w str,
    appends: bool,
    indexed: bool,
    value: Word,
}

/// Where a command's standard streams lead.
#[derive(Default)]
struct Streams {
    stdin: Option<Rc<str>>,
    files: Vec<String>,
}

impl Analysis<'_> {
    pub(super) fn command(&mut self, command: &Command, mut shell: Shell) -> Vec<Shell> {
        let outer_consumers = std::mem::take(&mut shell.consumers);
        let Streams { stdin, files } = self.redirect(&command.redirects, &mut shell);
        let cwd = Rc::clone(&shell.process.cwd);
        let outer_stdin = stdin.map(|stdin| std::mem::replace(&mut shell.process.stdin, stdin));
        let outer_output = (!files.is_empty()).then(|| {
            (std::mem::replace(&mut shell.captures, true), std::mem::take(&mut shell.output))
        });
        let mut outcomes = match &command.kind {
            Kind::Simple(words) => self.simple(words, shell),
            compound => self.compound(compound, shell),
        };
        if let Some((captures, output)) = outer_output {
            let printed = super::state::joint_output(&outcomes);
            files.iter().for_each(|file| self.store(&cwd, file, &printed));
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
                streams.stdin = standard.then(|| text.into()).or(streams.stdin);
                continue;
            }
            for path in self.expand(word, shell) {
                let is_descriptor = path.chars().all(|c| c.is_ascii_digit() || c == '-');
                if matches!(direction, Direction::In | Direction::Both) {
                    let text = self.read(&cwd, &path);
                    streams.stdin = standard.then(|| text.into()).or(streams.stdin);
                }
                if *direction == Direction::Duplicate && is_descriptor {
                    streams.files.extend((*standard && path == "2").then(|| "/dev/null".into()));
                } else if *direction != Direction::In {
                    self.access(Access::Write, &cwd, &path, Extent::One);
                    let is_output = *standard && *direction != Direction::Both;
                    streams.files.extend((is_output && path != "/dev/stdout").then_some(path));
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

    fn declare(&mut self, declarer: &str, words: &[Word], shell: &mut Shell) {
        let mut flags = String::from(if declarer == "export" { "x" } else { "" });
        for word in words {
            let fields = match Assignment::new(word) {
                Some(_) => vec![word.clone()],
                None => self.expand(word, shell).into_iter().map(as_assignment).collect(),
            };
            for field in &fields {
                let assignment = Assignment::new(field);
                let name = match (&assignment, &field[..]) {
                    (Some(assignment), _) => assignment.name,
                    (None, [Part::Bare(text)]) if text.starts_with('-') => {
                        flags += text;
                        continue;
                    }
                    (None, [Part::Bare(name)]) => name,
                    _ => continue,
                };
                let old = shell.process.variables.get(name).cloned();
                if shell.in_function
                    && !matches!(declarer, "export" | "readonly")
                    && !flags.contains('g')
                {
                    shell.hidden.push((name.into(), old.clone()));
                }
                match (&assignment, old) {
                    // A reference to another variable is not followed.
                    _ if flags.contains('n') => shell.process.restore(name.into(), None),
                    (Some(assignment), _) => self.assign(assignment, flags.contains('x'), shell),
                    (None, Some(old)) if flags.contains('x') => {
                        shell.process.set_items(name, old.items.to_vec(), true);
                    }
                    _ => {}
                }
            }
        }
    }

    fn assign(&mut self, assignment: &Assignment<'_>, export: bool, shell: &mut Shell) {
        let Assignment { name, appends, indexed, value } = assignment;
        let old = shell.process.items(name).filter(|_| *appends || *indexed);
        let mut items = old.map_or_else(Vec::new, |old| old.to_vec());
        self.budget.spend(items.iter().map(|item| item.len() + size_of::<String>()).sum());
        if let [Part::Array(words), ..] = &value[..] {
            for word in words.iter() {
                let keyed = matches!(word.first(), Some(Part::Bare(text)) if text.starts_with('['));
                match keyed.then(|| after_index(word)).flatten() {
                    Some(value) => items.push(self.expand_to_text(&value, shell)),
                    None => items.extend(self.expand(word, shell)),
                }
            }
        } else {
            let text = self.expand_to_text(value, shell);
            match items.first_mut() {
                Some(first) if !indexed => *first += &text,
                _ => items.push(text),
            }
        }
        shell.process.set_items(name, items, export);
    }
}

impl<'w> Assignment<'w> {
    fn new(word: &'w Word) -> Option<Self> {
        let (Part::Bare(text), parts) = word.split_first()? else { return None };
        let (name, rest) = text.split_at(Some(name_length(text)).filter(|length| *length > 0)?);
        if rest.starts_with('[') {
            return Some(Self { name, appends: false, indexed: true, value: after_index(word)? });
        }
        let appends = rest.starts_with('+');
        let start = rest[usize::from(appends)..].strip_prefix('=')?;
        let start = (!start.is_empty()).then(|| Part::Bare(start.into()));
        Some(Self {
            name,
            appends,
            indexed: false,
            value: start.into_iter().chain(parts.to_vec()).collect(),
        })
    }
}

/// What follows `]=` in `word`, led by the index's substitutions, which run too.
fn after_index(word: &Word) -> Option<Word> {
    word.iter().enumerate().find_map(|(at, part)| {
        let Part::Bare(text) = part else { return None };
        let (_, start) = text.split_once("]=").or_else(|| text.split_once("]+="))?;
        let runs = |part: &Part| matches!(part, Part::Command { .. } | Part::Arithmetic(_));
        let index =
            word[..at].iter().any(runs).then(|| Part::Arithmetic(Rc::new(word[..at].to_vec())));
        Some(
            index
                .into_iter()
                .chain([Part::Bare(start.into())])
                .chain(word[at + 1..].to_vec())
                .collect(),
        )
    })
}

/// An expanded argument such as `A=b`, as the word that assigns just that.
fn as_assignment(mut field: String) -> Word {
    let value = field.find('=').map(|at| Part::Quoted(field.split_off(at + 1)));
    [Part::Bare(field)].into_iter().chain(value).collect()
}
