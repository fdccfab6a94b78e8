//! What one process of a session leaves for the next.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::Places;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// How long notes are kept. Claude Code keeps a conversation as long.
const KEPT: Duration = DAY.saturating_mul(30);

const HELD: &str = "held";

/// Notes which project a session works in. Claude Code tells its hooks, but not its commands.
pub(crate) fn note_project(places: &Places, session: &str) -> io::Result<()> {
    if noted_project(places, session).is_some_and(|project| project == places.project()) {
        return Ok(());
    }
    let link = note(places, session, "project");
    make_parent(&link)?;
    link.parent().inspect(|notes| drop(forget_old(notes)));
    let _ = fs::remove_file(&link);
    std::os::unix::fs::symlink(places.project(), link)
}

/// Clears out old notes, once a day. A held session stays held.
fn forget_old(notes: &Path) -> io::Result<()> {
    let age = |path: &Path| path.symlink_metadata().ok()?.modified().ok()?.elapsed().ok();
    let mark = notes.join("cleared");
    if age(&mark).is_some_and(|age| age < DAY) {
        return Ok(());
    }
    fs::File::create(mark)?;
    for note in fs::read_dir(notes)?.flatten().map(|entry| entry.path()) {
        if age(&note) > Some(KEPT) && note.extension() != Some(HELD.as_ref()) {
            let _ = fs::remove_file(&note).or_else(|_| fs::remove_dir_all(&note));
        }
    }
    Ok(())
}

pub(crate) fn noted_project(places: &Places, session: &str) -> Option<PathBuf> {
    fs::read_link(note(places, session, "project")).ok()
}

/// Notes that a session's history holds a secret which has not been sent yet.
pub(crate) fn hold(places: &Places, session: &str) -> io::Result<()> {
    let mark = note(places, session, HELD);
    make_parent(&mark).and_then(|()| fs::write(mark, ""))
}

pub(crate) fn is_held(places: &Places, session: &str) -> bool {
    note(places, session, HELD).exists()
}

pub(crate) fn note(places: &Places, session: &str, kind: &str) -> PathBuf {
    let name = session.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    places.cache().join(format!("sessions/{name}.{kind}"))
}

pub(crate) fn make_parent(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(path))
}
