//! The words in which the person and the model learn of damage.

use std::path::Path;

use super::summary::{FileChange, Point, counted};

/// How many files are named for each kind of damage. The others are counted.
const MAX_NAMED: usize = 4;

/// What the model is told after the notice itself.
pub(crate) const ADVICE: &str = "Tell the user now. Do not rewrite what was lost from memory, and \
    leave those files alone until the user has decided whether to undo this.";

/// What was lost, whether it can come back, and the command. `None` if the call did no damage.
pub(crate) fn of(point: &Point, project: &Path) -> Option<String> {
    if !point.has_damage() {
        return None;
    }
    let mut files = point.changes();
    files.retain(|file| file.damage.is_some());
    let mut history = point.history_changes();
    history.retain(|change| change.is_damage);

    let mut losses: Vec<_> = history.iter().map(|change| printable(&change.description)).collect();
    for alike in files.chunk_by(|one, other| one.damage == other.damage) {
        losses.extend(alike[0].damage.map(|damage| format!("{damage} {}", names(alike, project))));
    }
    let other = if point.has_overlap() { ", or a command that ran at the same time," } else { "" };
    let happened =
        format!("hookgate: `{}`{other} {}.", printable(point.command()), losses.join("; "));

    let (lost, kept): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| file.omission.is_some());
    let mut text = vec![happened];
    if let Some(cause) = lost.first().and_then(|file| file.omission) {
        text.push(format!("Undo has no current copy of {}: {cause}.", names(&lost, project)));
    }
    if let Some(cause) = history.iter().find_map(|change| change.omission) {
        text.push(format!("Undo lacks a part of the repository: {cause}."));
    }
    if !kept.is_empty() || !history.is_empty() {
        let what = if text.len() > 1 { "the rest" } else { "it all" };
        text.push(format!("To bring {what} back, run: hookgate undo {}", printable(point.id())));
    }
    Some(text.join(" "))
}

fn names(files: &[FileChange], project: &Path) -> String {
    let name = |file: &FileChange| {
        printable(&file.path.strip_prefix(project).unwrap_or(&file.path).to_string_lossy())
    };
    let named: Vec<_> = files.iter().take(MAX_NAMED).map(name).collect();
    match files.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {}", named.join(", "), counted(more, "other file", "other files")),
    }
}

/// A file's name is the user's text, and must not move a terminal's cursor.
pub(crate) fn printable(text: &str) -> String {
    text.replace(['\n', '\t'], " ").replace(char::is_control, "?")
}
