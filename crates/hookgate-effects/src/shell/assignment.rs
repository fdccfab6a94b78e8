//! Assignments, and the builtins that declare variables.

use std::rc::Rc;

use super::state::Shell;
use crate::syntax::{Part, Word, name_length};
use crate::{Analysis, gap};

/// `name=value`, `name+=value` or `name[index]=value`.
pub(super) struct Assignment<'w> {
    pub(super) name: &'w str,
    appends: bool,
    indexed: bool,
    value: Word,
}

impl Analysis<'_> {
    pub(super) fn declare(&mut self, declarer: &str, words: &[Word], shell: &mut Shell) {
        let mut flags = String::from(if declarer == "export" { "x" } else { "" });
        if words.iter().all(|word| matches!(&word[..], [Part::Bare(text)] if text.starts_with('-')))
        {
            let listing = self.list_variables(&shell.process);
            return shell.print(&listing);
        }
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
                    (None, [Part::Bare(text), ..]) if text.contains(gap::is_open) => {
                        self.load_variables(text, &mut shell.process);
                        continue;
                    }
                    (None, [Part::Bare(name)]) if flags.contains('p') => {
                        self.exposure.carry(&shell.process.variable(name).unwrap_or_default());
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

    pub(super) fn assign(&mut self, assignment: &Assignment<'_>, export: bool, shell: &mut Shell) {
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
    pub(super) fn new(word: &'w Word) -> Option<Self> {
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
