//! The end of a session's file: its last line, and what a killed writer left after it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use serde::de::IgnoredAny;

use super::line::{self, MAX_LINE};

/// How much is read: first what holds a usual line, then what holds a longest and a torn one.
const WINDOWS: [u64; 2] = [4096, 3 * MAX_LINE as u64];

#[derive(Default)]
pub(crate) struct Tail {
    /// The last whole line that is not blank.
    pub(crate) last: Vec<u8>,
    /// The start of a line whose writer did not finish it.
    pub(crate) torn: Vec<u8>,
    /// The file's length without `torn`. No writer changes what lies before it.
    pub(crate) end: u64,
    /// Whether the last whole line lacks its line break.
    pub(crate) unterminated: bool,
}

impl Tail {
    /// Reads a bounded end of `file`, which is `len` bytes long.
    pub(crate) fn read(file: &File, len: u64) -> io::Result<Self> {
        let mut tail = Self::default();
        for window in WINDOWS.into_iter().filter(|_| len > 0) {
            let start = len.saturating_sub(window);
            let mut bytes = vec![0; (len - start) as usize];
            // A reader holds no lock, so a writer may just have taken a torn line away.
            let read = file.read_at(&mut bytes, start)?;
            let whole;
            (tail, whole) = Self::of(&bytes[..read], start);
            if whole || start == 0 {
                break;
            }
        }
        Ok(tail)
    }

    /// The tail of `bytes`, which begin at `start`, and whether the last line begins within them.
    fn of(bytes: &[u8], start: u64) -> (Self, bool) {
        let line_start = |bytes: &[u8]| memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1);
        let rest = &bytes[line_start(bytes)..];
        let torn = if is_torn(rest) { rest } else { &[] };
        let kept = &bytes[..bytes.len() - torn.len()];
        let lines = kept.trim_ascii_end();
        let tail = Self {
            last: line::trim(&lines[line_start(lines)..]).into(),
            torn: torn.into(),
            end: start + kept.len() as u64,
            unterminated: kept.last().is_some_and(|&byte| byte != b'\n'),
        };
        (tail, line_start(lines) > 0)
    }
}

/// Whether what follows the last line break can be the start of a record and is not all of one.
/// Anything else stays in the file, for `verify` to judge.
fn is_torn(rest: &[u8]) -> bool {
    let whole = || serde_json::from_slice::<IgnoredAny>(line::trim(rest)).is_ok();
    (1..MAX_LINE).contains(&rest.len()) && !whole()
}
