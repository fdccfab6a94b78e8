//! Deletes whole sessions.

use std::fs;
use std::io::Write;

use super::format::file;
use super::format::locator::Locator;
use super::{Error, Session};
use crate::{Places, store};

/// Deletes `sessions` from the trail of `places`, but for any that has grown since it was listed,
/// and gives how many it deleted. Their ids are kept, so that a later check does not take their
/// transcripts for unguarded sessions.
///
/// # Errors
///
/// If a file cannot be removed, or its id cannot be noted.
pub fn prune(places: &Places, sessions: &[Session]) -> Result<usize, Error> {
    let (list, mut deleted) = (places.trail().join(file::PRUNED), Vec::new());
    let mut pruned = file::open_to_append(&list).map_err(Error::writing(&list))?;
    for session in sessions {
        let path = session.path();
        let (lock, size) = file::lock(path).map_err(Error::writing(path))?;
        if size == session.size() {
            let line = format!("{}\n", session.id());
            let noted = pruned.write_all(line.as_bytes());
            if noted.as_ref().is_err_and(store::is_disk_full) {
                // Deleting makes the room for the note. A part of the first may have been written.
                fs::remove_file(path).map_err(Error::writing(path))?;
                drop(lock);
                pruned.write_all(format!("\n{line}").as_bytes()).map_err(Error::writing(&list))?;
            } else {
                noted.map_err(Error::writing(&list))?;
                fs::remove_file(path).map_err(Error::writing(path))?;
            }
            deleted.extend(path.file_name());
        }
    }
    // A hint that stays behind leads nowhere, and does no harm.
    let _ = Locator::of(places).forget(&deleted.iter().copied().collect());
    Ok(deleted.len())
}
