//! What one process of a session leaves for the next.

use std::path::PathBuf;
use std::{fs, io};

use super::cache::make_parent;
use crate::Places;

/// Notes which project a session works in. Claude Code tells its hooks, but not its commands.
pub(super) fn note_project(places: &Places, session: &str) -> io::Result<()> {
    if noted_project(places, session).is_some_and(|project| project == places.project()) {
        return Ok(());
    }
    let link = note(places, session, "project");
    make_parent(&link)?;
    let _ = fs::remove_file(&link);
    std::os::unix::fs::symlink(places.project(), link)
}

pub(super) fn noted_project(places: &Places, session: &str) -> Option<PathBuf> {
    fs::read_link(note(places, session, "project")).ok()
}

/// Notes that a session's history holds a secret which has not been sent yet.
pub(super) fn hold(places: &Places, session: &str) -> io::Result<()> {
    let mark = note(places, session, "held");
    make_parent(&mark).and_then(|()| fs::write(mark, ""))
}

pub(super) fn is_held(places: &Places, session: &str) -> bool {
    note(places, session, "held").exists()
}

fn note(places: &Places, session: &str, kind: &str) -> PathBuf {
    let name = session.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    places.cache().join(format!("sessions/{name}.{kind}"))
}
