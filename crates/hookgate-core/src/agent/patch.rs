//! The patches with which OpenAI's models edit files, in Codex and in Copilot CLI.

use hookgate_effects::{Access, Action};

/// The line with which each patch begins.
pub(super) const BEGINNING: &str = "*** Begin Patch";

/// The most files that one call may name.
pub(super) const MAX_FILES: usize = 2000;

/// An action for each file that `patch` adds, changes, moves or deletes.
pub(super) fn actions(patch: &str) -> Vec<Action<'_>> {
    let mut actions = Vec::new();
    let mut updated = "";
    for line in patch.lines() {
        let heading = line.trim().strip_prefix("*** ").and_then(|rest| rest.split_once(':'));
        let Some((verb, path)) = heading else { continue };
        let path = path.trim();
        match verb {
            // The text only tells that the file does not end up empty.
            "Add File" => actions.push(Action::Replace(path.into(), "\n")),
            "Update File" => {
                updated = path;
                actions.push(Action::File(Access::Write, path.into()));
            }
            "Move to" => actions.push(Action::Move { source: updated.into(), target: path.into() }),
            "Delete File" => actions.push(Action::Remove(path.into())),
            _ => {}
        }
    }
    actions
}

/// Why `patch` cannot be judged, if it cannot.
pub(super) fn fault(patch: &str) -> Option<String> {
    match actions(patch).len() {
        0 => Some("the patch names no file".into()),
        1..=MAX_FILES => None,
        _ => Some(format!("the call names more than {MAX_FILES} files")),
    }
}
