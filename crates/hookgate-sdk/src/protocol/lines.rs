//! Cuts a stream into lines, up to a limit.

/// The longest line. A 10 MB Write makes one of 20 MB.
pub const MAX_LINE: usize = 128 << 20;
/// A line that is too long is read this far and dropped, so that the session is not ended while its
/// process is blocked in the middle of a write.
const MAX_DROPPED: usize = 4 * MAX_LINE;

#[derive(Debug, thiserror::Error)]
#[error("a line is longer than {} MiB", MAX_LINE >> 20)]
pub struct LineTooLong;

/// The line that is under way.
#[derive(Default)]
pub(super) struct Lines {
    kept: Vec<u8>,
    length: usize,
}

impl Lines {
    /// Takes bytes from `chunk`, and gives the next line if they complete it. The line owns its
    /// buffer, so that it can be parsed in place.
    pub(super) fn next(&mut self, chunk: &mut &[u8]) -> Result<Option<Vec<u8>>, LineTooLong> {
        let end = memchr::memchr(b'\n', chunk);
        let (piece, rest) = chunk.split_at(end.map_or(chunk.len(), |end| end + 1));
        *chunk = rest;
        self.length += piece.len();
        if self.length <= MAX_LINE {
            self.kept.extend_from_slice(piece);
            return Ok(end.map(|_| std::mem::take(self).kept));
        }
        self.kept = Vec::new();
        match end {
            None if self.length <= MAX_DROPPED => Ok(None),
            _ => Err(LineTooLong),
        }
    }
}
