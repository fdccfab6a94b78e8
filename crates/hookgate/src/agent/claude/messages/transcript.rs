//! Claude Code's transcripts of a session and of its subagents.

use std::collections::HashMap;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::Object;
use crate::trail::{file, line};

/// The longest line that is read. A write of 10 MB makes one of 20 MB.
const MAX_MESSAGE: usize = 64 * 1024 * 1024;
/// How far below a session's directory its subagents' transcripts are looked for.
const MAX_DEPTH: usize = 4;

#[derive(Debug)]
pub(crate) struct Transcript {
    path: PathBuf,
    /// How much of each file has been read.
    read: HashMap<PathBuf, u64>,
    /// How many lines that may tell of a call could not be read.
    pub(crate) skipped: u64,
}

impl Transcript {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, read: HashMap::new(), skipped: 0 }
    }

    /// The directory in which Claude Code keeps the transcripts of sessions begun in `project`.
    pub(crate) fn directory(claude_config: &Path, project: &Path) -> PathBuf {
        let units = project.to_string_lossy().encode_utf16().collect::<Vec<_>>();
        let kept = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
        let name: String =
            units.into_iter().map(|unit| kept(unit).map_or('-', char::from)).collect();
        claude_config.join("projects").join(name)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Gives `each` the messages about calls that were written since the last time.
    pub(crate) fn read(&mut self, mut each: impl FnMut(&Object)) -> io::Result<()> {
        let mut paths = vec![self.path.clone()];
        find(&self.path.with_extension("").join("subagents"), MAX_DEPTH, &mut paths);
        let about_calls = [r#""tool_use""#, r#""tool_use_id""#].map(memmem::Finder::new);
        let mut text = Vec::new();
        for path in paths {
            let mut file = file::open(&path)?;
            if !file.metadata()?.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            let offset = self.read.entry(path).or_default();
            file.seek(SeekFrom::Start(*offset))?;
            let mut file = BufReader::with_capacity(64 * 1024, file);
            while let length @ 1.. = line::read(&mut file, MAX_MESSAGE, &mut text)? {
                let whole = text.ends_with(b"\n") || length > text.len() as u64;
                if about_calls.iter().any(|word| word.find(&text).is_some()) {
                    match Object::from_bytes(std::mem::take(&mut text)) {
                        Ok(message) => each(&message),
                        Err(_) => self.skipped += u64::from(whole),
                    }
                }
                // A line that is still being written is read again next time.
                if !whole {
                    break;
                }
                *offset += length;
            }
        }
        Ok(())
    }
}

/// Adds the transcripts under `dir` to `found`.
pub(crate) fn find(dir: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    let mut paths: Vec<_> =
        dir.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    for path in paths {
        if path.extension().is_some_and(|extension| extension == file::EXTENSION) {
            found.push(path);
        } else if depth > 0 {
            find(&path, depth - 1, found);
        }
    }
}
