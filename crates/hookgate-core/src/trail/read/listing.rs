//! Finds the files of sessions: in this machine's trail, or among those gathered from others.

use std::collections::HashMap;
use std::fs::Metadata;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use hookgate_sdk::Object;

use crate::trail::format::tail::Tail;
use crate::trail::format::{file, line};
use crate::trail::{Error, Session};

/// How deep gathered trails are looked for.
pub(super) const MAX_DEPTH: usize = 32;

/// Adds the paths in `dir`, and in up to `depth` levels of folders, that are named as sessions are.
pub(super) fn walk(dir: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<(), Error> {
    for entry in dir.read_dir().map_err(Error::reading(dir))? {
        let entry = entry.map_err(Error::reading(dir))?;
        let path = entry.path();
        if depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            walk(&path, depth - 1, found)?;
        } else if path.extension().is_some_and(|extension| extension == file::EXTENSION) {
            found.push(path);
        }
    }
    Ok(())
}

/// The sessions at those of `paths` that are `wanted`, the oldest first.
pub(super) fn sessions(
    paths: Vec<PathBuf>,
    mut wanted: impl FnMut(&Path, &Metadata) -> bool,
) -> Result<Vec<Session>, Error> {
    let mut sessions = Vec::new();
    for path in paths {
        let metadata = match path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            metadata => metadata.map_err(Error::reading(&path))?,
        };
        if metadata.is_file() && metadata.len() > 0 && wanted(&path, &metadata) {
            sessions.push(Session::read(&path, &metadata)?);
        }
    }
    sessions.sort_by(|a, b| (a.started, &a.path).cmp(&(b.started, &b.path)));
    Ok(sessions)
}

/// Drops what gathering brings along: other programs' JSON Lines, and a copy of a session that
/// another copy repeats or carries on. A copy that differs stays, to be checked.
pub(super) fn winnow(sessions: &mut Vec<Session>) {
    let mut longest = HashMap::<String, (u64, PathBuf)>::new();
    for session in &*sessions {
        let known = longest.entry(session.id.clone()).or_default();
        if session.size > known.0 {
            *known = (session.size, session.path.clone());
        }
    }
    sessions.retain(|session| {
        let other =
            longest.get(&session.id).map(|(_, path)| path).filter(|path| **path != session.path);
        let repeated = other.is_some_and(|other| begins(&session.path, other).unwrap_or(false));
        !repeated && (session.project.is_some() || may_be_trail(session).unwrap_or(true))
    });
}

/// Whether it ends with a record, or has a session's name and is not Claude Code's transcript.
fn may_be_trail(session: &Session) -> io::Result<bool> {
    let last = Tail::read(&file::open(&session.path)?, session.size)?.last;
    let is_uuid = session.id.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let is_message = Object::from_bytes(last.clone()).is_ok_and(|line| line.text("type").is_some());
    Ok(line::sealed(&last).is_some() || (is_uuid && !is_message))
}

/// Whether the file `whole` begins with the lines of the file `part`.
fn begins(part: &Path, whole: &Path) -> io::Result<bool> {
    let lines = |path| io::Result::Ok(BufReader::new(file::open(path)?).split(b'\n'));
    let mut whole = lines(whole)?;
    for line in lines(part)? {
        if Some(line?) != whole.next().transpose()? {
            return Ok(false);
        }
    }
    Ok(true)
}
