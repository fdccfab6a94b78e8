//! Where the text of the files that a call reads ends up.
//!
//! A text that is read is *carried*, and whatever is still carried when the call ends is revealed.
//! It stops being carried only where that is plainly safe: a filter reduces it to a count or to
//! names, or a pipe, a substitution or a variable *holds* it. Held text travels as a gap, and is
//! carried again by whichever program prints or sends that gap.
//!
//! On its way, a text may lose lines to programs such as `grep`. What is left is its [`Excerpt`].

use super::files::{self, Target};
use super::gap::{self, FETCHED};
use super::{Effect, Excerpt, GitVersions, Text, limits};
use crate::excerpt::LineFilter;
use crate::programs::WatchedRun;

/// The most lines of a file of which it is noted one by one whether a filter prints their value.
const MAX_TRIED_LINES: usize = 1_000;

#[derive(Debug, Default)]
pub(crate) struct Exposure {
    carried: Vec<FileText>,
    held: Vec<Vec<FileText>>,
    /// How often text could have got out unseen: by a write, or through a program that is no filter.
    outlets: usize,
    /// How many held texts have been carried again.
    moved: usize,
    pub(crate) watched: Option<WatchedRun>,
    /// Whether the shell prints the result of some substitution, as it does after `set -x`.
    pub(crate) is_traced: bool,
}

#[derive(Clone, Debug, PartialEq)]
struct FileText {
    source: Target,
    shape: Shape,
    excerpt: Excerpt,
    fidelity: Fidelity,
}

impl FileText {
    fn revealed(self, into: Option<Text>) -> Effect {
        Effect::Reveal { source: self.source, into, excerpt: Box::new(self.excerpt) }
    }
}

/// How true a text is to its excerpt, which decides what later filters can be said to keep of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fidelity {
    /// It is just those lines, in order.
    Exact,
    /// Its lines are unchanged, but it is not known where each stands.
    Reordered,
    /// Each line stands in its place, but with something added, such as its number.
    Decorated,
    /// Its lines may be changed in any way.
    Changed,
}

impl Fidelity {
    /// What is left after a further program with the fidelity `next`.
    pub(crate) fn then(self, next: Self) -> Self {
        match (self, next) {
            (Self::Exact, other) | (other, Self::Exact) => other,
            _ if self == next => self,
            _ => Self::Changed,
        }
    }
}

/// What has become of a file's text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    /// Whole lines, as they are in the file.
    Lines,
    /// Values picked from it, as a program is given them to use.
    Values,
    Recoded,
}

/// A moment in the call.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Checkpoint {
    carried: usize,
    outlets: usize,
}

impl Exposure {
    pub(crate) fn now(&self) -> Checkpoint {
        Checkpoint { carried: self.carried.len(), outlets: self.outlets }
    }

    pub(crate) fn read(&mut self, source: Target) {
        let (excerpt, fidelity) = (Excerpt::default(), Fidelity::Exact);
        self.carried.push(FileText { source, shape: Shape::Lines, excerpt, fidelity });
    }

    /// Notes that the program which started at `since` prints a value, for which `source` stands.
    /// Making the value is no way for it to get out.
    pub(crate) fn produce_value(&mut self, since: Checkpoint, source: Target) {
        self.outlets = since.outlets;
        let start = self.now();
        self.read(source);
        self.reshape(start, Shape::Values);
    }

    pub(crate) fn outlet(&mut self) {
        self.outlets += 1;
    }

    pub(crate) fn is_carrying(&self, since: Checkpoint) -> bool {
        self.carried.len() > since.carried
    }

    /// Whether nothing since then could have written or sent the text.
    pub(crate) fn has_no_outlet(&self, since: Checkpoint) -> bool {
        self.outlets == since.outlets
    }

    /// Carries the texts that the gaps in `text` hold.
    pub(crate) fn carry(&mut self, text: &str) {
        self.carry_if(text, |_| true);
    }

    /// The same, but for single values, which a program may use without showing them.
    pub(crate) fn carry_all_but_values(&mut self, text: &str) {
        self.carry_if(text, |shape| shape != Shape::Values);
    }

    /// The same for values that are printed beside their names again.
    pub(crate) fn carry_as_lines(&mut self, text: &str) {
        let start = self.carried.len();
        self.carry(text);
        for text in self.carried.iter_mut().skip(start) {
            (text.shape, text.fidelity) = (Shape::Lines, Fidelity::Changed);
        }
    }

    fn carry_if(&mut self, text: &str, wanted: impl Fn(Shape) -> bool) {
        let mut indices: Vec<_> = text.chars().filter_map(gap::held_index).collect();
        indices.dedup();
        for texts in indices.into_iter().filter_map(|index| self.held.get(index)) {
            let texts = texts.iter().filter(|text| wanted(text.shape));
            self.moved += texts.clone().count();
            if self.moved <= limits::CARRIED_TEXTS {
                self.carried.extend(texts.cloned());
            }
        }
    }

    /// Notes what a filter has made of the texts.
    pub(crate) fn reshape(&mut self, since: Checkpoint, shape: Shape) {
        let texts = self.carried.iter_mut().skip(since.carried);
        texts.filter(|text| text.shape == Shape::Lines).for_each(|text| text.shape = shape);
    }

    /// Notes that a program prints only the lines that `filter` keeps, if there is one, and how true
    /// to them its output is.
    pub(crate) fn pass_through(
        &mut self,
        since: Checkpoint,
        filter: Option<&LineFilter>,
        fidelity: Fidelity,
    ) {
        // With an outlet, as in `sed 'w file'`, the other lines may have gone elsewhere.
        let filter = filter.filter(|_| self.has_no_outlet(since));
        for text in self.carried.iter_mut().skip(since.carried) {
            if let Some(filter) = filter
                && text.shape != Shape::Values
            {
                let applies = match text.fidelity {
                    Fidelity::Exact => true,
                    Fidelity::Reordered => !filter.depends_on_positions(),
                    Fidelity::Decorated => !filter.depends_on_text() || filter.picks_by_names(),
                    Fidelity::Changed => false,
                };
                if applies {
                    text.excerpt.push(filter.clone());
                }
                // A line's number keeps `^NAME` from matching, so fewer lines may be left.
                if text.fidelity == Fidelity::Decorated && filter.depends_on_text() {
                    text.fidelity = Fidelity::Changed;
                }
            }
            text.fidelity = text.fidelity.then(fidelity);
        }
    }

    /// Notes that it is git's `versions` of the files that are printed.
    pub(crate) fn take_from_git(&mut self, since: Checkpoint, versions: &GitVersions) {
        for text in self.carried.iter_mut().skip(since.carried) {
            text.excerpt.from_git = Some(versions.clone());
        }
    }

    /// Nothing of the texts is shown.
    pub(crate) fn conceal(&mut self, since: Checkpoint) {
        self.take(since);
    }

    /// Notes the lines of each file of settings of which a filter `prints` no value, and conceals the
    /// file if that is so for all.
    pub(crate) fn conceal_values(&mut self, since: Checkpoint, prints: impl Fn(&str) -> String) {
        let hides = |line: &str| prints(line) == prints(&with_another_value(line));
        for mut text in self.take(since) {
            let is_on_disk = text.shape == Shape::Lines && text.excerpt.from_git.is_none();
            if is_on_disk && let Some(file) = files::small_text(text.source.real.as_path()) {
                if file.lines().all(hides) {
                    continue;
                }
                if matches!(text.fidelity, Fidelity::Exact | Fidelity::Reordered) {
                    let lines = file.lines().enumerate().take(MAX_TRIED_LINES);
                    // A comment is printed whole, and may hold anything.
                    let hidden = lines.filter(|(_, line)| line.contains('=') && hides(line));
                    text.excerpt.valueless_lines.extend(hidden.map(|(number, _)| number));
                }
            }
            self.carried.push(text);
        }
    }

    /// Whether `text` is lines of settings, and the `part` of each has nothing of its value.
    pub(crate) fn hides_values(&mut self, text: &str, part: impl Fn(&str) -> Option<&str>) -> bool {
        let since = self.now();
        self.carry(text);
        let is_held = self.is_carrying(since);
        self.conceal_values(since, |line| part(line).unwrap_or_default().into());
        is_held && self.take(since).is_empty()
    }

    /// The texts go into the file of the workspace at the real path `file`, and nowhere else.
    pub(crate) fn copy_into(
        &mut self,
        since: Checkpoint,
        file: &Text,
    ) -> impl Iterator<Item = Effect> + use<> {
        let into = Some(file.to_owned());
        self.take(since).into_iter().map(move |text| text.revealed(into.clone()))
    }

    /// `output`, with gaps that hold the texts which it was made from.
    pub(crate) fn hold(&mut self, since: Checkpoint, output: String) -> String {
        let stands_for_file = |c| gap::is_open(c) && c != FETCHED;
        let index = self.held.len();
        if !output.contains(stands_for_file) || self.keep(since).is_none() {
            return output;
        }
        let held = |c| gap::held_mark(index, gap::is_stored(c)).filter(|_| stands_for_file(c));
        output.chars().map(|c| held(c).unwrap_or(c)).collect()
    }

    /// The gap for any one value of the texts, which are loaded as variables.
    pub(crate) fn load(&mut self, since: Checkpoint) -> Option<char> {
        self.reshape(since, Shape::Values);
        self.keep(since)
    }

    fn keep(&mut self, since: Checkpoint) -> Option<char> {
        let mark = gap::held_mark(self.held.len(), false)?;
        let mut texts = self.take(since);
        texts.dedup();
        (!texts.is_empty()).then(|| self.held.push(texts)).map(|()| mark)
    }

    /// The real path of the one file whose lines `text` is.
    pub(crate) fn file_of(&self, text: &str) -> Option<&str> {
        match &self.held.get(gap::held_index(text.trim_end().parse().ok()?)?)?[..] {
            [FileText { source, shape: Shape::Lines, .. }] => Some(source.real.marked()),
            _ => None,
        }
    }

    fn take(&mut self, since: Checkpoint) -> Vec<FileText> {
        let is_safe = self.has_no_outlet(since) && since.carried <= self.carried.len();
        if is_safe { self.carried.split_off(since.carried) } else { Vec::new() }
    }

    pub(crate) fn into_revealed(self) -> impl Iterator<Item = Effect> {
        // Past the limit, it is not known which of the held texts stay hidden.
        let held =
            self.held.into_iter().flatten().filter(move |_| self.moved > limits::CARRIED_TEXTS);
        self.carried.into_iter().chain(held).map(|text| text.revealed(None))
    }
}

/// `NAME=value` with other letters and digits in its value. Any other line but a comment is all value.
fn with_another_value(line: &str) -> String {
    let is_name =
        |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.# ".contains(c));
    // The `=` that pads Base64 has no name before it.
    let name = line.split_once('=').filter(|(name, value)| {
        is_name(name) && (!value.trim_matches('=').is_empty() || !name.contains(char::is_lowercase))
    });
    let kept = match name {
        Some((name, _)) => name.len(),
        None if line.trim_start().starts_with('#') => line.len(),
        None => 0,
    };
    let other = |c: char| match c {
        '9' | 'z' | 'Z' => char::from(c as u8 - 1),
        _ if c.is_ascii_alphanumeric() => char::from(c as u8 + 1),
        _ if c.is_alphanumeric() => 'x',
        _ => c,
    };
    line[..kept].chars().chain(line[kept..].chars().map(other)).collect()
}
