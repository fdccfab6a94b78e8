//! Reading, replacing and setting aside whole files, which are private to the user.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use tempfile::NamedTempFile;

/// What a power cut may do to a file that was just written. A killed process harms neither kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// The file may have its earlier content, or be damaged.
    Buffered,
    /// The file is on the disk when the write returns. That costs milliseconds.
    Synced,
}

/// Makes `directory` and those above it, for this user alone.
pub fn make_private(directory: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(directory)
}

/// The content of a file, or `None` if there is no such file. A named pipe cannot make this wait.
pub(crate) fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let mut file = match rustix::fs::open(path, flags, Mode::empty()) {
        Ok(descriptor) => File::from(descriptor),
        Err(Errno::NOENT | Errno::NOTDIR) => return Ok(None),
        Err(error) => return Err(error.into()),
    };
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// Replaces the file at `path` in one step: a reader sees the old content or the new, never a part.
/// Its directory is made if need be.
pub fn write_bytes(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    let mut draft = match NamedTempFile::new_in(directory) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            make_private(directory)?;
            NamedTempFile::new_in(directory)?
        }
        draft => draft?,
    };
    draft.write_all(bytes)?;
    if durability == Durability::Synced {
        sync(draft.as_file())?;
    }
    draft.persist(path)?;
    if durability == Durability::Synced {
        sync(&File::open(directory)?)?;
    }
    Ok(())
}

/// [`write_bytes`] for a cache, which need not survive a power cut.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_bytes(path, bytes, Durability::Buffered)
}

/// Waits until a file that has been written, and its name, are on the disk.
pub(super) fn sync_in_place(path: &Path) -> io::Result<()> {
    sync(&File::open(path)?)?;
    sync(&File::open(path.parent().unwrap_or(path))?)
}

/// A plain `fsync`. On macOS, `File::sync_all` also empties the drive's cache, which is too slow
/// for a hook.
fn sync(file: &File) -> io::Result<()> {
    match rustix::fs::fsync(file) {
        // Some network and virtual file systems have no such call.
        Err(Errno::INVAL | Errno::NOTSUP) => Ok(()),
        result => Ok(result?),
    }
}

/// Renames a damaged file to `NAME.damaged-TIME`, and returns that path.
pub fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let aside = damaged_name(path);
    fs::rename(path, &aside)?;
    Ok(aside)
}

/// Like [`set_aside`] for a file that is about to be replaced, but the file stays until then. If it
/// were missing for a moment, another process would conclude that it was never written.
pub(super) fn copy_aside(path: &Path) -> io::Result<()> {
    if path.is_file() {
        fs::copy(path, damaged_name(path))?;
    } else {
        set_aside(path)?;
    }
    Ok(())
}

fn damaged_name(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".damaged-{}", Timestamp::now().as_microsecond()));
    name.into()
}
