//! Which lines of a file a command would print.
//!
//! `grep '^PORT=' .env | head -1` reads a secret file, but prints one harmless line of it. The
//! analysis notes each such step as a [`LineFilter`], without opening the file. A rule that protects
//! the file can then apply the [`Excerpt`] to its text, and judge only what comes out.
//!
//! An excerpt may keep more lines than the command prints, but never fewer.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::files::Needle;
use crate::repository::Repository;
use crate::work::Content;

/// The most filters that are noted for one text. Leaving out later ones only keeps more lines.
const MAX_FILTERS: usize = 16;

/// A line with its number in the file, counted from 0.
type Line<'t> = (usize, &'t str);

/// The lines of a file that get through a chain of filters. The default is the whole file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Excerpt {
    filters: Vec<LineFilter>,
    /// The lines, counted from 0, of which no value is printed, since a program cuts it off.
    pub(crate) valueless_lines: BTreeSet<usize>,
    /// The files and directories that the call fills from other files before it may read them.
    pub(crate) refilled: Vec<PathBuf>,
    /// The files that the call edits, which may move their lines.
    pub(crate) edited: Vec<PathBuf>,
    /// What the one file holds each time that it is read, if the call has written it before.
    pub(crate) written: Vec<Content>,
    pub(crate) from_git: Option<GitVersions>,
}

/// The versions of a file that a command of git may print, in place of the file on disk.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GitVersions {
    /// The repository that has them.
    pub repository: Repository,
    /// Whether those of earlier commits are among them, and not only the latest.
    pub with_history: bool,
}

/// What one program keeps of the lines that it gets.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LineFilter {
    /// The lines that any of these picks.
    Only(Vec<Lines>),
    /// The lines that none of these picks.
    Except(Vec<Lines>),
}

/// A way to pick lines.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lines {
    /// Those that match, with this many lines before and after each.
    Matching { needle: Needle, before: usize, after: usize },
    /// Those from one line number to another, counted from 1.
    Numbered { first: usize, last: usize },
    /// This many at the end.
    Last(usize),
    /// Those that start within this many bytes.
    FirstBytes(usize),
}

impl Excerpt {
    /// The lines that the command would print of `file`, which holds `text` now, or more. `None` if
    /// the call itself changes the file so that this cannot be told.
    pub fn of(&self, file: &Path, text: &str) -> Option<String> {
        if self.refilled.iter().any(|refilled| file.starts_with(refilled)) {
            return None;
        }
        let is_edited = self.edited.iter().any(|edited| edited == file);
        let mut lines: Vec<Line<'_>> = text.split_inclusive('\n').enumerate().collect();
        for filter in &self.filters {
            if is_edited && filter.depends_on_positions() && !filter.is_from_the_end() {
                continue;
            }
            // Once a pattern cannot be tried, it is not known which lines the next filter gets.
            let Some(kept) = filter.apply(&lines) else { break };
            lines = kept;
        }
        // These numbers are those of the file as it is now.
        if self.written.iter().all(|content| content.extends(file)) {
            lines.retain(|(number, _)| !self.valueless_lines.contains(number));
        }
        Some(lines.into_iter().map(|(_, line)| line).collect())
    }

    /// The texts that the file has when it is read, if the call itself writes it before. `None` if
    /// one of them is only known once the call runs.
    pub fn written_texts(&self) -> Option<Vec<String>> {
        self.written.iter().map(Content::small_text).collect()
    }

    /// Whether nothing is known to be left out.
    pub fn is_whole(&self) -> bool {
        self.filters.is_empty() && self.valueless_lines.is_empty()
    }

    /// The versions that are printed, if it is git that prints them.
    pub fn from_git(&self) -> Option<&GitVersions> {
        self.from_git.as_ref()
    }

    pub(crate) fn push(&mut self, filter: LineFilter) {
        if self.filters.len() < MAX_FILTERS {
            self.filters.push(filter);
        }
    }
}

impl LineFilter {
    /// Whether it keeps exactly the lines that the program prints, and no more.
    pub(crate) fn is_exact(&self) -> bool {
        self.picks().iter().all(|lines| match lines {
            // Grep prints `--` between groups of context.
            Lines::Matching { needle, before, after } => needle.is_exact() && before + after == 0,
            Lines::Numbered { .. } | Lines::Last(_) => true,
            Lines::FirstBytes(_) => false,
        })
    }

    /// Whether it is a `tail`, which after an edit mostly shows what has just been added.
    fn is_from_the_end(&self) -> bool {
        matches!(self, Self::Only(picks) if matches!(picks[..], [Lines::Last(_)]))
    }

    pub(crate) fn depends_on_positions(&self) -> bool {
        self.picks()
            .iter()
            .any(|lines| !matches!(lines, Lines::Matching { before: 0, after: 0, .. }))
    }

    pub(crate) fn depends_on_text(&self) -> bool {
        self.picks().iter().any(|lines| matches!(lines, Lines::Matching { .. }))
    }

    /// Whether it keeps only lines that have a name, which a line's number cannot look like.
    pub(crate) fn picks_by_names(&self) -> bool {
        let is_name =
            |lines: &Lines| matches!(lines, Lines::Matching { needle, .. } if needle.is_names());
        matches!(self, Self::Only(picks) if picks.iter().all(is_name))
    }

    fn picks(&self) -> &[Lines] {
        let (Self::Only(picks) | Self::Except(picks)) = self;
        picks
    }

    /// `None` if it cannot be told which lines it keeps.
    fn apply<'t>(&self, lines: &[Line<'t>]) -> Option<Vec<Line<'t>>> {
        let keeps_picked = matches!(self, Self::Only(_));
        if !keeps_picked && !self.is_exact() {
            return None;
        }
        let mut is_picked = vec![false; lines.len()];
        for pick in self.picks() {
            for range in pick.ranges(lines, keeps_picked)? {
                let end = range.end().saturating_add(1).min(lines.len());
                is_picked[(*range.start()).min(end)..end].fill(true);
            }
        }
        let kept = lines.iter().zip(is_picked).filter(|(_, is_picked)| *is_picked == keeps_picked);
        Some(kept.map(|(line, _)| *line).collect())
    }
}

impl Lines {
    pub(crate) fn matching(needle: Needle) -> Self {
        Self::Matching { needle, before: 0, after: 0 }
    }

    /// The positions in `lines`, from 0, that it picks. `None` if its pattern cannot be tried.
    fn ranges(
        &self,
        lines: &[Line<'_>],
        picks_in_doubt: bool,
    ) -> Option<Vec<RangeInclusive<usize>>> {
        match *self {
            Self::Numbered { last: 0, .. } => Some(Vec::new()),
            Self::Numbered { first, last } => Some(vec![first.saturating_sub(1)..=last - 1]),
            Self::Last(count) => Some(vec![lines.len().saturating_sub(count)..=lines.len()]),
            Self::FirstBytes(mut bytes_left) => {
                let mut ranges = Vec::new();
                for (position, (_, line)) in lines.iter().enumerate() {
                    if bytes_left > 0 {
                        ranges.push(position..=position);
                    }
                    bytes_left = bytes_left.saturating_sub(line.len());
                }
                Some(ranges)
            }
            Self::Matching { ref needle, before, after } => {
                let regex = needle.compiled()?;
                let mut ranges = Vec::new();
                for (position, (_, line)) in lines.iter().enumerate() {
                    let line = line.strip_suffix('\n').unwrap_or(line);
                    // Programs differ in whether a carriage return or a byte-order mark is text.
                    let bare = line.trim_start_matches('\u{feff}').trim_end_matches('\r');
                    let is_match = match (regex.is_match(line), regex.is_match(bare)) {
                        (true, true) => true,
                        (false, false) => false,
                        _ => picks_in_doubt,
                    };
                    if is_match {
                        ranges
                            .push(position.saturating_sub(before)..=position.saturating_add(after));
                    }
                }
                Some(ranges)
            }
        }
    }
}
