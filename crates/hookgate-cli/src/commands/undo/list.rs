//! `hookgate undo` with no arguments: the recent calls that changed files.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;

use bytesize::ByteSize;
use hookgate::Places;
use hookgate_core::undo::{Cause, FileChange, Point, Store, Usage};

use super::{name, write_some};
use crate::ui::terminal::plain;
use crate::ui::tone::Tone;
use crate::ui::{clock, output, wording};

const RECENT_POINTS: usize = 20;
/// The most lines for one point, and the most files that are named as not protected.
const MAX_LINES: usize = 10;
const MAX_UNPROTECTED: usize = 3;

pub(super) fn run(store: &Store, places: &Places, all: bool) -> anyhow::Result<ExitCode> {
    let limit = if all { usize::MAX } else { RECENT_POINTS };
    let (points, damaged) = store.recent(limit.saturating_add(1))?;
    output::finding(false, |out| {
        for point in points.iter().rev().take(limit) {
            let mark = if point.has_damage() && point.cause() == Cause::Call {
                format!("  {}", Tone::Bad.paint("DAMAGE"))
            } else {
                String::new()
            };
            let (id, command) = (plain(point.id()), plain(point.command()));
            writeln!(out, "{id}  {}  {command}{mark}", clock::full(point.time()))?;
            write_some(out, "    ", &lines(store, point, places), MAX_LINES)?;
        }
        if points.is_empty() {
            writeln!(out, "No call has changed a file in this workspace.")?;
        } else if points.len() > limit {
            writeln!(out, "`hookgate undo --all` lists the earlier ones too.")?;
        }
        if damaged > 0 {
            writeln!(out, "{} cannot be read.", wording::count(damaged, "damaged point"))?;
        }
        write_usage(out, &store.usage(), places)
    })
}

/// What the call did, a line for each thing.
fn lines(store: &Store, point: &Point, places: &Places) -> Vec<String> {
    if point.is_first_format() {
        let survey = store.plan(std::slice::from_ref(point), &[]);
        return survey
            .changed
            .iter()
            .map(|file| format!("brings back {}", name(file, places)))
            .collect();
    }
    let history =
        point.history_changes().into_iter().map(|change| plain(&change.description).into_owned());
    history.chain(point.changes().iter().map(|change| file_line(change, places))).collect()
}

fn file_line(change: &FileChange, places: &Places) -> String {
    let verb = change.damage.map_or(change.kind.to_string(), |damage| damage.to_string());
    let line = format!("{verb} {}", name(&change.path, places));
    match change.omission {
        Some(cause) => format!("{line} (no copy: {cause})"),
        None => line,
    }
}

fn write_usage(out: &mut dyn Write, usage: &Usage, places: &Places) -> io::Result<()> {
    writeln!(out, "\nThe store takes {}.", ByteSize(usage.bytes))?;
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for (file, size, cause) in &usage.unprotected {
        by_cause.entry(cause).or_default().push((*size, file));
    }
    for (cause, mut files) in by_cause {
        let total = ByteSize(files.iter().map(|(size, _)| size).sum());
        writeln!(
            out,
            "Not protected: {} ({total}). For each, {cause}:",
            wording::count(files.len(), "file")
        )?;
        files.sort_by(|one, other| other.cmp(one));
        let names: Vec<_> = files.iter().map(|(_, file)| name(file, places)).collect();
        write_some(out, "    ", &names, MAX_UNPROTECTED)?;
    }
    if usage.is_only_named {
        writeln!(
            out,
            "Not protected: what scripts do. In the home directory, only the files that a call names are."
        )?;
    }
    Ok(())
}
