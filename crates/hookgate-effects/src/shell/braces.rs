//! Brace expansion: `a{b,c}` and `{1..3}`.

use crate::gap::NAME;
use crate::syntax::{Part, Word};
use crate::{Analysis, limits};

/// A longer run of numbers is followed as "some number".
const LISTED_NUMBERS: u32 = 32;
/// The longest spelling of a sequence.
const SEQUENCE_CHARS: usize = 64;

#[derive(Clone, Copy)]
enum Atom<'w> {
    Char(char),
    Other(&'w Part),
}

/// Where a group starts and ends, and what it may become.
struct Group<'w> {
    open: usize,
    close: usize,
    choices: Vec<Vec<Atom<'w>>>,
    /// How many words the shell makes of it. One choice may stand for many.
    words: usize,
}

impl Analysis<'_> {
    /// The words that `word` becomes. `None` if it has no braces.
    pub(super) fn expand_braces(&mut self, word: &[Part]) -> Option<Vec<Word>> {
        word.iter().find(|part| matches!(part, Part::Bare(text) if text.contains('{')))?;
        let bare = word.iter().map(|part| if let Part::Bare(text) = part { text.len() } else { 1 });
        // The atoms are paid for before they are made, with the copy that each step takes of them.
        if !self.budget.spend(2 * bare.sum::<usize>() * size_of::<Atom<'_>>()) {
            return Some(Vec::new());
        }
        let atoms = word.iter().flat_map(|part| match part {
            Part::Bare(text) => text.chars().map(Atom::Char).collect(),
            other => vec![Atom::Other(other)],
        });
        let quoted = word.iter().map(|it| if let Part::Quoted(text) = it { text.len() } else { 0 });
        let quoted_bytes: usize = quoted.sum();
        let (mut pending, mut words) = (vec![atoms.collect::<Vec<_>>()], Vec::new());
        while let Some(atoms) = pending.pop() {
            let group = first_group(&atoms);
            let count = group.as_ref().map_or(1, |group| group.choices.len());
            if words.len() + pending.len() + group.as_ref().map_or(1, |group| group.words)
                > limits::BRACE_WORDS
            {
                self.budget.give_up(format!("braces make more than {} words", limits::BRACE_WORDS));
            }
            if !self.budget.spend(count * atoms.len() * size_of::<Atom<'_>>() + quoted_bytes) {
                return Some(Vec::new());
            }
            match group {
                Some(Group { open, close, choices, .. }) => pending.extend(
                    choices
                        .iter()
                        .rev()
                        .map(|it| [&atoms[..open], it, &atoms[close + 1..]].concat()),
                ),
                None => words.push(assemble(&atoms)),
            }
        }
        Some(words)
    }
}

/// The leftmost pair of braces that holds a comma or a sequence.
fn first_group<'w>(atoms: &[Atom<'w>]) -> Option<Group<'w>> {
    // Each open brace, followed by its commas.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut first: Option<Vec<usize>> = None;
    for (at, atom) in atoms.iter().enumerate() {
        match atom {
            Atom::Char('{') => open.push(vec![at]),
            Atom::Char(',') => {
                if let Some(marks) = open.last_mut() {
                    marks.push(at);
                }
            }
            Atom::Char('}') => {
                let Some(mut marks) = open.pop() else { continue };
                let expands = marks.len() > 1 || range(&atoms[marks[0] + 1..at]).is_some();
                marks.push(at);
                if expands && first.as_ref().is_none_or(|first| marks[0] < first[0]) {
                    first = Some(marks);
                }
            }
            _ => {}
        }
    }
    let marks = first?;
    let (open, close) = (*marks.first()?, *marks.last()?);
    let range = range(&atoms[open + 1..close]);
    let choices = match range.as_ref().map(Range::items) {
        Some(items) => items.iter().map(|item| item.chars().map(Atom::Char).collect()).collect(),
        None => marks.windows(2).map(|pair| atoms[pair[0] + 1..pair[1]].to_vec()).collect(),
    };
    let words = range.map_or(marks.len() - 1, |range| range.steps as usize + 1);
    Some(Group { open, close, choices, words })
}

/// `from..to..step`, between numbers or letters.
struct Range {
    start: i32,
    step: i64,
    steps: u32,
    of_letters: bool,
    /// The digits to which numbers are padded.
    width: usize,
}

fn range(atoms: &[Atom<'_>]) -> Option<Range> {
    let plain = |atom: &Atom<'_>| if let Atom::Char(c) = atom { Some(*c) } else { None };
    let text: String = (atoms.len() <= SEQUENCE_CHARS)
        .then(|| atoms.iter().map(plain).collect::<Option<_>>())??;
    let (from, rest) = text.split_once("..")?;
    let (to, step) = rest.split_once("..").unwrap_or((rest, "1"));
    let step = step.parse::<i32>().ok()?.unsigned_abs().max(1);
    let letter =
        |text: &str| text.parse::<char>().ok().filter(char::is_ascii_alphabetic).map(|c| c as i32);
    let letters = letter(from).zip(letter(to));
    let (start, end) = letters.or_else(|| from.parse().ok().zip(to.parse().ok()))?;
    let padded = [from, to].iter().any(|bound| bound.len() > 1 && bound.starts_with('0'));
    Some(Range {
        start,
        step: i64::from(step) * if end < start { -1 } else { 1 },
        steps: start.abs_diff(end) / step,
        of_letters: letters.is_some(),
        width: if padded { from.len().max(to.len()) } else { 0 },
    })
}

impl Range {
    fn items(&self) -> Vec<String> {
        if !self.of_letters && self.steps > LISTED_NUMBERS {
            return vec![NAME.into()];
        }
        let values =
            (0..=self.steps).map(|index| i64::from(self.start) + i64::from(index) * self.step);
        let spell = |value: i64| match u8::try_from(value) {
            Ok(code) if self.of_letters => char::from(code).to_string(),
            _ => format!("{value:0width$}", width = self.width),
        };
        values.map(spell).collect()
    }
}

fn assemble(atoms: &[Atom<'_>]) -> Word {
    let mut word = Word::new();
    for atom in atoms {
        match (atom, word.last_mut()) {
            (Atom::Char(c), Some(Part::Bare(text))) => text.push(*c),
            (Atom::Char(c), _) => word.push(Part::Bare(c.to_string())),
            (Atom::Other(part), _) => word.push(Part::clone(part)),
        }
    }
    word
}
