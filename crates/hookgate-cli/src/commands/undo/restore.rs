//! Carries out an undo, and says what came back and what did not.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;

use hookgate::Places;
use hookgate_core::undo::{Point, Store, Survey};

use super::{name, write_some};
use crate::ui::terminal::plain;
use crate::ui::{output, wording};

/// The most files that are listed as restored, or as created. What stays lost is listed in full.
const MAX_LISTED: usize = 100;

pub(super) fn run(
    store: &Store,
    survey: &Survey,
    points: &[Point],
    places: &Places,
) -> anyhow::Result<ExitCode> {
    let restored = store.restore(survey);
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for (file, cause) in &restored.failures {
        by_cause.entry(cause.to_string()).or_default().push(name(file, places));
    }
    for (cause, files) in by_cause {
        output::note(&format!("cannot bring back {}: {cause}", files.join(", ")));
    }
    let is_partial = !restored.failures.is_empty() || is_incomplete(survey);
    output::finding(is_partial, |out| {
        for point in points.iter().rev().take(MAX_LISTED) {
            writeln!(out, "Undoing {}: {}", plain(point.id()), plain(point.command()))?;
        }
        for subject in &restored.history {
            writeln!(out, "restored {}", plain(subject))?;
        }
        let files: Vec<_> =
            restored.files.iter().map(|file| format!("restored {}", name(file, places))).collect();
        write_some(out, "", &files, MAX_LISTED)?;
        write_leftovers(out, survey, places)?;
        if !restored.files.is_empty() {
            writeln!(out, "\nBrought back {}.", wording::count(restored.files.len(), "file"))?;
        } else if restored.history.is_empty() && !is_partial {
            writeln!(out, "There is nothing to bring back.")?;
        }
        if let Some(own) = &restored.point {
            writeln!(out, "To get back what this replaced, run: hookgate undo {own}")?;
        }
        if points.iter().any(Point::is_first_format) {
            writeln!(out, "Files that were committed as they were come back with `git restore`.")?;
        }
        Ok(())
    })
}

/// Whether something would stay as the calls left it, other than the files that they created.
pub(super) fn is_incomplete(survey: &Survey) -> bool {
    !(survey.omitted.is_empty() && survey.skipped.is_empty() && survey.inexact.is_empty())
}

/// What an undo does not put back as it was.
pub(super) fn write_leftovers(
    out: &mut dyn Write,
    survey: &Survey,
    places: &Places,
) -> io::Result<()> {
    for (file, cause) in &survey.inexact {
        writeln!(out, "check {}: {cause}", name(file, places))?;
    }
    for (file, cause) in &survey.skipped {
        writeln!(out, "skipped {}: {cause}", name(file, places))?;
    }
    for (file, cause) in &survey.omitted {
        writeln!(out, "not kept {}: {cause}", name(file, places))?;
    }
    let created: Vec<_> = survey
        .created
        .iter()
        .map(|file| format!("created {} (left in place)", name(file, places)))
        .collect();
    write_some(out, "", &created, MAX_LISTED)
}
