//! Checks at the start of a session that hookgate can keep its state and its trail.
//!
//! Without them every prompt would be refused, and Claude Code reports that as a success.

use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use crate::Places;
use crate::store::{make_private, with_advice};

#[derive(Debug, thiserror::Error)]
#[error("cannot write to `{}`: {cause}; set {variable} to a directory that this user can write to", path.display())]
pub(super) struct Unwritable {
    path: PathBuf,
    cause: String,
    variable: &'static str,
}

pub(super) fn check(places: &Places) -> Result<(), Unwritable> {
    let trail_is_moved = places.var("HOOKGATE_TRAIL").is_some_and(|path| !path.is_empty());
    let trail_variable = if trail_is_moved { "HOOKGATE_TRAIL" } else { "XDG_STATE_HOME" };
    for (path, variable) in [(places.state(), "XDG_STATE_HOME"), (places.trail(), trail_variable)] {
        if let Err(cause) = make_writable(path) {
            return Err(Unwritable { path: path.into(), cause: with_advice(&cause), variable });
        }
    }
    Ok(())
}

fn make_writable(directory: &Path) -> io::Result<()> {
    make_private(directory)?;
    Ok(access(directory, Access::WRITE_OK | Access::EXEC_OK)?)
}
