//! Reads Claude Code's transcripts of a session and of its subagents as they grow.

use std::collections::HashMap;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use hookgate_sdk::Object;
use jiff::Timestamp;

use crate::agent::claude::messages::{MessageReader, transcript};
use crate::trail::format::{file, line};

/// The longest line that is read. A write of 10 MB makes one of 20 MB.
const MAX_MESSAGE: usize = 64 * 1024 * 1024;

/// How long Claude Code may keep a session's first messages before it makes the file.
const FIRST_WRITE_DELAY: Duration = Duration::from_millis(500);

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

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the file was made after `time`. What it tells of that time was then copied into it,
    /// as a session store does. False where the file system does not say.
    pub(crate) fn was_made_after(&self, time: Timestamp) -> bool {
        let made = self.path.metadata().and_then(|metadata| metadata.created());
        let told = UNIX_EPOCH + time.as_duration().unsigned_abs();
        made.is_ok_and(|made| made > told + FIRST_WRITE_DELAY)
    }

    /// The directory in which the session began, if a message says.
    pub(crate) fn start(&self) -> Option<PathBuf> {
        let (mut file, mut text) = (BufReader::new(file::open(&self.path).ok()?), Vec::new());
        while line::read(&mut file, MAX_MESSAGE, &mut text).ok()? > 0 {
            let message = Object::from_bytes(std::mem::take(&mut text)).unwrap_or_default();
            if let Some(cwd) = MessageReader::of_transcript(&message).cwd() {
                return Some(cwd.into());
            }
        }
        None
    }

    /// Gives `each` the relevant messages that were written since the last time.
    pub(crate) fn read(&mut self, mut each: impl FnMut(&Object)) -> io::Result<()> {
        let mut text = Vec::new();
        for path in transcript::with_subagents(&self.path) {
            let mut file = file::open(&path)?;
            if !file.metadata()?.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            let offset = self.read.entry(path).or_default();
            file.seek(SeekFrom::Start(*offset))?;
            let mut file = BufReader::with_capacity(64 * 1024, file);
            while let length @ 1.. = line::read(&mut file, MAX_MESSAGE, &mut text)? {
                let whole = text.ends_with(b"\n") || length > text.len() as u64;
                if transcript::is_telling(&text) {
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
